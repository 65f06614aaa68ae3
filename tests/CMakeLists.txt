find_package(Catch2 REQUIRED)

set(PROBEKIT_TEST_FILTER "" CACHE STRING "Which tests CTest runs, such as ~[linux]")

add_subdirectory(support)

# Builds tests/<area>/*.cpp into test_<area>.
function(probekit_test_area area)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/${area}/*.cpp")
  add_executable(test_${area} ${sources})
  target_link_libraries(test_${area} PRIVATE probekit::probekit test_support Catch2::Catch2WithMain)
  target_compile_definitions(test_${area} PRIVATE PROBEKIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  probekit_warnings(test_${area})
  if(PROBEKIT_PCH)
    target_precompile_headers(test_${area} PRIVATE <asio.hpp> <chrono> <filesystem> <fstream>
      <functional> <iostream> <map> <random> <sstream> <thread> <variant> "${PROJECT_SOURCE_DIR}/tests/support/catch.hpp")
  endif()
  add_test(NAME ${area} COMMAND test_${area} ${PROBEKIT_TEST_FILTER})
  set_tests_properties(${area} PROPERTIES TIMEOUT 600)
endfunction()

# Every other folder is an area, unless it has a CMakeLists.txt that says otherwise.
file(GLOB files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */*.cpp */CMakeLists.txt)
list(TRANSFORM files REPLACE "/.*" "" OUTPUT_VARIABLE areas)
list(REMOVE_DUPLICATES areas)
list(REMOVE_ITEM areas support fuzz packaging)
if(PROBEKIT_USE_BOOST_ASIO)
  # These are about programs on standalone Asio.
  list(REMOVE_ITEM areas compatibility released two_asios)
endif()
foreach(area IN LISTS areas)
  if("${area}/CMakeLists.txt" IN_LIST files)
    add_subdirectory(${area})
  else()
    probekit_test_area(${area})
  endif()
endforeach()
