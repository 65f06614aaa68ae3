// `Service` and `Stack` with real processes.

#include <filesystem>
#include <set>
#include <string>
#include <thread>

#include <probekit/tcp_socket.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/service.hpp>
#include <probekit/testing/stack.hpp>

#include "support/resources.hpp"
#include "windows_processes/scene.hpp"

using namespace pk::testing;

namespace {

/// A service that is ready when `PORT` answers.
ServiceOptions server(const Words& steps) {
  return {.command = child(steps),
          .free_ports = {"PORT"},
          .ready = pk::TcpSocket{.port = "PORT"},
          .ready_timeout = 60s,
          .termination_grace = 20ms};
}

}  // namespace

TEST_CASE("a service answers on its free port, and ends with the scope") {
  std::optional<Service> service{server({"start", "listen $(PORT) sleep", "sleep"})};
  REQUIRE_THAT(service->startup(), Passes());
  const Watched leader{service->pid().value()};
  const Watched descendant{number_after("started", service->wait_for_line("started", 60s).output)};
  const pk::Target target = service->target();
  service.reset();
  CHECK_FALSE(leader.is_running());
  CHECK(descendant.ends());
  CHECK_THAT(pk::check(pk::TcpSocket{.port = "PORT"}, target, 60s), Fails(pk::Reason::refused));
}

TEST_CASE("no two services get the same free port, though neither has bound it") {
  ServiceOptions options{.command = child({"sleep"}), .termination_grace = 0s};
  for (int i = 0; i < 300; ++i) options.free_ports.push_back("P" + std::to_string(i));
  const Service one{options};
  const Service other{options};
  std::set<int> ports;
  for (const std::string& name : options.free_ports)
    ports.insert({one.port(name), other.port(name)});
  CHECK(ports.size() == 600);
}

TEST_CASE("a service that exits first fails with its name and output") {
  const Service service{server({"warn", "bad key", "exit", "3"})};
  CHECK(service.startup().message ==
        "test_child.exe exited with code 3 before it was ready; its output ends: bad key");
}

TEST_CASE("a service that cannot be run, or set up, says why") {
  const support::LeakCheck leaks;
  SECTION("no such program") {
    const Service service{{.command = {"no-such-program"}}};
    CHECK_THAT(service.startup(), Fails(pk::Reason::cannot_start));
    CHECK(service.startup().message ==
          "no-such-program could not start: executable file not found in %PATH%");
  }
  SECTION("its set-up fails") {
    const Service service{{.command = child({"say", "ran"}),
                           .target = {.name = "db"},
                           .setup = {child({"say", "no space", "exit", "3"})}}};
    CHECK(service.startup().message ==
          "db could not be set up: test_child.exe exited with code 3; its output ends: no space");
    CHECK(service.output() == "no space\n");
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a service that is never ready fails with its output, and still runs") {
  ServiceOptions options = server({"say", "still loading", "sleep"});
  options.ready_timeout = 0s;
  options.polling.attempt_timeout = 60s;
  const Service service{options};
  CHECK_THAT(service.startup(), Fails(pk::Reason::timeout));
  REQUIRE_THAT(service.wait_for_line("loading", 60s), Passes());
  const pk::Result result = service.wait_for(pk::TcpSocket{.port = "PORT"}, 0s, options.polling);
  CHECK_THAT(result.message, ContainsSubstring("connection refused"));
  CHECK_THAT(result.message, EndsWith("its output ends: still loading"));
  CHECK_FALSE(service.wait(0s));
}

TEST_CASE("a service's port is read from a line that ends as Windows' do") {
  const Service service{{.command = child({"warn", "port 8080\r", "sleep"}),
                         .termination_grace = 0s,
                         .logged_ports = {{"PORT", "port"}}}};
  REQUIRE_THAT(service.startup(), Passes());
  CHECK(service.port("PORT") == 8080);
  CHECK(service.wait_for_line("port", 0s).output == "port 8080");
}

TEST_CASE("a service's flood of output neither blocks nor piles up") {
  const Service service{server({"flood", "5000000", "say", "", "say", "end", "exit", "1"})};
  CHECK(service.output().size() == 1U << 20U);
  CHECK_THAT(service.startup().message, EndsWith("its output ends: end"));
}

TEST_CASE("every wait ends with the service's process, and has its output") {
  const support::TempDir dir;
  const ServiceOptions options{
      .command = child({"say", "up", "await", "go", "warn", "out of memory", "exit", "3"}),
      .ready_timeout = pk::no_deadline,
      .target = {.working_directory = dir.path()},
      .ready_line = "up"};
  const Service service{options};
  REQUIRE_THAT(service.startup(), Passes());
  const auto go = [&dir](const auto&) {
    dir.write("go", "");
    return false;
  };
  pk::Result result;
  SECTION("for a check") {
    const ScriptedStrategy hangs{pk::Status::failure, {pk::Status::success, pk::no_deadline}};
    result = service.wait_for(hangs, pk::no_deadline, {.attempt_timeout = 1h, .on_attempt = go});
  }
  SECTION("for a line") {
    result = service.wait_for_line([&](std::string_view line) { return go(line); }, 1h);
  }
  CHECK_THAT(result, Fails(pk::Reason::exit_code));
  CHECK(result.code == 3);
  CHECK_THAT(result.message, EndsWith("its output ends: out of memory"));
  CHECK(service.wait()->code == 3);
}

TEST_CASE("a service can be stopped and restarted in any state, and leaves nothing") {
  const support::LeakCheck leaks;
  {
    Service service{server({"stay-at-break", "listen", "$(PORT)", "sleep"})};
    REQUIRE_THAT(service.startup(), Passes());
    const Watched first{service.pid().value()};
    const int port = service.port("PORT");
    SECTION("running") {}
    SECTION("paused") { REQUIRE(service.pause()); }
    SECTION("stopping") {
      REQUIRE(service.stop({.grace = 1h}));
      CHECK_FALSE(service.wait(50ms));
    }
    SECTION("killed") {
      REQUIRE(service.signal(SIGKILL));
      CHECK(service.wait()->signal == SIGKILL);
      CHECK_FALSE(service.pid());
    }
    SECTION("terminated by another") {
      first.terminate();
      CHECK(service.wait()->code == 1);
    }
    REQUIRE_THAT(service.restart({.grace = 50ms}), Passes());
    CHECK_FALSE(first.is_running());
    CHECK(service.port("PORT") == port);
    REQUIRE(service.stop({.grace = 50ms}));
    CHECK(service.wait()->signal == SIGKILL);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("a service that never binds does not pass on another's answer") {
  const Service other{server({"listen", "$(PORT)", "sleep"})};
  REQUIRE_THAT(other.startup(), Passes());
  ServiceOptions options = server({"say", "port " + std::to_string(other.port("PORT")), "sleep"});
  options.free_ports = {};
  options.logged_ports = {{"PORT", "port"}};
  options.ready_timeout = 0s;
  options.polling.attempt_timeout = 60s;
  const Service service{options};
  CHECK_THAT(service.startup(), !Passes());
  CHECK_THAT(service.startup().message, ContainsSubstring("another process"));
}

TEST_CASE("a service is set up once, in a directory that goes with it") {
  std::filesystem::path dir;
  {
    ServiceOptions options = server({"append", "log", "run", "listen", "$(PORT)", "sleep"});
    options.target.working_directory = "$(DIR)";
    options.setup = {child({"append", "log", "setup", "append", "kept", "", "protect", "kept"})};
    options.temp_dir = "DIR";
    options.user_if_root = "nobody";
    Service service{options};
    REQUIRE_THAT(service.startup(), Passes());
    const Watched first{service.pid().value()};
    REQUIRE_THAT(service.restart(), Passes());
    CHECK_FALSE(first.is_running());
    dir = pk::detail::to_path(service.target().env.at("DIR"));
    CHECK(support::read_file(pk::detail::path_text(dir / "log")) == "setup\nrun\nrun\n");
  }
  CHECK_FALSE(std::filesystem::exists(dir));
}

TEST_CASE("a pause reaches all that a service started, and one resumption undoes two") {
  const support::TempDir dir;
  Service service{{.command = child({"start", "say waiting await go say going", "sleep"}),
                   .target = {.working_directory = dir.path()},
                   .termination_grace = 0s,
                   .ready_line = "waiting"}};
  REQUIRE(service.pause());
  REQUIRE(service.pause());
  dir.write("go", "");
  CHECK_THAT(service.wait_for_line("going", 300ms), Fails(pk::Reason::timeout));
  REQUIRE(service.resume());
  CHECK_THAT(service.wait_for_line("going", 60s), Passes());
}

TEST_CASE("a stack starts its services in order, and shares their ports") {
  ServiceOptions db = server({"listen", "$(PORT)", "sleep"});
  db.target.name = "db";
  ServiceOptions app{.command = child({"say", "db at $(DB_PORT)", "sleep"}),
                     .target = {.name = "app"},
                     .termination_grace = 0s,
                     .ready_line = "db at"};
  app.depends_on = {"db"};
  Stack stack{{db, app}};
  REQUIRE_THAT(stack.startup(), Passes());
  CHECK(stack["app"].output() == "db at " + std::to_string(stack["db"].port("PORT")) + "\n");
}

TEST_CASE("a stack's start ends when a service that was ready dies") {
  const support::TempDir dir;
  const auto service = [&dir](const std::string& name, const Words& steps) {
    return ServiceOptions{.command = child(steps),
                          .ready_timeout = pk::no_deadline,
                          .target = {.name = name, .working_directory = dir.path()},
                          .termination_grace = 0s,
                          .ready_line = "up"};
  };
  ServiceOptions app = service("app", {"append", "go", "", "sleep"});
  app.depends_on = {"db"};
  const Stack stack{{service("db", {"say", "up", "await", "go", "exit", "9"}), app}};
  CHECK(stack.startup().message == "db exited with code 9; its output ends: up");
}
