// Signalling, restarting and stopping one workload, on its own or in a group; and lifetimes.

#include <stdexcept>

#include <probekit/supervisor.hpp>

#include "rig.hpp"

namespace {

/// The rig's runner and clock, with a supervisor in place of the group.
struct LoneRig : GroupRig {
  void supervise() {
    REQUIRE(supervisor.start(workload, Recorder{this}));
    supervisor.async_wait([this](pk::Exit how) { end = std::move(how); });
    advance();
    done();
  }

  pk::Workload workload{.command = {"app"}, .restart_policy = Policy::never};
  pk::Supervisor supervisor{io.get_executor()};
};

}  // namespace

TEST_CASE_METHOD(LoneRig, "a supervisor's restart terminates as a stop does, whatever the policy") {
  workload.lifecycle.pre_stop = pk::Sleep{1s};
  CHECK(supervisor.restart().error().message == "the workload is not running");
  supervise();
  CHECK_FALSE(supervisor.restart({.signal = 0}));
  REQUIRE(supervisor.restart({.signal = SIGINT, .grace = 5s}));
  advance(5s);
  CHECK(done() == Lines{"1s 2 app", "5s KILL app", "5s start app"});

  // The signal was for that once, and no back-off has built up.
  REQUIRE(supervisor.restart());
  advance(1s);
  exit("app", 0);
  CHECK(done() == Lines{"6s TERM app", "6s start app"});

  SECTION("the policy applies to the next exit") { exit("app", 1); }
  SECTION("a stop overrules it") {
    REQUIRE(supervisor.restart());
    REQUIRE(supervisor.stop());
    CHECK(supervisor.restart().error().message == "the workload is stopping");
    exit("app", 1);
  }
  CHECK(end);
  CHECK_FALSE(supervisor.restart());
}

TEST_CASE_METHOD(LoneRig, "a supervisor's restart cuts a back-off short") {
  workload.restart_policy = Policy::always;
  supervise();
  exit("app", 1);
  exit("app", 1);
  done();
  CHECK(supervisor.signal(SIGHUP).error().message == "the workload is not running");
  advance(1s);
  REQUIRE(supervisor.restart());
  advance(1min);
  CHECK(done() == Lines{"1s start app"});
}

TEST_CASE_METHOD(LoneRig, "a supervisor passes on a signal, and refuses what is none") {
  CHECK_FALSE(supervisor.signal(SIGHUP));
  supervise();
  CHECK(supervisor.signal(SIGHUP));
  CHECK(supervisor.signal(0).error().message.starts_with("signal must be a signal from 1 to "));
  CHECK(process("app").signals() == std::vector{SIGHUP});
  CHECK_FALSE(supervisor.pid());  // The runner does not tell it.
}

TEST_CASE_METHOD(LoneRig, "a supervisor honours restart rules of either action") {
  const auto action = GENERATE(pk::RestartAction::restart, pk::RestartAction::restart_all);
  workload.restart_rules = {{.action = action, .values = {42}}};
  supervise();
  exit("app", 42);
  exit("app", 42);
  advance(10s);
  CHECK(done() == Lines{"0s start app", "10s start app"});
  exit("app", 1);
  CHECK(end);
}

TEST_CASE_METHOD(GroupRig, "one member is signalled, restarted or stopped without the others") {
  policy = Policy::never;
  add("db");
  add("app", {{"db"}});
  start();
  done();
  REQUIRE(group->signal("db", SIGHUP));
  REQUIRE(group->restart("db"));
  exit("db", 0);
  CHECK(done() == Lines{"0s 1 db", "0s TERM db", "0s start db"});

  REQUIRE(group->stop_member("db"));
  exit("db", 0);
  CHECK(done() == Lines{"0s TERM db"});
  CHECK_FALSE(ready());
  CHECK(group->signal("db", SIGHUP).error().message ==
        R"(member "db": the workload is not running)");

  REQUIRE(group->restart("db"));
  advance();
  CHECK(done() == Lines{"0s start db"});
  CHECK(ready());
  CHECK(events.back().restarts == 2);
}

TEST_CASE_METHOD(GroupRig, "an order that a member cannot obey is an error that names it") {
  init("setup");
  container("app");
  CHECK(group->restart("app").error().message == R"(member "app": the group is not running)");
  start();
  CHECK(group->restart("app").error().message == R"(member "app": it has not started yet)");
  CHECK(group->signal("ap", SIGHUP).error().message == R"(member "ap": there is no such member)");
  CHECK_FALSE(group->pid("ap"));
  CHECK_FALSE(group->stop_member("setup", {.grace = -1s}));
  CHECK_FALSE(group->stop({.signal = -1}));
  stop();
  CHECK(group->restart("setup").error().message == R"(member "setup": the group is stopping)");
}

TEST_CASE_METHOD(GroupRig, "a group that is destroyed kills its members, and tells no more") {
  add("db");
  add("app", {{"db"}});
  add("late", {{"app"}}).probes.readiness = passing_after(1s);
  react = [this](const pk::Event& event) {
    if (event.name == "app") group.reset();
  };
  start();
  advance(1min);
  CHECK(events.back().message == "Started container app");
  CHECK_FALSE(process("db").running());
  CHECK_FALSE(process("app").running());
  REQUIRE(end);
  CHECK(end->error == pk::Reason::cancelled);
}

TEST_CASE("a group may outlive its context") {
  std::optional<asio::io_context> io{std::in_place};
  pk::WorkloadGroup group{asio::make_strand(*io)};
  REQUIRE(
      group.start({.members = {{.workload = {.command = {"app"}}}}}, pk::testing::FakeRunner{}));
  io->poll();
  io.reset();
  CHECK(group.stop());
  CHECK_FALSE(group.pid("app"));
}

TEST_CASE_METHOD(GroupRig, "a group carries on after an exception from its runner or a callback") {
  bool thrown = false;
  const auto throw_once = [&thrown] {
    if (!std::exchange(thrown, true)) throw std::runtime_error{"oops"};
  };
  SECTION("the runner") {
    runner = pk::testing::FakeRunner{[&](const auto&) { throw_once(); }};
  }
  SECTION("a callback") {
    react = [&](const pk::Event&) { throw_once(); };
  }
  add("db");
  add("cache");
  add("app", {{"db"}, {"cache"}});
  CHECK_THROWS_AS(start(), std::runtime_error);
  advance();
  CHECK(ready());
}

TEST_CASE_METHOD(GroupRig, "a member whose hook cannot be prepared fails the group") {
  struct Unpreparable {
    pk::PreparedCheck prepare(const pk::Setup&) const { throw std::runtime_error{"oops"}; }
  };
  add("db");
  add("app", {{"db"}}).lifecycle.pre_stop = Unpreparable{};
  CHECK_THROWS_AS(start(), std::runtime_error);
  advance();
  CHECK(done() == Lines{"0s start db", "0s TERM db"});
  CHECK(group->status().member == "app");
  CHECK(group->status().reason == pk::Reason::agent_error);
}
