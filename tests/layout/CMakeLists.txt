set(check "${CMAKE_CURRENT_SOURCE_DIR}/include_order.cmake")
add_test(NAME layout COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}/include" -P "${check}")

# The check must find an include that runs upward, here from definitions by way of a public header.
set(wrong "${CMAKE_CURRENT_BINARY_DIR}/wrong")
file(CONFIGURE OUTPUT "${wrong}/probekit/detail/net/a.ipp" CONTENT "#include <probekit/b.hpp>\n")
file(CONFIGURE OUTPUT "${wrong}/probekit/b.hpp" CONTENT "#include <probekit/detail/http/c.ipp>\n")
file(CONFIGURE OUTPUT "${wrong}/probekit/detail/http/c.ipp" CONTENT "\n")
add_test(NAME layout.finds_a_fault COMMAND "${CMAKE_COMMAND}" "-DROOT=${wrong}" -P "${check}")
set_tests_properties(layout.finds_a_fault PROPERTIES PASS_REGULAR_EXPRESSION "net/ reaches http/")

set(check "${CMAKE_CURRENT_SOURCE_DIR}/systems.cmake")
add_test(NAME layout.systems
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}/include" -P "${check}")

add_custom_target(test_layout)
