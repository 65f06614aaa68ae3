// `Workload::contain`, and what else a child starts with.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <thread>

#include <probekit/detail/os/posix/descriptor.hpp>

#include "scene.hpp"

namespace {

struct Contained : Scene {
  void start(const std::vector<std::string>& command, const std::string& directory = {}) {
    REQUIRE(supervisor.start({.command = command,
                              .target = {.working_directory = dir / directory},
                              .restart_policy = pk::RestartPolicy::never,
                              .output = pk::OutputMode::capture,
                              .contain = true}));
    supervisor.async_wait([this](const pk::Exit& exit) { end = exit; });
  }

  pid_t await_pid() {
    run_until(io, [this] { return output.ends_with('\n'); });
    return std::stoi(output);
  }

  pk::Exit await_end() {
    run_until(io, [this] { return end.has_value(); });
    return *end;
  }

  std::string output{};
  std::optional<pk::Exit> end{};
  asio::io_context io{};
  pk::Supervisor supervisor{
      io.get_executor(),
      {.on_output = [this](pk::OutputStream, std::string_view text) { output += text; }}};
};

std::string proc_path(pid_t pid, const std::string& name) {
  return "/proc/" + std::to_string(pid) + "/" + name;
}

}  // namespace

TEST_CASE_METHOD(Contained, "a contained process ends as any other does") {
  SECTION("by a code that looks like a signal") {
    start(shell("exit 137"));
    CHECK(await_end().code == 137);
    CHECK(end->signal == 0);
  }
  SECTION("by a signal") {
    start(shell("kill -USR1 $$"));
    CHECK(await_end().signal == SIGUSR1);
  }
  SECTION("by its stop signal") {
    start(shell("trap 'exit 7' USR2; echo $$; sleep 600 & wait"));
    const pid_t leader = await_pid();
    CHECK(::getsid(leader) == leader);
    supervisor.stop({.signal = SIGUSR2});
    CHECK(await_end().code == 7);
  }
  SECTION("by a kill") {
    start(shell(furthest_descendant + "echo $$; sleep 600"));
    await_pid();
    supervisor.kill();
    CHECK(await_end().signal == SIGKILL);
  }
  SECTION("by not being a program") {
    start({dir.write("plain", "")});
    CHECK(await_end().error == pk::Reason::cannot_start);
    CHECK(end->message == "permission denied");
  }
  SECTION("by having no directory") {
    start({"true"}, "gone");
    CHECK(await_end().message == "working directory: no such file or directory");
  }
  CHECK(processes().empty());
  CHECK(support::Resources::now().children == 0);
}

TEST_CASE_METHOD(Contained, "a contained process outlives the thread that started it",
                 "[threads]") {
  std::thread{[this] { start(shell("until test -e go; do sleep 0.01; done; exit 3")); }}.join();
  io.run_for(100ms);
  dir.write("go", "");
  CHECK(await_end().code == 3);
}

TEST_CASE_METHOD(Contained, "a contained process's orphans are reaped while it runs", "[linux]") {
  start(
      shell("orphan=$(sleep 0.05 >/dev/null & echo $!);"
            "while kill -0 $orphan 2>/dev/null; do sleep 0.01; done; exit 3"));
  CHECK(await_end().code == 3);
}

TEST_CASE_METHOD(Contained, "a contained process dies with its subreaper", "[linux]") {
  start(shell("echo $PPID; exec sleep 600"));
  ::kill(await_pid(), SIGKILL);
  CHECK(await_end().signal == SIGKILL);
  CHECK(all_end());
}

TEST_CASE_METHOD(Contained, "a subreaper holds neither the host's descriptors nor its file locks",
                 "[linux]") {
  const std::string path = dir.write("locked", "x");
  pk::detail::Descriptor file{::open(path.c_str(), O_RDWR | O_CLOEXEC)};
  REQUIRE(::flock(file.get(), LOCK_EX) == 0);
  void* const mapped = ::mmap(nullptr, 1, PROT_READ, MAP_SHARED, file.get(), 0);
  const pk::detail::Descriptor inheritable{::fcntl(STDERR_FILENO, F_DUPFD, 50)};
  start(shell("echo $PPID; exec sleep 600"));
  const pid_t subreaper = await_pid();
  CHECK(support::eventually([&] {
    return std::distance(std::filesystem::directory_iterator{proc_path(subreaper, "fd")}, {}) == 1;
  }));
  REQUIRE(::munmap(mapped, 1) == 0);
  file.reset(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  CHECK(::flock(file.get(), LOCK_EX | LOCK_NB) == 0);
  supervisor.stop();
  CHECK(await_end().signal == SIGTERM);
}

TEST_CASE_METHOD(Contained, "children get the descriptor limit that was set for them") {
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  pk::set_child_descriptor_limit(io.get_executor(), 77);
  pk::Prober prober{io.get_executor(), pk::Exec{.command = shell("ulimit -Sn; ulimit -Hn")}};
  std::optional<pk::Result> result;
  prober.async_check(1min, [&](const pk::Result& outcome) { result = outcome; });
  start(shell("ulimit -Sn"));
  run_until(io, [&] { return end && result; });
  CHECK(output == "77\n");
  CHECK(result->output == "77\n" + std::to_string(before.rlim_max) + "\n");
  rlimit after{};
  ::getrlimit(RLIMIT_NOFILE, &after);
  CHECK(after.rlim_cur == before.rlim_cur);
}
