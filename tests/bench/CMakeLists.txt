# Programs for Node that time what the API cannot show. They are linked as the shipped modules are.
foreach(name sampler_bench bandwidth_bench)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cc)
  set_target_properties(${name} PROPERTIES SUFFIX .cjs)
  target_compile_options(${name} PRIVATE ${hot_options})
  target_link_libraries(${name} PRIVATE sampling base pool_threaded absl::statusor)
  target_link_options(${name} PRIVATE
    -Oz -pthread -sPROXY_TO_PTHREAD -sEXIT_RUNTIME -sINITIAL_MEMORY=2000MB -Wno-version-check)
endforeach()
