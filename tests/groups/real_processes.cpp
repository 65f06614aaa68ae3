// Real children, in real time.

#include <probekit/detail/os/processes.hpp>
#include <probekit/exec.hpp>
#include <probekit/supervisor.hpp>

#include "rig.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace {

void run_until(asio::io_context& io, const std::function<bool()>& done) {
  while (!done()) REQUIRE(io.run_one_for(30s) == 1);
}

struct RealGroup {
  pk::Workload shell(const std::string& name, const std::string& script) const {
    return {.command = {"sh", "-c", pk::escape(script)},
            .target = {.name = name, .working_directory = dir.path()},
            .restart_policy = Policy::never};
  }

  void start(pk::GroupPlan plan) {
    const auto started = group->start(std::move(plan));
    REQUIRE(started);
    group->async_wait([this](pk::Exit how) { end = std::move(how); });
  }

  void await_lines(std::size_t count) {
    run_until(io, [&] { return lines.size() >= count; });
  }

  void await_end() {
    run_until(io, [this] { return end.has_value(); });
  }

  support::TempDir dir{};
  asio::io_context io{};
  Lines lines{};
  std::optional<pk::Exit> end{};
  std::optional<pk::WorkloadGroup> group{
      std::in_place, io.get_executor(),
      pk::GroupOptions{.on_line = [this](const pk::OutputLine& line) {
        lines.push_back(std::string{line.name}.append(": ").append(line.text));
      }}};
};

}  // namespace

TEST_CASE_METHOD(RealGroup, "real processes start in order, and stop in reverse") {
  const std::string serve = "trap 'printf bye; exit 0' TERM; sleep 600 & ";
  pk::Workload db = shell("db", serve + "cat data; touch up; wait");
  db.probes.readiness =
      pk::Probe{.handler = pk::Exec{.command = {"test", "-e", "up"}}, .fast_period = 10ms};
  start({.members = {
             {.workload = shell("app", serve + "ls up; wait"), .depends_on = {{"db"}}},
             {.workload = db, .depends_on = {{"setup"}}},
             {.workload = shell("setup", "echo rows > data"), .kind = pk::MemberKind::init}}});
  await_lines(2);
  REQUIRE(group->stop());
  await_end();
  CHECK(lines == Lines{"db: rows", "app: up", "app: bye", "db: bye"});
  CHECK(group->status().phase == Phase::succeeded);
}

TEST_CASE_METHOD(RealGroup, "a member's pid is its own, and nothing of it outlives the group") {
  const std::string setsid = pk::detail::adopts_orphans ? "setsid " : "";
  start({.members = {{.workload = shell(
                          "a", "echo $$; " + setsid + "sh -c 'echo $$; exec sleep 600' & wait")}}});
  await_lines(2);
  CHECK(lines[0] == "a: " + std::to_string(group->pid("a").value_or(0)));
  REQUIRE(group->restart("a"));
  await_lines(4);
  CHECK(lines[2] == "a: " + std::to_string(group->pid("a").value_or(0)));
  group.reset();
  for (const std::string& line : lines) {
    CHECK(support::eventually([&] { return !support::is_running(std::stoi(line.substr(3))); }));
  }
}

TEST_CASE_METHOD(RealGroup, "a dependency whose program is missing is named") {
  start({.members = {
             {.workload = {.command = {"/no/such/db"}, .restart_policy = Policy::never}},
             {.workload = shell("app", "echo ran"), .depends_on = {{"db", pk::Until::started}}}}});
  await_end();
  CHECK(lines.empty());
  CHECK(end->error == pk::Reason::cannot_start);
  CHECK(group->status().message ==
        "db could not start: no such file or directory, so app cannot start");
}

TEST_CASE_METHOD(RealGroup, "a shortage of descriptors delays a group, and does not fail it") {
  pk::Workload setup = shell("setup", "true");
  setup.restart_policy = Policy::on_failure;
  setup.back_off = {.initial = 10ms, .max = 10ms};
  start({.members = {{.workload = setup, .kind = pk::MemberKind::init},
                     {.workload = shell("app", "echo ran"), .depends_on = {{"setup"}}}}});
  {
    const support::DescriptorShortage shortage;
    io.run_for(50ms);
    CHECK(group->status().phase == Phase::pending);
  }
  await_end();
  CHECK(lines == Lines{"app: ran"});
}

TEST_CASE("a supervisor knows its process's id, and signals it") {
  asio::io_context io;
  std::string output;
  std::optional<pk::Exit> end;
  pk::Supervisor supervisor{
      io.get_executor(),
      {.on_output = [&](pk::OutputStream, std::string_view text) { output += text; }}};
  CHECK_FALSE(supervisor.pid());
  REQUIRE(supervisor.start({.command = {"sh", "-c", "echo $$$$; exec sleep 600"},
                            .restart_policy = Policy::never,
                            .output = pk::OutputMode::capture,
                            .contain = GENERATE(false, true)}));
  supervisor.async_wait([&](pk::Exit how) { end = std::move(how); });
  const int pid = supervisor.pid().value_or(0);
  run_until(io, [&] { return output.ends_with('\n'); });
  CHECK(output == std::to_string(pid) + '\n');
  REQUIRE(supervisor.signal(SIGUSR1));
  run_until(io, [&] { return end.has_value(); });
  CHECK(end->signal == SIGUSR1);
  CHECK_FALSE(supervisor.pid());
}
