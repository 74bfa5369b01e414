# encoder.js, command-encoder.js and their types. Each script holds its WASM, so it can be bundled like any other.
add_executable(encoder bindings.cc)
add_executable(command-encoder command_bindings.cc ${PROJECT_SOURCE_DIR}/src/calibration/feasibility.cc)
foreach(module encoder command-encoder)
  set_target_properties(${module} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/wasm)
  target_link_libraries(${module} PRIVATE runtime model gguf kernels base pool_single abseil_subset lean_embind)
  # It reads no file and starts no thread, so the script for browsers serves Node too.
  target_link_options(${module} PRIVATE
    -sSINGLE_FILE -sENVIRONMENT=web -sIMPORTED_MEMORY=0 --emit-tsd=${module}.d.ts)
  add_dependencies(modules ${module})
endforeach()
