add_executable(probekit-soak soak.cpp)
target_link_libraries(probekit-soak PRIVATE probekit::probekit test_support)
probekit_warnings(probekit-soak)

# A short run, so that it keeps working. docs/contributing.md says how to make the long one.
add_test(NAME soak COMMAND probekit-soak 4000)
set_tests_properties(soak PROPERTIES TIMEOUT 600)

add_executable(probekit-soak-kept kept.cpp)
target_link_libraries(probekit-soak-kept PRIVATE probekit::probekit test_support)
probekit_warnings(probekit-soak-kept)
add_test(NAME soak_kept COMMAND probekit-soak-kept 1)
set_tests_properties(soak_kept PROPERTIES TIMEOUT 600)

# Its figures depend on the machine, so it is built but is no test.
add_executable(probekit-outage outage.cpp)
target_link_libraries(probekit-outage PRIVATE probekit::probekit test_support)
probekit_warnings(probekit-outage)
