# Defines the probekit:: targets. The source tree and the installed package share this file, so
# both look for dependencies in the same way, and only for those that a component needs.

include("${CMAKE_CURRENT_LIST_DIR}/probekitCompile.cmake")

# In order: each component includes those before it.
set(probekit_ALL_COMPONENTS core tls grpc http manifest)

function(_probekit_import target include_dir library)
  if(include_dir AND library AND NOT TARGET ${target})
    add_library(${target} UNKNOWN IMPORTED)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION "${library}" INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")
  endif()
endfunction()

# Sets _probekit_dependency to the first of the arguments that is a target, or to nothing.
macro(_probekit_pick)
  set(_probekit_dependency "")
  foreach(_probekit_candidate ${ARGN})
    if(NOT _probekit_dependency AND TARGET ${_probekit_candidate})
      set(_probekit_dependency ${_probekit_candidate})
    endif()
  endforeach()
endmacro()

# Prefers a target that the project or its package manager provides. Debian has no CMake package
# for these libraries, so there we look for the files.
macro(_probekit_find_library package header library)
  _probekit_pick(${ARGN})
  if(NOT _probekit_dependency)
    find_package(${package} CONFIG QUIET)
    _probekit_pick(${ARGN})
  endif()
  if(NOT _probekit_dependency)
    find_path(probekit_${library}_INCLUDE_DIR ${header})
    find_library(probekit_${library}_LIBRARY ${library})
    _probekit_import(probekit_dependency::${library}
      "${probekit_${library}_INCLUDE_DIR}" "${probekit_${library}_LIBRARY}")
    _probekit_pick(probekit_dependency::${library})
  endif()
endmacro()

# The last resort. Only the source tree has Fetch.cmake, and includes it only on request.
macro(_probekit_or_fetch name)
  if(NOT _probekit_dependency AND COMMAND _probekit_fetch_${name})
    if(NOT "${name}" STREQUAL "asio")
      enable_language(C)
    endif()
    cmake_language(CALL _probekit_fetch_${name})
    _probekit_pick(probekit_fetched_${name})
  endif()
endmacro()

macro(_probekit_find_asio)
  set(_probekit_needs "standalone Asio 1.22 or later (apt: libasio-dev, Conan and vcpkg: asio)")
  if(NOT TARGET asio::asio)
    find_package(asio CONFIG QUIET)
  endif()
  if(NOT TARGET asio::asio AND NOT TARGET probekit_dependency::asio)
    find_path(probekit_asio_INCLUDE_DIR asio.hpp)
    if(probekit_asio_INCLUDE_DIR)
      add_library(probekit_dependency::asio INTERFACE IMPORTED)
      target_include_directories(probekit_dependency::asio INTERFACE "${probekit_asio_INCLUDE_DIR}")
    endif()
  endif()
  _probekit_pick(asio::asio probekit_dependency::asio)
  _probekit_or_fetch(asio)
endmacro()

macro(_probekit_find_boost_asio)
  string(CONCAT _probekit_needs "Boost 1.81 or later, since PROBEKIT_USE_BOOST_ASIO is on "
    "(apt: libboost1.81-dev, Conan: boost, vcpkg: boost-asio)")
  if(NOT TARGET Boost::asio AND NOT TARGET Boost::headers)
    find_package(Boost 1.81 CONFIG QUIET)
  endif()
  _probekit_pick(Boost::asio Boost::headers probekit_dependency::boost)
  if(NOT _probekit_dependency)
    find_path(probekit_boost_INCLUDE_DIR boost/asio.hpp)
    if(probekit_boost_INCLUDE_DIR)
      file(STRINGS "${probekit_boost_INCLUDE_DIR}/boost/version.hpp" _probekit_boost_version
        REGEX "^#define BOOST_VERSION ")
      string(REGEX MATCH "[0-9]+" _probekit_boost_version "${_probekit_boost_version}")
      if(_probekit_boost_version GREATER_EQUAL 108100)
        add_library(probekit_dependency::boost INTERFACE IMPORTED)
        target_include_directories(probekit_dependency::boost
          INTERFACE "${probekit_boost_INCLUDE_DIR}")
        _probekit_pick(probekit_dependency::boost)
      else()
        unset(probekit_boost_INCLUDE_DIR CACHE) # Look again once a newer one is installed.
      endif()
    endif()
  endif()
endmacro()

macro(_probekit_find_core)
  find_package(Threads QUIET)
  if(PROBEKIT_USE_BOOST_ASIO)
    _probekit_find_boost_asio()
  else()
    _probekit_find_asio()
  endif()
  if(_probekit_dependency AND TARGET Threads::Threads)
    list(APPEND _probekit_dependency Threads::Threads)
  endif()
endmacro()

macro(_probekit_find_tls)
  set(_probekit_needs "OpenSSL 3 or 4 (apt: libssl-dev, Conan and vcpkg: openssl)")
  if(NOT TARGET OpenSSL::SSL)
    # With no version: a package's own config file would take 3 to rule out 4.
    find_package(OpenSSL QUIET)
    set(_probekit_openssl_version "${OPENSSL_VERSION}")
  endif()
  _probekit_pick(OpenSSL::SSL)
  if(_probekit_openssl_version AND _probekit_openssl_version VERSION_LESS 3)
    set(_probekit_dependency "")
  elseif(_probekit_dependency)
    list(APPEND _probekit_dependency OpenSSL::Crypto)
  endif()
endmacro()

macro(_probekit_find_grpc)
  set(_probekit_needs "nghttp2 (apt: libnghttp2-dev, Conan: libnghttp2, vcpkg: nghttp2)")
  _probekit_find_library(nghttp2 nghttp2/nghttp2.h nghttp2 nghttp2::nghttp2 libnghttp2::nghttp2)
  _probekit_or_fetch(nghttp2)
endmacro()

macro(_probekit_find_http)
  string(CONCAT _probekit_needs "llhttp 8.1 or 9 (apt: libllhttp-dev, Conan and vcpkg: llhttp). "
    "On Debian 12, run `cmake/setup llhttp` in probekit's source folder")
  _probekit_find_library(llhttp llhttp.h llhttp
    llhttp::llhttp llhttp::llhttp_static llhttp::llhttp_shared probekit_llhttp)
  if(NOT _probekit_dependency)
    _probekit_compile_llhttp()
    _probekit_pick(probekit_llhttp)
  endif()
  _probekit_or_fetch(llhttp)
endmacro()

# Debian 12 ships llhttp as C sources alone.
macro(_probekit_compile_llhttp)
  find_path(probekit_llhttp_SOURCE_DIR llhttp.c PATH_SUFFIXES share/llhttp)
  if(probekit_llhttp_SOURCE_DIR)
    enable_language(C)
    add_library(probekit_llhttp STATIC EXCLUDE_FROM_ALL
      "${probekit_llhttp_SOURCE_DIR}/llhttp.c"
      "${probekit_llhttp_SOURCE_DIR}/api.c"
      "${probekit_llhttp_SOURCE_DIR}/http.c")
    target_include_directories(probekit_llhttp SYSTEM
      PUBLIC "${probekit_llhttp_SOURCE_DIR}/../include/llhttp")
    # Version 9 is always strict. Without this, 8.1 lets junk follow a chunk.
    target_compile_definitions(probekit_llhttp PRIVATE LLHTTP_STRICT_MODE=1)
    set_target_properties(probekit_llhttp PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  endif()
endmacro()

macro(_probekit_find_manifest)
  set(_probekit_needs "libyaml (apt: libyaml-dev, Conan and vcpkg: libyaml)")
  _probekit_find_library(yaml yaml.h yaml yaml)
  _probekit_or_fetch(libyaml)
endmacro()

function(_probekit_suit_windows)
  target_link_libraries(probekit::core INTERFACE ws2_32 mswsock iphlpapi crypt32)
  # Otherwise <windows.h> brings the first Winsock, which Asio refuses.
  target_compile_definitions(probekit::core INTERFACE WIN32_LEAN_AND_MEAN= _WIN32_WINNT=0x0A00)
  target_compile_options(probekit::core INTERFACE
    "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj;/utf-8;/permissive-;/Zc:__cplusplus>"
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wa,-mbig-obj>")
endfunction()

# Defines the components up to `last`, with `scope` empty or GLOBAL. If a dependency is missing,
# it stops there and leaves a sentence in probekit_MISSING.
macro(probekit_define_components last include_dir scope)
  set(probekit_MISSING "")
  set(_probekit_previous "")
  foreach(_probekit_name IN LISTS probekit_ALL_COMPONENTS)
    if(NOT TARGET probekit::${_probekit_name})
      cmake_language(CALL _probekit_find_${_probekit_name})
      if(NOT _probekit_dependency)
        set(probekit_MISSING "probekit::${_probekit_name} needs ${_probekit_needs}")
        break()
      endif()
      add_library(probekit::${_probekit_name} INTERFACE IMPORTED ${scope})
      target_link_libraries(probekit::${_probekit_name}
        INTERFACE ${_probekit_previous} ${_probekit_dependency})
      if(_probekit_name STREQUAL "core")
        target_include_directories(probekit::core INTERFACE "${include_dir}")
        target_compile_features(probekit::core INTERFACE cxx_std_20)
        if(PROBEKIT_USE_BOOST_ASIO)
          target_compile_definitions(probekit::core INTERFACE PROBEKIT_USE_BOOST_ASIO)
        endif()
        if(WIN32)
          _probekit_suit_windows()
        endif()
      endif()
      if(PROBEKIT_SEPARATE_COMPILATION)
        _probekit_compile(${_probekit_name})
      endif()
    endif()
    if(_probekit_name STREQUAL "${last}")
      break()
    endif()
    set(_probekit_previous probekit::${_probekit_name})
  endforeach()
  if(TARGET probekit::manifest AND NOT TARGET probekit::probekit)
    add_library(probekit::probekit INTERFACE IMPORTED ${scope})
    target_link_libraries(probekit::probekit INTERFACE probekit::manifest)
  endif()
endmacro()
