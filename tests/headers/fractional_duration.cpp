// Must not compile, and the error must show the fraction. The member is released as whole
// nanoseconds, to which std::chrono converts no floating-point duration.

#include <chrono>

#include <probekit/probe.hpp>

using namespace std::chrono_literals;

const probekit::Probe probe{.timeout = 0.5s};
