enable_testing()

function(probekit_example name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE probekit::probekit)
  probekit_warnings(${name})
endfunction()

function(probekit_test_example name)
  if(PROBEKIT_BUILD_TESTS)
    add_test(NAME examples.${name} COMMAND ${name})
    set_tests_properties(examples.${name} PROPERTIES TIMEOUT 120)
  endif()
endfunction()

# These run until they are stopped, so a script drives them. The others end by themselves.
set(long_running custom_agent health_endpoint)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  probekit_example(${name} "${source}")
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  if(NOT name IN_LIST long_running)
    probekit_test_example(${name})
  endif()
endforeach()

if(PROBEKIT_BUILD_TESTS)
  foreach(name IN LISTS long_running)
    add_test(NAME examples.${name}
      COMMAND "${PROJECT_SOURCE_DIR}/tests/serving/drive_example" $<TARGET_FILE:${name}>)
    set_tests_properties(examples.${name} PROPERTIES TIMEOUT 120)
  endforeach()
endif()

file(GLOB sources CONFIGURE_DEPENDS demo/*.cpp)
probekit_example(probekit-demo ${sources})
probekit_test_example(probekit-demo)

# tests/harness adds test_suite/ and stack_suite/, which need Catch2.
