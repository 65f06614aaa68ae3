cmake_minimum_required(VERSION 3.22...3.31)

file(STRINGS include/probekit/version.hpp version_line REGEX "version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version_number "${version_line}")
project(probekit VERSION ${version_number} LANGUAGES CXX
  DESCRIPTION "Kubernetes-style probes and lifecycle hooks for C++20")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/probekit/version.hpp)

option(PROBEKIT_BUILD_TESTS "Build the tests" OFF)
option(PROBEKIT_BUILD_EXAMPLES "Build the examples" OFF)
option(PROBEKIT_BUILD_CLI "Build the probekit command" ${PROBEKIT_BUILD_EXAMPLES})
option(PROBEKIT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(PROBEKIT_BUILD_FUZZERS "Build the libFuzzer targets (needs Clang)" OFF)
option(PROBEKIT_USE_BOOST_ASIO "Run on Boost.Asio instead of standalone Asio" OFF)
option(PROBEKIT_SEPARATE_COMPILATION "Compile each component once, as a static library" OFF)
option(PROBEKIT_STATIC "Look for static libraries only" OFF)
option(PROBEKIT_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  # Where cmake/setup unpacks llhttp's sources, and Boost.
  list(APPEND CMAKE_PREFIX_PATH "${PROJECT_SOURCE_DIR}/build/deps/llhttp/usr"
    "${PROJECT_SOURCE_DIR}/build/deps/boost/usr")
endif()

if(PROBEKIT_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  set(OPENSSL_USE_STATIC_LIBS ON)
endif()

include(cmake/probekitComponents.cmake)
probekit_define_components(manifest "${PROJECT_SOURCE_DIR}/include" GLOBAL)

if(PROBEKIT_INSTALL)
  include(cmake/Install.cmake)
endif()

if(NOT (PROBEKIT_BUILD_TESTS OR PROBEKIT_BUILD_EXAMPLES OR PROBEKIT_BUILD_BENCHMARKS
        OR PROBEKIT_BUILD_FUZZERS OR PROBEKIT_BUILD_CLI))
  if(probekit_MISSING)
    message(STATUS "${probekit_MISSING}. That component and those after it are left out.")
  endif()
  return()
endif()

if(probekit_MISSING)
  message(FATAL_ERROR "${probekit_MISSING}. On Debian 12, `cmake/setup build` gets everything.")
endif()
include(cmake/Development.cmake)

if(PROBEKIT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(PROBEKIT_BUILD_CLI)
  add_subdirectory(cli)
  if(PROBEKIT_INSTALL)
    install(TARGETS probekit-cli)
  endif()
endif()
if(PROBEKIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROBEKIT_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
if(PROBEKIT_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
