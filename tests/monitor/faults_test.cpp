#include <chrono>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>

#include <probekit/combinators.hpp>

#include "rig.hpp"
#include "support/catch.hpp"
#include "support/operator_new.hpp"

// A sick agent and an awkward host program.

namespace monitor_test {

using namespace monitor_rig;

namespace {

pk::Threads either_threading() { return GENERATE(pk::Threads::many, pk::Threads::one); }

/// Throws from `prepare`, or from its first attempt.
struct Throws {
  enum class When { preparing, running };
  When when{};
  std::shared_ptr<bool> thrown = std::make_shared<bool>(false);

  pk::PreparedCheck prepare(const pk::Setup& /*setup*/) const {
    if (when == When::preparing) throw std::runtime_error{"prepare"};
    return [flag = thrown](const pk::Attempt& attempt) {
      if (!std::exchange(*flag, true)) throw std::runtime_error{"attempt"};
      attempt.finish(pk::Result::success());
    };
  }
};

/// Passes from a handler of its own, with a message that needs memory.
struct PassesLater {
  pk::PreparedCheck prepare(const pk::Setup& /*setup*/) const {
    return [](const pk::Attempt& attempt) {
      asio::post(attempt.get_executor(),
                 [attempt] { attempt.finish(pk::Result::success(std::string(40, '.'))); });
    };
  }
};

}  // namespace

TEST_CASE("A timeout is unknown if the loop stalled, even when the deadline fires on time") {
  Rig rig;
  const Script script{"HS"};
  REQUIRE(rig.add({.liveness = pk::Probe{script, 0s, 1s, 200ms, 1, 1}}));
  rig.run_to(1010ms);
  rig.clock.stall(170ms);
  CHECK(rig.run_to(1500ms) == "1.2s liveness:S");
  CHECK(rig.starts(script) == "1s 1.2s");
  CHECK(script.interruptions() == 1);
}

TEST_CASE("A stall does not pass a negated probe either") {
  Rig rig;
  REQUIRE(rig.add({.liveness = pk::Probe{pk::negate(Script{"HS"}), 0s, 1s, 200ms}}));
  rig.run_to(1010ms);
  rig.clock.stall(170ms);
  CHECK(rig.run_to(1500ms) == "1.2s liveness:F");
}

TEST_CASE("Three stalled tries are reported as such, and a stall is not charged to later ones") {
  Rig rig;
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = Script{"H"}, .failure_threshold = 1}}));
  rig.run_to(10s);
  for (int i = 0; i < 3; ++i) {
    rig.clock.stall(2s);
    rig.clock.advance(0s);
  }
  CHECK(rig.run_to(19s) == "16s liveness:U");
  CHECK(rig.results.back().reason == pk::Reason::stalled);
  CHECK_THAT(rig.results.back().message, ContainsSubstring("the agent was stalled"));
  CHECK(rig.run_to(30s) == "21s liveness:F, 21s [liveness_failed]");
}

TEST_CASE("Short stalls excuse a timeout only when they add up to over a quarter of it") {
  const auto [stalls, expected] = GENERATE(table<int, std::string>({
      {1, "11s liveness:F"},
      {3, "11s liveness:S"},
  }));
  Rig rig;
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = Script{"HS"}}}));
  rig.run_to(10s);
  for (int i = 0; i < stalls; ++i) {
    rig.clock.stall(240ms);
    rig.clock.advance(0s);
  }
  CHECK(rig.run_to(12s) == expected);
}

TEST_CASE("A loop that is merely busy excuses no timeout") {
  const pk::Duration neighbours_timeout = GENERATE(1000ms, 8ms);
  Rig rig;
  const pk::Probe neighbour{.handler = Script{"H"}, .period = 1ms, .timeout = neighbours_timeout};
  REQUIRE(rig.monitor->add("neighbour", {}, {.readiness = neighbour}));
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = Script{"H"}, .period = 2s}}));
  while (rig.clock.elapsed() < 8s) {
    rig.clock.stall(60ms);
    rig.clock.advance(0s);
  }
  CHECK_FALSE(rig.app().live);
}

TEST_CASE("The ordinary lateness of a wake-up excuses no short timeout") {
  Rig rig;
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = Script{"H"}, .period = 10ms, .timeout = 2ms}}));
  while (rig.clock.elapsed() < 40ms) {
    rig.clock.stall(900us);
    rig.clock.advance(0s);
  }
  CHECK_FALSE(rig.app().live);
}

TEST_CASE("A stall excuses no failure but a timeout") {
  Rig rig;
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = Script{"FS", 900ms}}}));
  rig.run_to(10s);
  rig.clock.stall(800ms);
  CHECK(rig.run_to(12s) == "10.9s liveness:F");
}

TEST_CASE("A host that blocks the real loop does not get a healthy target killed") {
  asio::io_context io;
  std::vector<pk::Status> reported;
  const auto note = [&](const pk::AttemptReport& r) { reported.push_back(r.result.status); };
  pk::Monitor monitor{io.get_executor(), {.on_attempt = note}};
  const Script script{"HS"};
  monitor.add("app", {}, {.readiness = pk::Probe{.handler = script, .timeout = 200ms}});
  REQUIRE(survive_until(io, [&] { return !script.starts().empty(); }));
  std::this_thread::sleep_for(170ms);
  REQUIRE(survive_until(io, [&] { return !reported.empty(); }));
  CHECK(reported.front() == pk::Status::success);
  CHECK(script.starts().size() == 2);
}

TEST_CASE("Probing recovers by itself after the agent was short of resources") {
  Rig rig;
  REQUIRE(rig.add({.readiness = every(1s, Script{"SUUUUUUUUUSF"}, 1)}));
  rig.run_to(0s);
  CHECK(rig.run_to(5s) ==
        "1s readiness:U, 2s readiness:U, 3s readiness:U, 4s readiness:S, "
        "5s readiness:F, 5s [not_ready]");
}

TEST_CASE("A callback that throws propagates from run, and no event is lost or repeated") {
  Rig rig{{.threads = either_threading()}};
  rig.on_attempt = [](const pk::AttemptReport&) { throw std::runtime_error{"on_attempt"}; };
  rig.on_change = [](const pk::Transition&) { throw std::runtime_error{"on_change"}; };
  REQUIRE(rig.add({.startup = every(1s, Script{"S"}), .liveness = every(2s, Script{"F"}, 2)}));
  for (const char* thrower :
       {"on_attempt", "on_change", "on_change", "on_attempt", "on_attempt", "on_change"}) {
    CHECK_THROWS_WITH(rig.run_to(1min), thrower);
  }
  CHECK(rig.run_to(1min) ==
        "0s startup+S, 0s [started], 0s [ready], 2s liveness:F, 4s liveness:F, "
        "4s [liveness_failed]");
  CHECK(rig.monitor->remove("app"));
}

TEST_CASE("A strategy that throws is tried again, and blames nobody") {
  Rig rig{{.threads = either_threading()}};
  REQUIRE(rig.add({.liveness = pk::Probe{.handler = Throws{Throws::When::running}}}));
  rig.run_to(0s);
  CHECK_THROWS_WITH(rig.run_to(20s), "attempt");
  CHECK(rig.run_to(20s) == "10s liveness:S, 20s liveness:S");

  const pk::Probes bad{.liveness = pk::Probe{.handler = Throws{Throws::When::preparing}}};
  CHECK_THROWS_WITH(rig.replace(bad), "prepare");
  CHECK(rig.run_to(30s) == "30s liveness:S");
}

TEST_CASE("A policy that throws does not wedge its worker") {
  Rig rig;
  pk::Probe probe = every(1s, Script{"FS"});
  probe.policy = [](pk::Outcome outcome, pk::Thresholds) {
    if (outcome == pk::Outcome::failure) throw std::runtime_error{"policy"};
    return pk::Decision{outcome};
  };
  REQUIRE(rig.add({.liveness = probe}));
  rig.run_to(0s);
  CHECK_THROWS_WITH(rig.run_to(2s), "policy");
  CHECK(rig.run_to(2s) == "2s liveness:S");
}

TEST_CASE("bad_alloc at any point is never a failure, loses no transition and wedges nothing") {
  const pk::Threads threads = either_threading();
  const auto reach =
      threads == pk::Threads::one ? support::heap::Reach::all : support::heap::Reach::spare_asio;
  const int failures = GENERATE(1, 2, 3, 10);
  for (int successes = 0; successes < 60; ++successes) {
    CAPTURE(threads, failures, successes);
    asio::io_context io;
    int changes = 0;
    int passed = 0;
    int failed = 0;
    const auto count = [&](const pk::AttemptReport& report) {
      passed += report.result && report.kind == pk::ProbeKind::readiness ? 1 : 0;
      failed += report.result.status == pk::Status::failure ? 1 : 0;
    };
    pk::Monitor monitor{io.get_executor(),
                        {.on_change = [&](const pk::Transition&) { ++changes; },
                         .on_attempt = count,
                         .threads = threads}};
    const pk::Probe probe{.handler = PassesLater{}, .period = 1ms, .failure_threshold = 1};
    monitor.add("a-name-that-needs-memory", {}, {probe, probe, probe});
    bool over = false;
    {
      const support::heap::Shortage shortage{successes, failures, reach};
      over = survive_until(io, [&] { return shortage.is_over(); });
    }
    REQUIRE(over);
    passed = 0;
    REQUIRE(survive_until(io, [&] { return passed >= 2; }));
    CHECK(failed == 0);
    CHECK(changes == 2);
  }
}

TEST_CASE("A call that runs out of memory has changed nothing") {
  Rig rig;
  const pk::Probes before{.liveness = every(2s, Script{"S"})};
  const pk::Probes after{.readiness = every(3s, Script{"S"})};
  const auto insist = [&](const auto& call, const auto& unchanged) {
    for (int successes = 0;; ++successes) {
      try {
        const support::heap::Shortage shortage{successes, 1};
        if (call()) return successes;
      } catch (const std::bad_alloc&) {
        REQUIRE(unchanged());
      }
      REQUIRE(successes < 100);
    }
  };
  CHECK(insist([&] { return rig.add(before); }, [&] { return rig.monitor->size() == 0; }) > 0);
  CHECK(rig.run_to(2s) == "0s [started], 0s [ready], 2s liveness:S");
  CHECK(insist([&] { return rig.replace(after); }, [&] { return !rig.app().readiness; }) > 0);
  CHECK(rig.run_to(6s) == "5s readiness:S");
}

TEST_CASE("Destroying the monitor cancels its attempts, and nothing is told") {
  Rig rig{{.threads = either_threading()}};
  const Script script{"H"};
  REQUIRE(rig.add({.liveness = every(1s, script), .readiness = every(1s, script)}));
  rig.run_to(1s);
  rig.monitor->mark_restarted("app");
  rig.monitor.reset();
  CHECK(rig.run_to(1s) == "");
  CHECK(script.interruptions() == 2);
  CHECK(script.users() == 0);
  CHECK(rig.io.run() == 0);
}

TEST_CASE("A callback may destroy the monitor") {
  Rig rig{{.threads = either_threading()}};
  const Script script{"H"};
  rig.on_attempt = [&](const pk::AttemptReport&) { rig.monitor.reset(); };
  REQUIRE(rig.add({.liveness = every(1s, Script{"F"}, 1), .readiness = every(1s, script)}));
  CHECK(rig.run_to(1min) == "0s [started], 1s liveness:F");
  CHECK(script.users() == 0);
}

TEST_CASE("The context may be destroyed at any step, before or after the monitor") {
  const pk::Threads threads = either_threading();
  const bool monitor_first = GENERATE(true, false);
  for (int steps = 0; steps < 12; ++steps) {
    CAPTURE(threads, monitor_first, steps);
    const Script script{"USH"};
    auto io = std::make_unique<asio::io_context>();
    auto monitor =
        std::make_unique<pk::Monitor>(io->get_executor(), pk::MonitorOptions{.threads = threads});
    monitor->add("app", {}, {.startup = every(1h, script), .readiness = every(1h, script)});
    for (int step = 0; step < steps; ++step) io->poll_one();
    if (monitor_first) monitor.reset();
    io.reset();
    CHECK(script.users() == 0);
    if (monitor) {
      CHECK_FALSE(monitor->remove("app"));
      CHECK_THAT(monitor->add("x", {}, {}).error().message, EndsWith("has been destroyed"));
    }
  }
}

TEST_CASE("A monitor may be owned by a handler that never runs") {
  const Script script{"H"};
  {
    asio::io_context io;
    const auto monitor = std::make_shared<pk::Monitor>(io.get_executor());
    monitor->add("app", {}, {.readiness = every(1h, script)});
    REQUIRE(survive_until(io, [&] { return !script.starts().empty(); }));
    asio::post(io, [monitor] { FAIL("the context was not to run"); });
  }
  CHECK(script.users() == 0);
}

}  // namespace monitor_test
