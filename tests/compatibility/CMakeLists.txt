# Programs that use the library as its users do, through public headers alone. They are never
# edited: if a change breaks one, it breaks users' programs too, so mend the library. To cover a new
# feature, add a program and its line in SHA256SUMS.

add_executable(test_compatibility test_suite.cpp)
target_link_libraries(test_compatibility PRIVATE probekit::probekit Catch2::Catch2WithMain)
probekit_warnings(test_compatibility)
probekit_header_only(test_compatibility)
add_test(NAME compatibility COMMAND test_compatibility)
set_tests_properties(compatibility PROPERTIES TIMEOUT 600)

# Builds NAME.cpp into a program that passes by exiting with 0, and links it to the other arguments.
function(compatibility_program name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  probekit_warnings(${name})
  add_dependencies(test_compatibility ${name})
  add_test(NAME compatibility.${name} COMMAND ${name})
  set_tests_properties(compatibility.${name} PROPERTIES TIMEOUT 600)
endfunction()

compatibility_program(coroutine_agent probekit::probekit)
compatibility_program(callback_agent probekit::probekit)
compatibility_program(boost_proxy probekit::http)
probekit_header_only(coroutine_agent callback_agent boost_proxy)

find_path(probekit_boost_INCLUDE_DIR boost/asio.hpp REQUIRED)
target_compile_definitions(boost_proxy PRIVATE PROBEKIT_USE_BOOST_ASIO)
target_include_directories(boost_proxy SYSTEM PRIVATE "${probekit_boost_INCLUDE_DIR}")

# To save time, the rest link the separately compiled library where the build has one.
compatibility_program(pod_agent probekit::probekit)

# The newest compilers have a system root of their own, in which Debian's GoogleTest is not.
if(CMAKE_CXX_COMPILER MATCHES "/deps/toolchains/")
  message(STATUS "compatibility.gtest_suite is not built: this compiler has no GoogleTest")
else()
  find_package(GTest 1.11 CONFIG REQUIRED)
  compatibility_program(gtest_suite probekit::core GTest::gmock_main)
  # On Debian, cmake/setup unpacks redis-server there.
  set_tests_properties(compatibility.gtest_suite PROPERTIES ENVIRONMENT_MODIFICATION
    "PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/build/deps/servers/usr/bin")
endif()

add_test(NAME compatibility.unedited
  COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/unedited.cmake")
