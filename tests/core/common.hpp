#pragma once

#include <chrono>
#include <optional>
#include <utility>

#include <probekit/prober.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include "support/catch.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;

/// A deadline for attempts that should end by themselves, even on a loaded machine.
inline constexpr pk::Duration ample = 20s;

/// Keeps what one `async_check` gave.
struct Outcome {
  pk::Result result{};
  int calls = 0;

  auto handler() {
    return [this](pk::Result given) {
      result = std::move(given);
      ++calls;
    };
  }
};

inline void check_verdict(const pk::Result& result, pk::Status status, pk::Reason reason) {
  INFO(result);
  CHECK(result.status == status);
  CHECK(result.reason == reason);
}

inline void check_success(const pk::Result& result) {
  check_verdict(result, pk::Status::success, pk::Reason::none);
}

/// One attempt in virtual time, which must leave no work behind.
template <pk::Strategy S>
pk::Result check_virtually(const S& strategy, pk::Duration timeout = 1s) {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  pk::Prober prober{io.get_executor(), strategy};
  Outcome outcome;
  prober.async_check(timeout, outcome.handler());
  while (outcome.calls == 0 && clock.elapsed() < 1h) clock.advance(1s);
  io.poll();
  CHECK(io.stopped());
  CHECK(outcome.calls == 1);
  return outcome.result;
}

/// Runs real I/O, with the clock as it is, until `condition` holds.
template <std::predicate Condition>
void run_until(asio::io_context& io, Condition condition) {
  const auto end = std::chrono::steady_clock::now() + ample;
  while (!condition() && std::chrono::steady_clock::now() < end) {
    io.restart();
    io.run_one_for(2ms);
  }
  REQUIRE(condition());
}

/// A strategy from a function that takes the `Attempt`.
struct Custom {
  pk::PreparedCheck start;
  pk::PreparedCheck prepare(const pk::Setup& /*setup*/) const { return start; }
};
