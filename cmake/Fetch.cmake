# PROBEKIT_FETCH_DEPENDENCIES: stands in for the small dependencies that were not found.
#
# Their own CMake projects are not run: they would add options, tests and install rules to the
# user's, and libyaml's is too old for CMake 4. Their libraries are plain lists of C files.

include(FetchContent)

set(PROBEKIT_FETCH_MIRROR "" CACHE STRING
  "A folder or URL with the pinned archives as NAME-VERSION.tar.gz, to use instead of GitHub")

# Sets `source` to the unpacked archive.
function(_probekit_download name version sha256 path)
  if(POLICY CMP0135)
    cmake_policy(SET CMP0135 NEW)
  endif()
  set(url "https://github.com/${path}")
  if(PROBEKIT_FETCH_MIRROR)
    set(url "${PROBEKIT_FETCH_MIRROR}/${name}-${version}.tar.gz")
  endif()
  message(STATUS "probekit: ${name} was not found, so ${version} is fetched")
  FetchContent_Declare(probekit_${name} URL "${url}" URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(probekit_${name})
  FetchContent_GetProperties(probekit_${name} SOURCE_DIR source)
  set(source "${source}" PARENT_SCOPE)
endfunction()

# Makes probekit_fetched_<name> of the C files in a folder. Further arguments are macros for them.
function(_probekit_c_library name folder include_dir)
  set(library probekit_fetched_${name})
  file(GLOB sources "${folder}/*.c")
  add_library(${library} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${library} SYSTEM PUBLIC "${include_dir}")
  target_compile_definitions(${library} PRIVATE ${ARGN})
  # The user's warnings, and -Werror, are for the user's code.
  target_compile_options(${library} PRIVATE -w)
  set_target_properties(${library} PROPERTIES
    C_STANDARD 11 C_EXTENSIONS ON POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
endfunction()

function(_probekit_fetch_asio)
  _probekit_download(asio 1.36.0 0310a76b27e1854f09f696b30de57dc490b5e1b17faed1eb8c9a2891f956e52b
    chriskohlhoff/asio/archive/refs/tags/asio-1-36-0.tar.gz)
  add_library(probekit_fetched_asio INTERFACE)
  target_include_directories(probekit_fetched_asio SYSTEM INTERFACE "${source}/asio/include")
endfunction()

function(_probekit_fetch_nghttp2)
  _probekit_download(nghttp2 1.70.0 aa317e2cf9dca6afa0aed68f8fad6ff303ec6982e25a78c75c0b65e2b9b3ded5
    nghttp2/nghttp2/releases/download/v1.70.0/nghttp2-1.70.0.tar.gz)
  set(system HAVE_ARPA_INET_H HAVE_NETINET_IN_H HAVE_CLOCK_GETTIME HAVE_DECL_CLOCK_MONOTONIC)
  if(WIN32)
    set(system WIN32 HAVE_WINDOWS_H HAVE_GETTICKCOUNT64 $<$<C_COMPILER_ID:MSVC>:ssize_t=ptrdiff_t>)
  endif()
  _probekit_c_library(nghttp2 "${source}/lib" "${source}/lib/includes"
    BUILDING_NGHTTP2 ${system})
  target_compile_definitions(probekit_fetched_nghttp2 PUBLIC NGHTTP2_STATICLIB)
endfunction()

function(_probekit_fetch_llhttp)
  _probekit_download(llhttp 9.4.3 1eb813c7437b31a87496a1cd3ed79f00746720f5e7e29c79b42c02cb69f36c39
    nodejs/llhttp/archive/refs/tags/release/v9.4.3.tar.gz)
  _probekit_c_library(llhttp "${source}/src" "${source}/include")
endfunction()

function(_probekit_fetch_libyaml)
  _probekit_download(libyaml 0.2.5 fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e
    yaml/libyaml/archive/0.2.5.tar.gz)
  _probekit_c_library(libyaml "${source}/src" "${source}/include"
    YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5 [[YAML_VERSION_STRING="0.2.5"]])
  target_compile_definitions(probekit_fetched_libyaml PUBLIC YAML_DECLARE_STATIC)
endfunction()

# For the command alone.
function(_probekit_fetch_cli11)
  _probekit_download(cli11 2.5.0 17e02b4cddc2fa348e5dbdbb582c59a3486fa2b2433e70a0c3bacb871334fd55
    CLIUtils/CLI11/archive/refs/tags/v2.5.0.tar.gz)
  add_library(CLI11::CLI11 INTERFACE IMPORTED)
  target_include_directories(CLI11::CLI11 INTERFACE "${source}/include")
endfunction()
