# Settings for probekit's own programs. None of this reaches a project that uses the library.

option(PROBEKIT_WERROR "Treat warnings as errors" OFF)
option(PROBEKIT_UNITY "Compile each program as one file: the quickest full build" OFF)
option(PROBEKIT_PCH "Precompile Asio and Catch2: the quickest rebuild" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD ${PROBEKIT_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# An imported target's headers count as system headers, which would hide our own warnings.
set_target_properties(probekit::core PROPERTIES SYSTEM OFF IMPORTED_NO_SYSTEM ON)

# Gives one of our own targets the project's warnings.
function(probekit_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 $<$<BOOL:${PROBEKIT_WERROR}>:/WX>)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<BOOL:${PROBEKIT_WERROR}>:-Werror>)
  endif()
  # Asio 1.22 does not notice that Clang has coroutines with libstdc++.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    target_compile_definitions(${target} PRIVATE ASIO_HAS_CO_AWAIT=1 ASIO_HAS_STD_COROUTINE=1)
  endif()
endfunction()

if(PROBEKIT_SEPARATE_COMPILATION)
  foreach(component IN LISTS probekit_ALL_COMPONENTS)
    probekit_warnings(probekit_${component})
    set_target_properties(probekit_${component} PROPERTIES
      CXX_STANDARD 20 CXX_EXTENSIONS OFF EXPORT_COMPILE_COMMANDS ON)
  endforeach()
endif()

# Has these targets use the library as headers alone, even with PROBEKIT_SEPARATE_COMPILATION.
function(probekit_header_only)
  set_target_properties(${ARGN} PROPERTIES _probekit_header_only ON)
endfunction()

add_custom_target(reference
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${PROJECT_BINARY_DIR}/reference"
  COMMAND "${CMAKE_COMMAND}" -E env "PROBEKIT_VERSION=${PROJECT_VERSION}"
    "PROBEKIT_REFERENCE=${PROJECT_BINARY_DIR}/reference" doxygen docs/reference/Doxyfile
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Writing reference/html/index.html, with the Doxygen of `cmake/setup reference`"
  VERBATIM)

# Makes <asio/NAME.hpp> and asio::NAME mean Boost's.
if(PROBEKIT_USE_BOOST_ASIO)
  find_path(probekit_boost_INCLUDE_DIR boost/asio.hpp HINTS ${Boost_INCLUDE_DIRS} REQUIRED)
  set(boost "${probekit_boost_INCLUDE_DIR}/boost")
  file(GLOB_RECURSE asio_headers RELATIVE "${boost}" "${boost}/asio/*.hpp")
  list(FILTER asio_headers EXCLUDE REGEX "/(detail|impl)/")
  foreach(header IN LISTS asio_headers ITEMS asio.hpp)
    file(CONFIGURE OUTPUT "asio_names/${header}" CONTENT "#include <boost/${header}>\n")
  endforeach()
  set_property(TARGET probekit::core APPEND PROPERTY
    INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}/asio_names")
  set_property(TARGET probekit::core APPEND PROPERTY INTERFACE_COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include \"${CMAKE_CURRENT_LIST_DIR}/asio_names.hpp\">")
endif()
