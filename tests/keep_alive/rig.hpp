#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/http_get.hpp>
#include <probekit/monitor.hpp>
#include <probekit/prober.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/server.hpp"

namespace keeping {

namespace pk = probekit;
using namespace std::chrono_literals;

inline const pk::SocketOptions kept{.keep_alive = true};
inline constexpr std::string_view ok_reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

/// Gives every request on a connection the same reply.
inline support::Script replying(std::string_view reply = ok_reply) {
  return [bytes = std::string{reply}](support::Connection& connection) {
    while (!connection.read_request().empty()) connection.send(bytes);
  };
}

inline pk::HttpGet kept_get(const support::Server& server) {
  return {.port = server.port(), .socket = kept};
}

/// A `Prober`, whose context must run out of work after each attempt.
struct Repeated {
  template <pk::Strategy S>
  explicit Repeated(const S& strategy) : io{1}, prober{io.get_executor(), strategy} {}

  pk::Result check(pk::Duration timeout = 30s) {
    pk::Result result;
    prober.async_check(timeout, [&](pk::Result given) { result = std::move(given); });
    io.restart();
    io.run();
    return result;
  }

  /// How many of so many attempts succeed.
  int successes(int attempts) {
    int count = 0;
    while (attempts-- > 0) count += check().status == pk::Status::success ? 1 : 0;
    return count;
  }

  asio::io_context io;
  pk::Prober prober;
};

/// A `Monitor` on real sockets and virtual time.
struct Monitored {
  static pk::Probe probe(pk::ProbeHandler handler) {
    return {.handler = std::move(handler), .failure_threshold = 1};
  }

  /// Adds a readiness probe, and waits for its first result.
  pk::Result add(pk::ProbeHandler handler, const std::string& name = "app") {
    const auto added = monitor->add(name, {}, {.readiness = probe(std::move(handler))});
    REQUIRE(added);
    return next();
  }

  /// Runs the handlers, with time standing still, until `condition` holds.
  template <class Condition>
  bool until(Condition condition) {
    return support::eventually([&] {
      clock.advance(0s);
      return condition();
    });
  }

  pk::Result next() {
    REQUIRE(until([this] { return results.size() > taken; }));
    return results[taken++];
  }

  pk::Result tick() {
    clock.advance(10s);
    return next();
  }

  std::size_t kept_connections() const { return monitor->status().kept_connections; }

  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  std::vector<pk::Result> results;
  std::vector<pk::Change> changes;
  std::size_t taken = 0;
  std::optional<pk::Monitor> monitor{
      std::in_place, io.get_executor(),
      pk::MonitorOptions{
          .on_change = [this](const pk::Transition& step) { changes.push_back(step.change); },
          .on_attempt = [this](const pk::AttemptReport& one) { results.push_back(one.result); }}};
};

}  // namespace keeping
