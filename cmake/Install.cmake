# Installs the headers, a relocatable CMake package and pkg-config files. It needs no dependency:
# the package looks for those of the components that its user asks for.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/probekit")
configure_package_config_file(cmake/probekitConfig.cmake.in package/probekitConfig.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(package/probekitConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/probekit TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(FILES cmake/probekitCompile.cmake cmake/probekitComponents.cmake
  "${PROJECT_BINARY_DIR}/package/probekitConfig.cmake"
  "${PROJECT_BINARY_DIR}/package/probekitConfigVersion.cmake"
  DESTINATION "${package_dir}")

function(probekit_install_pkg_config name requires cflags libs)
  file(RELATIVE_PATH include_path
    "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file(cmake/probekit.pc.in package/${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/package/${name}.pc"
    DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")
endfunction()

set(core_cflags -pthread)
set(core_libs -pthread)
if(MINGW)
  string(APPEND core_cflags " -D_WIN32_WINNT=0x0A00 -DWIN32_LEAN_AND_MEAN= -Wa,-mbig-obj")
  string(APPEND core_libs " -lws2_32 -lmswsock -liphlpapi -lcrypt32")
endif()

# Asio is not required by name: Debian 12's has no pkg-config file.
probekit_install_pkg_config(probekit-core "" "${core_cflags}" "${core_libs}")
probekit_install_pkg_config(probekit-tls "probekit-core, openssl >= 3" "" "")
probekit_install_pkg_config(probekit-grpc "probekit-tls, libnghttp2" "" "")
probekit_install_pkg_config(probekit-http "probekit-grpc, libllhttp" "" "")
probekit_install_pkg_config(probekit-manifest "probekit-http, yaml-0.1" "" "")
probekit_install_pkg_config(probekit "probekit-manifest" "" "")
