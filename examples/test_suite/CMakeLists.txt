# A test suite as a user of probekit would write it. It builds with probekit's own tests, or alone
# against an installed probekit.
cmake_minimum_required(VERSION 3.22...3.31)

if(NOT TARGET probekit::http)
  project(example_test_suite LANGUAGES CXX)
  find_package(probekit REQUIRED COMPONENTS http)
  find_package(Catch2 REQUIRED)
  enable_testing()
endif()

find_program(REDIS_SERVER redis-server
  HINTS "${CMAKE_CURRENT_SOURCE_DIR}/../../build/deps/servers/usr/bin" NO_CACHE)
if(NOT REDIS_SERVER)
  set(REDIS_SERVER redis-server) # The test says so if it is still missing then.
endif()

add_executable(draining_service draining_service.cpp)
target_compile_features(draining_service PRIVATE cxx_std_20)

add_executable(example_test_suite test_suite.cpp)
target_link_libraries(example_test_suite PRIVATE probekit::http Catch2::Catch2WithMain)
target_compile_definitions(example_test_suite PRIVATE
  REDIS_SERVER="${REDIS_SERVER}" DRAINING_SERVICE="$<TARGET_FILE:draining_service>")
add_dependencies(example_test_suite draining_service)

add_test(NAME example_test_suite COMMAND example_test_suite)
