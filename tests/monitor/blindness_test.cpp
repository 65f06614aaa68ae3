#include <memory>
#include <string>
#include <vector>

#include <probekit/combinators.hpp>
#include <probekit/exec.hpp>
#include <probekit/grpc.hpp>
#include <probekit/http_get.hpp>
#include <probekit/tcp_socket.hpp>

#include "rig.hpp"
#include "support/catch.hpp"

// A monitor that cannot see says so.

namespace monitor_test {

using namespace monitor_rig;

TEST_CASE("A snapshot has the time of the last verdict, and goes stale without one") {
  Rig rig;
  const pk::TimePoint begin = rig.clock.now();
  const Script script{"SUUUUUUUUUUUUUUUF"};
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = script, .initial_delay = 1min}}));
  rig.run_to(59s);
  CHECK_FALSE(rig.app().liveness->last_verdict.has_value());
  CHECK(rig.app().liveness->verdict_age == 0s);
  rig.run_to(91s);
  CHECK(rig.app().liveness->last_verdict == begin + 1min);
  CHECK(rig.app().liveness->verdict_age == 31s);
  CHECK_FALSE(rig.app().stale);
  rig.run_to(92s);
  CHECK(rig.app().stale);
  CHECK(rig.app().live);
  rig.run_to(2min);
  CHECK(rig.app().liveness->last_verdict == begin + 2min);
  CHECK_FALSE(rig.app().stale);
}

TEST_CASE("A probe that is not meant to run is not stale") {
  Rig rig;
  REQUIRE(rig.add({.startup = pk::Probe{.handler = Script{"S"}},
                   .liveness = pk::Probe{.handler = Script{"F"}}}));
  rig.run_to(1h);
  CHECK_FALSE(rig.app().live);
  CHECK_FALSE(rig.app().stale);
  rig.monitor->mark_restarted("app");
  CHECK_FALSE(rig.app().stale);
}

TEST_CASE("A monitor says once that it has fallen behind, and once that it has caught up") {
  std::vector<pk::MonitorStatus> told;
  Rig rig{{.max_in_flight = 1,
           .on_backlog = [&](const pk::MonitorStatus& status) { told.push_back(status); }}};
  for (const char* name : {"a", "b", "c"}) {
    rig.monitor->add(name, {}, {.liveness = every(10s, Script{{{'S', 8s}, {'S', 8s}, {'S', 0s}}})});
  }
  rig.run_to(14s);
  CHECK(rig.monitor->status().backlog == 2);
  CHECK(told.empty());
  rig.run_to(16s);
  REQUIRE(told.size() == 1);
  CHECK((told[0].behind && told[0].backlog == 2 && told[0].in_flight == 1));
  rig.run_to(1min);
  CHECK(told.size() == 1);
  CHECK(rig.monitor->status().behind);
  rig.run_to(10min);
  REQUIRE(told.size() == 2);
  CHECK_FALSE(told[1].behind);
}

TEST_CASE("A monitor that is behind lets its context finish once it has nothing to probe") {
  int told = 0;
  Rig rig{{.on_backlog = [&](const pk::MonitorStatus&) { ++told; }}};
  REQUIRE(rig.add({.liveness = every(10s, Script{"S"})}));
  rig.clock.stall(20s);
  rig.clock.advance(0s);
  REQUIRE(told == 1);
  const bool destroyed = GENERATE(false, true);
  if (destroyed) {
    rig.monitor.reset();
  } else {
    rig.monitor->remove("app");
  }
  rig.io.poll();
  CHECK(rig.io.stopped());
  CHECK(told == (destroyed ? 1 : 2));
}

TEST_CASE("The status tells that the loop has stopped") {
  auto io = std::make_unique<asio::io_context>();
  auto clock = std::make_unique<pk::testing::VirtualClock>(*io);
  pk::Monitor monitor{io->get_executor()};
  io->run();
  CHECK_FALSE(monitor.status().loop_stopped);  // It has nothing to do.
  monitor.add("app", {}, {.liveness = every(1s, Script{"S"})});
  clock->advance(1500ms);
  clock->stall(3s);
  CHECK_FALSE(monitor.status().loop_stopped);
  clock->stall(1s);
  CHECK(monitor.status().loop_stopped);
  clock->advance(0s);
  CHECK_FALSE(monitor.status().loop_stopped);
  io->stop();
  CHECK(monitor.status().loop_stopped);
  clock.reset();
  io.reset();
  CHECK(monitor.status().loop_stopped);
  CHECK(monitor.snapshot().empty());
}

TEST_CASE("A probe that can never work is known as soon as it is added") {
  const auto [handler, cause] = GENERATE(table<pk::ProbeHandler, std::string>({
      {pk::TcpSocket{.port = "admin"}, "port \"admin\" not found"},
      {pk::HttpGet{.port = "admin"}, "port \"admin\" not found"},
      {pk::Grpc{.port = 70'000}, "invalid port number"},
      {pk::Exec{}, "the command is empty"},
      {pk::all_of(Script{"S"}, pk::retry(pk::TcpSocket{.port = "admin"})), "not found"},
  }));
  Rig rig;
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = handler}}));
  CHECK_THAT(rig.app().liveness->setup_error, ContainsSubstring(cause));
  REQUIRE(rig.replace({.liveness = every(1s, Script{"S"})}));
  CHECK(rig.app().liveness->setup_error == "");
}

TEST_CASE("On request a failed probe goes on, and counts for nothing until a restart") {
  Rig rig{{.probe_after_failure = true}};
  std::vector<bool> counted;
  rig.on_attempt = [&](const pk::AttemptReport& report) { counted.push_back(report.counted); };
  REQUIRE(rig.add({.startup = every(1s, Script{"FFFS"}, 1), .liveness = every(1s, Script{"S"})}));
  CHECK(rig.run_to(3s) ==
        "0s startup+F, 1s startup:F, 1s [startup_failed], 2s startup:F, 3s startup:S");
  CHECK(counted == std::vector{false, true, false, false});
  CHECK_FALSE(rig.app().live);
  rig.monitor->mark_restarted("app");
  CHECK(rig.run_to(3s) == "3s startup+S, 3s [started], 3s [ready]");
}

}  // namespace monitor_test
