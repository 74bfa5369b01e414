# The four modules: core-{single,threaded}-{plain,relaxed}.{js,wasm}, each with its searches-*.wasm, and their
# types in core.d.ts.
file(GLOB binding_sources CONFIGURE_DEPENDS *bindings.cc model.cc)
add_library(bindings OBJECT ${binding_sources})

# What any module needs: conversions of values, and stand-ins for parts of the libraries.
file(GLOB runtime_sources CONFIGURE_DEPENDS *.cc)
list(REMOVE_ITEM runtime_sources ${binding_sources})
add_library(runtime OBJECT ${runtime_sources})
foreach(library bindings runtime)
  target_compile_options(${library} PRIVATE ${unguarded_statics})
endforeach()

# Of two JavaScript libraries that define a name, the later one wins.
set(embind_patch ${CMAKE_CURRENT_SOURCE_DIR}/lean_embind.js)
add_library(lean_embind INTERFACE)
target_link_libraries(lean_embind INTERFACE embind --js-library=${embind_patch})
set_property(TARGET lean_embind PROPERTY INTERFACE_LINK_DEPENDS ${embind_patch})

# The files of Abseil that the core can reach. Abseil's own targets would compile 150, for minutes, and
# link iostream.
set(abseil_sources
  base/internal/throw_delegate status/internal/status_internal status/status
  strings/ascii strings/internal/memutil strings/internal/stringify_sink strings/match strings/numbers strings/str_cat)
list(TRANSFORM abseil_sources REPLACE .+ ${ABSEIL_SOURCE}/absl/\\0.cc)
add_core_library(abseil_subset ${abseil_sources})
target_compile_options(abseil_subset PRIVATE -w)

add_link_options(
  --no-entry
  -sMODULARIZE
  -sEXPORT_ES6
  -sENVIRONMENT=web,worker,node
  -sFILESYSTEM=0
  # Pages whose Content Security Policy forbids eval can still load us.
  -sDYNAMIC_EXECUTION=0
  # The loader makes the memory, because iOS refuses a shared one with a large maximum.
  -sIMPORTED_MEMORY
  -sINITIAL_MEMORY=4MB
  -sMAXIMUM_MEMORY=4GB
  -sALLOW_MEMORY_GROWTH
  # Memory never shrinks, and the usual step of a fifth would waste tens of megabytes.
  -sMEMORY_GROWTH_LINEAR_STEP=2MB
  -sABORTING_MALLOC=0
  -sSTACK_SIZE=1MB
  -sINCOMING_MODULE_JS_API=instantiateWasm,locateFile,mainScriptUrlOrBlob,onAbort,wasmMemory
  -Wno-pthreads-mem-growth
  # Binaryen may be a little older than Emscripten expects: see toolchain/emscripten.mjs.
  -Wno-version-check)

if(NEXTWORD_QUICK)
  add_link_options(-O1 --profiling-funcs)
  # With -Oz, Emscripten links a smaller log() that differs in the last bit. Quick builds must agree with it.
  set(small_log ${EMSCRIPTEN_ROOT_PATH}/system/lib/libc/musl/src/math/log_small.c)
  target_sources(runtime PRIVATE ${small_log})
  set_source_files_properties(${small_log} PROPERTIES COMPILE_OPTIONS -w)
else()
  add_link_options(-Oz -sEMBIND_AOT --closure=1 -sMALLOC=emmalloc)
endif()

# Functions compress better beside their namesakes, so they keep their names until they are sorted.
# --emit-symbol-map would keep them too, but has wasm-opt warn that it was given no output file.
set(sort_functions --profiling-funcs -sBINARYEN_EXTRA_PASSES=--reorder-functions-by-name)
set(split ${CMAKE_CURRENT_SOURCE_DIR}/toolchain/split.mjs)

add_custom_target(modules)
foreach(threading single threaded)
  foreach(simd plain relaxed)
    set(module core-${threading}-${simd})
    set(libraries ${folders} pool_${threading} abseil_subset)
    if(simd STREQUAL relaxed)
      list(TRANSFORM libraries REPLACE kernels kernels_relaxed)
    endif()

    add_executable(${module} $<TARGET_OBJECTS:bindings>)
    target_link_libraries(${module} PRIVATE runtime ${libraries} lean_embind)
    if(threading STREQUAL threaded)
      target_link_options(${module} PRIVATE
        -pthread [=[-sPTHREAD_POOL_SIZE=Module["workerCount"]]=] -sDEFAULT_PTHREAD_STACK_SIZE=256KB)
    endif()
    if(NOT NEXTWORD_QUICK)
      target_link_options(${module} PRIVATE ${sort_functions})
    endif()
    add_custom_command(TARGET ${module} POST_BUILD
      COMMAND node ${split} ${module}.wasm $<$<BOOL:${NEXTWORD_QUICK}>:--keep-names> VERBATIM)
    set_property(TARGET ${module} APPEND PROPERTY LINK_DEPENDS ${split})
    add_dependencies(modules ${module})
  endforeach()
endforeach()

target_link_options(core-single-plain PRIVATE --emit-tsd=core.d.ts)

add_subdirectory(encoder)
add_subdirectory(calibrator)
