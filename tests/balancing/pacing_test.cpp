// Jitter, the failing period, and policies that see the result and the time.

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "../monitor/rig.hpp"
#include "support/catch.hpp"

#include <probekit/flap_damping.hpp>

namespace monitor_test {

using namespace monitor_rig;

TEST_CASE("Jitter delays each tick differently, and loses none") {
  const pk::Duration jitter = GENERATE(1s, 10s);
  Rig rig{{.slack = {}}};
  const pk::TimePoint start = rig.clock.now();
  const std::vector<Script> scripts{Script{"S"}, Script{"S"}};
  for (std::size_t i = 0; i < scripts.size(); ++i) {
    pk::Probe probe = every(10s, scripts[i]);
    probe.jitter = jitter;
    REQUIRE(rig.monitor->add("app" + std::to_string(i), {}, {.liveness = probe}));
  }
  rig.run_to(2010s - 1ns);
  std::set<pk::Duration> delays;
  for (const Script& script : scripts) {
    CHECK(script.starts().size() == 200);
    pk::TimePoint tick = start;
    for (const pk::TimePoint time : script.starts()) delays.insert(time - (tick += 10s));
  }
  CHECK(delays.size() == 400);
  CHECK(*delays.begin() >= 0s);
  CHECK(*delays.begin() < jitter / 10);
  CHECK(*delays.rbegin() > jitter * 9 / 10);
  CHECK(*delays.rbegin() < jitter);
}

TEST_CASE("New settings keep a probe at its failing period") {
  Rig rig;
  const Script script{"SFFFFS"};
  pk::Probe probe = every(10s, script);
  probe.failing_period = 1s;
  REQUIRE(rig.add({.readiness = probe}));
  rig.run_to(11s);
  REQUIRE(rig.replace({.readiness = probe}));
  rig.run_to(12s);
  CHECK_FALSE(rig.app().ready);
}

TEST_CASE("A failing period comes and goes with the failures") {
  Rig rig;
  const Script script{"SFFFFS"};
  pk::Probe probe = every(10s, script);

  SECTION("a shorter one at once") {
    probe.failing_period = 1s;
    REQUIRE(rig.add({.readiness = probe}));
    rig.run_to(35s);
    CHECK(rig.starts(script) == "0s 10s 11s 12s 13s 14s 24s 34s");
  }
  SECTION("a longer one after the verdict") {
    probe.period = 1s;
    probe.failing_period = 20s;
    REQUIRE(rig.add({.readiness = probe}));
    rig.run_to(22s);
    CHECK_FALSE(rig.app().stale);
    rig.run_to(45s);
    CHECK(rig.starts(script) == "0s 1s 2s 3s 23s 43s 44s 45s");
  }
  SECTION("after a reported failure too") {
    probe.failing_period = 1s;
    REQUIRE(rig.add({.readiness = probe}));
    rig.run_to(4500ms);
    rig.monitor->handle("app")->report(result_for('F'));
    rig.run_to(6s);
    CHECK(rig.starts(script) == "0s 5s 6s");
  }
  SECTION("and a new process starts without it") {
    probe.failing_period = 1s;
    REQUIRE(rig.add({.liveness = probe}));
    rig.restart_on_failure();
    rig.run_to(32s);
    CHECK(rig.starts(script) == "10s 20s 21s 22s 23s 24s");
  }
}

TEST_CASE("Jitter and the failing period have limits") {
  const auto fault = [](const pk::Probe& probe) {
    return pk::validate(pk::Probes{.readiness = probe}).error().message;
  };
  CHECK(fault({.handler = Passes{}, .jitter = 11s}) ==
        "readiness.jitter must be at most 10s, not 11s");
  CHECK(fault({.handler = Passes{}, .jitter = -1s}) ==
        "readiness.jitter must be at least 0s, not -1s");
  CHECK(fault({.handler = Passes{}, .failing_period = -1s}) ==
        "readiness.failing_period must be at least 1ms, not -1s");
}

TEST_CASE("A policy can see the result and the time") {
  Rig rig;
  const pk::TimePoint start = rig.clock.now();
  std::string seen;
  pk::Probe probe = every(1s, Script{"WF", 100ms});
  probe.policy = [&](pk::Outcome outcome, pk::Thresholds, const pk::Result& result,
                     pk::TimePoint now) {
    seen += result.message + " at " + pk::format_duration(now - start) + "; ";
    return pk::Decision{.verdict = outcome};
  };
  REQUIRE(rig.add({.readiness = probe}));
  rig.run_to(1500ms);
  rig.monitor->handle("app")->report(pk::Result::failure(pk::Reason::bad_status, "502"));
  rig.run_to(2100ms);
  CHECK(seen == "moved at 100ms; nobody there at 1.1s; 502 at 2.1s; nobody there at 2.1s; ");
}

TEST_CASE("A policy that can take the outcome alone gets that, and an empty one is empty") {
  pk::AnyThresholdPolicy generic{[](auto outcome, auto... rest) {
    return pk::Decision{.verdict = outcome, .progress = {int{sizeof...(rest)}, 0}};
  }};
  CHECK(generic(pk::Outcome::success, {}).progress.count == 1);
  using Plain = pk::Decision(pk::Outcome, pk::Thresholds);
  CHECK_FALSE(pk::AnyThresholdPolicy{std::function<Plain>{}});
  CHECK_FALSE(pk::AnyThresholdPolicy{static_cast<Plain*>(nullptr)});
}

TEST_CASE("Flap damping holds a target out for longer each time, until it has been steady") {
  pk::FlapDamping policy{{.initial = 10s, .max = 30s, .reset_after = 1min}};
  pk::TimePoint now;
  const auto next = [&](pk::Outcome outcome) {
    return policy(outcome, {1, 1}, {}, now += 1s).verdict;
  };
  const auto time_out = [&] {
    REQUIRE(next(pk::Outcome::failure) == pk::Outcome::failure);
    const pk::TimePoint failed = now;
    while (!next(pk::Outcome::success)) REQUIRE(now - failed < 1h);
    return now - failed;
  };
  CHECK(time_out() == 1s);  // It had never passed.
  for (const auto expected : {1s, 10s, 20s, 30s, 30s}) CHECK(time_out() == expected);
  now += 1min;
  for (const auto expected : {1s, 10s}) CHECK(time_out() == expected);
}

TEST_CASE("A hold outlasts the failure of an extra attempt") {
  Rig rig;
  pk::Probe probe = every(10s, Script{"SFSFSFS"}, 1);
  probe.fast_period = 1s;
  probe.policy = pk::FlapDamping{{.initial = 30s}};
  REQUIRE(rig.add({.readiness = probe}));
  rig.run_to(19s);
  CHECK(rig.app().ready);
  rig.run_to(49s);
  CHECK_FALSE(rig.app().ready);
  rig.run_to(50s);
  CHECK(rig.app().ready);
}

TEST_CASE("New settings do not hold a target out for old flaps") {
  Rig rig;
  pk::Probe probe = every(1s, Script{"SFSFSFS"}, 1);
  REQUIRE(rig.add({.readiness = probe}));
  rig.run_to(5s);
  probe.handler = Script{"SFS"};
  probe.policy = pk::FlapDamping{};
  REQUIRE(rig.replace({.readiness = probe}));
  CHECK(rig.run_to(6s) == "6s readiness:S, 6s [ready]");
  CHECK(rig.run_to(8s) == "7s readiness:F, 7s [not_ready], 8s readiness:S, 8s [ready]");
}

}  // namespace monitor_test
