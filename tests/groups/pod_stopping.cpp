// The kubelet's rules for stopping a pod.

#include "rig.hpp"

TEST_CASE_METHOD(GroupRig, "a pod's grace is the request's, else its own, and at least a second") {
  sidecar("proxy").termination_grace = 5s;
  container("app").termination_grace = 20s;
  start();
  done();
  SECTION("its own, which is the longest of its members'") {
    stop();
    advance(1min);
    CHECK(sorted(done()) ==
          sorted({"0s TERM app", "20s KILL app", "20s TERM proxy", "22s KILL proxy"}));
  }
  SECTION("at least a second") {
    stop({.grace = 0s});
    advance(1min);
    CHECK(done() == Lines{"0s TERM app", "1s TERM proxy", "2s KILL app", "3s KILL proxy"});
  }
  SECTION("a later request only shortens it") {
    stop({.grace = 40s});
    advance(1s);
    REQUIRE(group->stop({.grace = 9s}));
    stop({.grace = 1h});
    advance(1min);
    CHECK(sorted(done()) ==
          sorted({"0s TERM app", "10s KILL app", "10s TERM proxy", "12s KILL proxy"}));
  }
  CHECK(end);
}

TEST_CASE_METHOD(GroupRig, "at a stop, liveness ends at once and readiness goes on") {
  const Script liveness = always(pk::Status::success);
  const Script readiness = always(pk::Status::success);
  sidecar("proxy").probes = {.liveness = pk::Probe{.handler = liveness, .period = 1s},
                             .readiness = pk::Probe{.handler = readiness, .period = 1s}};
  container("app");
  start();
  stop();
  const std::size_t before = readiness.attempt_times().size();
  advance(10s);
  CHECK(liveness.attempt_times().empty());
  CHECK(readiness.attempt_times().size() == before + 10);
  CHECK(ready());
}

TEST_CASE_METHOD(GroupRig, "regular containers stop together, each with the whole grace") {
  container("a");
  container("b");
  start();
  done();
  stop();
  advance(1min);
  CHECK(sorted(done()) == sorted({"0s TERM a", "0s TERM b", "30s KILL a", "30s KILL b"}));
  REQUIRE(end);
  CHECK(end->code == 137);
  CHECK(phase() == Phase::failed);
}

TEST_CASE_METHOD(GroupRig, "preStop and the wait for a turn are charged in whole seconds") {
  sidecar("proxy").lifecycle.pre_stop = pk::Sleep{1500ms};
  container("app");
  start();
  done();
  stop();
  advance(4700ms);
  exit("app", 0);
  advance(1min);
  CHECK(done() == Lines{"0s TERM app", "4.7s TERM proxy", "30.7s KILL proxy"});
  CHECK(phase() == Phase::succeeded);
}

TEST_CASE_METHOD(GroupRig, "every preStop begins at the start, and only the signal is ordered") {
  const Script quick = always(pk::Status::success, 1s);
  const Script slow = always(pk::Status::success, 9s);
  sidecar("first").lifecycle.pre_stop = slow;
  sidecar("second").lifecycle.pre_stop = quick;
  container("app").lifecycle.pre_stop = pk::Sleep{3s};
  start();
  done();
  stop();
  CHECK(quick.attempt_times() == std::vector{clock.now()});
  CHECK(slow.attempt_times() == std::vector{clock.now()});
  advance(5s);
  exit("app", 0);
  exit("second", 0);
  advance(5s);
  CHECK(done() == Lines{"3s TERM app", "5s TERM second", "9s TERM first"});
}

TEST_CASE_METHOD(GroupRig, "sidecars stop last to first, after every regular container") {
  sidecar("first");
  init("setup");
  sidecar("second");
  sidecar("third");
  container("a");
  container("b");
  start();
  exit("setup", 0);
  exit("second", 1);
  exit("second", 1);  // In back-off, so it counts as done.
  done();
  stop();
  CHECK(sorted(done()) == sorted({"0s TERM a", "0s TERM b"}));
  exit("a", 0);
  CHECK(done().empty());
  exit("b", 0);
  CHECK(done() == Lines{"0s TERM third"});
  exit("third", 0);
  CHECK(done() == Lines{"0s TERM first"});
  exit("first", 0);
  CHECK(end);
}

TEST_CASE_METHOD(GroupRig, "when the grace ends, waiting sidecars are signalled together") {
  sidecar("first");
  sidecar("second");
  container("app");
  start();
  done();
  stop();
  advance(1min);
  CHECK(sorted(done()) == sorted({"0s TERM app", "30s KILL app", "30s TERM first",
                                  "30s TERM second", "32s KILL first", "32s KILL second"}));
}

TEST_CASE_METHOD(GroupRig, "a kill for a probe waits for no turn, even if the pod then stops") {
  pk::Workload& proxy = sidecar("proxy");
  proxy.probes.liveness = fatal_probe();
  proxy.lifecycle.pre_stop = pk::Sleep{3s};
  container("app");
  start();
  done();
  advance(2s);
  stop();
  advance(2s);
  CHECK(done() == Lines{"2s TERM app", "4s TERM proxy"});
}

TEST_CASE_METHOD(GroupRig, "a sidecar that dies while the pod stops is not restarted") {
  sidecar("proxy").restart_rules = {{.action = pk::RestartAction::restart_all, .values = {1}}};
  container("app");
  start();
  done();
  stop();
  exit("proxy", 1);
  advance(20s);
  CHECK(done() == Lines{"0s TERM app"});
}

TEST_CASE_METHOD(GroupRig,
                 "each container gets its own stop signal, unless the request names one") {
  container("app").lifecycle.stop_signal = SIGQUIT;
  start();
  const std::optional<int> asked = GENERATE(std::optional<int>{}, std::optional{SIGINT});
  stop({.signal = asked});
  CHECK(process("app").signals() == std::vector{asked.value_or(SIGQUIT)});
}

TEST_CASE_METHOD(GroupRig, "a pod that is stopped while it initialises starts nothing more") {
  init("setup");
  container("app");
  start();
  stop();
  exit("setup", 0);
  CHECK(done() == Lines{"0s start setup", "0s TERM setup"});
  CHECK(changes == Lines{"Failed"});
  CHECK(group->status().reason == pk::Reason::cancelled);
  CHECK(group->status().message == "app could not start: the group was stopped first");
}

TEST_CASE_METHOD(GroupRig, "killing a group waits for no hook and no turn") {
  sidecar("proxy").lifecycle.pre_stop = pk::Sleep{9s};
  container("app").lifecycle.pre_stop = pk::Sleep{9s};
  start();
  done();
  if (GENERATE(false, true)) stop();
  group->kill();
  advance();
  CHECK(done() == Lines{"0s KILL proxy", "0s KILL app"});
  CHECK(end);
}
