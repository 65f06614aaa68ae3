probekit_test_area(http)

# Conan's llhttp 8.1 is not built strict, so the replies are also read with one built that way.
# Version 9 has no such mode.
if(TARGET probekit_llhttp)
  get_target_property(llhttp_sources probekit_llhttp SOURCES)
  get_target_property(llhttp_headers probekit_llhttp INTERFACE_INCLUDE_DIRECTORIES)
  add_library(loose_llhttp STATIC ${llhttp_sources})
  target_include_directories(loose_llhttp SYSTEM PUBLIC ${llhttp_headers})
  target_compile_definitions(loose_llhttp PRIVATE LLHTTP_STRICT_MODE=0)
  set_target_properties(loose_llhttp PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

  add_executable(http_loose_llhttp reply_test.cpp)
  target_link_libraries(http_loose_llhttp
    PRIVATE probekit::grpc loose_llhttp test_support Catch2::Catch2WithMain)
  probekit_header_only(http_loose_llhttp) # The compiled component would bring the strict llhttp.
  set_target_properties(http_loose_llhttp PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME http.loose_llhttp COMMAND http_loose_llhttp)
  add_dependencies(test_http http_loose_llhttp)
else()
  message(STATUS "No http.loose_llhttp test: it needs the sources of llhttp 8.1")
endif()

add_executable(http_at_exit at_exit/main.cpp)
target_link_libraries(http_at_exit PRIVATE probekit::http test_support test_operator_new)
probekit_warnings(http_at_exit)
add_test(NAME http.at_exit COMMAND http_at_exit)
add_dependencies(test_http http_at_exit)
