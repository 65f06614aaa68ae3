find_package(CLI11 QUIET)
if(NOT CLI11_FOUND AND PROBEKIT_FETCH_DEPENDENCIES)
  _probekit_fetch_cli11()
elseif(NOT CLI11_FOUND)
  message(FATAL_ERROR
    "The command needs CLI11 (apt: libcli11-dev). -DPROBEKIT_FETCH_DEPENDENCIES=ON fetches it.")
endif()
find_package(nlohmann_json REQUIRED)

set(probing check.cpp lint.cpp list.cpp reloader.cpp run.cpp run_plan.cpp run_pod.cpp selection.cpp
  subjects.cpp url_check.cpp wait.cpp watch.cpp watch_targets.cpp)
set(plain check_flags.cpp completion.cpp console.cpp env_file.cpp files.cpp flag_values.cpp
  general_flags.cpp layout.cpp live_table.cpp main.cpp manual.cpp report.cpp
  status_table.cpp variables.cpp)
if(WIN32)
  # Not in a group, which keeps the macros of <windows.h> from the rest.
  set(system windows/process.cpp windows/system.cpp windows/terminal.cpp)
else()
  set(system "")
  list(APPEND plain posix/process.cpp posix/system.cpp)
endif()
add_executable(probekit-cli ${probing} ${plain} ${system} command_line.cpp json.cpp)
target_link_libraries(probekit-cli
  PRIVATE probekit::probekit CLI11::CLI11 nlohmann_json::nlohmann_json)
probekit_warnings(probekit-cli)

# Only --expect-regex needs PCRE2.
find_path(PROBEKIT_PCRE2_INCLUDE_DIR pcre2.h)
find_library(PROBEKIT_PCRE2_LIBRARY pcre2-8)
if(PROBEKIT_PCRE2_INCLUDE_DIR AND PROBEKIT_PCRE2_LIBRARY)
  target_sources(probekit-cli PRIVATE regex.cpp)
  set_source_files_properties(regex.cpp PROPERTIES COMPILE_DEFINITIONS PCRE2_CODE_UNIT_WIDTH=8)
  target_include_directories(probekit-cli SYSTEM PRIVATE "${PROBEKIT_PCRE2_INCLUDE_DIR}")
  target_link_libraries(probekit-cli PRIVATE "${PROBEKIT_PCRE2_LIBRARY}")
else()
  message(STATUS "PCRE2 was not found, so the command will refuse --expect-regex")
  target_sources(probekit-cli PRIVATE regex_absent.cpp)
endif()

# Asio, CLI11 and nlohmann JSON are slow to compile, so each is compiled once, and apart.
set_target_properties(probekit-cli PROPERTIES
  OUTPUT_NAME probekit UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${probing} PROPERTIES UNITY_GROUP probing)
set_source_files_properties(${plain} PROPERTIES UNITY_GROUP plain)

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "The command cannot run here, so its completion and manual page are left out")
elseif(PROBEKIT_INSTALL)
  set(documents "${CMAKE_CURRENT_BINARY_DIR}/documents")
  add_custom_command(TARGET probekit-cli POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-Dcommand=$<TARGET_FILE:probekit-cli>" "-Dfolder=${documents}"
      "-Demulator=${CMAKE_CROSSCOMPILING_EMULATOR}" -P "${CMAKE_CURRENT_SOURCE_DIR}/Documents.cmake")
  install(FILES "${documents}/probekit" OPTIONAL
    DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  install(FILES "${documents}/_probekit" OPTIONAL
    DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
  install(FILES "${documents}/probekit.1" OPTIONAL DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()
