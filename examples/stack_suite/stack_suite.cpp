// Tests of an application together with the PostgreSQL and Redis that it needs. Each test has
// servers of its own, so they can all run at once.

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <chrono>
#include <csignal>

#include <probekit/http_get.hpp>
#include <probekit/postgres.hpp>
#include <probekit/redis.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/stack.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;
using pk::testing::Passes;

namespace {

pk::HttpGet readyz() { return {.port = "PORT", .path = "/readyz"}; }

pk::testing::Stack start_stack() {
  const pk::testing::ServiceOptions db{
      .command = {POSTGRES, "-D", "$(DIR)", "-h", "127.0.0.1", "-p", "$(PORT)", "-k", "", "-F",
                  "--dynamic_shared_memory_type=mmap"},
      .free_ports = {"PORT"},
      .ready = pk::Postgres{.port = "PORT"},
      .ready_timeout = 2min,
      .target = {.name = "db", .working_directory = "$(DIR)"},
      .stop_signal = SIGINT,  // With SIGTERM it would wait for its clients.
      .termination_grace = 30s,
      .setup = {{INITDB, "-D", "$(DIR)", "-U", "postgres", "--no-sync", "--no-locale"}},
      .temp_dir = "DIR",
      .user_if_root = "nobody"};
  const pk::testing::ServiceOptions cache{
      .command = {REDIS_SERVER, "--bind", "127.0.0.1", "--port", "$(PORT)", "--save", ""},
      .free_ports = {"PORT"},
      .ready = pk::Redis{.port = "PORT"},
      .target = {.name = "cache"}};
  const pk::testing::ServiceOptions app{
      .command = {APPLICATION},  // It finds DB_PORT and CACHE_PORT in its environment.
      .ready = readyz(),
      .target = {.name = "app"},
      .logged_ports = {{"PORT", "listening on port"}},
      .depends_on = {"db", "cache"}};
  return pk::testing::Stack{{db, cache, app}};
}

pk::Result becomes_ready(const pk::testing::Service& app) { return app.wait_for(readyz(), 1min); }

/// Only an answer will do, so that an application that hangs does not pass as unready.
pk::Result becomes_unready(const pk::testing::Service& app) {
  return app.wait_for(readyz(), 1min,
                      {.until = [](const pk::Result& result) { return result.code >= 500; }});
}

}  // namespace

TEST_CASE("readiness follows a pause") {
  pk::testing::Stack stack = start_stack();
  REQUIRE_THAT(stack.startup(), Passes());

  REQUIRE(stack["db"].pause());
  CHECK_THAT(becomes_unready(stack["app"]), Passes());
  REQUIRE(stack["db"].resume());
  CHECK_THAT(becomes_ready(stack["app"]), Passes());
}

TEST_CASE("readiness follows a restart") {
  pk::testing::Stack stack = start_stack();
  REQUIRE_THAT(stack.startup(), Passes());

  REQUIRE(stack["db"].stop());
  CHECK_THAT(becomes_unready(stack["app"]), Passes());
  REQUIRE_THAT(stack["db"].restart(), Passes());
  CHECK_THAT(becomes_ready(stack["app"]), Passes());
}

TEST_CASE("readiness follows a crash") {
  pk::testing::Stack stack = start_stack();
  REQUIRE_THAT(stack.startup(), Passes());

  REQUIRE(stack["cache"].signal(SIGKILL));
  CHECK_THAT(becomes_unready(stack["app"]), Passes());
  REQUIRE_THAT(stack["cache"].restart(), Passes());
  CHECK_THAT(becomes_ready(stack["app"]), Passes());
}
