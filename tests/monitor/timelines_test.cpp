#include <set>
#include <string>

#include "rig.hpp"
#include "support/catch.hpp"

// Each case is a timeline that was recorded from a kubelet. Ticks fall where they fell there. The
// attempts marked `+` are ours: they stand for the kubelet's status syncs, or are sooner.

namespace monitor_test {

using namespace monitor_rig;

TEST_CASE("Timeline: liveness first runs after a whole period, readiness at once") {
  Rig rig;
  REQUIRE(rig.add({.liveness = every(10s, Script{"S"}), .readiness = every(10s, Script{"S"})}));
  CHECK(rig.run_to(25s) ==
        "0s [started], 0s readiness+S, 0s [ready], "
        "10s liveness:S, 10s readiness:S, 20s liveness:S, 20s readiness:S");
}

TEST_CASE("Timeline: targets that were there before the agent get offsets within the period") {
  Rig rig;
  std::set<pk::Duration> offsets;
  const pk::TimePoint begin = rig.clock.now();
  const std::vector scripts{Script{"S"}, Script{"S"}, Script{"S"}, Script{"S"}};
  for (const Script& script : scripts) {
    REQUIRE(rig.monitor->add(std::to_string(rig.monitor->size()), {},
                             {.liveness = every(10s, script)}, pk::Start::already_running));
  }
  rig.run_to(40s);
  for (const Script& script : scripts) {
    REQUIRE(script.starts().size() == 4);
    CHECK(script.starts().back() - script.starts().front() == 30s);
    offsets.insert(script.starts().front() - begin);
  }
  CHECK(offsets.size() == 4);
  CHECK(*offsets.begin() > 0s);
  CHECK(*offsets.rbegin() <= 10s);
}

TEST_CASE("Timeline: an error inside a run of failures does not reset it") {
  Rig rig;
  rig.restart_on_failure();
  REQUIRE(rig.add({.liveness = every(2s, Script{"FFUUUFS"})}));
  CHECK(rig.run_to(12s) ==
        "0s [started], 0s [ready], 2s liveness:F, 4s liveness:F, 6s liveness:U, 8s liveness:F, "
        "8s [liveness_failed], 8s [not_ready], 8s [started], 8s [ready], "
        "10s liveness:S, 12s liveness:S");
}

TEST_CASE("Timeline: errors alone never kill") {
  Rig rig;
  const Script script{"U"};
  REQUIRE(rig.add({.liveness = every(3s, script, 1)}));
  CHECK(rig.run_to(9s) == "0s [started], 0s [ready], 3s liveness:U, 6s liveness:U, 9s liveness:U");
  CHECK(rig.starts(script) == "3s 3s 3s 6s 6s 6s 9s 9s 9s");
  CHECK(rig.app().live);
}

TEST_CASE("Timeline: the initial delay only skips ticks") {
  Rig rig;
  const Script script{"S"};
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = script, .initial_delay = 5s, .period = 4s}}));
  rig.run_to(25s);
  CHECK(rig.starts(script) == "8s 12s 16s 20s 24s");
}

TEST_CASE("Timeline: a success resets a run of failures") {
  Rig rig;
  rig.restart_on_failure();
  REQUIRE(rig.add({.liveness = every(2s, Script{"FFSFFFS"})}));
  CHECK(rig.run_to(14s) ==
        "0s [started], 0s [ready], 2s liveness:F, 4s liveness:F, 6s liveness:S, 8s liveness:F, "
        "10s liveness:F, 12s liveness:F, 12s [liveness_failed], "
        "12s [not_ready], 12s [started], 12s [ready], 14s liveness:S");
}

TEST_CASE("Timeline: a target that is never ready has no transition to tell of it") {
  Rig rig;
  REQUIRE(rig.add({.readiness = every(10s, Script{"F"}, 1)}));
  CHECK(rig.run_to(25s) == "0s [started], 0s readiness+F, 10s readiness:F, 20s readiness:F");
}

TEST_CASE("Timeline: nothing runs during postStart, and ticks count from the start") {
  Rig rig;
  pk::Probe probe = every(2s, Script{"S"});
  probe.initial_delay = 3s;
  REQUIRE(rig.add({.liveness = probe}, pk::Start::held));
  CHECK(rig.run_to(5s) == "");
  CHECK(rig.app().phase == pk::Phase::held);
  CHECK(rig.monitor->release("app"));
  CHECK(rig.run_to(9s) == "5s [started], 5s [ready], 6s liveness:S, 8s liveness:S");
}

TEST_CASE("Timeline: both readiness thresholds") {
  Rig rig;
  pk::Probe probe = every(2s, Script{"SSFSSSSFSFF"}, 2);
  probe.success_threshold = 3;
  REQUIRE(rig.add({.readiness = probe}));
  CHECK(rig.run_to(22s) ==
        "0s [started], 0s readiness+S, 2s readiness:S, 4s readiness:F, 6s readiness:S, "
        "8s readiness:S, 10s readiness:S, 10s [ready], 12s readiness:S, 14s readiness:F, "
        "16s readiness:S, 18s readiness:F, 20s readiness:F, 20s [not_ready], 22s readiness:F");
}

TEST_CASE("Timeline: a probe slower than its period runs back to back") {
  Rig rig;
  REQUIRE(rig.add({.liveness = every(2s, Script{"S", 3s})}));
  CHECK(rig.run_to(14s) ==
        "0s [started], 0s [ready], 5s liveness:S, 8s liveness:S, 11s liveness:S, 14s liveness:S");
}

TEST_CASE("Timeline: startup fails at the tick at which the kubelet's does") {
  Rig rig;
  rig.restart_on_failure();
  REQUIRE(rig.add({.startup = every(2s, Script{"FFFFFS"})}));
  CHECK(rig.run_to(30s) ==
        "0s startup+F, 2s startup:F, 4s startup:F, 6s startup:F, 6s [startup_failed], "
        "6s startup+F, 8s startup:S, 8s [started], 8s [ready]");
}

TEST_CASE("Timeline: startup gates the others, then readiness runs at once") {
  Rig rig;
  REQUIRE(rig.add({.startup = every(2s, Script{"FFFS"}),
                   .liveness = every(10s, Script{"S"}),
                   .readiness = every(10s, Script{"S"})}));
  CHECK(rig.run_to(27s) ==
        "0s startup+F, 2s startup:F, 4s startup:F, 6s startup:S, 6s [started], 6s readiness+S, "
        "6s [ready], 10s liveness:S, 16s readiness:S, 20s liveness:S, 26s readiness:S");
}

}  // namespace monitor_test
