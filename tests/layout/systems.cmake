# Only detail/os knows which system it is on, and only detail/os includes the system's headers.
# usage: cmake -DROOT=include -P systems.cmake
cmake_minimum_required(VERSION 3.22)

set(system_macro "^#.*(__linux__|__APPLE__|__FreeBSD__|__GLIBC__|_WIN32|PROBEKIT_OS_|PORTABLE_POSIX)")
set(system_header "^#include <((sys|net|netinet|arpa|linux)/.*|unistd|fcntl|poll|netdb|pthread|windows|winsock2)\\.h>")
set(back_end "^#include <probekit/detail/os/(linux|portable|bsd|windows)/")

file(GLOB_RECURSE headers RELATIVE "${ROOT}" "${ROOT}/probekit/*")
list(FILTER headers EXCLUDE REGEX "^probekit/detail/os/")
foreach(header IN LISTS headers)
  file(STRINGS "${ROOT}/${header}" lines REGEX "${system_macro}|${system_header}|${back_end}")
  if(lines)
    message(SEND_ERROR "${header} has what belongs in detail/os: ${lines}")
  endif()
endforeach()
