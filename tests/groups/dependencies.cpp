// What members wait for, in groups that are not pods.

#include "rig.hpp"

TEST_CASE_METHOD(GroupRig, "what can start at once does, and the rest when its dependencies hold") {
  add("app", {{"db"}, {"cache"}});
  add("db").probes = {.startup = passing_after(2s), .readiness = passing_after(7s)};
  add("cache").probes.readiness = passing_after(3s);
  add("exporter", {{"db", pk::Until::started}});
  start();
  advance(1min);
  CHECK(done() == Lines{"0s start db", "0s start cache", "2s start exporter", "7s start app"});
  CHECK(ready());
  CHECK(process("db").command().contain);
}

TEST_CASE_METHOD(GroupRig, "dependencies must all hold at the same moment") {
  add("db");
  add("cache").probes.readiness = passing_after(5s);
  add("app", {{"db"}, {"cache"}});
  start();
  exit("db", 1);
  exit("db", 1);
  done();
  advance(10s);
  CHECK(done() == Lines{"10s start db", "10s start app"});
}

TEST_CASE_METHOD(GroupRig, "an init member is ready once it has completed") {
  add("initdb", {}, pk::MemberKind::init);
  add("db", {{"initdb"}});
  add("tail", {{"initdb", pk::Until::started}});
  start();
  CHECK(done() == Lines{"0s start initdb", "0s start tail"});
  exit("initdb", 0);
  CHECK(done() == Lines{"0s start db"});
}

TEST_CASE_METHOD(GroupRig, "a group of init members alone ends with them") {
  init("only");
  start();
  exit("only", 0);
  CHECK(changes == Lines{"Succeeded"});
  REQUIRE(end);
  CHECK(end->code == 0);
}

TEST_CASE_METHOD(GroupRig, "a stack stops in the reverse of the order in which it started") {
  add("app", {{"db"}, {"cache"}});
  add("cache");
  add("db");
  add("gateway", {{"app"}});
  start();
  done();
  stop();
  CHECK(done() == Lines{"0s TERM gateway"});
  exit("gateway", 0);
  CHECK(done() == Lines{"0s TERM app"});
  exit("app", 0);
  CHECK(sorted(done()) == Lines{"0s TERM cache", "0s TERM db"});
}

TEST_CASE_METHOD(GroupRig, "a dependency that ends for good fails those that still wait for it") {
  policy = Policy::never;
  add("cache");
  add("db").probes.readiness = passing_after(1h);
  add("app", {{"cache"}, {"db"}});
  add("gateway", {{"app"}});
  start();
  const int code = GENERATE(0, 1);
  const std::string how = "exited with code " + std::to_string(code);
  exit("db", code);
  CHECK(told(Kind::exited) ==
        Lines{"Container db " + how,
              "Container app could not start: it depends on db, which " + how,
              "Container gateway could not start: it depends on db, which " + how});
  CHECK(group->status().message == "db " + how + ", so app cannot start");
  CHECK(done() == Lines{"0s start cache", "0s start db", "0s TERM cache"});
}

TEST_CASE_METHOD(GroupRig, "a dependency that ends leaves those that have started running") {
  policy = Policy::never;
  add("db");
  add("app", {{"db"}});
  start();
  exit("db", 1);
  CHECK(process("app").signals().empty());
  CHECK(changes == Lines{"Running", "Running, ready", "Running"});
}

TEST_CASE_METHOD(GroupRig, "a plan that cannot work is refused, with the cause") {
  const auto refusal = [this] {
    const pk::Expected<void> started = group->start(plan, runner);
    advance();
    CHECK(runner.processes().empty());
    return started ? "none" : started.error().message;
  };
  CHECK(refusal() == "a group must have a member that is not a sidecar");
  add("a", {{"b"}});
  CHECK(refusal() == R"(member "a": it waits for "b", which is not a member)");
  add("b", {{"c"}});
  add("c", {{"b", pk::Until::attempted}});
  CHECK(refusal() == R"(members wait for each other in a cycle: "b" -> "c" -> "b")");
  plan.members[2].depends_on = {{"c"}};
  CHECK(refusal() == R"(members wait for each other in a cycle: "c" -> "c")");
  plan.members[2].depends_on = {};
  plan.members[0].depends_on = {{"b", pk::Until::completed}};
  CHECK(refusal() == R"(member "a": it waits for "b" to complete, but that is always restarted)");
  plan.members[1].kind = pk::MemberKind::init;
  plan.members[1].workload.probes.liveness = fatal_probe();
  CHECK(refusal() == R"(member "b": an init member must have no probes)");
  plan.members[1].workload.probes = {};
  add("c");
  CHECK(refusal() == R"(member "c": another member has the same name)");
  plan.members.back().workload = {.target = {.name = "d"}};
  CHECK(refusal() == R"(member "d": command must not be empty)");
  plan.members.back().workload = {.command = {"d", "$(X)"},
                                  .target = {.expansion = {.strict = true}}};
  CHECK(refusal().starts_with(R"(member "d": command: )"));
  plan.members.pop_back();
  plan.active_deadline = 0s;
  CHECK(refusal() == "active_deadline must be at least 1ms, not 0s");
  plan.active_deadline = {};
  CHECK(validate(plan));
  start();
  CHECK(group->start(plan).error().message == "this group has had a plan already");
  plan.members.resize(pk::max_group_members + 1);
  CHECK(validate(plan).error().message == "a group must have at most 1000 members");
}

TEST_CASE_METHOD(GroupRig, "a stop ends though every probe and hook hangs") {
  const Script hang = always(pk::Status::success, pk::no_deadline);
  add("db").probes.readiness = pk::Probe{.handler = hang};
  add("cache").lifecycle = {.post_start = hang, .pre_stop = hang};
  add("app", {{"db"}, {"cache"}});
  start();
  advance(10min);
  CHECK(done() == Lines{"0s start db", "0s start cache"});
  stop();
  advance(32s);
  CHECK(end);
  CHECK(phase() == Phase::failed);
}
