#include <string>
#include <utility>

#include "rig.hpp"
#include "support/catch.hpp"

// Adding, replacing and removing targets.

namespace monitor_test {

using namespace monitor_rig;

namespace {

/// Fails with the target's name as its message.
struct SaysName {
  pk::PreparedCheck prepare(const pk::Setup& setup) const {
    return [name = setup.target.name](const pk::Attempt& attempt) {
      attempt.finish(pk::Result::failure(pk::Reason::mismatch, name));
    };
  }
};

}  // namespace

TEST_CASE("add gives the target its name") {
  Rig rig;
  rig.monitor->add("db", {.name = "other"}, {.readiness = pk::Probe{.handler = SaysName{}}});
  rig.run_to(0s);
  CHECK(rig.results.at(0).message == "db");
}

TEST_CASE("A snapshot cuts a long message between characters") {
  Rig rig;
  const std::string start(pk::max_snapshot_message - 1, 'x');
  rig.monitor->add(start + "€ and more", {}, {.readiness = pk::Probe{.handler = SaysName{}}});
  rig.run_to(0s);
  CHECK(rig.monitor->snapshot().at(0).readiness->message == start);
}

TEST_CASE("add refuses a name that is empty or taken, and invalid probes") {
  Rig rig;
  pk::Monitor& monitor = *rig.monitor;
  REQUIRE(monitor.add("b", {}, {}));
  CHECK(monitor.add("b", {}, {}).error().message == "target \"b\": it has been added already");
  CHECK_THAT(monitor.add("", {}, {}).error().message, EndsWith("the name must not be empty"));
  CHECK(monitor.add("a\n", {}, {.liveness = pk::Probe{}}).error().message ==
        "target \"a\\n\": liveness.handler must be set");
  CHECK(monitor.size() == 1);
}

TEST_CASE("Every call says so when there is no such target") {
  Rig rig;
  pk::Monitor& monitor = *rig.monitor;
  CHECK(monitor.replace("x", {}, {}).error().message == "target \"x\": there is no such target");
  CHECK_FALSE(monitor.remove("x"));
  CHECK_FALSE(monitor.release("x"));
  CHECK_FALSE(monitor.mark_terminating("x"));
  CHECK_FALSE(monitor.mark_stopped("x"));
  CHECK_FALSE(monitor.mark_restarted("x"));
  CHECK_FALSE(monitor.trigger("x", pk::ProbeKind::startup));
  CHECK_FALSE(monitor.snapshot("x"));
}

TEST_CASE("Snapshots are in order of name, and callbacks never come inside a call") {
  Rig rig;
  for (const char* name : {"c", "a", "d", "b"}) REQUIRE(rig.monitor->add(name, {}, {}));
  std::string names;
  for (const pk::TargetSnapshot& target : rig.monitor->snapshot()) names += target.name;
  CHECK(names == "abcd");
  CHECK(rig.transitions.empty());
  rig.run_to(0s);
  CHECK(rig.transitions.size() == 8);
}

TEST_CASE("replace keeps state, streak and tick phase") {
  Rig rig;
  const Script old{"F"};
  REQUIRE(rig.add({.liveness = every(4s, old), .readiness = every(100s, Script{"S"})}));
  rig.run_to(9s);
  REQUIRE(rig.monitor->replace(
      "app", {.labels = {{"version", "2"}}},
      {.liveness = every(4s, Script{"F"}), .readiness = every(100s, Script{"F"})}));
  CHECK(old.users() == 0);
  CHECK(rig.app().ready);
  CHECK(rig.run_to(1min) == "12s liveness:F, 12s [liveness_failed]");
  CHECK(rig.transitions.back().labels.at("version") == "2");

  REQUIRE(rig.replace({.liveness = every(4s, Script{"S"})}));
  CHECK(rig.run_to(2min) == "");
  CHECK_FALSE(rig.app().live);
}

TEST_CASE("A long streak survives any number of replacements") {
  Rig rig;
  const pk::Probes probes{.startup = every(1s, Script{"F"}, 300)};
  REQUIRE(rig.add(probes));
  for (pk::Duration time = 500ms; time < 300s; time += 13s) {
    rig.run_to(time);
    REQUIRE(rig.replace(probes));
  }
  CHECK(rig.app().live);
  CHECK_THAT(rig.run_to(1h), EndsWith("5m0s startup:F, 5m0s [startup_failed]"));
}

TEST_CASE("A new period counts from the last tick") {
  Rig rig;
  const Script script{"S"};
  REQUIRE(rig.add({.liveness = every(10s, script)}));
  rig.run_to(14s);
  REQUIRE(rig.replace({.liveness = every(3s, script)}));
  rig.run_to(20s);
  REQUIRE(rig.replace({.liveness = every(20s, script)}));
  rig.run_to(1min);
  CHECK(rig.starts(script) == "10s 16s 19s 39s 59s");
}

TEST_CASE("A new initial delay counts from the target's start") {
  Rig rig;
  const Script script{"F"};
  pk::Probe probe{.handler = script, .initial_delay = 30s, .period = 4s};
  REQUIRE(rig.add({.startup = probe}));
  rig.run_to(5s);
  probe.initial_delay = 1min;
  REQUIRE(rig.replace({.startup = probe}));
  CHECK(rig.run_to(41s) == "");
  probe.initial_delay = 42s;
  REQUIRE(rig.replace({.startup = probe}));
  CHECK(rig.run_to(45s) == "42s startup+F, 44s startup:F");
}

TEST_CASE("An attempt in flight at a replacement still counts") {
  Rig rig;
  REQUIRE(rig.add({.liveness = every(1s, Script{"F", 3s}, 1)}));
  rig.run_to(2s);
  const Script fresh{"S"};
  REQUIRE(rig.replace({.liveness = every(1s, fresh, 1)}));
  CHECK(rig.run_to(9s) == "4s liveness:F, 4s [liveness_failed]");
  CHECK(fresh.starts().empty());
}

TEST_CASE("replace can take probes away and bring new ones") {
  Rig rig;
  const Script startup{"H"};
  REQUIRE(rig.add({.startup = every(1s, startup), .readiness = every(1s, Script{"F"})}));
  rig.run_to(1500ms);
  REQUIRE(rig.replace({.liveness = every(2s, Script{"S"})}));
  CHECK(rig.run_to(4s) == "1.5s [started], 1.5s [ready], 3.5s liveness:S");
  CHECK(startup.interruptions() == 1);

  REQUIRE(rig.replace({.startup = every(1s, startup), .readiness = every(2s, Script{"F"}, 1)}));
  CHECK(rig.run_to(7s) == "6s readiness:F, 6s [not_ready]");
}

TEST_CASE("An invalid replacement leaves the old settings running") {
  Rig rig;
  REQUIRE(rig.add({.liveness = every(1s, Script{"S"})}));
  rig.run_to(0s);
  CHECK_FALSE(rig.replace({.liveness = every(0s, Script{"F"})}));
  CHECK(rig.run_to(2s) == "1s liveness:S, 2s liveness:S");
}

TEST_CASE("remove cancels attempts, drops untold events and leaves the context idle") {
  Rig rig;
  const Script script{"H"};
  REQUIRE(rig.add({.readiness = every(1s, script)}));
  rig.run_to(1s);
  rig.monitor->mark_restarted("app");
  CHECK(rig.monitor->remove("app"));
  CHECK(rig.run_to(1s) == "");
  CHECK(script.interruptions() == 1);
  CHECK(script.users() == 0);
  CHECK(rig.io.run() == 0);
}

TEST_CASE("A target that is removed in on_attempt does not hear of the transition") {
  Rig rig;
  rig.on_attempt = [&](const pk::AttemptReport& report) {
    CHECK(rig.monitor->remove(report.name));
    CHECK(report.name == "app");
  };
  REQUIRE(rig.add({.startup = every(1s, Script{"S"})}));
  CHECK(rig.run_to(1min) == "0s startup+S");
}

TEST_CASE("A name that is used again is a new target") {
  Rig rig;
  REQUIRE(rig.add({.liveness = every(1s, Script{"F", 2s}, 1)}));
  rig.run_to(1500ms);
  rig.monitor->remove("app");
  REQUIRE(rig.add({.liveness = every(2s, Script{"S"})}));
  CHECK(rig.run_to(4s) == "1.5s [started], 1.5s [ready], 3.5s liveness:S");
}

TEST_CASE("Every call works from inside a callback") {
  Rig rig;
  pk::Monitor& monitor = *rig.monitor;
  const pk::Probes probes{.liveness = every(1h, Script{"S"})};
  rig.on_attempt = [&](const pk::AttemptReport& report) {
    if (report.name != "app") return;
    CHECK(monitor.snapshot(report.name)->liveness->attempts == 1);
    CHECK(monitor.mark_terminating("app"));
    CHECK(monitor.mark_stopped("app"));
    CHECK(monitor.add("next", {}, {}, pk::Start::held));
    CHECK(monitor.replace("next", {}, probes));
    CHECK(monitor.release("next"));
    CHECK(monitor.trigger("next", pk::ProbeKind::liveness));
  };
  REQUIRE(rig.add({.liveness = every(1s, Script{"S"})}));
  rig.run_to(0s);
  CHECK(rig.run_to(1min) ==
        "1s liveness:S, 1s [not_ready], 1s [started], 1s [ready], 1s liveness+S");
}

TEST_CASE("A monitor can be moved") {
  Rig rig;
  REQUIRE(rig.add({.liveness = every(1s, Script{"S"})}));
  const pk::Monitor moved = std::move(*rig.monitor);
  rig.monitor.reset();
  CHECK_THAT(rig.run_to(1s), EndsWith("1s liveness:S"));
  CHECK(moved.size() == 1);
}

}  // namespace monitor_test
