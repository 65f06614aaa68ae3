# A project that uses probekit. tests/packaging/run copies it out of the checkout.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

set(COMPONENT manifest CACHE STRING "The component to ask for")
set(GIT_URL "" CACHE STRING "Where to fetch probekit from; empty to find an installed one")
option(ON_BOOST "Use Boost.Asio" OFF)
option(SEPARATE "Use separate compilation" OFF)

if(ON_BOOST)
  set(PROBEKIT_USE_BOOST_ASIO ON)
endif()

if(SEPARATE)
  set(PROBEKIT_SEPARATE_COMPILATION ON)
endif()

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(probekit GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(probekit)
else()
  find_package(probekit 0.1 REQUIRED COMPONENTS ${COMPONENT})
endif()

add_executable(core core.cpp)
target_link_libraries(core PRIVATE probekit::core)

add_executable(on_boost EXCLUDE_FROM_ALL on_boost.cpp)
target_link_libraries(on_boost PRIVATE probekit::core)

if(COMPONENT STREQUAL "tls")
  add_executable(tls tls.cpp)
  target_link_libraries(tls PRIVATE probekit::tls)
elseif(COMPONENT STREQUAL "manifest")
  add_executable(full full.cpp)
  target_link_libraries(full PRIVATE probekit::probekit)
endif()
