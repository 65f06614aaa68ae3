// Restart policies and crash-loop back-off.

#include <probekit/detail/supervisor/crash_loop.hpp>

#include "rig.hpp"

namespace {

/// How long each of the next restarts is delayed, if every process exits at once.
Lines restart_delays(Rig& rig, int count) {
  Lines delays;
  for (int i = 0; i < count; ++i) {
    const pk::TimePoint exited = rig.clock.now();
    rig.exit(1);
    if (rig.events.back().kind == Kind::back_off) {
      rig.advance(rig.events.back().delay - 1ns);
      CHECK_FALSE(rig.process().running());
      rig.advance(1ns);
    }
    REQUIRE(rig.process().running());
    delays.push_back(pk::format_duration(rig.clock.now() - exited));
  }
  return delays;
}

}  // namespace

TEST_CASE_METHOD(Rig, "the policy decides which exits are followed by a restart") {
  struct Case {
    pk::RestartPolicy policy;
    bool after_zero, after_error, after_probe;
  };
  const Case each = GENERATE(Case{pk::RestartPolicy::always, true, true, true},
                             Case{pk::RestartPolicy::on_failure, false, true, true},
                             Case{pk::RestartPolicy::never, false, false, false});
  CAPTURE(to_string(each.policy));
  workload.restart_policy = each.policy;
  workload.probes.liveness = fatal_probe();
  start();
  bool restarts = false;
  SECTION("code 0") {
    exit(0);
    restarts = each.after_zero;
  }
  SECTION("code 1") {
    exit(1);
    restarts = each.after_error;
  }
  SECTION("a lost exit status") {
    process().end({.error = pk::Reason::agent_error});
    advance();
    restarts = each.after_error;
  }
  SECTION("code 0 after a probe's kill") {
    advance(1s);
    exit(0);
    restarts = each.after_probe;
  }
  CHECK(runner.processes().size() == (restarts ? 2U : 1U));
  CHECK(end.has_value() == !restarts);
}

TEST_CASE_METHOD(Rig, "a probe's kill does not restart the process after the next") {
  workload.restart_policy = pk::RestartPolicy::on_failure;
  workload.probes.liveness = fatal_probe();
  start();
  advance(1s);
  exit(0);
  exit(0);
  CHECK(runner.processes().size() == 2);
  CHECK(end);
}

TEST_CASE_METHOD(Rig, "restarts back off as in the kubelet") {
  start();
  CHECK(restart_delays(*this, 8) ==
        Lines{"0s", "10s", "20s", "40s", "1m20s", "2m40s", "5m0s", "5m0s"});
  CHECK(last(Kind::back_off).message == "Back-off restarting failed container app");
  CHECK(last(Kind::started).restarts == 8);

  advance(10min);
  CHECK(restart_delays(*this, 1) == Lines{"5m0s"});
  advance(10min + 1ns);
  CHECK(restart_delays(*this, 3) == Lines{"0s", "10s", "20s"});
}

TEST_CASE_METHOD(Rig, "the delays can be set") {
  SECTION("all of them") {
    workload.back_off = {.initial = 100ms, .max = 350ms, .reset_after = 1s};
    start();
    CHECK(restart_delays(*this, 5) == Lines{"0s", "100ms", "200ms", "350ms", "350ms"});
    advance(2s);
    CHECK(restart_delays(*this, 1) == Lines{"0s"});
  }
  SECTION("a cap below the first") {
    workload.back_off.max = 3s;
    start();
    CHECK(restart_delays(*this, 3) == Lines{"0s", "3s", "3s"});
  }
}

TEST_CASE("a delay with no cap does not overflow") {
  pk::detail::CrashLoop loop{{.max = pk::no_deadline}};
  pk::Duration delay{};
  for (int i = 0; i < 100; ++i) {
    const pk::Duration before = std::exchange(delay, loop.next_delay(0s));
    REQUIRE(delay >= before);
  }
  CHECK(delay == pk::no_deadline);
}

TEST_CASE_METHOD(Rig, "nothing is probed during back-off, and a new process starts afresh") {
  const Script startup;
  const Script liveness;
  workload.probes.startup = {.handler = startup, .initial_delay = 2s, .period = 1s};
  workload.probes.liveness = {.handler = liveness, .period = 1s};
  start();
  exit(1);
  advance(3500ms);
  exit(1);
  CHECK_FALSE(supervisor->monitor().snapshot("app")->live);
  const std::size_t before = attempts.size();
  news();
  advance(11s);
  CHECK(attempts.size() == before);
  advance(1s);
  CHECK(news() == Lines{"13.5s Started", "15.5s StartupSucceeded", "15.5s Ready"});
}

TEST_CASE_METHOD(Rig, "a stop during back-off ends at once, with the last exit") {
  start();
  exit(1);
  exit(2);
  news();
  if (GENERATE(true, false)) {
    stop();
  } else {
    supervisor->kill();
    advance();
  }
  REQUIRE(end);
  CHECK(end->code == 2);
  advance(1h);
  CHECK(news().empty());
  CHECK(runner.processes().size() == 2);
}

TEST_CASE_METHOD(Rig, "a stop from the callback for an exit comes before the restart") {
  react = [this](const pk::Event& event) {
    if (event.kind == Kind::exited) supervisor->stop();
  };
  start();
  exit(1);
  CHECK(runner.processes().size() == 1);
  CHECK(end);
}

TEST_CASE_METHOD(Rig, "a command that cannot start is never started or ready, and backs off") {
  const Script hook;
  workload.lifecycle.post_start = hook;
  runner = pk::testing::FakeRunner{[](const pk::testing::FakeProcess& spawned) {
    spawned.end({.error = pk::Reason::cannot_start, .message = "no such file"});
  }};
  start();
  advance(10s);
  CHECK(news() == Lines{"0s Exited", "0s Exited", "0s BackOff", "10s Exited", "10s BackOff"});
  CHECK(last(Kind::exited).message == "Container app could not start: no such file");
  CHECK(last(Kind::exited).exit->code == 128);
  CHECK(hook.attempts() == 0);
}

TEST_CASE_METHOD(Rig, "a process that ends at once has still started") {
  workload.restart_policy = pk::RestartPolicy::never;
  runner =
      pk::testing::FakeRunner{[](const pk::testing::FakeProcess& spawned) { spawned.exit(0); }};
  start();
  CHECK(news() == Lines{"0s Started", "0s Exited"});
}
