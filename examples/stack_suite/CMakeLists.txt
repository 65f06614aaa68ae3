# A suite that runs an application with PostgreSQL and Redis. It builds with probekit's own tests,
# or alone against an installed probekit.
cmake_minimum_required(VERSION 3.22...3.31)

if(NOT TARGET probekit::http)
  project(example_stack_suite LANGUAGES CXX)
  find_package(probekit REQUIRED COMPONENTS http)
  find_package(Catch2 REQUIRED)
  enable_testing()
endif()

add_executable(stack_application application.cpp)
target_link_libraries(stack_application PRIVATE probekit::http)

add_executable(example_stack_suite stack_suite.cpp)
target_link_libraries(example_stack_suite PRIVATE probekit::http Catch2::Catch2WithMain)
target_compile_definitions(example_stack_suite PRIVATE
  APPLICATION="$<TARGET_FILE:stack_application>")
add_dependencies(example_stack_suite stack_application)

set(unpacked "${CMAKE_CURRENT_SOURCE_DIR}/../../build/deps/servers")
file(GLOB folders "${unpacked}/usr/lib/postgresql/*/bin")
file(GLOB installed /usr/lib/postgresql/*/bin)
function(define_program macro name)
  find_program(${macro} ${name} HINTS "${unpacked}/usr/bin" ${folders} PATHS ${installed} NO_CACHE)
  if(NOT ${macro})
    set(${macro} ${name}) # The tests say so if it is still missing then.
  endif()
  target_compile_definitions(example_stack_suite PRIVATE ${macro}="${${macro}}")
  set(${macro} "${${macro}}" PARENT_SCOPE)
endfunction()
define_program(INITDB initdb)
define_program(POSTGRES postgres)
define_program(REDIS_SERVER redis-server)

# For root, PostgreSQL runs as `nobody`, who cannot enter a checkout under /root.
execute_process(COMMAND setpriv --reuid=nobody --regid=65534 --clear-groups
  test ! -x "${POSTGRES}" RESULT_VARIABLE result ERROR_QUIET)
set(out_of_reach FALSE)
if(result EQUAL 0 AND EXISTS "${POSTGRES}")
  message(WARNING "example_stack_suite is disabled: user nobody cannot run ${POSTGRES}")
  set(out_of_reach TRUE)
endif()

foreach(event IN ITEMS pause restart crash)
  add_test(NAME example_stack_suite.${event}
    COMMAND example_stack_suite "readiness follows a ${event}")
  set_tests_properties(example_stack_suite.${event} PROPERTIES DISABLED ${out_of_reach})
endforeach()
