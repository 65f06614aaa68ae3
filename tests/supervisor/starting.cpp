// From the start of a process to its being probed.

#include <probekit/exec.hpp>
#include <probekit/sleep.hpp>

#include "rig.hpp"

TEST_CASE_METHOD(Rig, "the runner gets the expanded command and the target's settings") {
  workload.command = {"bin/$(APP)", "--db=$(DB)", "$$(DB)", "$(NONE)"};
  workload.target = {.env = {{"APP", "shop"}, {"DB", "a b"}},
                     .labels = {{"tier", "web"}},
                     .working_directory = "/srv"};
  workload.output = pk::OutputMode::capture;
  workload.inherit_env = false;
  start();
  process().write("hello");
  advance();

  const pk::Command command = process().command();
  CHECK(command.argv == Lines{"bin/shop", "--db=a b", "$(DB)", "$(NONE)"});
  CHECK(command.env == workload.target.env);
  CHECK(command.labels == workload.target.labels);
  CHECK(command.working_directory == "/srv");
  CHECK(command.target_name == "shop");
  CHECK(command.output == pk::OutputMode::capture);
  CHECK_FALSE(command.inherit_env);
  CHECK_FALSE(command.keep_descendants);
  CHECK(output == "hello");
  CHECK(last(Kind::started).message == "Started container shop");
}

TEST_CASE_METHOD(Rig, "a workload that breaks a rule is refused, and nothing starts") {
  using Case = std::pair<std::function<void(pk::Workload&)>, std::string>;
  const auto [spoil, message] = GENERATE(
      Case{[](pk::Workload& w) { w.command.clear(); }, "command must not be empty"},
      Case{[](pk::Workload& w) { w.lifecycle.stop_signal = 0; }, "lifecycle.stop_signal must be"},
      Case{[](pk::Workload& w) { w.lifecycle.stop_signal = 999; }, "not 999"},
      Case{[](pk::Workload& w) { w.termination_grace = -1s; }, "at least 0s, not -1s"},
      Case{[](pk::Workload& w) { w.min_termination_grace = -1s; }, "min_termination_grace"},
      Case{[](pk::Workload& w) { w.back_off.initial = 0s; }, "back_off.initial must be at least"},
      Case{[](pk::Workload& w) { w.back_off.max = 0s; }, "back_off.max"},
      Case{[](pk::Workload& w) { w.back_off.reset_after = 0s; }, "back_off.reset_after"},
      Case{[](pk::Workload& w) { w.probes.liveness.emplace(); }, "probes.liveness.handler must"},
      Case{[](pk::Workload& w) {
             w.command = {"app", "$(NONE)"};
             w.target.expansion.strict = true;
           },
           "command: variable \"NONE\" is not defined"});
  pk::Workload spoilt = workload;
  spoil(spoilt);

  const pk::Expected<void> started = supervisor->start(spoilt, runner);
  REQUIRE_FALSE(started);
  CHECK_THAT(started.error().message, ContainsSubstring(message));
  CHECK(runner.processes().empty());

  start();
  CHECK_FALSE(supervisor->start(workload, runner));
  CHECK(runner.processes().size() == 1);
}

TEST_CASE_METHOD(Rig, "without probes a process is ready while it runs") {
  start();
  CHECK(news() == Lines{"0s Started", "0s Ready"});
  CHECK(supervisor->monitor().snapshot("app")->ready);
  advance(24h);
  CHECK(news().empty());
  CHECK_FALSE(end);
}

TEST_CASE_METHOD(Rig, "probes are told of in the kubelet's words") {
  const pk::Result moved = pk::Result::warning(pk::Reason::redirect, "moved");
  const pk::Result lost = pk::Result::unknown(pk::Reason::broken_body, "EOF");
  const pk::Result bad = pk::Result::failure(pk::Reason::bad_status, "503");
  workload.probes.startup = {.handler = Script{bad, bad, pk::Status::success}, .period = 1s};
  workload.probes.readiness = {
      .handler = Script{moved, lost, lost, lost, bad}, .period = 10s, .failure_threshold = 2};
  start();
  advance(12s);
  CHECK(news() == Lines{"0s Started", "1s Unhealthy", "2s StartupSucceeded", "2s ProbeWarning",
                        "2s Ready", "12s Unhealthy"});
  CHECK(events.at(1).message == "Startup probe failed: 503");
  CHECK(last(Kind::probe_warning).message == "Readiness probe warning: moved");
  CHECK(events.back().message == "Readiness probe errored and resulted in unknown state: EOF");

  advance(20s);
  CHECK(news() == Lines{"22s Unhealthy", "32s Unhealthy", "32s NotReady"});
  CHECK(events.back().probe == pk::ProbeKind::readiness);
  CHECK(events.back().result->reason == pk::Reason::bad_status);
  CHECK(attempts.size() == 7);
  CHECK(process().signals().empty());
}

TEST_CASE_METHOD(Rig, "a failed command speaks for itself, but for its secrets") {
  const pk::testing::FakeRunner commands{[](const pk::testing::FakeProcess& command) {
    command.write("hunter2 and hunter22 are wrong");
    command.exit(1);
  }};
  const pk::BasicExec<pk::testing::FakeRunner> login{.runner = commands, .command = {"login"}};
  workload.target = {.env = {{"A", "hunter2"}, {"B", "hunter22"}, {"C", ""}},
                     .secrets = {"A", "B", "C", "D"}};
  workload.probes.liveness = {.handler = login, .period = 1s, .failure_threshold = 1};
  workload.lifecycle.pre_stop = login;
  start();
  advance(1s);
  CHECK(last(Kind::unhealthy).message == "Liveness probe failed: $(A) and $(B) are wrong");
  CHECK(last(Kind::failed_pre_stop_hook).message ==
        "PreStopHook failed: command 'login' exited with 1: $(A) and $(B) are wrong");
}

TEST_CASE_METHOD(Rig, "postStart holds back probing, but not the initial delay") {
  const Script liveness;
  const Script readiness;
  workload.lifecycle.post_start = pk::Sleep{5s};
  workload.probes.liveness = {.handler = liveness, .initial_delay = 3s, .period = 2s};
  workload.probes.readiness = {.handler = readiness};
  start();
  advance(4s);
  CHECK(supervisor->monitor().snapshot("app")->phase == pk::Phase::held);
  advance(4s);
  CHECK(times_of(liveness) == Lines{"6s", "8s"});
  CHECK(times_of(readiness) == Lines{"5s"});
  CHECK(news() == Lines{"0s Started", "5s Ready"});
}

TEST_CASE_METHOD(Rig, "postStart has no timeout") {
  workload.lifecycle.post_start = pk::Sleep{48h};
  start();
  advance(48h);
  CHECK(news() == Lines{"0s Started", "48h0m0s Ready"});
}

TEST_CASE_METHOD(Rig,
                 "a failed postStart kills the process, preStop included, and is not retried") {
  const Script post_start = always(pk::Status::failure, 1s);
  const Script pre_stop = always(pk::Status::success, 2s);
  workload.lifecycle = {.post_start = post_start, .pre_stop = pre_stop};
  workload.restart_policy = pk::RestartPolicy::never;
  start();
  advance(1h);
  CHECK(news() == Lines{"0s Started", "1s FailedPostStartHook", "1s Killing", "31s Exited"});
  CHECK(last(Kind::failed_post_start_hook).message == "PostStartHook failed: scripted failure");
  CHECK(last(Kind::killing).message == "FailedPostStartHook");
  CHECK(times_of(post_start) == Lines{"0s"});
  CHECK(times_of(pre_stop) == Lines{"1s"});
  CHECK(process().signals() == Signals{SIGTERM, SIGKILL});
}

TEST_CASE_METHOD(Rig, "a postStart that cannot start has failed") {
  workload.lifecycle.post_start = Script{pk::Result::unknown(pk::Reason::cannot_start, "no file")};
  start();
  CHECK(news() == Lines{"0s Started", "0s FailedPostStartHook", "0s Killing"});
}

TEST_CASE_METHOD(Rig, "a postStart with no verdict is reported, and kills nothing") {
  const Script hook = always(pk::Status::unknown);
  workload.lifecycle.post_start = hook;
  start();
  advance(1h);
  CHECK(news() == Lines{"0s Started", "0s FailedPostStartHook", "0s Ready"});
  CHECK(events.at(1).message ==
        "PostStartHook errored and resulted in unknown state: scripted unknown");
  CHECK(hook.attempts() == 1);
  CHECK(process().signals().empty());
}

TEST_CASE_METHOD(Rig, "a hook's warning is told, and passes") {
  workload.lifecycle.post_start = always(pk::Status::warning);
  start();
  CHECK(news() == Lines{"0s Started", "0s ProbeWarning", "0s Ready"});
  CHECK(events.at(1).message == "PostStartHook warning: scripted warning");
}

TEST_CASE_METHOD(Rig, "each process gets its own postStart") {
  const Script hook{{pk::Status::failure, 5s}, {pk::Status::success, 5s}};
  workload.lifecycle.post_start = hook;
  start();
  advance(2s);
  exit(1);
  advance(1min);
  CHECK(hook.interruptions() == 1);
  CHECK(news() == Lines{"0s Started", "2s Exited", "2s Started", "7s Ready"});
}
