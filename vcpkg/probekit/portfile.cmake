# Nothing is compiled here: a feature adds dependencies, or changes a default.
set(VCPKG_BUILD_TYPE release)
get_filename_component(SOURCE_PATH "${CURRENT_PORT_DIR}/../.." ABSOLUTE)

vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}")
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH share/cmake/probekit)

if("separate-compilation" IN_LIST FEATURES)
  file(APPEND "${CURRENT_PACKAGES_DIR}/share/${PORT}/probekitComponents.cmake" [[

if(NOT DEFINED PROBEKIT_SEPARATE_COMPILATION)
  set(PROBEKIT_SEPARATE_COMPILATION ON)
endif()
]])
endif()

# vcpkg wants a pkg-config file that has a link flag (-pthread) under lib.
file(MAKE_DIRECTORY "${CURRENT_PACKAGES_DIR}/lib")
file(RENAME "${CURRENT_PACKAGES_DIR}/share/pkgconfig" "${CURRENT_PACKAGES_DIR}/lib/pkgconfig")
file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc")
file(INSTALL "${CURRENT_PORT_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
