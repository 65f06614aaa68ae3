# One program with a Monitor on each Asio: agent.cpp is compiled twice.

set(CMAKE_UNITY_BUILD OFF)
find_path(probekit_boost_INCLUDE_DIR boost/asio.hpp REQUIRED)

foreach(kind IN ITEMS standalone boost)
  add_library(agent_on_${kind} OBJECT agent.cpp)
  target_link_libraries(agent_on_${kind} PRIVATE probekit::probekit)
  target_compile_definitions(agent_on_${kind} PRIVATE AGENT=agent_on_${kind})
  # The check of symbols reads each function's references from its own section.
  target_compile_options(agent_on_${kind} PRIVATE -O0 -ffunction-sections -fdata-sections)
  probekit_warnings(agent_on_${kind})
  probekit_header_only(agent_on_${kind})
endforeach()
target_compile_definitions(agent_on_boost PRIVATE PROBEKIT_USE_BOOST_ASIO)
target_include_directories(agent_on_boost SYSTEM PRIVATE "${probekit_boost_INCLUDE_DIR}")
set_target_properties(agent_on_boost PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(test_two_asios main.cpp)
target_link_libraries(test_two_asios
  PRIVATE agent_on_standalone agent_on_boost probekit::probekit test_support)
probekit_warnings(test_two_asios)
probekit_header_only(test_two_asios)
add_test(NAME two_asios COMMAND test_two_asios)
set_tests_properties(two_asios PROPERTIES TIMEOUT 120)

# It reads ELF sections, which macOS does not have.
if(APPLE)
  message(STATUS "two_asios.symbols is not run on macOS")
  return()
endif()
add_test(NAME two_asios.symbols COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_symbols"
  $<TARGET_OBJECTS:agent_on_standalone> $<TARGET_OBJECTS:agent_on_boost>)
