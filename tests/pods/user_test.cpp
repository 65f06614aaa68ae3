// Commands as another user. Only root can change user, so others test the refusal.

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#include <string>

#include <asio/io_context.hpp>

#include <probekit/exec.hpp>
#include <probekit/supervisor.hpp>
#include <probekit/user.hpp>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/resources.hpp"

namespace {

namespace pk = probekit;
using namespace std::chrono_literals;

const pk::ProcessUser stranger{
    .uid = 4321, .gid = 5432, .groups = {7001, 7002}, .home = "/home/them"};

pk::Result shell_as(const pk::Target& target, const std::string& script) {
  return pk::check(pk::Exec{.command = {"sh", "-c", script}}, target, 30s);
}

}  // namespace

TEST_CASE("A command runs as the target's user, or else not at all") {
  const pk::Result result =
      shell_as({.user = stranger}, "echo $(id -ru) $(id -u) $(id -G) $HOME >/dev/stdout");
  CHECK(pk::may_run_as(stranger) == (::geteuid() == 0));
  if (::geteuid() == 0) {
    CHECK(result.output == "4321 4321 5432 7001 7002 /home/them\n");
    CHECK(shell_as({.env = {{"HOME", "/own"}}, .user = stranger}, "echo $HOME").output == "/own\n");
    CHECK(shell_as({.user = stranger}, "grep -c 'Cap[PEA].*0000000000000000' /proc/self/status")
              .output == "3\n");
  } else {
    CHECK(result.reason == pk::Reason::cannot_start);
    CHECK(result.message.ends_with("cannot become user 4321, group 5432: operation not permitted"));
  }
}

TEST_CASE("A command's change of user changes nothing in the host") {
  const support::LeakCheck leaks;
  const uid_t before = ::geteuid();
  shell_as({.user = stranger}, "true");
  CHECK(::geteuid() == before);
  CHECK(::prctl(PR_GET_DUMPABLE) == 1);
  CHECK(leaks.found() == "");
}

TEST_CASE("Anyone may run a command as itself") {
  const pk::ProcessUser self{.uid = ::geteuid(), .gid = ::getegid()};
  CHECK(pk::may_run_as(self));
  CHECK(shell_as({.user = self}, "id -u").output == std::to_string(self.uid) + '\n');
}

TEST_CASE("The largest id is refused, and does not leave a command as root") {
  const pk::ProcessUser impossible{.uid = 0xFFFF'FFFF};
  CHECK_FALSE(pk::may_run_as(impossible));
  CHECK(shell_as({.user = impossible}, "true").reason == pk::Reason::cannot_start);
}

TEST_CASE("A user is found by name") {
  const auto root = pk::find_user("root");
  REQUIRE(root);
  CHECK(root->uid == 0);
  CHECK(root->gid == 0);
  CHECK(root->home == "/root");
  CHECK(pk::find_user("no-such-user").error().message == "found no user \"no-such-user\"");
  CHECK_FALSE(pk::find_user({"root\0x", 6}));
}

TEST_CASE("A contained process of another user still dies with its subreaper", "[linux]") {
  const pk::ProcessUser user =
      ::geteuid() == 0 ? stranger : pk::ProcessUser{::geteuid(), ::getegid()};
  asio::io_context io;
  std::string output;
  pk::Supervisor supervisor{
      io.get_executor(),
      {.on_output = [&](pk::OutputStream, std::string_view text) { output += text; }}};
  REQUIRE(supervisor.start({.command = {"sh", "-c", "echo $PPID $$$$ $(id -u); exec sleep 60"},
                            .target = {.user = user},
                            .restart_policy = pk::RestartPolicy::never,
                            .output = pk::OutputMode::capture,
                            .contain = true}));
  while (!output.ends_with('\n')) REQUIRE(io.run_one() == 1);
  std::istringstream words{output};
  pid_t subreaper = 0;
  pid_t process = 0;
  uid_t uid = 0;
  REQUIRE(words >> subreaper >> process >> uid);
  CHECK(uid == user.uid);
  ::kill(subreaper, SIGKILL);
  CHECK(support::eventually([&] { return !support::is_running(process); }));
}
