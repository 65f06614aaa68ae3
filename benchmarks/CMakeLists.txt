# `benchmarks/run` builds the targets `benchmarks` and `benchmark_peers`. A peer that is not
# installed is left out.

enable_language(C)
find_package(benchmark REQUIRED)
find_package(CURL)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(grpcpp IMPORTED_TARGET grpc++)
endif()
# The kubelet is built with a current Go, which cmake/setup fetches if it can.
find_program(go_program go HINTS "${PROJECT_SOURCE_DIR}/build/deps/go/bin" NO_CACHE)

# Nearly every program here is one file, which .ci/tidy looks for by its own path.
set(CMAKE_UNITY_BUILD OFF)

add_custom_target(benchmarks)
add_custom_target(benchmark_peers)
if(TARGET probekit-cli)
  add_dependencies(benchmarks probekit-cli)
endif()

function(probekit_benchmark group name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  probekit_warnings(${name})
  add_dependencies(${group} ${name})
endfunction()

probekit_benchmark(benchmarks bench_floor SOURCES floor/floor.c LIBRARIES OpenSSL::SSL)
probekit_benchmark(benchmarks bench_probekit
  SOURCES probekit/main.cpp probekit/probing.cpp probekit/monitoring.cpp
  LIBRARIES probekit::probekit)
set_target_properties(bench_probekit PROPERTIES UNITY_BUILD ${PROBEKIT_UNITY})
probekit_benchmark(benchmarks bench_pure
  SOURCES probekit/pure.cpp
  LIBRARIES probekit::probekit benchmark::benchmark_main)

if(CURL_FOUND)
  probekit_benchmark(benchmark_peers bench_curl SOURCES peers/curl.c LIBRARIES CURL::libcurl)
endif()
if(grpcpp_FOUND)
  probekit_benchmark(benchmark_peers bench_grpcpp
    SOURCES peers/grpcpp.cpp LIBRARIES PkgConfig::grpcpp)
endif()

# Debian's Go libraries are sources under one GOPATH, so nothing is downloaded.
set(debian_gopath /usr/share/gocode)
if(go_program AND EXISTS "${debian_gopath}/src/google.golang.org/grpc")
  set(program "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_go")
  add_custom_command(OUTPUT "${program}"
    COMMAND "${CMAKE_COMMAND}" -E env GO111MODULE=off "GOPATH=${debian_gopath}"
      "GOCACHE=${CMAKE_CURRENT_BINARY_DIR}/go-cache"
      "${go_program}" build -o "${program}" "${CMAKE_CURRENT_SOURCE_DIR}/peers/kubelet.go"
    DEPENDS peers/kubelet.go
    VERBATIM)
  add_custom_target(bench_go DEPENDS "${program}")
  add_dependencies(benchmark_peers bench_go)
endif()

add_library(count_allocations MODULE floor/count_allocations.c)
set_target_properties(count_allocations PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
probekit_warnings(count_allocations)
add_dependencies(benchmarks count_allocations)

# The harness times these, by their commands in the compilation database.
add_library(build_cost OBJECT EXCLUDE_FROM_ALL build_cost/with_asio.cpp build_cost/with_probekit.cpp
  build_cost/asio_alone.cpp build_cost/service_test.cpp)
target_link_libraries(build_cost PRIVATE probekit::http)
