// Real children, in real time.

#include <asio/use_future.hpp>
#include <memory>
#include <sstream>
#include <thread>

#include <probekit/exec.hpp>

#include "rig.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace {

/// Supervises a shell that leaves a child in its group, and prints both ids before it goes on.
struct Family {
  void start(const std::string& before, const std::string& after) {
    workload.command = {"sh", "-c", before + "; sleep 600 & echo $$$$ $!; " + after};
    REQUIRE(supervisor->start(workload));
    supervisor->async_wait([this](pk::Exit exit) { end = std::move(exit); });
    run_until([this] { return output.ends_with('\n'); });
    std::istringstream{output} >> leader >> child;
    REQUIRE(child > 0);
  }

  void run_until(const std::function<bool()>& done) const {
    while (!done()) REQUIRE(io->run_one_for(30s) == 1);
  }

  void await_end() {
    run_until([this] { return end.has_value(); });
  }

  bool all_gone() const {
    return support::eventually(
        [this] { return !support::is_running(leader) && !support::is_running(child); });
  }

  support::LeakCheck leaks{};
  pk::Workload workload{.restart_policy = pk::RestartPolicy::never,
                        .output = pk::OutputMode::capture,
                        .min_termination_grace = 0s};
  std::string output{};
  pid_t leader = 0;
  pid_t child = 0;
  std::optional<pk::Exit> end{};
  std::unique_ptr<asio::io_context> io = std::make_unique<asio::io_context>();
  std::optional<pk::Supervisor> supervisor{
      std::in_place, io->get_executor(),
      pk::SupervisorOptions{
          .on_output = [this](pk::OutputStream, std::string_view text) { output += text; }}};
};

}  // namespace

TEST_CASE_METHOD(Family, "however a workload ends, its process group goes too") {
  SECTION("a stop") {
    start("trap 'exit 3' TERM", "wait");
    supervisor->stop();
    await_end();
    CHECK(end->code == 3);
  }
  SECTION("a stop that it ignores") {
    start("trap '' TERM", "wait");
    supervisor->stop({.grace = 50ms});
    await_end();
    CHECK(end->signal == SIGKILL);
  }
  SECTION("a stop while it is suspended") {
    start("trap 'exit 3' TERM", "wait");
    REQUIRE(::kill(-leader, SIGSTOP) == 0);
    REQUIRE(support::eventually([this] {
      return support::read_file("/proc/" + std::to_string(leader) + "/stat").find(") T") !=
             std::string::npos;
    }));
    supervisor->stop({.grace = 50ms});
    await_end();
    CHECK(end->signal == SIGKILL);
  }
  SECTION("the leader's exit") {
    start(":", "exit 5");
    await_end();
    CHECK(end->code == 5);
  }
  SECTION("the supervisor's destruction, though the context runs no more") {
    start("trap '' TERM", "wait");
    supervisor.reset();
  }
  SECTION("the context's destruction") {
    start("trap '' TERM", "wait");
    io.reset();
  }
  CHECK(all_gone());
  io.reset();
  CHECK(leaks.found() == "");
}

TEST_CASE_METHOD(Family, "a real command that cannot start says why") {
  workload.command = {"/no/such/program"};
  REQUIRE(supervisor->start(workload));
  supervisor->async_wait([this](pk::Exit exit) { end = std::move(exit); });
  await_end();
  CHECK(end->error == pk::Reason::cannot_start);
  CHECK(end->code == 128);
  CHECK_THAT(end->message, ContainsSubstring("o such file"));
}

TEST_CASE("a workload starts by itself once descriptors are to be had again") {
  asio::io_context io;
  std::optional<support::DescriptorShortage> shortage;
  std::vector<pk::Reason> errors;
  const auto on_event = [&](const pk::Event& event) {
    if (event.exit) errors.push_back(event.exit->error);
  };
  pk::Supervisor supervisor{io.get_executor(), {.on_event = on_event}};
  shortage.emplace();
  const bool started =
      static_cast<bool>(supervisor.start({.command = {"true"},
                                          .restart_policy = pk::RestartPolicy::on_failure,
                                          .output = pk::OutputMode::capture}));
  shortage.reset();
  REQUIRE(started);
  io.run_for(30s);
  CHECK(errors == std::vector{pk::Reason::out_of_resources, pk::Reason::none});
}

TEST_CASE("a real process is hooked, probed, killed and restarted", "[threads]") {
  const support::TempDir dir;
  const auto shell = [](const char* line) { return pk::Exec{.command = {"sh", "-c", line}}; };
  const pk::Workload workload{.command = {"sleep", "600"},
                              .target = {.working_directory = dir.path()},
                              .probes = {.liveness = pk::Probe{.handler = shell("test -e cured"),
                                                               .period = 10ms,
                                                               .timeout = 30s,
                                                               .failure_threshold = 1}},
                              .lifecycle = {.post_start = shell("echo postStart >> log"),
                                            .pre_stop = shell("echo preStop >> log; touch cured")}};

  asio::io_context io;
  Lines told;
  pk::Supervisor supervisor{asio::make_strand(io), {.on_event = [&](const pk::Event& event) {
                              told.emplace_back(to_string(event.kind));
                              if (event.kind == Kind::ready && event.restarts == 1)
                                supervisor.stop();
                            }}};
  REQUIRE(supervisor.start(workload));
  std::future<pk::Exit> end = supervisor.async_wait(asio::use_future);
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) thread = std::jthread{[&] { io.run_for(60s); }};
  }
  REQUIRE(end.wait_for(0s) == std::future_status::ready);
  CHECK(end.get().signal == SIGTERM);
  CHECK(told == Lines{"Started", "Ready", "Unhealthy", "Killing", "Exited", "NotReady", "Started",
                      "Ready", "Killing", "Exited", "NotReady"});
  CHECK(support::read_file(dir / "log") == "postStart\npreStop\npostStart\npreStop\n");
}
