probekit_test_area(arguments)

add_executable(test_echo echo/main.cpp)
probekit_warnings(test_echo)
if(MINGW)
  target_link_options(test_echo PRIVATE -municode)
endif()

add_dependencies(test_arguments test_echo)
target_compile_definitions(test_arguments PRIVATE PROBEKIT_TEST_ECHO="$<TARGET_FILE:test_echo>")
