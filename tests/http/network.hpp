#pragma once

// Runs an HttpGet over real sockets.

#include <chrono>
#include <utility>

#include <probekit/http_get.hpp>
#include <probekit/prober.hpp>

#include "dialogue.hpp"

namespace http_test {

// For attempts that should end by themselves, however busy the machine.
inline constexpr std::chrono::seconds patience{30};

struct Hook {
  static constexpr pk::Role role = pk::Role::hook;
  pk::HttpGet get;

  pk::PreparedCheck prepare(const pk::Setup& setup) const { return get.prepare(setup); }
};

template <pk::Strategy S>
pk::Result run(const S& strategy, const pk::Target& target = {}) {
  return pk::check(strategy, target, patience);
}

inline pk::Result run(asio::io_context& io, pk::Prober& prober, pk::Duration timeout = patience) {
  pk::Result result;
  prober.async_check(timeout, [&](pk::Result outcome) { result = std::move(outcome); });
  io.restart();
  io.run();
  return result;
}

}  // namespace http_test
