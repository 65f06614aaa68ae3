# These tests drive the real program, so they need it built, and need no Asio themselves.
if(NOT TARGET probekit-cli)
  return()
endif()

find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_command ${sources})
target_link_libraries(test_command
  PRIVATE test_support nlohmann_json::nlohmann_json Catch2::Catch2WithMain)
target_compile_definitions(test_command PRIVATE
  PROBEKIT_COMMAND="$<TARGET_FILE:probekit-cli>" PROBEKIT_VERSION="${PROJECT_VERSION}")
set_target_properties(test_command PROPERTIES UNITY_BUILD ON)
add_dependencies(test_command probekit-cli)
probekit_warnings(test_command)
add_test(NAME command COMMAND test_command ${PROBEKIT_TEST_FILTER})
set_tests_properties(command PROPERTIES TIMEOUT 600)
