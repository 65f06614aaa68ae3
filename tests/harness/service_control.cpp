// Setting a service up, reading its output, and acting on it while it runs.

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/os/processes.hpp>
#include <probekit/detail/testing/service_lines.hpp>
#include <probekit/exec.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/service.hpp>

#include "harness/script.hpp"
#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;
using namespace pk::testing;

namespace {

char state_of(const std::string& pid) {
  const std::string stat = support::read_file("/proc/" + pid + "/stat");
  return stat.at(stat.rfind(')') + 2);
}

}  // namespace

TEST_CASE("a service is set up once, as its user, in a directory that goes with it", "[threads]") {
  const support::LeakCheck leaks;
  const std::string uid = std::to_string(::geteuid() == 0 ? 65534 : ::geteuid());
  std::string dir;
  {
    Service service{{.command = script("cat log; id -u; echo up; exec sleep 600"),
                     .target = {.working_directory = "$(DIR)"},
                     .setup = {script("id -u >> $DIR/log"),
                               script("echo second >> log; mkdir -p a/b; chmod 0 a")},
                     .temp_dir = "DIR",
                     .user_if_root = "nobody",
                     .ready_line = "up"}};
    REQUIRE_THAT(service.startup(), Passes());
    dir = service.target().env.at("DIR");
    CHECK(std::filesystem::status(dir).permissions() == std::filesystem::perms::owner_all);
    REQUIRE_THAT(service.restart(), Passes());
    const std::string run = uid + "\nsecond\n" + uid + "\nup\n";
    CHECK(service.output() == run + run);
  }
  CHECK_FALSE(std::filesystem::exists(dir));
  CHECK(leaks.found() == "");
}

TEST_CASE("a set-up that goes wrong says how, and nothing more is run", "[threads]") {
  ServiceOptions options{.command = script("echo ran"), .target = {.name = "db"}};
  std::string message;
  SECTION("it fails") {
    options.setup = {{"true"}, script("echo no space; exit 3"), script("echo ran")};
    message = "db could not be set up: sh exited with code 3; its output ends: no space";
  }
  SECTION("it hangs") {
    options.setup = {{"sleep", "600"}};
    options.ready_timeout = 10ms;
    message = "db could not be set up: sleep still runs after 10ms";
  }
  SECTION("it is empty") {
    options.setup = {{"true"}, {}};
    message = "setup[1]: command must not be empty";
  }
  Service service{options};
  CHECK_THAT(service.startup(), !Passes());
  CHECK(service.startup().message == message);
  CHECK(service.wait()->error != pk::Reason::none);
  CHECK(service.restart().message == message);
  CHECK_FALSE(service.pause());
  CHECK_THAT(service.output(), !ContainsSubstring("ran"));
}

TEST_CASE("a port is read from a number, an address or a URL") {
  const auto [line, port] = GENERATE(table<std::string, int>({
      {"on 8080", 8080},
      {"12:00:01 on 8080.", 8080},
      {"on: 8080, pid 7", 8080},
      {"on=8080)", 8080},
      {R"({"on":8080,"pid":7})", 8080},
      {"on 127.0.0.1:8080...", 8080},
      {"on :8080", 8080},
      {"on :::8080", 8080},
      {"on [::1]:8080", 8080},
      {"on http://localhost:8080/a:1 (press C-c)", 8080},
      {"on 8080/tcp", 8080},
      {"on 127.0.0.1", 0},
      {"on http://localhost/8080", 0},
      {"on 65536", 0},
      {"on 0", 0},
      {"on", 0},
      {"8080", 0},
  }));
  CAPTURE(line);
  CHECK(pk::detail::port_after("on", line).value_or(0) == port);
}

TEST_CASE("only whole lines make a service ready, and its check sees their ports", "[threads]") {
  const FakeRunner runner{[run = 0](const FakeProcess& process) mutable {
    process.write("port 1");
    process.write("9 is ready\r\n", pk::OutputStream::standard_error);
    process.write(std::to_string(++run) + "\n");
  }};
  Service service{{.command = {"db"},
                   .ready = pk::Exec{.command = {"test", "$(P)", "-lt", "13"}},
                   .termination_grace = 0s,
                   .ready_line = [](std::string_view line) { return line.ends_with("ready"); },
                   .logged_ports = {{"P", "port"}}},
                  runner};
  REQUIRE_THAT(service.startup(), Passes());
  const pk::Target& first = service.target();
  CHECK_FALSE(service.pid());
  REQUIRE_THAT(service.restart(), Passes());
  CHECK(first.ports.at("P") == 11);
  CHECK(service.port("P") == 12);
  CHECK(service.wait_for_line("port", 0s).output == "port 12");

  // Only a real process has descendants that are ours to find.
  REQUIRE(service.pause());
  REQUIRE(service.stop());
  service.wait();
  CHECK(runner.processes().back().signals() == std::vector{SIGSTOP, SIGCONT, SIGTERM, SIGKILL});
}

TEST_CASE("a line that never comes is named", "[threads]") {
  ServiceOptions options{.command = {"sleep", "600"}, .ready_timeout = 10ms};
  options.logged_ports = {{"P", "port"}};
  const Service service{options};
  CHECK_THAT(service.startup(), Fails(pk::Reason::timeout));
  CHECK(service.startup().message ==
        "sleep is not ready: wrote no matching line in 10ms; one must have a port after \"port\"");
  CHECK(service.wait_for_line("up", 1ms).message ==
        "sleep wrote no matching line in 1ms; one must contain \"up\"");
  CHECK(service.pid());
}

TEST_CASE("every wait ends with the process, and has its output", "[threads]") {
  const support::TempDir dir;
  ServiceOptions options{
      .command = script("until test -e go; do sleep 0.01; done; printf 'out of memory'; exit 3"),
      .ready_timeout = pk::no_deadline,
      .target = {.working_directory = dir.path()}};
  const auto go = [&dir](const auto&) {
    dir.write("go", "");
    return false;
  };
  pk::Result result;
  SECTION("for a line at the start") {
    go(0);
    options.ready_line = "up";
    result = Service{options}.startup();
  }
  SECTION("for a check") {
    const ScriptedStrategy hangs{pk::Status::failure, {pk::Status::success, pk::no_deadline}};
    const Service service{options};
    result = service.wait_for(hangs, pk::no_deadline, {.attempt_timeout = 1h, .on_attempt = go});
    CHECK(service.wait_for(ScriptedStrategy{}, 1h).message == result.message);
  }
  SECTION("for a line") {
    options.command.back().insert(0, "echo starting; ");
    result = Service{options}.wait_for_line([&](std::string_view line) { return go(line); }, 1h);
  }
  SECTION("for a restart") {
    options.command.back().insert(0, "test -e go || echo up; ");
    options.ready_line = "up";
    Service service{options};
    go(0);
    service.wait();
    result = service.restart();
  }
  CHECK_THAT(result, Fails(pk::Reason::exit_code));
  CHECK(result.code == 3);
  CHECK_THAT(result.message, EndsWith("out of memory"));
  CHECK_THAT(result.output, EndsWith("out of memory"));
}

TEST_CASE("a service can be signalled, and restarted in any state", "[threads]") {
  Service service{{.command = script("trap 'echo hup' HUP; echo pid $$; "
                                     "while true; do sleep 0.01; done"),
                   .free_ports = {"PORT"},
                   .ready_line = "pid"}};
  const int first = service.pid().value();
  const int port = service.port("PORT");
  CHECK(service.output() == "pid " + std::to_string(first) + "\n");
  CHECK_FALSE(service.signal(0));
  REQUIRE(service.signal(SIGHUP));
  CHECK_THAT(service.wait_for_line("hup", 1min), Passes());
  CHECK_THAT(service.restart({.signal = -1}), IsUnknown(pk::Reason::invalid_setup));

  SECTION("running") {}
  SECTION("paused") { REQUIRE(service.pause()); }
  SECTION("stopping") { REQUIRE(service.stop({.signal = SIGHUP, .grace = 1h})); }
  SECTION("dead") {
    REQUIRE(service.signal(SIGKILL));
    CHECK(service.wait()->signal == SIGKILL);
    CHECK_FALSE(service.pid());
    CHECK(service.signal(SIGHUP).error().message == "sh exited with code 137 (signal 9)");
  }
  REQUIRE_THAT(service.restart({.grace = 50ms}), Passes());
  CHECK(service.pid().value() != first);
  CHECK_FALSE(support::is_running(first));
  CHECK(service.port("PORT") == port);
  CHECK_THAT(service.wait_for_line("hup", 0s), Fails(pk::Reason::timeout));
  service.stop();
  CHECK(service.wait()->signal == SIGTERM);
}

TEST_CASE("a pause reaches other sessions, and a paused service still ends cleanly", "[threads]") {
  const support::TempDir dir;
  const std::string start = "setsid sh -c 'echo daemon $$; exec sleep 600' & daemon=$!; ";
  const std::string orphan = pk::detail::adopts_orphans ? "(" + start + "); " : start;
  {
    Service service{{.command = script("trap 'kill $daemon 2>&-; touch clean; exit' TERM; " +
                                       orphan + "sleep 600 & wait"),
                     .target = {.working_directory = dir.path()},
                     .termination_grace = 1h,
                     .ready_line = "daemon"}};
    const std::string daemon = service.wait_for_line("daemon", 0s).output.substr(7);
    REQUIRE(service.pause());
    for (const std::string& pid : {daemon, std::to_string(service.pid().value())}) {
      CHECK(support::eventually([&] { return state_of(pid) == 'T'; }));
    }
    REQUIRE(service.resume());
    CHECK(state_of(daemon) != 'T');
    REQUIRE(service.pause());
  }
  CHECK(std::filesystem::exists(dir / "clean"));
}

TEST_CASE("a runner's copy of the command may outlive the service", "[threads]") {
  const FakeRunner runner;
  pk::Command copy;
  {
    const Service service{{.command = {"server"}, .termination_grace = 0s}, runner};
    copy = runner.processes().front().command();
    CHECK_FALSE(copy.containment.expired());
  }
  CHECK(copy.containment.expired());
}
