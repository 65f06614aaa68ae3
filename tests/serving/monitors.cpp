// Monitors that come and go, and monitors that have gone blind.

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include <probekit/testing/fakes.hpp>

#include "helpers.hpp"

namespace serving {
namespace {

pk::Probe each_second(const pk::testing::ScriptedStrategy& script = {}) {
  return {.handler = script, .period = 1s, .timeout = 1s};
}

TEST_CASE("the server follows a monitor that is moved, and forgets one that is destroyed") {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  auto first = std::make_unique<pk::Monitor>(io.get_executor());
  REQUIRE(first->add("db", {}, {}, pk::Start::held));
  Stepped test{{.monitors = {first.get()}}};

  std::optional<pk::Monitor> second{std::move(*first)};
  first.reset();
  CHECK(test.ask("/readyz/db") == "500 internal server error: not started\n");
  second.reset();
  CHECK(test.ask("/readyz?verbose") == "200 [+]ping ok\nreadyz check passed\n");
  CHECK_THAT(test.ask("/readyz/db"), StartsWith("404"));
}

TEST_CASE("the endpoints fail while a monitor's loop has stopped") {
  auto io = std::make_unique<asio::io_context>();
  std::optional<pk::testing::VirtualClock> clock{*io};
  std::optional<pk::Monitor> monitor{io->get_executor()};
  REQUIRE(monitor->add("db", {}, {.liveness = each_second()}));
  Stepped test{{.monitors = {&*monitor}}};
  const std::string line = "\n[-]monitor-loop failed: the monitor's loop has stopped\n";
  const std::string reason = "500 internal server error: the monitor's loop has stopped\n";
  clock->advance(5s);
  CHECK(test.ask("/livez?verbose&exclude=monitor-loop") ==
        "200 [+]ping ok\n[+]db ok\nlivez check passed\n");

  SECTION("because nothing runs it") {
    clock->stall(10min);
    CHECK_THAT(test.ask("/livez"), StartsWith("500") && ContainsSubstring(line));
    CHECK_THAT(test.ask("/readyz"), StartsWith("500") && ContainsSubstring(line));
    CHECK(test.ask("/livez/db") == reason);
    CHECK(test.ask("/livez/monitor-loop") == reason);
    CHECK(test.ask("/livez?exclude=monitor-loop") == "200 ok");
    clock->advance(2s);
    CHECK(test.ask("/livez/monitor-loop") == "200 ok");
  }
  SECTION("because its context has been destroyed") {
    clock.reset();
    io.reset();
    CHECK_THAT(test.ask("/livez"), StartsWith("500") && ContainsSubstring(line));
    monitor.reset();
  }
  CHECK(test.ask("/livez") == "200 ok");
}

TEST_CASE("a target without verdicts says so") {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  pk::Monitor monitor{io.get_executor(), {.slack = 0s}};
  const pk::testing::ScriptedStrategy script;
  REQUIRE(monitor.add("db", {}, {.liveness = each_second(script)}));
  Stepped test{{.monitors = {&monitor}}};
  clock.advance(2s);
  script.play({pk::Status::unknown});
  clock.advance(2s);
  CHECK(test.ask("/livez?verbose") == "200 [+]ping ok\n[+]db ok\nlivez check passed\n");
  clock.advance(8s);
  const std::string lines = "200 [+]ping ok\n[+]db ok (no verdict for 10s)\n";
  CHECK(test.ask("/livez?verbose") == lines + "livez check passed\n");
  CHECK(test.ask("/readyz?verbose") == lines + "readyz check passed\n");
  CHECK(test.ask("/livez") == "200 ok");
}

TEST_CASE("on request, a target without verdicts fails") {
  Stepped test{{.fail_stale = true}};
  pk::Monitor monitor{test.io.get_executor(), {.slack = 0s}};
  test.server->add(monitor);
  const pk::testing::ScriptedStrategy script;
  REQUIRE(monitor.add("db", {}, {.liveness = each_second(script)}));
  test.clock.advance(2s);
  script.play({pk::Status::unknown});
  test.clock.advance(10s);
  CHECK(test.ask("/livez") ==
        "500 [+]ping ok\n[-]db failed: reason withheld (no verdict for 10s)\nlivez check failed\n");
  CHECK(test.ask("/readyz/db") == "500 internal server error: no verdict for 10s\n");
  CHECK(test.ask("/readyz?exclude=db") == "200 ok");
  script.play({pk::Status::success});
  test.clock.advance(1s);
  CHECK(test.ask("/livez") == "200 ok");
}

TEST_CASE("monitors join and leave a running server, and are listed in the order they joined") {
  Stepped test;
  pk::Monitor one{test.io.get_executor()};
  pk::Monitor two{test.io.get_executor()};
  REQUIRE(one.add("z", {}, {}));
  REQUIRE(two.add("a", {}, {}));
  CHECK_FALSE(test.server->remove(one));
  CHECK(test.server->add(one));
  CHECK(test.server->add(two));
  CHECK_FALSE(test.server->add(one));
  CHECK(test.ask("/livez?verbose") == "200 [+]ping ok\n[+]z ok\n[+]a ok\nlivez check passed\n");
  CHECK(test.server->remove(one));
  CHECK(test.ask("/livez?verbose") == "200 [+]ping ok\n[+]a ok\nlivez check passed\n");
}

TEST_CASE("a check may add a monitor") {
  std::optional<Stepped> test;
  std::optional<pk::Monitor> monitor;
  const auto adds = [&] {
    test->server->add(*monitor);
    return pk::Expected<void>{};
  };
  test.emplace(pk::HealthServerOptions{.livez = {{"adds", adds}}});
  monitor.emplace(test->io.get_executor());
  REQUIRE(monitor->add("db", {}, {}));
  CHECK_THAT(test->ask("/livez?verbose"), ContainsSubstring("[+]db ok\n"));
}

TEST_CASE("monitors and their contexts may go while they are being read", "[threads]") {
  const pk::Metrics metrics;
  auto server = started(pk::HealthServer::start({.idle_timeout = 60s, .probe_metrics = &metrics}));
  std::atomic<int> requests = 0;
  std::atomic<int> cut_short = 0;
  const std::jthread client{[&, port = server.port()] {
    for (; requests < 100; ++requests) {
      if (!ask(port, "/metrics").ends_with(" counter\n")) ++cut_short;
      if (ask(port, "/livez?verbose").find("\nlivez check ") == std::string::npos) ++cut_short;
    }
  }};
  for (int round = 0; requests < 100; ++round) {
    auto io = std::make_unique<asio::io_context>();
    pk::Monitor monitor{io->get_executor()};
    server.add(monitor);
    for (const char* name : {"a", "b", "c"}) monitor.add(name, {}, {.liveness = each_second()});
    io->poll();
    if (round % 3 == 1) server.remove(monitor);
    if (round % 3 == 2) io.reset();
  }
  CHECK(cut_short == 0);
  CHECK(ask(server.port(), "/livez?verbose") == "200 [+]ping ok\nlivez check passed\n");
}

}  // namespace
}  // namespace serving
