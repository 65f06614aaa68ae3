// What a host program may do to a supervisor: wait, cancel, throw and destroy.

#include <asio/use_future.hpp>
#include <memory>
#include <random>
#include <stdexcept>

#include <probekit/sleep.hpp>

#include "rig.hpp"

namespace {

/// Passes through every state within a minute: both hooks, a probe's kill, a restart, back-off.
pk::Workload troubled_workload() {
  return {.command = {"app"},
          .probes = {.liveness = fatal_probe(), .readiness = pk::Probe{.handler = Script{}}},
          .lifecycle = {.post_start = pk::Sleep{1500ms}, .pre_stop = pk::Sleep{1h}},
          .termination_grace = 2s};
}

/// Advances to `time` however often callbacks throw. Gives how often they did.
int advance_through_throws(Rig& rig, pk::Duration time) {
  for (int thrown = 0;; ++thrown) {
    try {
      rig.advance(time - rig.clock.elapsed());
      return thrown;
    } catch (const std::runtime_error&) {
      continue;
    }
  }
}

struct ThrowingStrategy {
  pk::PreparedCheck prepare(const pk::Setup&) const {
    return [](const pk::Attempt&) { throw std::runtime_error{"strategy"}; };
  }
};

/// Reports the exit from inside the call that sends a signal.
struct HastyRunner {
  pk::SendSignal spawn(const pk::Executor&, const pk::Command&, pk::ProcessEvents events) const {
    return [told = std::move(events)](int signal) { told.on_exit({.code = signal}); };
  }
};

}  // namespace

TEST_CASE_METHOD(Rig, "waits complete after the last event, and never inline") {
  Lines order;
  const auto wait = [&] {
    supervisor->async_wait([&](const pk::Exit& exit) {
      order.push_back(std::string{to_string(exit.error)} + " " + std::to_string(exit.code));
    });
  };
  wait();
  CHECK(order.empty());
  workload.restart_policy = pk::RestartPolicy::never;
  start();
  react = [&](const pk::Event& event) { order.emplace_back(to_string(event.kind)); };
  wait();
  exit(7);
  wait();
  CHECK(order.size() == 4);
  advance();
  CHECK(order == Lines{"agent_error 0", "Exited", "NotReady", "none 7", "none 7"});
}

TEST_CASE_METHOD(Rig, "cancelling a wait leaves the workload and other waits alone") {
  start();
  asio::cancellation_signal cancel;
  std::vector<pk::Reason> seen;
  supervisor->async_wait(asio::bind_cancellation_slot(
      cancel.slot(), [&](const pk::Exit& exit) { seen.push_back(exit.error); }));
  std::future<pk::Exit> other = supervisor->async_wait(asio::use_future);
  cancel.emit(asio::cancellation_type::total);
  advance();
  CHECK(process().signals().empty());
  CHECK_FALSE(end);
  stop();
  exit(4);
  CHECK(seen == std::vector{pk::Reason::cancelled});
  CHECK(other.get().code == 4);
}

TEST_CASE("callbacks that throw change nothing") {
  Rig calm;
  calm.workload = troubled_workload();
  calm.start();
  calm.advance(1min);

  Rig rig;
  rig.react = [](const pk::Event&) { throw std::runtime_error{"callback"}; };
  REQUIRE(rig.supervisor->start(troubled_workload(), rig.runner));
  CHECK(std::cmp_equal(advance_through_throws(rig, 1min), calm.events.size()));
  CHECK(calm.events.size() > 20);
  CHECK(rig.news() == calm.news());
}

TEST_CASE_METHOD(Rig, "a hook that throws has no verdict") {
  workload.lifecycle = {.post_start = ThrowingStrategy{}, .pre_stop = ThrowingStrategy{}};
  REQUIRE(supervisor->start(workload, runner));
  CHECK(advance_through_throws(*this, 1s) == 1);
  CHECK(news() == Lines{"0s Started", "0s FailedPostStartHook", "0s Ready"});
  CHECK_THROWS_AS(supervisor->stop(), std::runtime_error);
  advance();
  CHECK(last(Kind::failed_pre_stop_hook).result->status == pk::Status::unknown);
  CHECK(process().signals() == Signals{SIGTERM});
}

TEST_CASE_METHOD(Rig, "a runner that throws is tried again") {
  runner = pk::testing::FakeRunner{[this](const pk::testing::FakeProcess&) {
    if (runner.processes().size() == 2) throw std::runtime_error{"runner"};
  }};
  start();
  news();
  process().exit(1);
  CHECK(advance_through_throws(*this, 10s) == 1);
  CHECK(news() ==
        Lines{"0s Exited", "0s NotReady", "0s Exited", "0s BackOff", "10s Started", "10s Ready"});
  CHECK(last(Kind::exited).exit->error == pk::Reason::agent_error);
}

TEST_CASE_METHOD(Rig, "a runner may report the exit from inside a call") {
  REQUIRE(supervisor->start(workload, HastyRunner{}));
  advance();
  stop();
  CHECK(news() == Lines{"0s Started", "0s Ready", "0s Killing", "0s Exited", "0s NotReady"});
  CHECK(io.run() == 0);
}

TEST_CASE_METHOD(Rig, "a supervisor destroyed from any event kills the process and falls silent") {
  const std::size_t fatal = GENERATE(range<std::size_t>(1, 20));
  workload = troubled_workload();
  react = [&](const pk::Event&) {
    if (events.size() == fatal) supervisor.reset();
  };
  start();
  advance(1h);
  CHECK(events.size() == fatal);
  for (const auto& each : runner.processes()) CHECK_FALSE(each.running());
  REQUIRE(end);
  CHECK(end->error == pk::Reason::cancelled);
  CHECK(io.run() == 0);
}

TEST_CASE_METHOD(Rig, "a supervisor may be destroyed from its other callbacks too") {
  int calls = 0;
  const auto destroy = [&](const auto&...) {
    supervisor.reset();
    ++calls;
  };
  supervisor.emplace(io.get_executor(),
                     pk::SupervisorOptions{.on_attempt = destroy, .on_output = destroy});
  workload.probes.liveness = fatal_probe();
  start();
  if (GENERATE(true, false)) {
    process().write("one");
    process().write("two");
  }
  advance(1h);
  CHECK(calls == 1);
  CHECK(process().signals() == Signals{SIGKILL});
  CHECK(io.run() == 0);
}

TEST_CASE("a supervisor and its context may go after any handler, in either order") {
  const bool context_first = GENERATE(true, false);
  for (int handlers = 0; handlers < 60; ++handlers) {
    const auto held = std::make_shared<int>();
    const pk::testing::FakeRunner runner;
    auto io = std::make_unique<asio::io_context>();
    auto supervisor = std::make_unique<pk::Supervisor>(
        asio::make_strand(*io), pk::SupervisorOptions{.on_event = [held](const pk::Event&) {}});
    pk::Workload workload = troubled_workload();
    workload.probes.liveness->period = 1ms;
    workload.lifecycle.post_start = Script{};
    workload.termination_grace = workload.min_termination_grace = 1ms;
    workload.back_off.max = 1ms;
    REQUIRE(supervisor->start(workload, runner));
    supervisor->async_wait([held](const pk::Exit&) {});
    for (int i = 0; i < handlers; ++i) io->run_one();

    if (context_first) {
      io.reset();
      CHECK(supervisor->stop());
      CHECK(supervisor->monitor().size() == 0);
    }
    supervisor.reset();
    if (!context_first) CHECK_FALSE(runner.processes().back().running());
    io.reset();
    CHECK(held.use_count() == 1);
  }
}

TEST_CASE_METHOD(Rig, "a moved supervisor carries on") {
  start();
  pk::Supervisor moved = std::move(*supervisor);
  supervisor.reset();
  CHECK(process().running());
  exit(1);
  CHECK(last(Kind::started).restarts == 1);
  CHECK(moved.monitor().snapshot("app")->ready);
}

TEST_CASE_METHOD(Rig, "whatever happens, events tell one consistent story") {
  const unsigned seed = GENERATE(range(0U, 100U));
  CAPTURE(seed);
  std::mt19937 random{seed};
  const auto seconds = [&](std::size_t most) {
    return 500ms * static_cast<int>(random() % (2 * most));
  };
  const auto script = [&] {
    std::vector<Script::Step> steps;
    while (steps.size() < 200)
      steps.emplace_back(static_cast<pk::Status>(random() % 4), seconds(2));
    Script made;
    made.play(steps);
    return made;
  };
  for (const pk::ProbeKind kind : pk::probe_kinds) {
    workload.probes[kind] = {
        .handler = script(), .period = 1s, .timeout = 2s, .failure_threshold = 2};
  }
  workload.lifecycle = {.post_start = script(), .pre_stop = script()};
  workload.termination_grace = seconds(3);
  workload.back_off.max = 2s;
  start();
  for (int step = 0; step < 20; ++step) {
    advance(seconds(5));
    if (random() % 3 == 0) process().exit(static_cast<int>(random() % 2));
  }
  stop();
  advance(5s);

  REQUIRE(end);
  bool running = false;
  bool ready = false;
  bool dying = false;
  for (const pk::Event& event : events) {
    CAPTURE(event);
    if (event.kind == Kind::started) REQUIRE_FALSE((running || ready));
    const bool after_exit = event.kind == Kind::not_ready || event.kind == Kind::back_off;
    if (event.kind != Kind::started && !after_exit) REQUIRE(running);
    if (event.kind == Kind::killing) REQUIRE_FALSE(std::exchange(dying, true));
    if (event.kind == Kind::ready) REQUIRE_FALSE(std::exchange(ready, true));
    if (event.kind == Kind::not_ready) REQUIRE(std::exchange(ready, false));
    if (event.kind == Kind::started) running = true;
    if (event.kind == Kind::exited) running = dying = false;
  }
  CHECK_FALSE((running || ready));
  for (const auto& each : runner.processes()) {
    CHECK_FALSE(each.running());
    Signals in_order{SIGTERM, SIGKILL};
    in_order.resize(each.signals().size());
    CHECK(each.signals() == in_order);
  }
}
