# encoder.js and its types. The script holds its WASM, so it can be bundled like any other.
add_executable(encoder bindings.cc ${PROJECT_SOURCE_DIR}/src/calibration/feasibility.cc)
set_target_properties(encoder PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/wasm)
target_link_libraries(encoder PRIVATE runtime model gguf kernels base pool_single abseil_subset lean_embind)
# It reads no file and starts no thread, so the script for browsers serves Node too.
target_link_options(encoder PRIVATE
  -sSINGLE_FILE -sENVIRONMENT=web -sIMPORTED_MEMORY=0 --emit-tsd=encoder.d.ts)
add_dependencies(modules encoder)
