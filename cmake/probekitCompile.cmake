# Separate compilation. The source tree, the installed package and the Conan package share this file.

# Makes probekit::<component> bring a static library, which is built only if something links it.
# A target with the property _probekit_header_only gets the headers alone, as some of our tests must.
function(_probekit_compile component)
  set(library probekit_${component})
  # Each folder that finds the package has imported targets of its own, but they share the library.
  if(NOT TARGET ${library})
    set(source "${CMAKE_CURRENT_BINARY_DIR}/probekit_src/${component}.cpp")
    file(CONFIGURE OUTPUT "${source}" CONTENT "#include <probekit/${component}/src.hpp>\n")
    add_library(${library} STATIC EXCLUDE_FROM_ALL "${source}")
    target_link_libraries(${library} PRIVATE probekit::${component})
    target_compile_definitions(${library} PRIVATE PROBEKIT_SEPARATE_COMPILATION)
    target_compile_features(${library} PRIVATE cxx_std_20)
    # It uses the component as headers alone, so that it does not wait for those before it.
    set_target_properties(${library} PROPERTIES _probekit_header_only ON
      POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF CXX_SCAN_FOR_MODULES OFF)
  endif()
  set(wanted "$<NOT:$<BOOL:$<TARGET_PROPERTY:_probekit_header_only>>>")
  set_property(TARGET probekit::${component} APPEND PROPERTY
    INTERFACE_LINK_LIBRARIES "$<${wanted}:${library}>")
  set_property(TARGET probekit::${component} APPEND PROPERTY
    INTERFACE_COMPILE_DEFINITIONS "$<${wanted}:PROBEKIT_SEPARATE_COMPILATION>")
endfunction()
