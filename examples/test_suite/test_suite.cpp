// Three kinds of test that probekit makes short: against a real dependency, of a graceful
// shutdown, and of an agent over hours of virtual time.

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <chrono>
#include <csignal>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <probekit/http_get.hpp>
#include <probekit/monitor.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/service.hpp>
#include <probekit/testing/virtual_clock.hpp>
#include <probekit/wait_for.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;
using pk::testing::Fails;
using pk::testing::Passes;

TEST_CASE("Redis keeps what it is given, until it is stopped") {
  const auto ask = [](std::string command, pk::Match answer) {
    return pk::TcpSocket{
        .port = "PORT", .send = std::move(command) + "\r\n", .expect = std::move(answer)};
  };
  pk::testing::Service redis{
      {.command = {REDIS_SERVER, "--bind", "127.0.0.1", "--port", "$(PORT)", "--save", ""},
       .free_ports = {"PORT"},
       .ready = ask("PING", "+PONG")}};
  REQUIRE_THAT(redis.startup(), Passes());

  CHECK_THAT(pk::check(ask("SET colour teal", "+OK"), redis.target(), 10s), Passes());
  CHECK_THAT(pk::check(ask("GET colour", "teal"), redis.target(), 10s), Passes());

  redis.stop({.grace = 30s});
  CHECK(redis.wait()->code == 0);
  CHECK_THAT(pk::check(ask("PING", "+PONG"), redis.target(), 10s), Fails(pk::Reason::refused));
}

TEST_CASE("the service turns unready while it finishes its work") {
  const auto get = [](std::string path) {
    return pk::HttpGet{.port = "PORT", .path = std::move(path)};
  };
  pk::testing::Service service{
      {.command = {DRAINING_SERVICE, "$(PORT)"}, .free_ports = {"PORT"}, .ready = get("/readyz")}};
  REQUIRE_THAT(service.startup(), Passes());
  REQUIRE_THAT(pk::check(get("/begin"), service.target(), 10s), Passes());

  service.stop({.signal = SIGTERM, .grace = 60s});

  // Asking for 503, not just for a failure, keeps a crash from passing as a drain.
  const auto draining = [](const pk::Result& result) { return result.code == 503; };
  CHECK_THAT(pk::wait_for(get("/readyz"), service.target(), 30s, {.until = draining}), Passes());
  CHECK_THAT(pk::check(get("/livez"), service.target(), 10s), Passes());

  CHECK_THAT(pk::check(get("/end"), service.target(), 10s), Passes());
  const std::optional<pk::Exit> exit = service.wait(30s);
  REQUIRE(exit);
  CHECK(exit->code == 0);
}

namespace {

/// The agent under test: it keeps the set of backends that may get traffic.
class Balancer {
 public:
  explicit Balancer(const pk::Executor& executor)
      : monitor_{executor, {.on_change = [this](const pk::Transition& change) { apply(change); }}} {
  }

  pk::Expected<void> add(const std::string& name, pk::ProbeHandler check) {
    return monitor_.add(name, {}, {.readiness = pk::Probe{.handler = std::move(check)}});
  }

  const std::set<std::string>& pool() const { return pool_; }

 private:
  void apply(const pk::Transition& transition) {
    if (transition.change == pk::Change::ready) pool_.insert(transition.name);
    if (transition.change == pk::Change::not_ready) pool_.erase(transition.name);
  }

  std::set<std::string> pool_;
  pk::Monitor monitor_;
};

}  // namespace

TEST_CASE("the balancer drops a backend at its third failure, and takes it back") {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  const pk::testing::ScriptedStrategy backend;
  Balancer balancer{io.get_executor()};
  REQUIRE(balancer.add("a", backend));

  clock.advance(1h + 5s);
  CHECK(balancer.pool().contains("a"));

  backend.play({pk::Status::failure});
  clock.advance(20s);
  CHECK(balancer.pool().contains("a"));
  clock.advance(10s);
  CHECK(balancer.pool().empty());

  backend.play({pk::Status::success});
  clock.advance(10s);
  CHECK(balancer.pool().contains("a"));
}
