// `Service` and `Stack` with real processes.

#include <filesystem>
#include <set>
#include <string>
#include <thread>

#include <probekit/tcp_socket.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/service.hpp>
#include <probekit/testing/stack.hpp>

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
