// A `testing::Service` is contained.

#include <sys/prctl.h>
#include <sys/resource.h>

#include <cstdlib>
#include <thread>

#include <probekit/testing/service.hpp>

#include "scene.hpp"

namespace {

struct ServiceScene : Scene {
  pk::testing::ServiceOptions with_a_daemon(const std::string& rest) const {
    return {.command = shell(daemon_in_another_session + rest), .target = target()};
  }

  bool becomes_ready() const {
    return support::eventually([this] { return has("ready"); }, 1min);
  }
};

}  // namespace

TEST_CASE_METHOD(ServiceScene, "a service's daemons end with it", "[threads]") {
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
