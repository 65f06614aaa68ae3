// Targets that misbehave, and an agent in trouble.

#include <probekit/grpc.hpp>
#include <probekit/handlers.hpp>
#include <probekit/prober.hpp>
#include <probekit/testing/virtual_clock.hpp>
#include <probekit/tls.hpp>

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "peer.hpp"
#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/heap_watch.hpp"
#include "support/ports.hpp"
#include "support/resources.hpp"

namespace {

namespace pk = probekit;
using namespace std::chrono_literals;

support::ServerOptions server_options(bool secure) {
  if (!secure) return {};
  return {.tls = support::ServerTls{.alpn = {"h2"}}};
}

pk::Grpc grpc_for(const support::Server& server, bool secure) {
  return {.port = server.port(), .tls = secure ? pk::Tls{} : pk::TlsSlot{}};
}

support::Script endless(const std::string& first, const std::string& again) {
  return [=](support::Connection& connection) {
    connection.send(first);
    while (connection.send(again)) continue;
  };
}

/// An attempt on real sockets whose time passes only when the test says so.
struct Staged {
  Staged(const pk::ProbeHandler& strategy, pk::Duration timeout)
      : prober(io.get_executor(), strategy) {
    prober.async_check(timeout, [this](pk::Result outcome) { result = std::move(outcome); });
  }

  template <class Condition>
  bool run_until(Condition condition) {
    return support::eventually([&] {
      const bool holds = condition();
      clock.advance(0s);
      return holds;
    });
  }

  pk::Result finish() {
    REQUIRE(run_until([this] { return result.has_value(); }));
    return result.value_or(pk::Result{});
  }

  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  pk::Prober prober;
  std::optional<pk::Result> result;
};

/// Notes when it is asked, and then fails with `error`, or never answers if there is none.
struct NotingDialer {
  std::vector<pk::TimePoint>* times = nullptr;
  asio::error_code error{};

  void connect(pk::Socket& socket, const pk::Endpoint& /*endpoint*/,
               const pk::ConnectHandler& done) const {
    times->push_back(pk::Timer{socket.get_executor()}.now());
    if (error) done(error);
  }
};

}  // namespace

TEST_CASE("a refused port is redialled with grpc-go's back-off until the deadline") {
  std::vector<pk::TimePoint> times;
  Staged attempt{
      pk::BasicGrpc<NotingDialer>{.dialer = {&times, asio::error::connection_refused}, .port = 9},
      1h};
  attempt.clock.advance(1h - 1ms);
  CHECK_FALSE(attempt.result);
  attempt.clock.advance(1ms);
  const pk::Result result = attempt.finish();
  CHECK(result.status == pk::Status::failure);
  CHECK(result.reason == pk::Reason::refused);
  CHECK_THAT(result.message, StartsWith("timeout: failed to connect service \"127.0.0.1:9\" within "
                                        "1h0m0s: context deadline exceeded"));

  REQUIRE(times.size() > 20);
  CHECK(times[1] - times[0] == 1s);
  double expected = 1;
  for (std::size_t i = 2; i < times.size(); ++i) {
    expected = std::min(expected * 1.6, 120.0);
    const std::chrono::duration<double> pause = times[i] - times[i - 1];
    CHECK(pause.count() >= expected * 0.799);
    CHECK(pause.count() <= expected * 1.201);
  }
}

TEST_CASE("a dial that hangs is given up after twenty seconds") {
  std::vector<pk::TimePoint> times;
  Staged attempt{pk::BasicGrpc<NotingDialer>{.dialer = {&times}, .port = 9}, 30s};
  attempt.clock.advance(30s);
  CHECK(attempt.finish().reason == pk::Reason::timeout);
  REQUIRE(times.size() == 2);
  CHECK(times[1] - times[0] == 20s);
}

TEST_CASE("a slow answer is awaited beyond the time allowed for a dial") {
  support::Server server{[&server](support::Connection& connection) {
    peer::read_request(connection);
    connection.send(wire::settings());
    server.record(connection.read(9));
    connection.read_all();
  }};
  Staged attempt{grpc_for(server, false), 60s};
  REQUIRE(attempt.run_until([&] { return !server.recorded().empty(); }));
  CHECK(server.recorded()[0] == wire::frame(4, 1, 0));
  attempt.clock.advance(60s);
  CHECK(attempt.finish().message == "timeout: health rpc did not complete within 1m0s");
  CHECK(server.connections() == 1);
}

TEST_CASE("a server that comes up during the attempt passes") {
  const support::Server server{[](support::Connection& connection) {
    if (connection.index() > 0) peer::answering(wire::good_reply())(connection);
  }};
  CHECK(pk::check(grpc_for(server, false), 20s).status == pk::Status::success);
  CHECK(server.connections() == 2);
}

TEST_CASE("a hang-up during the TLS handshake is redialled") {
  const support::Server server{[](support::Connection& connection) { connection.read_some(); }};
  Staged attempt{grpc_for(server, true), 1h};
  CHECK(attempt.run_until([&] {
    attempt.clock.advance(10ms);
    return server.connections() > 1;
  }));
  CHECK_FALSE(attempt.result);
}

TEST_CASE("a request that was turned away untouched is sent once more") {
  const std::string refusal = GENERATE(wire::goaway(0), wire::reset(7));
  const int refusals = GENERATE(1, 2);
  const support::Server server{[&](support::Connection& connection) {
    const bool refuse = connection.index() < refusals;
    peer::answering(refuse ? wire::settings() + refusal : wire::good_reply())(connection);
  }};
  const pk::Result result = pk::check(grpc_for(server, false), 20s);
  CHECK(result.status == (refusals == 1 ? pk::Status::success : pk::Status::failure));
  CHECK(result.code == (refusals == 1 ? 0 : 14));
  CHECK(server.connections() == 2);
}

TEST_CASE("a target that never gets to HTTP/2 fails at the deadline") {
  const support::StalledPort stalled;
  const support::Server silent{[](support::Connection& connection) { connection.read_all(); }};
  const support::Server slow{[](support::Connection& connection) {
    while (connection.send(std::string(1, '\0')) && connection.pause(1s)) continue;
  }};
  const pk::TlsSlot tls = GENERATE(pk::TlsSlot{}, pk::TlsSlot{pk::Tls{}});
  for (const int port : {stalled.port(), silent.port(), slow.port()}) {
    const pk::Result result = pk::check(pk::Grpc{.port = port, .tls = tls}, 100ms);
    CHECK(result.status == pk::Status::failure);
    CHECK(result.reason == pk::Reason::timeout);
    CHECK(result.message ==
          "timeout: failed to connect service \"127.0.0.1:" + std::to_string(port) +
              "\" within 100ms: context deadline exceeded");
  }
  CHECK(support::eventually([&] { return silent.open_connections() == 0; }));
}

TEST_CASE("endless replies that pass a limit fail at once") {
  using namespace wire;
  const bool secure = GENERATE(false, true);
  const std::string field = block({{"a", std::string(8000, 'b')}});
  const std::vector<std::pair<std::string, std::string>> floods{
      {"", ping()},
      {"", settings()},
      {"", headers({{":status", "102"}})},
      {frame(1, 0, 1, block({{":status", "200"}})), frame(9, 0, 1, field)},
      {head(), serving()},
      {head() + data(hex("00ffffffff")), data("x")}};
  for (const auto& [first, again] : floods) {
    const support::Server server{endless(settings() + first, repeated(again, 50)),
                                 server_options(secure)};
    const pk::Result result = pk::check(grpc_for(server, secure), 20s);
    CAPTURE(secure, result);
    CHECK(result.status == pk::Status::failure);
    CHECK(result.reason == pk::Reason::protocol);
    CHECK(support::eventually([&] { return server.open_connections() == 0; }));
  }
}

TEST_CASE("an endless stream of harmless frames costs no memory and starves nobody") {
  const bool secure = GENERATE(false, true);
  const std::string noise = GENERATE(wire::frame(99, 0, 0, std::string(16'000, 'x')),
                                     wire::repeated(wire::data(""), 2000));
  std::atomic<std::size_t> sent = 0;
  const support::Server noisy{[&](support::Connection& connection) {
                                connection.send(wire::settings() + wire::head());
                                while (connection.send(noise)) sent += noise.size();
                              },
                              server_options(secure)};
  const support::Server healthy{peer::answering(wire::good_reply())};
  support::HeapWatch heap;

  Staged flooded{grpc_for(noisy, secure), 1s};
  pk::Prober other{flooded.io.get_executor(), grpc_for(healthy, false)};
  // One handler at a time, since the flood may never leave the context idle.
  int passes = 0;
  for (int i = 0; i < 50; ++i) {
    bool done = false;
    other.async_check(1s, [&](const pk::Result& result) {
      passes += result ? 1 : 0;
      done = true;
    });
    while (!done) REQUIRE(flooded.io.run_one() == 1);
  }
  CHECK(passes == 50);
  // Well past the bound and the kernel's buffers together.
  while (sent < 16'000'000 && !flooded.result) flooded.io.run_one_for(1ms);
  heap.sample();
  CHECK_FALSE(flooded.result);
  CHECK(heap.growth() < 2'000'000);

  const pk::Result result = pk::check(grpc_for(noisy, secure), 200ms);
  CHECK(result.status == pk::Status::failure);
  CHECK(result.reason == pk::Reason::timeout);
}

TEST_CASE("a good reply cut after any byte fails") {
  const bool secure = GENERATE(false, true);
  const bool by_reset = GENERATE(false, true);
  const std::string reply = wire::good_reply();
  const std::size_t greeting = wire::settings().size();
  (void)support::certificates();
  const support::LeakCheck leaks;
  for (std::size_t size = 0; size <= reply.size(); ++size) {
    const auto script = [&](support::Connection& connection) {
      peer::read_request(connection);
      connection.send(reply.substr(0, std::min(size, greeting)));
      if (size >= greeting) connection.read(greeting);
      connection.send(reply.substr(0, size).substr(std::min(size, greeting)));
      by_reset&& size < reply.size() ? connection.reset() : connection.drop();
    };
    const support::Server server{script, server_options(secure)};
    const pk::Result result = pk::check(grpc_for(server, secure), size < greeting ? 25ms : 20s);
    CAPTURE(secure, by_reset, size, result);
    CHECK(result.status == (size == reply.size() ? pk::Status::success : pk::Status::failure));
    if (size < greeting) {
      CHECK_THAT(result.message, StartsWith("timeout: failed to connect service"));
    } else if (size < reply.size()) {
      CHECK(result.reason == pk::Reason::connection_lost);
      CHECK(result.code == 14);
    }
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("without descriptors the attempt is unknown at once, and the next one passes") {
  const support::Server server{peer::answering(wire::good_reply())};
  asio::io_context io;
  pk::Prober prober{io.get_executor(), grpc_for(server, false)};
  const auto attempt = [&] {
    pk::Result result;
    prober.async_check(20s, [&](pk::Result outcome) { result = std::move(outcome); });
    io.restart();
    io.run();
    return result;
  };
  REQUIRE(attempt());
  REQUIRE(support::eventually([&] { return server.open_connections() == 0; }));
  std::optional<support::DescriptorShortage> shortage{std::in_place};
  const pk::Result starved = attempt();
  shortage.reset();
  CHECK(starved.status == pk::Status::unknown);
  CHECK(starved.reason == pk::Reason::out_of_resources);
  CHECK(starved.timings.total < 10s);
  CHECK(attempt());
}

TEST_CASE("cancelling, or destroying the context, after any step leaves nothing behind") {
  const bool cancel = GENERATE(false, true);
  const support::LeakCheck leaks;
  {
    const support::RefusingPort refusing;
    const support::Server stuck{peer::answering(wire::settings() + wire::head())};
    for (const int port : {refusing.port(), stuck.port()}) {
      for (int steps = 0; steps < 8; ++steps) {
        Staged attempt{pk::Grpc{.port = port}, 60s};
        for (int i = 0; i < steps; ++i) attempt.io.run_one_for(5ms);
        if (!cancel) continue;
        attempt.prober.cancel();
        attempt.io.run();
        CHECK(attempt.finish().reason == pk::Reason::cancelled);
      }
    }
  }
  CHECK(leaks.found() == "");
}
