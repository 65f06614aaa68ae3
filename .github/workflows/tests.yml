name: tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 # Tests make containers.
      - run: tests/run

  alpine:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: alpine:3
      options: --init --privileged # The tests need orphans to be reaped, and make containers.
    steps:
      - uses: actions/checkout@v5
      - run: apk add bash && cmake/setup build tests | sh -e
      - run: cmake --preset tests -DPROBEKIT_FETCH_DEPENDENCIES=ON # for CLI11
      - run: tests/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: cmake/setup build tests | sh -e
      - run: tests/run compatibility # The other tests' fixtures need Linux.
      - run: examples/run

  # The tests' fixtures need Wine (.ci/windows), so this builds the command and tries it once.
  msvc:
    runs-on: windows-2025
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: vcpkg install --triplet x64-windows asio openssl nghttp2 llhttp libyaml cli11 nlohmann-json
      - run: >
          cmake -B build/msvc -DPROBEKIT_BUILD_CLI=ON -DPROBEKIT_SEPARATE_COMPILATION=ON
          -DPROBEKIT_INSTALL=OFF
          "-DCMAKE_TOOLCHAIN_FILE=$VCPKG_INSTALLATION_ROOT/scripts/buildsystems/vcpkg.cmake"
      - run: cmake --build build/msvc --config Release --parallel
      - name: Wait for a server
        run: |
          python -m http.server --bind 127.0.0.1 8123 &
          trap 'kill $!' EXIT
          build/msvc/bin/Release/probekit.exe wait --timeout 30s http://127.0.0.1:8123/
