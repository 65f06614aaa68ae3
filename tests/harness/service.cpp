#include <chrono>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

#include <probekit/exec.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/service.hpp>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;
using namespace pk::testing;

namespace {

/// A shell script in a directory of its own. It is ready once it has made the file `ready`.
struct ShellService {
  ServiceOptions running(const std::string& script) const {
    return {.command = {"sh", "-c", script},
            .ready = pk::Exec{.command = {"test", "-e", "ready"}},
            .target = {.working_directory = dir.path()}};
  }

  support::TempDir dir{};
};

}  // namespace

TEST_CASE_METHOD(ShellService, "a service gets distinct free ports as variables", "[threads]") {
  ServiceOptions options = running("echo $(HTTP) $ADMIN > ports; touch ready; exec sleep 600");
  options.free_ports = {"HTTP", "ADMIN"};
  const Service service{options};
  REQUIRE_THAT(service.startup(), Passes());
  CHECK(service.port("HTTP") != service.port("ADMIN"));
  CHECK(service.port("OTHER") == 0);
  CHECK(support::read_file(dir / "ports") ==
        std::to_string(service.port("HTTP")) + " " + std::to_string(service.port("ADMIN")) + "\n");
  CHECK_THAT(pk::check(pk::TcpSocket{.port = "HTTP"}, service.target(), 30s),
             Fails(pk::Reason::refused));
  CHECK_FALSE(service.wait(0s));
}

TEST_CASE_METHOD(ShellService, "a service and its children end with the scope", "[threads]") {
  const support::LeakCheck leaks;
  pid_t leader = 0;
  pid_t child = 0;
  {
    ServiceOptions options =
        running("trap '' TERM; sleep 600 & echo $$$$ $! > ids; touch ready; wait");
    options.termination_grace = 20ms;
    Service first{options};
    const Service moved = std::move(first);
    REQUIRE_THAT(moved.startup(), Passes());
    std::istringstream{support::read_file(dir / "ids")} >> leader >> child;
    REQUIRE(support::is_running(child));
  }
  CHECK_FALSE(support::is_running(leader));
  CHECK(support::eventually([&] { return !support::is_running(child); }));
  CHECK(leaks.found() == "");
}

TEST_CASE_METHOD(ShellService, "a service that exits first fails with its output", "[threads]") {
  const int code = GENERATE(0, 3);
  ServiceOptions options = running("echo starting >&2; echo bad key $KEY >&2; exit $(CODE)");
  options.target.env = {{"KEY", "hunter2"}, {"CODE", std::to_string(code)}};
  options.target.secrets = {"KEY"};
  options.ready_timeout = pk::no_deadline;
  const Service service{options};
  const pk::Result& result = service.startup();
  CHECK_THAT(result, Fails(pk::Reason::exit_code));
  CHECK(result.message == "sh exited with code " + std::to_string(code) +
                              " before it was ready; its output ends: bad key $(KEY)");
  CHECK(result.output == "starting\nbad key hunter2\n");
  CHECK(result.code == code);
  CHECK(service.wait()->code == code);
}

TEST_CASE("a service that is never ready fails with its output", "[threads]") {
  const FakeRunner runner{[](const FakeProcess& process) { process.write("still loading\n"); }};
  const Service service{{.command = {"db"},
                         .ready = ScriptedStrategy{pk::Status::failure},
                         .ready_timeout = 0s,
                         .termination_grace = 0s},
                        runner};
  CHECK_THAT(service.startup(), Fails(pk::Reason::timeout));
  CHECK(service.startup().message ==
        "db is not ready: gave up after 0s and 1 attempt; last saw failure: scripted failure; its "
        "output ends: still loading");
}

TEST_CASE("a service that cannot be run says why", "[threads]") {
  const support::LeakCheck leaks;
  SECTION("no such program") {
    const Service service{{.command = {"/no/such/program"}}};
    CHECK_THAT(service.startup(), Fails(pk::Reason::cannot_start));
    CHECK_THAT(service.startup().message, StartsWith("program could not start: "));
  }
  SECTION("no command") {
    Service service{ServiceOptions{}};
    CHECK_THAT(service.startup(), IsUnknown(pk::Reason::invalid_setup));
    CHECK(service.stop());
    CHECK(service.wait()->message == "command must not be empty");
  }
  SECTION("a callback that throws") {
    const Service service{{.command = {"sleep", "600"},
                           .ready = ScriptedStrategy{},
                           .polling = {.until = [](const pk::Result&) -> bool {
                             throw std::runtime_error{"oops"};
                           }}}};
    CHECK_THAT(service.startup(), IsUnknown(pk::Reason::agent_error));
    CHECK(service.startup().message == "oops");
  }
  CHECK(leaks.found() == "");
}

TEST_CASE_METHOD(ShellService, "a test can stop a service its own way", "[threads]") {
  Service service{
      running("trap 'echo draining' USR1; trap 'exit 7' TERM; touch ready; "
              "while ! test -e drained; do sleep 0.01; done; exit 4")};
  REQUIRE_THAT(service.startup(), Passes());
  CHECK_FALSE(service.stop({.signal = -1}));
  REQUIRE(service.stop({.signal = SIGUSR1, .grace = 1h}));
  REQUIRE(support::eventually([&] { return service.output() == "draining\n"; }));
  CHECK_FALSE(service.wait(10ms));
  SECTION("it drains") {
    dir.write("drained", "");
    CHECK(service.wait()->code == 4);
  }
  SECTION("it is too slow") {
    service.stop({.grace = 10ms});
    CHECK(service.wait()->signal == SIGKILL);
  }
}

TEST_CASE_METHOD(ShellService, "a flood of output neither blocks nor piles up", "[threads]") {
  const Service service{running("head -c 5000000 /dev/zero; echo; echo end; exit 1")};
  CHECK(service.output().size() == 1U << 20U);
  CHECK(service.startup().output.size() == pk::max_output_size);
  CHECK_THAT(service.startup().message, EndsWith("its output ends: end"));
}
