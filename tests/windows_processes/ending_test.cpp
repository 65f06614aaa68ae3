// What ends with a command, under the runner, `Exec` and the supervisor.

#include <cstdio>
#include <string>

#include <probekit/exec.hpp>
#include <probekit/prober.hpp>
#include <probekit/supervisor.hpp>

#include "windows_processes/scene.hpp"

namespace {

/// A supervised child that has started another.
struct Family : Scene {
  void supervise(Words steps) {
    steps.insert(steps.end(), {"start", "sleep", "sleep"});
    REQUIRE(supervisor->start({.command = child(steps),
                               .restart_policy = pk::RestartPolicy::never,
                               .output = pk::OutputMode::capture,
                               .min_termination_grace = 0s}));
    supervisor->async_wait([this](const pk::Exit& exit) { end = exit; });
    await_line();
    descendant.emplace(number_after("started", output));
  }

  std::optional<Watched> descendant{};
  std::optional<pk::Supervisor> supervisor{
      std::in_place, io->get_executor(),
      pk::SupervisorOptions{
          .on_output = [this](pk::OutputStream, std::string_view text) { output += text; }}};
};

}  // namespace

TEST_CASE_METHOD(Scene, "however a command ends, what it started goes too") {
  start({.argv = child({"start", "sleep", "await", dir / "go", "exit", "5"})});
  await_line();
  const Watched leader{pid};
  const Watched descendant{number_after("started", output)};
  SECTION("its exit") {
    dir.write("go", "");
    CHECK(await_end().code == 5);
  }
  SECTION("a kill") {
    send(SIGKILL);
    CHECK(await_end().code == 137);
    CHECK(end->signal == SIGKILL);
  }
  SECTION("a kill while it is paused") {
    send(SIGSTOP);
    send(SIGKILL);
    CHECK(await_end().signal == SIGKILL);
  }
  SECTION("the context's destruction") { io.reset(); }
  CHECK(leader.ends());
  CHECK(descendant.ends());
}

TEST_CASE_METHOD(Scene, "a context may go before it has run") {
  start({.argv = child({"sleep"})});
  const Watched leader{pid};
  io.reset();
  CHECK(leader.ends());
  CHECK_FALSE(end);
}

// The host of the next test, which is this program again.
TEST_CASE_METHOD(Scene, "a host", "[.]") {
  start({.argv = child({"start", "sleep", "sleep"})});
  await_line();
  std::printf("leader %d %s", pid, output.c_str());
  std::fflush(stdout);
  await_end();
}

TEST_CASE_METHOD(Scene, "a host that is terminated takes its commands with it") {
  std::wstring self(MAX_PATH, L'\0');
  self.resize(::GetModuleFileNameW(nullptr, self.data(), MAX_PATH));
  // Our own job must not be what ends them.
  start({.argv = {pk::detail::narrow(self), "a host"},
         .env = {{"TMP", dir.path()}},
         .keep_descendants = true});
  run_until([this] { return output.find("started") != output.npos && output.ends_with('\n'); });
  const Watched leader{number_after("leader", output)};
  const Watched descendant{number_after("started", output)};
  Watched{pid}.terminate();
  CHECK(leader.ends());
  CHECK(descendant.ends());
}

TEST_CASE_METHOD(Scene, "a hook's daemon lives on, and can still write") {
  run({.argv = child({"start", "await go flood 1000000 append done yes"}),
       .working_directory = dir.path(),
       .keep_descendants = true});
  io.reset();
  const Watched daemon{number_after("started", output)};
  dir.write("go", "");
  CHECK(daemon.ends());
  CHECK(support::read_file(dir / "done") == "yes\n");
}

TEST_CASE("Exec judges a real command") {
  const auto check = [](const Words& argv, pk::Duration timeout = 60s) {
    return pk::check(pk::Exec{.command = argv}, {.env = {{"WORD", "a \"b\""}}}, timeout);
  };
  CHECK(check(child({"say", "$(WORD)"})).output == "a \"b\"\n");
  CHECK(check(child({})).status == pk::Status::success);
  CHECK(check(child({"warn", "no", "exit", "2"})).message == "command exited with 2: no\n");
  CHECK(check(child({"sleep"}), 50ms).reason == pk::Reason::timeout);
  CHECK(check({"no-such-program"}).reason == pk::Reason::cannot_start);
  CHECK(check({"cmd", "/c", "exit 3"}).code == 3);
}

TEST_CASE_METHOD(Family, "a workload that does not stop is terminated after its grace period") {
  supervise({"stay-at-break"});
  SECTION("a stop") {
    supervisor->stop({.grace = 50ms});
    CHECK(await_end().signal == SIGKILL);
  }
  SECTION("the supervisor's destruction") { supervisor.reset(); }
  CHECK(descendant->ends());
}

// Wine 8 sends no console event to a child's group.
TEST_CASE_METHOD(Family, "the stop signal is Ctrl-Break") {
  DWORD attached = 0;
  if (::GetConsoleProcessList(&attached, 1) == 0) FAIL("this test needs a console");
  const bool handles_it = GENERATE(true, false);
  supervise(handles_it ? Words{"leave-at-break"} : Words{});
  supervisor->stop({.grace = 1h});
  CHECK(await_end().code == (handles_it ? 3 : 128 + SIGTERM));
  CHECK(descendant->ends());
}

TEST_CASE_METHOD(Scene, "a real process is hooked, probed, killed and restarted") {
  const auto exec = [](Words steps) { return pk::Exec{.command = child(std::move(steps))}; };
  Words told;
  pk::Supervisor supervisor{io->get_executor(), {.on_event = [&](const pk::Event& event) {
                              told.emplace_back(to_string(event.kind));
                              if (event.kind == pk::EventKind::ready && event.restarts == 1) {
                                supervisor.stop();
                              }
                            }}};
  REQUIRE(supervisor.start(
      {.command = child({"sleep"}),
       .target = {.working_directory = dir.path()},
       .probes = {.liveness = pk::Probe{.handler = exec({"require", "cured"}),
                                        .period = 10ms,
                                        .timeout = 60s,
                                        .failure_threshold = 1}},
       .lifecycle = {.post_start = exec({"append", "log", "postStart"}),
                     .pre_stop = exec({"append", "log", "preStop", "append", "cured", ""}),
                     .stop_signal = SIGKILL}}));
  supervisor.async_wait([this](const pk::Exit& exit) { end = exit; });
  CHECK(await_end().signal == SIGKILL);
  CHECK(told == Words{"Started", "Ready", "Unhealthy", "Killing", "Exited", "NotReady", "Started",
                      "Ready", "Killing", "Exited", "NotReady"});
  CHECK(support::read_file(dir / "log") == "postStart\npreStop\npostStart\npreStop\n");
}
