# Conan includes this after it has defined the components that the package's options ask for.
foreach(_probekit_name IN ITEMS core tls grpc http manifest)
  if(TARGET probekit::${_probekit_name})
    _probekit_compile(${_probekit_name})
  endif()
endforeach()
