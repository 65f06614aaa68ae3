#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <probekit/prober.hpp>
#include <probekit/testing/matchers.hpp>

#include "support/catch.hpp"

namespace databases {

namespace pk = probekit;
using namespace std::literals;
using pk::Reason;
using pk::testing::Fails;
using pk::testing::IsUnknown;
using pk::testing::Passes;

/// One attempt, with time enough for a busy machine.
template <pk::Strategy S>
pk::Result attempt(const S& strategy, const pk::Target& target = {}) {
  return pk::check(strategy, target, 20s);
}

inline bool mentions(const pk::Result& result, std::string_view text) {
  UNSCOPED_INFO(result);
  return (result.message + result.output).find(text) != std::string::npos;
}

}  // namespace databases
