#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include <probekit/testing/fakes.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/stack.hpp>

#include "harness/script.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;
using namespace pk::testing;

namespace {

struct Scripts {
  /// It is ready once it has run `start`, and notes its stop.
  ServiceOptions service(const std::string& name, const std::string& start,
                         std::vector<std::string> depends_on = {}) const {
    return {.command = script("trap 'echo " + name + " >> stopped; exit' TERM; " + start +
                              "; echo up; sleep 600 & wait"),
            .ready_timeout = pk::no_deadline,
            .target = {.name = name, .working_directory = dir.path()},
            .termination_grace = 1min,
            .ready_line = "up",
            .depends_on = std::move(depends_on)};
  }

  support::TempDir dir{};
};

}  // namespace

TEST_CASE_METHOD(Scripts, "a stack shares its ports, and stops in reverse order", "[threads]") {
  const support::LeakCheck leaks;
  {
    ServiceOptions db = service("my-db", "echo x >> runs; echo on 700$(wc -l < runs) $APP_http");
    db.logged_ports = {{"port", "on"}};
    ServiceOptions app = service("app", "echo $MY_DB_PORT $APP_HTTP ${port-none}", {"my-db"});
    app.free_ports = {"http"};
    app.setup = {{"echo", "set up with $(MY_DB_PORT)"}};
    Stack started{{app, db}};
    Stack stack = std::move(started);
    REQUIRE_THAT(stack.startup(), Passes());
    const std::string http = std::to_string(stack["app"].port("http"));
    CHECK(stack["app"].output() == "set up with 7001\n7001 " + http + " none\nup\n");
    CHECK(stack["my-db"].target().env.at("APP_HTTP") == http);

    const auto app_pid = stack["app"].pid();
    REQUIRE_THAT(stack["my-db"].restart(), Passes());
    CHECK(stack["app"].pid() == app_pid);
    REQUIRE_THAT(stack["app"].restart(), Passes());
    CHECK_THAT(stack["app"].wait_for_line("7002 ", 0s), Passes());

    CHECK_THAT(stack["typo"].restart(), IsUnknown(pk::Reason::invalid_setup));
    CHECK_FALSE(stack["typo"].pause());
    CHECK(stack["typo"].wait()->message == "the stack has no service of that name");
  }
  CHECK(support::read_file(dir / "stopped") == "my-db\napp\napp\nmy-db\n");
  CHECK(leaks.found() == "");
}

TEST_CASE_METHOD(Scripts, "services that wait for nothing start together", "[threads]") {
  const Stack stack{{service("a", "touch a; until test -e b; do sleep 0.01; done"),
                     service("b", "touch b; until test -e a; do sleep 0.01; done")}};
  CHECK_THAT(stack.startup(), Passes());
}

TEST_CASE_METHOD(Scripts, "a failed start names the service and shows its output", "[threads]") {
  const support::LeakCheck leaks;
  {
    ServiceOptions db = service("db", "echo bad config; exit 2");
    std::string message = "db exited with code 2 before it was ready; its output ends: bad config";
    SECTION("it exits") {}
    SECTION("its set-up fails") {
      db.setup = {script("echo bad config; exit 2")};
      message = "db could not be set up: sh exited with code 2; its output ends: bad config";
    }
    SECTION("it is never ready") {
      db = service("db", "echo bad config");
      db.ready = ScriptedStrategy{pk::Status::failure};
      db.ready_timeout = 0s;
      message = "db is not ready: ";
    }
    const Stack stack{
        {service("slow", "sleep 600 & wait"), db, service("app", "echo ran", {"db"})}};
    CHECK_THAT(stack.startup(), Fails());
    CHECK_THAT(stack.startup().message, StartsWith(message));
    CHECK_THAT(stack.startup().output, StartsWith("bad config\n"));
    CHECK(stack["app"].startup().message == "db failed to start");
    CHECK(stack["app"].wait()->error == pk::Reason::cancelled);
    CHECK(stack["app"].output() == "");
  }
  CHECK(leaks.found() == "");
}

TEST_CASE_METHOD(Scripts, "a start ends when a service that was ready dies", "[threads]") {
  const Stack stack{{service("db", "echo up; until test -e go; do sleep 0.01; done; exit 9"),
                     service("app", "touch go; sleep 600 & wait", {"db"})}};
  CHECK(stack.startup().message == "db exited with code 9; its output ends: up");
}

TEST_CASE_METHOD(Scripts, "a stack that cannot work is refused", "[threads]") {
  std::vector services{service("a", "true"), service("b", "true", {"a"})};
  std::string cause;
  SECTION("no services") {
    services.clear();
    cause = "needs a service";
  }
  SECTION("an unknown name") {
    services[0].depends_on = {"typo"};
    cause = "typo";
  }
  SECTION("a cycle") {
    services[0].depends_on = {"b"};
    cause = "cycle";
  }
  SECTION("one name twice") {
    services.push_back(service("a", "true"));
    cause = "\"a\"";
  }
  SECTION("one variable twice") {
    services[0].free_ports = {"port", "PORT"};
    cause = "A_PORT";
  }
  SECTION("no command") {
    services[1].command = {};
    cause = "service \"b\": command must not be empty";
  }
  SECTION("a logged port that is not waited for") {
    services[1].logged_ports = {{"P", "on"}};
    services[0].command = {"echo", "$(B_P)"};
    cause = "$(B_P) is not known yet";
  }
  const Stack stack{services};
  CHECK_THAT(stack.startup(), IsUnknown(pk::Reason::invalid_setup));
  CHECK_THAT(stack.startup().message, ContainsSubstring(cause));
}

TEST_CASE("stopping a misspelt service is an error", "[threads]") {
  Stack stack{{{.command = {"sleep", "600"}, .target = {.name = "db"}}}};
  const pk::Expected<void> stopping = stack["bd"].stop();
  REQUIRE_FALSE(stopping);
  CHECK(stopping.error().message == "the stack has no service of that name");
}

TEST_CASE("a directory may not have the name of a port", "[threads]") {
  ServiceOptions options{.command = {"sleep", "600"}, .temp_dir = "DB"};
  SECTION("a free one") { options.free_ports = {"DB"}; }
  SECTION("a logged one") { options.logged_ports = {{"DB", "port"}}; }
  const Stack stack{{options}};
  CHECK_THAT(stack.startup(), IsUnknown(pk::Reason::invalid_setup));
  CHECK_THAT(stack.startup().message, ContainsSubstring("\"DB\" is also the name of a port"));
}
