// Whose port it is: free ones belong to one service, and a service passes only on its own answer.

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <probekit/combinators.hpp>
#include <probekit/detail/os/processes.hpp>
#include <probekit/exec.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/service.hpp>

#include "support/catch.hpp"
#include "support/real_servers.hpp"
#include "support/server.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;
using namespace pk::testing;

namespace {

pk::TcpSocket ping(pk::Port port) {
  return {.port = std::move(port), .send = "PING\r\n", .expect = "+PONG"};
}

/// A Redis on `$(PORT)`, which starts once `prelude` has run.
ServiceOptions redis_after(const std::string& prelude) {
  return {.command = {"sh", "-c", prelude + R"(; exec "$0" "$@")",
                      support::program_path("redis-server"), "--save", "", "--bind", "127.0.0.1",
                      "--port", "$(PORT)"},
          .free_ports = {"PORT"},
          .ready = ping("PORT")};
}

ServiceOptions redis_on(std::uint16_t port, const std::string& prelude) {
  ServiceOptions options = redis_after(prelude);
  options.free_ports = {};
  options.target.env = {{"PORT", std::to_string(port)}};
  options.ready = ping(port);
  return options;
}

/// Lets a service past `wait` at the first answer, however slow the machine is.
struct FirstAnswer {
  ServiceOptions operator()(ServiceOptions options) const {
    options.target.working_directory = dir.path();
    options.polling.on_attempt = [this](const pk::WaitProgress& progress) {
      if (progress.result) dir.write("go", "");
    };
    return options;
  }

  static constexpr const char* wait = "until test -e go; do sleep 0.01; done";
  support::TempDir dir{};
};

}  // namespace

TEST_CASE("a second Redis on a taken port fails, with its own words", "[threads][linux]") {
  const Service first{redis_after("true")};
  REQUIRE_THAT(first.startup(), Passes());
  const FirstAnswer late;
  const bool at_once = GENERATE(true, false);
  ServiceOptions options = late(redis_on(first.port("PORT"), at_once ? "true" : FirstAnswer::wait));
  SECTION("by number") {}
  SECTION("by host name") { options.target.address = "localhost"; }
  SECTION("inside a combinator") {
    options.ready = pk::all_of(pk::Exec{.command = {"true"}}, ping("$(PORT)"));
  }
  SECTION("through a command") {
    options.ready =
        pk::Exec{.command = {"sh", "-c", "$0 -p $PORT ping", support::program_path("redis-cli")}};
  }
  const Service second{options};
  CHECK_THAT(second.startup(), Fails(pk::Reason::exit_code));
  CHECK_THAT(second.startup().output, ContainsSubstring("Address already in use"));
}

TEST_CASE("a service does not pass on another's answer at a port of its own", "[threads][linux]") {
  const std::string address = GENERATE("127.0.0.1", "::1");
  const support::Server other{"", {.address = address}};
  const std::string port = std::to_string(other.port());
  const Service service{{.command = {"sh", "-c", "echo port $0; exec sleep 600", port},
                         .ready = pk::TcpSocket{.host = address, .port = "PORT"},
                         .ready_timeout = 0s,
                         .polling = {.attempt_timeout = 1min},
                         .logged_ports = {{"PORT", "port"}}}};
  CHECK_THAT(service.startup(), Fails(pk::Reason::timeout));
  CHECK_THAT(service.startup().message, ContainsSubstring(port + " belongs to another process"));
}

TEST_CASE("a worker is ready when its database answers", "[threads][linux]") {
  const support::TempDir dir;
  const support::Server database{"", {.address = dir / "socket"}};
  const Service worker{{.command = {"sleep", "600"},
                        .free_ports = {"METRICS"},
                        .ready = pk::TcpSocket{.socket = {.unix_path = dir / "socket"}},
                        .ready_timeout = 0s,
                        .polling = {.attempt_timeout = 1min}}};
  CHECK(worker.startup().status == pk::Status::success);
  CHECK_THAT(worker.startup().message, ContainsSubstring("socket belongs to another process"));
}

TEST_CASE("a job that ends well after its database answered was ready", "[threads]") {
  const support::Server database{""};
  const FirstAnswer late;
  const Service job{late({.command = {"sh", "-c", std::string{FirstAnswer::wait} + "; sleep 0.2"},
                          .ready = pk::TcpSocket{.port = database.port()}})};
  CHECK_THAT(job.startup(), Passes());
  CHECK(job.wait()->code == 0);
}

TEST_CASE("a port that another takes after the start is not the service's either",
          "[threads][linux]") {
  const support::RefusingPort port;
  std::optional<support::Server> other;
  const FirstAnswer late;
  ServiceOptions options = late(redis_on(port.port(), FirstAnswer::wait));
  options.ready = pk::TcpSocket{.port = port.port()};
  options.polling.on_attempt = [&,
                                count = options.polling.on_attempt](const pk::WaitProgress& seen) {
    if (!other) other.emplace("", support::ServerOptions{.port = port.port()});
    count(seen);
  };
  const Service service{options};
  CHECK_THAT(service.startup(), Fails(pk::Reason::exit_code));
}

TEST_CASE("a service's own answer passes", "[threads]") {
  const support::RefusingPort port;
  const support::Server other{"", {.address = "127.0.0.2", .port = port.port()}};
  ServiceOptions options = redis_on(port.port(), "true");
  SECTION("beside another on the same port of another address") {}
  SECTION("together with a dependency's") {
    options.ready =
        pk::all_of(ping(port.port()), pk::TcpSocket{.host = "127.0.0.2", .port = port.port()});
  }
  SECTION("from a daemon that it started") {
    options.command[2] = pk::detail::adopts_orphans ? R"((setsid "$0" "$@" &); exec sleep 600)"
                                                    : R"(("$0" "$@" &); exec sleep 600)";
  }
  const Service service{options};
  CHECK_THAT(service.startup(), Passes());
}

TEST_CASE("a logged port is found though its text comes earlier in the line too", "[threads]") {
  const Service service{{.command = {"sh", "-c", "echo transport tcp, port 8080; exec sleep 600"},
                         .logged_ports = {{"PORT", "port"}}}};
  CHECK(service.port("PORT") == 8080);
}

TEST_CASE("no two services get the same free port, though neither has bound it", "[threads]") {
  ServiceOptions options{.command = {"sleep", "600"}};
  for (int i = 0; i < 300; ++i) options.free_ports.push_back("P" + std::to_string(i));
  // They share nothing but the kernel, like two programs.
  const Service one{options};
  const Service other{options};
  std::set<std::uint16_t> ports;
  for (const std::string& name : options.free_ports)
    ports.insert({one.port(name), other.port(name)});
  CHECK(ports.size() == 600);

  // Nor can a connection, or a bind to port 0, take one meanwhile.
  std::uint16_t first_ephemeral = 0;
  std::istringstream{support::read_file("/proc/sys/net/ipv4/ip_local_port_range")} >>
      first_ephemeral;
  if (first_ephemeral >= 30'000) CHECK(*ports.rbegin() < first_ephemeral);
}
