// A `testing::Service` is contained.

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include <cstdlib>
#include <sstream>
#include <thread>

#include <probekit/detail/os/posix/descendants.hpp>
#include <probekit/postgres.hpp>
#include <probekit/testing/service.hpp>

#include "scene.hpp"
#include "support/databases.hpp"

namespace {

struct ServiceScene : Scene {
  pk::testing::ServiceOptions with_a_daemon(const std::string& rest) const {
    return {.command = shell(furthest_descendant + rest), .target = target()};
  }

  bool becomes_ready() const {
    return support::eventually([this] { return has("ready"); }, 1min);
  }
};

}  // namespace

TEST_CASE_METHOD(ServiceScene, "a service's daemons end with it", "[threads][linux]") {
  std::thread{[] {}}.join();  // ThreadSanitizer starts a thread of its own with the first.
  const support::LeakCheck leaks;
  SECTION("at the end of the scope") {
    const pk::testing::Service service{with_a_daemon("touch ready; exec sleep 600")};
    REQUIRE(becomes_ready());
    int subreaper = 1;
    ::prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
    CHECK(subreaper == 0);
  }
  SECTION("at its exit") {
    const pk::testing::Service service{with_a_daemon("exit 3")};
    CHECK(service.wait()->code == 3);
  }
  SECTION("while they multiply") {
    const pk::testing::Service service{with_a_daemon(
        "setsid bash -c 'for i in {1..300}; do setsid sleep 600 & touch ready; done' & wait")};
    REQUIRE(becomes_ready());
  }
  CHECK(processes().empty());
  CHECK(leaks.found() == "");
}

TEST_CASE_METHOD(ServiceScene, "a service ends when the test program does", "[threads]") {
  const int signal = GENERATE(SIGABRT, SIGINT, SIGKILL);
  const bool whole_group = GENERATE(false, true);
  const bool unprivileged = GENERATE(false, true);
  CAPTURE(signal, whole_group, unprivileged);
  std::filesystem::permissions(dir.path(), std::filesystem::perms::all);
  const ForkedCopy program{[&] {
    const rlimit no_core{};
    ::setrlimit(RLIMIT_CORE, &no_core);
    ::setpgid(0, 0);
    if (unprivileged && ::geteuid() == 0 && ::setuid(65534) != 0) std::abort();
    const pk::testing::Service service{with_a_daemon("trap '' TERM INT; touch ready; sleep 600")};
    std::this_thread::sleep_for(10min);
  }};
  REQUIRE(becomes_ready());
  ::kill(whole_group ? -program.pid() : program.pid(), signal);
  CHECK(program.wait() == signal);
  CHECK(all_end());
}

TEST_CASE_METHOD(ServiceScene, "a service ends with the test program, not with a copy of it",
                 "[threads]") {
  const ForkedCopy program{[&] {
    const pk::testing::Service service{with_a_daemon("touch ready; sleep 600")};
    if (becomes_ready() && ::fork() == 0) {
      dir.write("copied", "");
      support::eventually([this] { return !has("copied"); }, 10min);
      ::_exit(0);
    }
    std::this_thread::sleep_for(10min);
  }};
  REQUIRE(support::eventually([this] { return has("copied"); }, 1min));
  ::kill(program.pid(), SIGKILL);
  CHECK(all_end());
}

TEST_CASE_METHOD(ServiceScene, "a forked copy's destructor leaves a service alone", "[threads]") {
  std::optional<pk::testing::Service> service{
      with_a_daemon("touch ready; until test -e go; do sleep 0.01; done; echo bye; exit 3")};
  REQUIRE(becomes_ready());
  CHECK(ForkedCopy{[&] { service.reset(); }}.wait() == 0);
  dir.write("go", "");
  CHECK(service->wait()->code == 3);
  CHECK(service->output() == "bye\n");
}

TEST_CASE_METHOD(ServiceScene, "a killed test program leaves nothing of a paused PostgreSQL",
                 "[threads]") {
  // CTest kills every descendant of a test that takes too long.
  const bool with_descendants = GENERATE(false, true);
  const std::string memory = with_descendants ? "mmap" : "posix";
  const pk::testing::ServiceOptions options{
      .command = {support::postgres_program("postgres"), "-D", ".", "-h", "127.0.0.1", "-p",
                  "$(PORT)", "-k", "", "-F", "--dynamic_shared_memory_type=" + memory},
      .free_ports = {"PORT"},
      .ready = pk::Postgres{.port = "PORT"},
      .ready_timeout = 5min,
      .target = {.working_directory = "$(DIR)"},
      .stop_signal = SIGQUIT,
      .setup = {{support::postgres_program("initdb"), "-D", ".", "--no-sync", "--no-locale"}},
      .temp_dir = "DIR",
      .user_if_root = "nobody"};
  const ForkedCopy program{[&] {
    pk::testing::Service db{options};
    const bool paused = db.startup() && db.pause();
    dir.write("found", paused ? db.target().env.at("DIR") : db.startup().message);
    dir.write("ready", "");
    std::this_thread::sleep_for(10min);
  }};
  REQUIRE(support::eventually([this] { return has("ready"); }, 5min));
  const std::string data = support::read_file(dir / "found");
  REQUIRE_THAT(data, StartsWith("/"));

  std::istringstream lock_file{support::read_file(data + "/postmaster.pid")};
  std::vector<std::string> lines(7);
  for (std::string& line : lines) std::getline(lock_file, line);
  const pid_t postmaster = std::stoi(lines[0]);
  const int segment = std::stoi(lines[6].substr(lines[6].rfind(' ')));
  shmid_ds status{};
  REQUIRE(::shmctl(segment, IPC_STAT, &status) == 0);

  if (with_descendants) {
    std::vector<pid_t> tree;
    pk::detail::for_each_process([&](pid_t pid) {
      if (pk::detail::descends_from(pid, program.pid())) tree.push_back(pid);
    });
    ::kill(program.pid(), SIGSTOP);
    for (const pid_t pid : tree) ::kill(pid, SIGKILL);
  }
  ::kill(program.pid(), SIGKILL);
  CHECK(support::eventually([&] { return !std::filesystem::exists(data); }, 1min));
  CHECK(support::eventually([&] { return !support::is_running(postmaster); }));
  CHECK(::shmctl(segment, IPC_STAT, &status) != 0);
}

TEST_CASE_METHOD(ServiceScene, "a paused service with a directory hears that the program has died",
                 "[threads]") {
  const ForkedCopy program{[&] {
    pk::testing::ServiceOptions options = with_a_daemon(
        "trap 'sleep 0.1; test -d $DIR && kill -0 $! && touch told; exit' TERM; sleep 600 & echo "
        "up; wait");
    options.termination_grace = 1min;
    options.temp_dir = "DIR";
    options.ready_line = "up";
    pk::testing::Service service{options};
    if (service.pause()) dir.write("ready", "");
    std::this_thread::sleep_for(10min);
  }};
  REQUIRE(becomes_ready());
  ::kill(program.pid(), SIGKILL);
  CHECK(all_end());
  CHECK(has("told"));
}
