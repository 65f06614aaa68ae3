#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <probekit/prober.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/socket_pair_dialer.hpp>
#include <probekit/url.hpp>

#include "support/catch.hpp"

namespace databases {

namespace pk = probekit;
using namespace std::literals;
using pk::Reason;
using pk::testing::Fails;
using pk::testing::IsUnknown;
using pk::testing::Passes;
using FakeDialer = pk::testing::SocketPairDialer;

/// One attempt, with time enough for a busy machine.
template <pk::Strategy S>
pk::Result attempt(const S& strategy, const pk::Target& target = {}) {
  return pk::check(strategy, target, 20s);
}

/// One attempt that is meant to reach its deadline.
template <pk::Strategy S>
pk::Result hurried(const S& strategy) {
  return pk::check(strategy, 400ms);
}

inline bool mentions(const pk::Result& result, std::string_view text) {
  UNSCOPED_INFO(result);
  return (result.message + result.output).find(text) != std::string::npos;
}

inline pk::ProbeHandler probe_of(const std::string& url, const pk::UrlOptions& options = {}) {
  const auto probe = pk::probe_from_url(url, options);
  if (!probe) FAIL(url << ": " << probe.error());
  return *probe;
}

}  // namespace databases
