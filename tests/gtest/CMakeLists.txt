# The newest compilers have a system root of their own, in which Debian's GoogleTest is not.
if(CMAKE_CXX_COMPILER MATCHES "/deps/toolchains/")
  return()
endif()

find_package(GTest 1.11 CONFIG REQUIRED)
add_executable(test_gtest matchers.cpp)
target_link_libraries(test_gtest PRIVATE probekit::core GTest::gmock_main)
probekit_warnings(test_gtest)
add_test(NAME gtest COMMAND test_gtest)
