if(NOT WIN32)
  return()
endif()

probekit_test_area(windows_processes)

add_executable(test_child child/main.cpp)
probekit_warnings(test_child)
target_link_libraries(test_child PRIVATE ws2_32)
if(MINGW)
  target_link_options(test_child PRIVATE -municode)
endif()

add_dependencies(test_windows_processes test_child)
target_compile_definitions(test_windows_processes
  PRIVATE PROBEKIT_TEST_CHILD="$<TARGET_FILE:test_child>")
