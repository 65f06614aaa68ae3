// The kubelet's rules for starting and restarting a pod's containers.

#include "rig.hpp"

TEST_CASE_METHOD(GroupRig,
                 "init containers go one at a time, each when the last has exited with 0") {
  init("first");
  init("second");
  container("app");
  start();
  advance(1h);
  CHECK(done() == Lines{"0s start first"});
  exit("first", 0);
  CHECK(done() == Lines{"1h0m0s start second"});
  CHECK(phase() == Phase::pending);
  exit("second", 0);
  CHECK(done() == Lines{"1h0m0s start app"});
  CHECK(changes == Lines{"Running", "Running, ready"});
  CHECK(told(Kind::ready) == Lines{"Container app is ready"});
}

TEST_CASE_METHOD(GroupRig,
                 "a sidecar holds the next back for postStart and startup, not readiness") {
  pk::Workload& proxy = sidecar("proxy");
  proxy.lifecycle.post_start = pk::Sleep{3s};
  proxy.probes.readiness = pk::Probe{.handler = always(pk::Status::failure)};
  sidecar("logs").probes.startup = passing_after(5s);
  container("app");
  start();
  advance(1min);
  CHECK(done() == Lines{"0s start proxy", "3s start logs", "8s start app"});
  CHECK(phase() == Phase::running);
  CHECK_FALSE(ready());
}

TEST_CASE_METHOD(GroupRig, "a failed init container is retried, and its success is final") {
  init("migrate");
  container("app");
  start();
  exit("migrate", 1);
  exit("migrate", 1);
  advance(10s);
  CHECK(phase() == Phase::pending);
  exit("migrate", 0);
  advance(1h);
  CHECK(done() ==
        Lines{"0s start migrate", "0s start migrate", "10s start migrate", "10s start app"});
}

TEST_CASE_METHOD(GroupRig,
                 "an init container that fails for good fails the pod, sidecars and all") {
  policy = Policy::never;
  sidecar("proxy");
  init("migrate");
  container("app");
  container("worker");
  start();
  exit("migrate", 3);
  CHECK(done() == Lines{"0s start proxy", "0s start migrate", "0s TERM proxy"});
  CHECK(changes == Lines{"Failed"});
  CHECK(group->status().member == "migrate");
  CHECK(group->status().reason == pk::Reason::exit_code);
  CHECK(group->status().message == "migrate exited with code 3, so app cannot start");
  CHECK(told(Kind::exited) ==
        Lines{"Container migrate exited with code 3",
              "Container app could not start: it depends on migrate, which exited with code 3",
              "Container worker could not start: it depends on migrate, which exited with code 3"});
  CHECK_FALSE(end);
  exit("proxy", 0);
  REQUIRE(end);
  CHECK(end->code == 3);
}

TEST_CASE_METHOD(GroupRig, "a sidecar is restarted even under Never, and alone") {
  policy = Policy::never;
  init("setup");
  pk::Workload& proxy = sidecar("proxy");
  SECTION("after an exit") {
    container("app");
    start();
    exit("setup", 0);
    done();
    exit("proxy", 0);
    CHECK(done() == Lines{"0s start proxy"});
  }
  SECTION("after a failed probe") {
    proxy.probes.liveness = fatal_probe();
    container("app");
    start();
    exit("setup", 0);
    done();
    advance(1s);
    exit("proxy", 0);
    CHECK(done() == Lines{"1s TERM proxy", "1s start proxy"});
  }
  CHECK(ready());
}

TEST_CASE_METHOD(GroupRig, "a slow postStart delays every later container, and a probe none") {
  container("a").probes.startup = passing_after(1h);
  container("b").lifecycle.post_start = pk::Sleep{10min};
  container("c");
  container("d");
  start();
  advance(9min);
  CHECK(phase() == Phase::pending);
  advance(1min);
  CHECK(done() == Lines{"0s start a", "0s start b", "10m0s start c", "10m0s start d"});
  CHECK(phase() == Phase::running);
}

TEST_CASE_METHOD(GroupRig, "a pod is running only after its last container's Started event") {
  container("a");
  container("b");
  Lines seen_at_start;
  react = [&](const pk::Event& event) {
    if (event.kind == Kind::started) seen_at_start = changes;
  };
  start();
  CHECK(seen_at_start.empty());
  CHECK(changes.back() == "Running, ready");
}

TEST_CASE_METHOD(GroupRig, "a pod is pending during its first postStart, but not during a later") {
  container("app").lifecycle.post_start = pk::Sleep{1min};
  start();
  CHECK(phase() == Phase::pending);
  advance(1min);
  CHECK(phase() == Phase::running);
  exit("app", 1);
  CHECK(process("app").running());
  CHECK(phase() == Phase::running);
}

TEST_CASE_METHOD(GroupRig, "a pod whose only container can never start is never running") {
  policy = Policy::never;
  runner = pk::testing::FakeRunner{[](const pk::testing::FakeProcess& spawned) {
    spawned.end({.error = pk::Reason::cannot_start});
  }};
  container("broken");
  start();
  CHECK(changes == Lines{"Failed"});
}

TEST_CASE_METHOD(GroupRig, "a container that cannot start does not hold back the next") {
  policy = GENERATE(Policy::always, Policy::never);
  runner = pk::testing::FakeRunner{[](const pk::testing::FakeProcess& spawned) {
    if (spawned.command().target_name == "broken") spawned.end({.error = pk::Reason::cannot_start});
  }};
  container("broken").lifecycle.post_start = pk::Sleep{1h};
  container("app");
  start();
  CHECK(process("app").running());
  CHECK(phase() == Phase::running);
  CHECK_FALSE(ready());
}

TEST_CASE_METHOD(GroupRig,
                 "a failed postStart kills its container with preStop, and the next starts") {
  container("a").lifecycle = {.post_start = always(pk::Status::failure, 2s),
                              .pre_stop = pk::Sleep{5s}};
  container("b");
  start();
  advance(32s);
  CHECK(done() == Lines{"0s start a", "2s start b", "7s TERM a", "32s KILL a", "32s start a"});
}

TEST_CASE_METHOD(GroupRig,
                 "one container's hook or termination does not postpone another's restart") {
  container("a");
  container("b").probes.liveness = fatal_probe();
  container("c").lifecycle.post_start = pk::Sleep{1h};
  start();
  advance(5s);
  done();
  exit("a", 1);
  CHECK(done() == Lines{"5s start a"});
}

TEST_CASE_METHOD(GroupRig,
                 "a container's restart runs no init container, and waits for no sidecar") {
  init("setup");
  sidecar("proxy");
  container("app");
  start();
  exit("setup", 0);
  exit("proxy", 1);
  exit("proxy", 1);
  done();
  exit("app", 1);
  CHECK(done() == Lines{"0s start app"});
}

TEST_CASE_METHOD(GroupRig, "the first matching rule decides before the policy") {
  policy = Policy::never;
  init("setup");
  container("app").restart_rules = {{.values = {42, 0}},
                                    {.action = pk::RestartAction::restart_all, .values = {42}},
                                    {.exit_codes = pk::ExitCodeOperator::not_in, .values = {7}}};
  start();
  exit("setup", 0);
  done();
  exit("app", 42);
  exit("app", 0);
  advance(10s);
  exit("app", 9);
  advance(20s);
  CHECK(done() == Lines{"0s start app", "10s start app", "30s start app"});
  exit("app", 7);
  CHECK(phase() == Phase::failed);
}

TEST_CASE_METHOD(GroupRig, "no rule restarts an init container that has succeeded") {
  init("setup").restart_rules = {{.exit_codes = pk::ExitCodeOperator::not_in}};
  container("app");
  start();
  exit("setup", 0);
  CHECK(done() == Lines{"0s start setup", "0s start app"});
}

TEST_CASE("there are at most 20 restart rules, of 255 values") {
  pk::Workload workload{.command = {"app"}};
  workload.restart_rules.assign(20, {.values = std::vector<int>(255)});
  CHECK(validate(workload));
  workload.restart_rules.back().values.push_back(1);
  CHECK(validate(workload).error().message ==
        "restart_rules must have at most 255 values in a rule");
  workload.restart_rules.assign(21, {});
  CHECK(validate(workload).error().message == "restart_rules must have at most 20 rules");
}

TEST_CASE_METHOD(GroupRig, "restarting all kills without grace, and begins from the first init") {
  policy = Policy::never;
  const Script pre_stop = always(pk::Status::success);
  init("setup");
  sidecar("proxy").lifecycle.pre_stop = pre_stop;
  container("once");
  container("app").restart_rules = {{.action = pk::RestartAction::restart_all, .values = {88}}};
  start();
  exit("setup", 0);
  exit("once", 0);
  done();

  exit("app", 88);
  CHECK(done() == Lines{"0s KILL proxy", "0s start setup"});
  CHECK(phase() == Phase::pending);
  exit("setup", 0);
  CHECK(done() == Lines{"0s start proxy", "0s start once", "0s start app"});
  CHECK(ready());
  CHECK(events.back().restarts == 1);

  exit("app", 88);
  CHECK(told(Kind::back_off) == Lines{"Back-off restarting failed container app"});
  CHECK(pre_stop.attempt_times().empty());
  SECTION("with back-off the second time") {
    advance(10s);
    CHECK(done() == Lines{"0s KILL proxy", "0s KILL once", "10s start setup"});
  }
  SECTION("unless it is stopped meanwhile") {
    stop();
    REQUIRE(end);
    advance(1h);
    CHECK(done() == Lines{"0s KILL proxy", "0s KILL once"});
  }
}

TEST_CASE_METHOD(GroupRig, "a failed probe kills only its container, with the probe's grace") {
  policy = Policy::on_failure;
  sidecar("proxy");
  pk::Probe& liveness = container("app").probes.liveness.emplace(fatal_probe());
  liveness.termination_grace = 4s;
  container("other");
  start();
  done();
  advance(5s);
  CHECK(done() == Lines{"1s TERM app", "5s KILL app", "5s start app"});
  advance(1s);
  exit("app", 0);
  advance(10s);
  CHECK(done() == Lines{"6s TERM app", "16s start app"});
}

TEST_CASE_METHOD(GroupRig, "each container has a back-off of its own") {
  container("a");
  container("b");
  start();
  done();
  exit("a", 1);
  exit("a", 1);
  advance(10s);
  exit("a", 1);
  exit("b", 1);
  advance(20s);
  CHECK(done() == Lines{"0s start a", "10s start a", "10s start b", "30s start a"});
  advance(11min);
  exit("a", 1);
  CHECK(done() == Lines{"11m30s start a"});
}

TEST_CASE_METHOD(GroupRig, "sidecars keep nothing alive, and their exit codes do not count") {
  policy = Policy::never;
  const int code = GENERATE(0, 5);
  sidecar("proxy");
  container("a");
  container("b");
  start();
  done();
  exit("b", code);
  CHECK(done().empty());
  CHECK_FALSE(ready());
  exit("a", 0);
  CHECK(done() == Lines{"0s TERM proxy"});
  CHECK(phase() == Phase::running);
  exit("proxy", 143);
  REQUIRE(end);
  CHECK(end->code == code);
  CHECK(phase() == (code == 0 ? Phase::succeeded : Phase::failed));
  CHECK(group->status().member == (code == 0 ? "" : "b"));
}

TEST_CASE_METHOD(GroupRig, "the active deadline includes init time, and fails the pod") {
  plan.active_deadline = 1min;
  init("setup");
  container("app");
  start();
  advance(50s);
  exit("setup", 0);
  advance(10s);
  CHECK(done() == Lines{"0s start setup", "50s start app", "1m0s TERM app"});
  CHECK(changes.back() == "Failed");
  exit("app", 0);
  CHECK(end);
  CHECK(phase() == Phase::failed);
  CHECK(group->status().reason == pk::Reason::timeout);
}

TEST_CASE_METHOD(GroupRig, "a pod in back-off is running, and ready when all but the init are") {
  init("setup");
  sidecar("proxy").probes.readiness = passing_after(5s);
  container("app");
  start();
  exit("setup", 0);
  CHECK(changes == Lines{"Running"});
  advance(5s);
  CHECK(ready());
  exit("app", 0);
  exit("app", 0);
  CHECK(phase() == Phase::running);
  CHECK_FALSE(ready());
}

TEST_CASE_METHOD(GroupRig, "initial delays count from the container's own start") {
  init("setup");
  container("app").probes.readiness = passing_after(5s);
  start();
  advance(1min);
  exit("setup", 0);
  advance(4s);
  CHECK_FALSE(ready());
  advance(1s);
  CHECK(ready());
}
