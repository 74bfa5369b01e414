# Run this through the npm scripts (docs/architecture.md), which install the compilers and libraries.
# With Emscripten it builds the four WASM modules and the tests. With a native Clang it builds the
# tests and the fuzzers, under AddressSanitizer and UndefinedBehaviorSanitizer.
cmake_minimum_required(VERSION 3.24)
project(nextword LANGUAGES C CXX)

set(ABSEIL_SOURCE "" CACHE PATH "Abseil's source folder")
set(GOOGLETEST_SOURCE "" CACHE PATH "GoogleTest's source folder")
set(EIGEN_HEADERS "" CACHE PATH "The folder that holds Eigen/")
option(NEXTWORD_QUICK "Link the modules quickly, without optimising them" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A fused multiply-add rounds differently, so allowing it would make logits depend on the machine.
add_compile_options(-fno-exceptions -ffp-contract=off -pthread)
if(EMSCRIPTEN)
  add_compile_options(-Os -msimd128 -fno-rtti -DNDEBUG -DEMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
  add_link_options(-fno-rtti)
  set(hot_options -O3)
else()
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer ${sanitizers})
  add_link_options(-fuse-ld=lld -pthread ${sanitizers})
endif()

set(ABSL_PROPAGATE_CXX_STD ON)
set(ABSL_USE_SYSTEM_INCLUDES ON)
add_subdirectory(${ABSEIL_SOURCE} abseil EXCLUDE_FROM_ALL)
add_subdirectory(${GOOGLETEST_SOURCE} googletest EXCLUDE_FROM_ALL)
# Abseil warns about one of its own lines under Emscripten.
target_compile_options(absl_malloc_internal PRIVATE -w)

add_compile_options(-Wall -Wextra -Werror -Wno-missing-designated-field-initializers)
include_directories(${PROJECT_SOURCE_DIR}/src)
include_directories(SYSTEM ${ABSEIL_SOURCE})
if(EMSCRIPTEN AND NOT NEXTWORD_QUICK)
  # Nearly all the time is spent in the kernels and the sampler, so the rest is built for size.
  add_compile_options(-Oz -flto)
endif()

# The core: one library for each folder of src/. A folder uses only those before it.
set(folders base kernels gguf tokenizer constraint model sampling decoding)

function(add_core_library name)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
endfunction()

set(pool_source src/base/thread_pool.cc)
foreach(folder IN LISTS folders)
  file(GLOB ${folder}_sources CONFIGURE_DEPENDS src/${folder}/*.cc)
  list(FILTER ${folder}_sources EXCLUDE REGEX "/thread_pool\\.cc$")
  add_core_library(${folder} ${${folder}_sources})
endforeach()
# These hold the sampler's loops over the whole vocabulary.
foreach(name distribution ranking temperature truncation)
  set_source_files_properties(src/sampling/${name}.cc PROPERTIES COMPILE_OPTIONS -Os)
endforeach()

# A mask may have these build thousands of states.
foreach(name automaton list_table)
  set_source_files_properties(src/constraint/${name}.cc PROPERTIES COMPILE_OPTIONS -O2)
endforeach()

# Calibration is no part of the core: only the command's own module links it. Eigen's vector code is written for
# SSE2, which Emscripten translates, and it would take a 32-bit target for one with 8 vector registers.
file(GLOB calibration_sources CONFIGURE_DEPENDS src/calibration/*.cc)
add_core_library(calibration ${calibration_sources})
target_include_directories(calibration SYSTEM PUBLIC ${EIGEN_HEADERS})
target_compile_definitions(calibration PUBLIC EIGEN_NO_IO EIGEN_ARCH_DEFAULT_NUMBER_OF_REGISTERS=16)
if(EMSCRIPTEN)
  target_compile_options(calibration PUBLIC -msse2 PRIVATE -O2 -fno-lto "SHELL:-mllvm -disable-lsr")
endif()

# The four modules differ only in the thread pool and the kernels, so only these compile twice.
add_core_library(pool_threaded ${pool_source})
target_compile_definitions(pool_threaded PRIVATE NEXTWORD_THREADS=1)

if(EMSCRIPTEN)
  add_core_library(pool_single ${pool_source})
  target_compile_definitions(pool_single PRIVATE NEXTWORD_THREADS=0)

  # Loop strength reduction moves constant offsets out of loads, where WASM has them for free.
  set(kernel_options ${hot_options} -fno-lto "SHELL:-mllvm -disable-lsr")
  target_compile_options(kernels PRIVATE ${kernel_options})
  add_core_library(kernels_relaxed ${kernels_sources})
  target_compile_options(kernels_relaxed PRIVATE ${kernel_options} -mrelaxed-simd)

  # V8 unrolls short loops by itself, so these are as fast when built for size.
  foreach(name attention_float attention_int16 convolution matmul matrix norm quantize rope second_terms)
    set_source_files_properties(src/kernels/${name}.cc PROPERTIES COMPILE_OPTIONS -Os)
  endforeach()
  set_source_files_properties(src/kernels/weight_type.cc PROPERTIES COMPILE_OPTIONS -Oz)

  # Only the worker's own thread reaches a local static, and their guards link condition variables.
  set(unguarded_statics -fno-threadsafe-statics -fno-c++-static-destructors)
  target_compile_options(tokenizer PRIVATE ${unguarded_statics})

  add_subdirectory(wasm)
  add_subdirectory(tests/bench)
endif()

add_subdirectory(tests/cpp)
