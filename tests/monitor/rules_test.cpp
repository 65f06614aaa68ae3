#include <string>
#include <vector>

#include "rig.hpp"
#include "support/catch.hpp"

// What the workers do with results, and with news of the process.

namespace monitor_test {

using namespace monitor_rig;

TEST_CASE("A new target is live, but neither started nor ready") {
  Rig rig;
  const pk::Probe probe = every(1s, Script{"H"});
  REQUIRE(rig.add({.startup = probe, .liveness = probe, .readiness = probe}));
  CHECK(rig.run_to(1min) == "");
  const pk::TargetSnapshot app = rig.app();
  CHECK(app.live);
  CHECK_FALSE(app.started);
  CHECK_FALSE(app.ready);
  CHECK(app.liveness->attempts == 0);
}

TEST_CASE("A warning counts as a success") {
  Rig rig;
  REQUIRE(rig.add({.readiness = every(1s, Script{"W"})}));
  CHECK(rig.run_to(0s) == "0s [started], 0s readiness+W, 0s [ready]");
}

TEST_CASE("A failed liveness holds until the restart, while readiness goes on") {
  Rig rig;
  REQUIRE(rig.add({.liveness = every(1s, Script{"F"}, 2), .readiness = every(5s, Script{"S"})}));
  CHECK_THAT(rig.run_to(2s), EndsWith("2s liveness:F, 2s [liveness_failed]"));
  CHECK(rig.run_to(7500ms) == "5s readiness:S");
  CHECK_FALSE(rig.app().live);
  CHECK_FALSE(rig.monitor->trigger("app", pk::ProbeKind::liveness));

  CHECK(rig.monitor->mark_restarted("app"));
  CHECK(rig.app().live);
  CHECK(rig.run_to(9s) ==
        "7.5s [not_ready], 7.5s [started], 7.5s readiness+S, 7.5s [ready], "
        "8s liveness:F, 9s liveness:F, 9s [liveness_failed]");
}

TEST_CASE("A failed startup holds too, and lets nothing else run") {
  Rig rig;
  REQUIRE(rig.add({.startup = every(1s, Script{"FFS"}, 1), .readiness = every(1s, Script{"S"})}));
  CHECK(rig.run_to(1min) == "0s startup+F, 1s startup:F, 1s [startup_failed]");
  CHECK_FALSE(rig.app().live);
}

TEST_CASE("An unknown result is tried again at once, each time with the whole timeout") {
  Rig rig;
  const Script script{{{'U', 900ms}, {'E', 900ms}, {'S', 900ms}, {'F', 0s}}};
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = script}}));
  CHECK(rig.run_to(20s) == "0s [started], 0s [ready], 12.7s liveness:S, 20s liveness:F");
  CHECK(rig.starts(script) == "10s 10.9s 11.8s 20s");
}

TEST_CASE("errors_as_failures counts the kubelet's errors, but not our own trouble") {
  Rig rig;
  pk::Probe probe = every(1s, Script{"UUUE"}, 1);
  probe.errors_as_failures = true;
  REQUIRE(rig.add({.liveness = probe}));
  CHECK_THAT(rig.run_to(2s), EndsWith("1s liveness:U, 2s liveness:F, 2s [liveness_failed]"));
  CHECK(rig.results.back().reason == pk::Reason::unknown_port);
}

TEST_CASE("A timeout is a failure, and is not tried again") {
  Rig rig;
  const Script script{"H"};
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = script, .period = 20ms, .timeout = 5ms}}));
  CHECK(rig.run_to(30ms) == "0s [started], 0s [ready], 25ms liveness:F");
  CHECK(rig.results.back().reason == pk::Reason::timeout);
  CHECK(rig.starts(script) == "20ms");
}

TEST_CASE("During termination readiness goes on, and liveness stops") {
  Rig rig;
  const Script liveness{"F", 5s};
  REQUIRE(rig.add({.liveness = every(1s, liveness, 1), .readiness = every(3s, Script{"SSF"}, 1)}));
  rig.run_to(2s);
  CHECK(rig.monitor->mark_terminating("app"));
  CHECK(rig.run_to(8s) == "3s readiness:S, 6s readiness:F, 6s [not_ready]");
  CHECK(liveness.interruptions() == 1);
  CHECK(rig.app().live);
  CHECK(rig.app().phase == pk::Phase::terminating);
}

TEST_CASE("A target that terminates before it has started never starts") {
  Rig rig;
  const pk::Start start = GENERATE(pk::Start::now, pk::Start::held);
  REQUIRE(rig.add({.startup = every(1s, Script{"S", 1s})}, start));
  rig.run_to(500ms);
  CHECK(rig.monitor->mark_terminating("app"));
  CHECK(rig.monitor->release("app"));
  CHECK(rig.run_to(1min) == "");
}

TEST_CASE("A stopped target is not ready, and is not probed") {
  Rig rig;
  const Script liveness{"H"};
  REQUIRE(rig.add({.liveness = every(1s, liveness), .readiness = every(1s, Script{"S"})}));
  rig.run_to(1500ms);
  CHECK(rig.monitor->mark_stopped("app"));
  CHECK(rig.monitor->mark_terminating("app"));
  CHECK(rig.run_to(10h) == "1.5s [not_ready]");
  CHECK_FALSE(rig.transitions.back().result);
  CHECK(liveness.interruptions() == 1);
  const pk::TargetSnapshot app = rig.app();
  CHECK(app.phase == pk::Phase::stopped);
  CHECK_FALSE((app.started || app.live || app.ready));
}

TEST_CASE("A restart keeps the streak and the ticks, and begins the delay again") {
  Rig rig;
  pk::Probe probe = every(4s, Script{"F"});
  probe.initial_delay = 5s;
  REQUIRE(rig.add({.liveness = probe}));
  CHECK_THAT(rig.run_to(15500ms), EndsWith("8s liveness:F, 12s liveness:F"));
  rig.monitor->mark_restarted("app");
  CHECK_THAT(rig.run_to(1min), EndsWith("15.5s [ready], 24s liveness:F, 24s [liveness_failed]"));
}

TEST_CASE("An attempt at the old process is not held against the new one") {
  Rig rig;
  const Script script{{{'F', 5s}, {'S', 0s}}};
  REQUIRE(rig.add({.liveness = every(2s, script, 1)}));
  rig.run_to(3s);
  rig.monitor->mark_restarted("app");
  CHECK(rig.run_to(7s) == "3s [not_ready], 3s [started], 3s [ready], 4s liveness:S, 6s liveness:S");
  CHECK(script.interruptions() == 1);
}

TEST_CASE("The first extra attempt waits for the initial delay, and no longer") {
  Rig rig;
  const pk::Probe probe{.handler = Script{"S"}, .initial_delay = 3s};
  REQUIRE(rig.add({.startup = probe, .readiness = pk::Probe{probe.handler, 4s}}));
  CHECK(rig.run_to(14s) ==
        "3s startup+S, 3s [started], 4s readiness+S, 4s [ready], 14s readiness:S");
}

TEST_CASE("Extra attempts never fail a probe") {
  Rig rig;
  const Script script{"F"};
  pk::Probe probe = every(10s, script, 2);
  probe.fast_period = 4s;
  REQUIRE(rig.add({.startup = probe}));
  CHECK(rig.run_to(1min) ==
        "0s startup+F, 4s startup+F, 8s startup+F, 10s startup:F, 14s startup+F, 18s startup+F, "
        "20s startup:F, 20s [startup_failed]");
}

TEST_CASE("An extra attempt does not bring liveness forward") {
  Rig rig;
  REQUIRE(rig.add({.startup = every(10s, Script{"S"}), .liveness = every(2s, Script{"F"}, 1)}));
  CHECK(rig.run_to(1min) ==
        "0s startup+S, 0s [started], 0s [ready], 12s liveness:F, 12s [liveness_failed]");
}

TEST_CASE("The fast period runs whenever readiness does not pass") {
  Rig rig;
  pk::Probe probe = every(10s, Script{"SFSSFSS"}, 1);
  probe.success_threshold = 2;
  probe.fast_period = 1s;
  REQUIRE(rig.add({.readiness = probe}));
  CHECK(rig.run_to(20s) ==
        "0s [started], 0s readiness+S, 1s readiness+F, 2s readiness+S, 3s readiness+S, 3s [ready], "
        "10s readiness:F, 10s [not_ready], 11s readiness+S, 12s readiness+S, 12s [ready], "
        "20s readiness:S");
}

TEST_CASE("A trigger probes now, cannot fail the probe, and moves no tick") {
  Rig rig;
  REQUIRE(rig.add({.liveness = every(10s, Script{"F", 1s}, 1)}));
  rig.run_to(2s);
  CHECK(rig.monitor->trigger("app", pk::ProbeKind::liveness));
  CHECK_FALSE(rig.monitor->trigger("app", pk::ProbeKind::readiness));
  rig.run_to(2500ms);
  CHECK(rig.monitor->trigger("app", pk::ProbeKind::liveness));
  CHECK(rig.monitor->trigger("app", pk::ProbeKind::liveness));
  CHECK(rig.run_to(1min) == "3s liveness+F, 4s liveness+F, 11s liveness:F, 11s [liveness_failed]");
}

TEST_CASE("Callbacks and snapshots carry name, labels, kind, progress and result") {
  Rig rig;
  const pk::Labels labels{{"pod", "db-0"}};
  std::vector<std::string> reports;
  rig.on_attempt = [&](const pk::AttemptReport& report) {
    CHECK(report.name == "db");
    CHECK(report.labels == labels);
    CHECK(report.kind == pk::ProbeKind::startup);
    reports.push_back(std::to_string(report.progress.count) + " of " +
                      std::to_string(report.progress.threshold) + (report.counted ? "" : "?"));
  };
  REQUIRE(
      rig.monitor->add("db", {.labels = labels}, {.startup = every(1s, Script{"FFUUUF", 1ms})}));
  rig.run_to(1min);
  CHECK(reports == std::vector<std::string>{"0 of 3?", "1 of 3", "1 of 3?", "2 of 3", "3 of 3"});

  REQUIRE(rig.transitions.size() == 1);
  const pk::Transition& failed = rig.transitions.front();
  CHECK(failed.name == "db");
  CHECK(failed.labels == labels);
  CHECK(failed.kind == pk::ProbeKind::startup);
  CHECK(failed.progress == pk::Progress{3, 3});
  CHECK(failed.result.value().message == "nobody there");

  const pk::TargetSnapshot db = rig.monitor->snapshot().at(0);
  CHECK(db.labels == labels);
  CHECK_FALSE(db[pk::ProbeKind::liveness]);
  const pk::ProbeSnapshot& last = db[pk::ProbeKind::startup].value();
  CHECK(last.attempts == 5);
  CHECK(last.status == pk::Status::failure);
  CHECK(last.reason == pk::Reason::refused);
  CHECK(last.latency == 1ms);
  CHECK(last.message == "nobody there");
  CHECK(last.progress == pk::Progress{3, 3});
}

TEST_CASE("A transition has a result only if an attempt of its own probe decided it") {
  Rig rig;
  REQUIRE(rig.add({.startup = every(1s, Script{"S"})}));
  rig.run_to(0s);
  REQUIRE(rig.transitions.size() == 2);
  CHECK(rig.transitions[0].result.has_value());
  CHECK(rig.transitions[1].kind == pk::ProbeKind::readiness);
  CHECK_FALSE(rig.transitions[1].result.has_value());
}

}  // namespace monitor_test
