probekit_test_area(harness)

add_subdirectory("${PROJECT_SOURCE_DIR}/examples/test_suite" test_suite)
probekit_warnings(example_test_suite)
probekit_warnings(draining_service)

add_subdirectory("${PROJECT_SOURCE_DIR}/examples/stack_suite" stack_suite)
probekit_warnings(example_stack_suite)
probekit_warnings(stack_application)
