file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/operator_new\\.cpp$")
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(test_support PUBLIC OpenSSL::SSL OpenSSL::Crypto Threads::Threads)
target_compile_definitions(test_support
  PRIVATE PROBEKIT_SERVERS_DIR="${PROJECT_SOURCE_DIR}/build/deps/servers")
set_target_properties(test_support PROPERTIES UNITY_BUILD ON)
probekit_warnings(test_support)

# Apart, because it replaces operator new in whatever links it.
add_library(test_operator_new OBJECT operator_new.cpp)
target_link_options(test_operator_new INTERFACE "LINKER:--wrap=aligned_alloc")
# Some Asio releases overlook libc++'s aligned_alloc, and then cannot be told from other callers.
# The compiled components must agree with the tests, so all get this.
set_property(TARGET probekit::core APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
  ASIO_HAS_STD_ALIGNED_ALLOC=1 BOOST_ASIO_HAS_STD_ALIGNED_ALLOC=1)
probekit_warnings(test_operator_new)
