# What must compile, with which dependencies, and what must not.

set(CMAKE_UNITY_BUILD OFF)

# The headers that need more than Asio, by component. All others belong to `core`.
set(tls_headers tls.hpp)
set(grpc_headers grpc.hpp)
set(http_headers http_get.hpp health_server.hpp presets.hpp url.hpp)
set(manifest_headers manifest.hpp manifest_container.hpp manifest_handlers.hpp lint.hpp probekit.hpp testing/matchers.hpp
  manifest_pod.hpp)

file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS
  RELATIVE "${PROJECT_SOURCE_DIR}/include/probekit" "${PROJECT_SOURCE_DIR}/include/probekit/*.hpp")
list(FILTER public_headers EXCLUDE REGEX "^detail/|/src\\.hpp$|^json_match\\.hpp$")
set(core_headers ${public_headers})
list(REMOVE_ITEM core_headers ${tls_headers} ${grpc_headers} ${http_headers} ${manifest_headers})

function(write_includes file)
  list(TRANSFORM ARGN REPLACE ".+" "#include <probekit/\\0>\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" text)
  file(CONFIGURE OUTPUT "${file}" CONTENT "${text}")
endfunction()

write_includes(core_headers.hpp ${core_headers})
write_includes(public_headers.hpp ${public_headers})

# Every library is installed here, so an absent one is played by a header that does not compile.
set(tls_marker openssl/macros.h)
set(grpc_marker nghttp2/nghttp2.h)
set(http_marker llhttp.h)
set(manifest_marker yaml.h)
file(CONFIGURE OUTPUT absent/json/nlohmann/json.hpp
  CONTENT "#error \"only json_match.hpp may need this library\"\n")

function(use_only component target)
  target_link_libraries(${target} PRIVATE probekit::${component})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  probekit_warnings(${target})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/absent/json")
  set(later FALSE)
  foreach(other IN LISTS probekit_ALL_COMPONENTS)
    if(later)
      file(CONFIGURE OUTPUT "absent/${other}/${${other}_marker}"
        CONTENT "#error \"only probekit::${other} may need this library\"\n")
      target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/absent/${other}")
    elseif(other STREQUAL component)
      set(later TRUE)
    endif()
  endforeach()
endfunction()

add_executable(test_headers two_units.cpp other_unit.cpp boost_asio.cpp)
use_only(manifest test_headers)
target_link_libraries(test_headers PRIVATE test_support Catch2::Catch2WithMain)
target_compile_definitions(test_headers PRIVATE PROBEKIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
probekit_header_only(test_headers)
add_test(NAME headers COMMAND test_headers)

add_executable(headers_no_exceptions no_exceptions.cpp)
use_only(core headers_no_exceptions)
probekit_header_only(headers_no_exceptions)
target_compile_options(headers_no_exceptions PRIVATE -fno-exceptions)
target_compile_definitions(headers_no_exceptions PRIVATE ASIO_NO_EXCEPTIONS)
add_test(NAME headers.no_exceptions COMMAND headers_no_exceptions)
add_dependencies(test_headers headers_no_exceptions)

# Each header alone, with nothing beyond its component. Slow, so built only on request.
add_custom_target(headers_alone)
function(compile_alone name component)
  add_library(alone_${name} OBJECT EXCLUDE_FROM_ALL)
  foreach(header IN LISTS ARGN)
    write_includes(alone/${header}.cpp ${header})
    target_sources(alone_${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp")
  endforeach()
  use_only(${component} alone_${name})
  probekit_header_only(alone_${name})
  set_target_properties(alone_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(headers_alone alone_${name})
endfunction()

foreach(component IN LISTS probekit_ALL_COMPONENTS)
  compile_alone(${component} ${component} ${${component}_headers})
endforeach()
target_link_libraries(alone_manifest PRIVATE Catch2::Catch2)

write_includes(alone/json_match.cpp json_match.hpp)
add_library(alone_json OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/alone/json_match.cpp")
target_link_libraries(alone_json PRIVATE probekit::core)
target_compile_options(alone_json PRIVATE -fno-exceptions)
probekit_warnings(alone_json)
set_target_properties(alone_json PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(headers_alone alone_json)

# With separate compilation, no public header needs a library but Asio.
compile_alone(separate core ${public_headers})
target_link_libraries(alone_separate PRIVATE Catch2::Catch2)
target_compile_definitions(alone_separate PRIVATE PROBEKIT_SEPARATE_COMPILATION)

file(GLOB_RECURSE test_sources "${PROJECT_SOURCE_DIR}/tests/*.[ch]pp")
list(FILTER test_sources EXCLUDE REGEX "/tests/windows")
set(detail_headers "")
foreach(source IN LISTS test_sources)
  file(STRINGS "${source}" lines REGEX "^#include <probekit/detail/")
  list(TRANSFORM lines REPLACE "^#include <probekit/([^>]*)>.*" "\\1")
  list(APPEND detail_headers ${lines})
endforeach()
list(REMOVE_DUPLICATES detail_headers)
compile_alone(detail manifest ${detail_headers})
compile_alone(detail_separate manifest ${detail_headers})
target_compile_definitions(alone_detail_separate PRIVATE PROBEKIT_SEPARATE_COMPILATION)

# A host may hide nghttp2's older calls. This takes effect from 1.60, so in the `newest-` presets.
target_compile_definitions(alone_grpc PRIVATE NGHTTP2_NO_SSIZE_T)
target_compile_definitions(alone_http PRIVATE NGHTTP2_NO_SSIZE_T)

# Any further arguments are macros to define.
function(expect_compile_error name source text)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  use_only(core ${name})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME headers.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/expect_error" "${text}"
    "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target ${name})
  set_tests_properties(headers.${name} PROPERTIES RESOURCE_LOCK build_tree)
endfunction()

expect_compile_error(sleep_as_probe wrong_handler.cpp "cannot be a probe"
  HANDLER=ProbeHandler STRATEGY=Sleep)
expect_compile_error(tcp_as_hook wrong_handler.cpp "cannot be a lifecycle hook"
  HANDLER=LifecycleHandler STRATEGY=TcpSocket)
expect_compile_error(unnamed_probe unnamed_probe.cpp "std::optional<")
expect_compile_error(fractional_duration fractional_duration.cpp "duration<long double")

# Which lines a compiler quotes is up to it, so this is asked only of those known to quote the hint.
if("${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^(GNU 12|Clang 19)[.]")
  expect_compile_error(unnamed_probe_hint unnamed_probe_hint.cpp "Probe")
  set_tests_properties(headers.unnamed_probe_hint PROPERTIES
    PASS_REGULAR_EXPRESSION "write [.]readiness = Probe")
endif()

# Other projects build these; this target shows them to clang-tidy.
add_library(consumers OBJECT EXCLUDE_FROM_ALL ../packaging/consumer/core.cpp
  ../packaging/consumer/full.cpp ../packaging/consumer/tls.cpp
  "${PROJECT_SOURCE_DIR}/conan/test_package/test_package.cpp")
use_only(manifest consumers)
