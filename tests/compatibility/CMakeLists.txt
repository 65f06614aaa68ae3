# Three programs that use the library as its users do, through public headers alone. They are never
# edited: if a change breaks one, it breaks users' programs too, so mend the library. To cover a new
# feature, add a program and its line in SHA256SUMS.

add_executable(test_compatibility test_suite.cpp)
target_link_libraries(test_compatibility PRIVATE probekit::probekit Catch2::Catch2WithMain)
probekit_warnings(test_compatibility)
probekit_header_only(test_compatibility)
add_test(NAME compatibility COMMAND test_compatibility)
set_tests_properties(compatibility PROPERTIES TIMEOUT 600)

foreach(agent IN ITEMS coroutine_agent callback_agent)
  add_executable(${agent} ${agent}.cpp)
  target_link_libraries(${agent} PRIVATE probekit::probekit)
  probekit_warnings(${agent})
  probekit_header_only(${agent})
  add_dependencies(test_compatibility ${agent})
  add_test(NAME compatibility.${agent} COMMAND ${agent})
  set_tests_properties(compatibility.${agent} PROPERTIES TIMEOUT 600)
endforeach()

add_test(NAME compatibility.unedited
  COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/unedited.cmake")
