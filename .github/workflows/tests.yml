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
