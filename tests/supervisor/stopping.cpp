// Termination: preStop, the stop signal and SIGKILL.

#include <probekit/sleep.hpp>

#include "rig.hpp"

TEST_CASE_METHOD(Rig, "a stop runs preStop, then signals, and ends with the exit") {
  workload.lifecycle = {.pre_stop = pk::Sleep{5s}, .stop_signal = SIGQUIT};
  start();
  stop();
  advance(5s - 1ns);
  CHECK(process().signals().empty());
  advance(1ns);
  CHECK(process().signals() == Signals{SIGQUIT});
  CHECK_FALSE(end);

  exit(3);
  advance(1h);
  CHECK(news() == Lines{"0s Started", "0s Ready", "0s Killing", "5s Exited", "5s NotReady"});
  CHECK(last(Kind::killing).message == "Stopping container app");
  CHECK(last(Kind::exited).message == "Container app exited with code 3");
  REQUIRE(end);
  CHECK(end->code == 3);
  CHECK(supervisor->monitor().snapshot("app")->phase == pk::Phase::stopped);
  CHECK(io.run() == 0);
}

TEST_CASE_METHOD(Rig, "preStop is charged whole seconds, and the signal always has two") {
  struct Case {
    pk::Duration grace, hook, signalled, killed;
  };
  const Case each = GENERATE(Case{30s, 0s, 0s, 30s}, Case{30s, 5s, 5s, 30s},
                             Case{30s, 5900ms, 5900ms, 30900ms}, Case{30s, 29s, 29s, 31s},
                             Case{30s, 1h, 30s, 32s}, Case{1s, 0s, 0s, 2s}, Case{0s, 1h, 1s, 3s});
  CAPTURE(each.grace.count(), each.hook.count());
  workload.termination_grace = each.grace;
  workload.lifecycle.pre_stop = pk::Sleep{each.hook};
  start();
  stop();
  if (each.signalled > 0s) {
    advance(each.signalled - 1ns);
    CHECK(process().signals().empty());
    advance(1ns);
  }
  CHECK(process().signals() == Signals{SIGTERM});
  advance(each.killed - each.signalled - 1ns);
  CHECK(process().running());
  advance(1ns);
  CHECK(process().signals() == Signals{SIGTERM, SIGKILL});
  CHECK(last(Kind::exited).message == "Container app exited with code 137 (signal 9)");
}

TEST_CASE_METHOD(Rig, "a preStop that overruns is reported once, and ends with the process") {
  const pk::Duration length = GENERATE(as<pk::Duration>{}, 11s, 1h);
  const Script hook = always(pk::Status::failure, length);
  workload.lifecycle.pre_stop = hook;
  workload.termination_grace = 10s;
  start();
  news();
  stop();
  advance(2h);
  CHECK(news() == Lines{"0s Killing", "10s FailedPreStopHook", "12s Exited", "12s NotReady"});
  CHECK(last(Kind::failed_pre_stop_hook).result->reason == pk::Reason::timeout);
  CHECK(hook.interruptions() == (length == 1h ? 1U : 0U));
}

TEST_CASE_METHOD(Rig, "a preStop that fails is only reported, and not retried") {
  const pk::Status status = GENERATE(pk::Status::failure, pk::Status::unknown);
  const Script hook = always(status, 1s);
  workload.lifecycle.pre_stop = hook;
  start();
  news();
  stop();
  advance(29s);
  CHECK(news() == Lines{"0s Killing", "1s FailedPreStopHook"});
  CHECK(events.back().result->status == status);
  CHECK(hook.attempts() == 1);
  CHECK(process().signals() == Signals{SIGTERM});
}

TEST_CASE_METHOD(Rig, "a process that exits by itself gets no preStop") {
  const Script hook;
  workload.lifecycle.pre_stop = hook;
  start();
  exit(1);
  CHECK(hook.attempts() == 0);
  CHECK(runner.processes().size() == 2);
}

TEST_CASE_METHOD(Rig, "an exit during preStop ends the hook, and the next process is spared") {
  const Script hook = always(pk::Status::success, 10s);
  workload.lifecycle.pre_stop = hook;
  workload.probes.liveness = fatal_probe();
  workload.probes.liveness->handler = Script{pk::Status::failure, pk::Status::success};
  start();
  advance(3s);
  exit(0);
  advance(1h);
  CHECK(hook.interruptions() == 1);
  REQUIRE(runner.processes().size() == 2);
  for (const auto& each : runner.processes()) CHECK(each.signals().empty());
}

TEST_CASE_METHOD(Rig, "a probe that kills gives its own grace period, or else the workload's") {
  const auto kind = GENERATE(pk::ProbeKind::startup, pk::ProbeKind::liveness);
  const bool has_own = GENERATE(true, false);
  workload.probes[kind] = fatal_probe();
  if (has_own) workload.probes[kind]->termination_grace = 7s;
  start();
  advance(1s);
  CHECK(last(Kind::killing).message ==
        "Container app failed " + std::string{to_string(kind)} + " probe, will be restarted");
  CHECK(last(Kind::killing).probe == kind);
  const auto first = process();
  advance((has_own ? 7s : 30s) - 1ns);
  CHECK(first.signals() == Signals{SIGTERM});
  advance(1ns);
  CHECK(first.signals() == Signals{SIGTERM, SIGKILL});
}

TEST_CASE_METHOD(Rig, "with no grace period a probe's kill skips preStop") {
  const Script hook;
  workload.lifecycle.pre_stop = hook;
  workload.termination_grace = 0s;
  workload.restart_policy = pk::RestartPolicy::never;
  workload.probes.liveness = fatal_probe();
  start();
  advance(1h);
  CHECK(news() ==
        Lines{"0s Started", "0s Ready", "1s Unhealthy", "1s Killing", "3s Exited", "3s NotReady"});
  CHECK(last(Kind::killing).message == "Container app failed liveness probe");
  CHECK(hook.attempts() == 0);
}

TEST_CASE_METHOD(Rig, "during termination readiness goes on and liveness stops") {
  const Script liveness;
  const Script readiness;
  workload.probes.liveness = {.handler = liveness, .period = 2s};
  workload.probes.readiness = {.handler = readiness, .period = 2s, .failure_threshold = 1};
  start();
  advance(3s);
  news();
  stop();
  readiness.play({pk::Status::failure});
  advance(4s);
  exit(0);
  CHECK(times_of(liveness) == Lines{"2s"});
  CHECK(news() == Lines{"3s Killing", "4s Unhealthy", "4s NotReady", "6s Unhealthy", "7s Exited"});
}

TEST_CASE_METHOD(Rig, "a stop can choose its signal and grace period") {
  workload.min_termination_grace = 0s;
  start();
  CHECK_THAT(supervisor->stop({.signal = 0}).error().message, StartsWith("signal must be"));
  CHECK_THAT(supervisor->stop({.grace = -1s}).error().message, StartsWith("grace must be"));
  news();
  stop({.signal = SIGINT, .grace = 50ms});
  advance(1s);
  CHECK(process().signals() == Signals{SIGINT, SIGKILL});
  CHECK(news() == Lines{"0s Killing", "50ms Exited", "50ms NotReady"});
}

TEST_CASE_METHOD(Rig, "an endless grace period never kills") {
  start();
  stop({.grace = pk::no_deadline});
  advance(24h * 365);
  CHECK(process().signals() == Signals{SIGTERM});
}

TEST_CASE_METHOD(Rig, "a second stop can only shorten the first") {
  struct Case {
    pk::Duration hook, grace;
    std::string exited;
  };
  const Case each =
      GENERATE(Case{0s, 1h, "30s Exited"}, Case{0s, 5s, "15s Exited"}, Case{0s, 0s, "12s Exited"},
               Case{1h, 5s, "17s Exited"}, Case{11s, 5s, "15s Exited"});
  workload.lifecycle.pre_stop = pk::Sleep{each.hook};
  start();
  stop();
  advance(10s);
  stop({.grace = each.grace});
  advance(1h);
  const Lines told = news();
  CHECK(told.at(told.size() - 2) == each.exited);
  CHECK(std::count(told.begin(), told.end(), "10s Killing") == 0);
  CHECK(process().signals() == Signals{SIGTERM, SIGKILL});
}

TEST_CASE_METHOD(Rig, "a stop during a probe's kill calls off the restart") {
  workload.probes.liveness = fatal_probe();
  start();
  advance(2s);
  stop();
  advance(1h);
  CHECK(runner.processes().size() == 1);
  CHECK(end);
}

TEST_CASE_METHOD(Rig, "a stop during postStart cancels it") {
  const Script post_start = always(pk::Status::success, 1h);
  const Script pre_stop;
  workload.lifecycle = {.post_start = post_start, .pre_stop = pre_stop};
  start();
  stop();
  exit(0);
  CHECK(news() == Lines{"0s Started", "0s Killing", "0s Exited"});
  CHECK(post_start.interruptions() == 1);
  CHECK(pre_stop.attempts() == 1);
}

TEST_CASE_METHOD(Rig, "a stop straight after the start tells of both") {
  REQUIRE(supervisor->start(workload, runner));
  stop();
  exit(0);
  CHECK(news() == Lines{"0s Started", "0s Killing", "0s Exited"});
}

TEST_CASE_METHOD(Rig, "kill cuts everything short") {
  const Script hook = always(pk::Status::success, 10s);
  workload.lifecycle.pre_stop = hook;
  start();
  news();
  const bool stopping = GENERATE(true, false);
  if (stopping) stop();
  supervisor->kill();
  supervisor->kill();
  advance(1h);
  CHECK(news() == Lines{"0s Killing", "0s Exited", "0s NotReady"});
  CHECK(process().signals() == Signals{SIGKILL});
  CHECK(hook.interruptions() == (stopping ? 1U : 0U));
  CHECK(end->signal == SIGKILL);
}
