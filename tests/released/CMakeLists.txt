# The released commit's programs, against today's headers and command. `run` extracts that commit
# from the history, and builds the target `released`.

set(PROBEKIT_RELEASED_DIR "" CACHE PATH "Where tests/released/run extracted the released commit")
set(released "${PROBEKIT_RELEASED_DIR}")
if(NOT released OR NOT EXISTS "${released}/examples")
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
add_custom_target(released)

# One unity file for each program. In a file that several shared, one's includes would make up for
# what another no longer gets from ours. Linking a header-only library would prove nothing more.
function(must_compile name)
  add_library(released_${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(released_${name}
    PRIVATE probekit::probekit Catch2::Catch2 CLI11::CLI11 nlohmann_json::nlohmann_json)
  probekit_warnings(released_${name})
  probekit_header_only(released_${name})
  target_compile_options(released_${name} PRIVATE -Werror -fsyntax-only)
  set_target_properties(released_${name} PROPERTIES UNITY_BUILD ON)
  add_dependencies(released released_${name})
endfunction()

file(GLOB sources "${released}/examples/*.cpp")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  must_compile(${name} "${source}")
endforeach()

foreach(folder IN ITEMS demo agent)
  file(GLOB sources "${released}/examples/${folder}/*.cpp")
  must_compile(${folder} ${sources})
endforeach()

must_compile(test_suite "${released}/examples/test_suite/test_suite.cpp")
target_compile_definitions(released_test_suite PRIVATE REDIS_SERVER="" DRAINING_SERVICE="")

file(GLOB pages "${released}/README.md" "${released}/docs/*.md")
add_custom_command(OUTPUT snippets.cpp
  COMMAND awk -v output=snippets.cpp -f "${released}/tests/docs/extract.awk" ${pages}
  DEPENDS ${pages} VERBATIM)
must_compile(docs snippets.cpp)
target_include_directories(released_docs PRIVATE "${released}/tests")
target_compile_options(released_docs PRIVATE -Wno-unused -Wno-unused-parameter -Wno-return-type)

file(GLOB sources "${released}/tests/command/*.cpp")
add_executable(released_test_command EXCLUDE_FROM_ALL ${sources})
target_link_libraries(released_test_command
  PRIVATE test_support nlohmann_json::nlohmann_json Catch2::Catch2WithMain)
target_compile_definitions(released_test_command PRIVATE
  PROBEKIT_COMMAND="$<TARGET_FILE:probekit-cli>" PROBEKIT_VERSION="${PROJECT_VERSION}")
set_target_properties(released_test_command PROPERTIES UNITY_BUILD ON)
add_dependencies(released released_test_command probekit-cli)
