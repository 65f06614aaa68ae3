#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <probekit/exec.hpp>
#include <probekit/http_get.hpp>

#include "rig.hpp"
#include "support/catch.hpp"
#include "support/operator_new.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

// The monitor with real strategies.

namespace monitor_test {

using namespace monitor_rig;

namespace {

constexpr const char* healthy_reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

}  // namespace

TEST_CASE("A real target starts, and fails liveness once its server has gone") {
  const support::LeakCheck leaks;
  {
    std::optional<support::Server> server{std::in_place, healthy_reply};
    asio::io_context io;
    std::vector<pk::Transition> seen;
    pk::Monitor monitor{io.get_executor(),
                        {.on_change = [&](const pk::Transition& t) { seen.push_back(t); }}};
    const pk::Target db{.ports = {{"admin", server->port()}}, .env = {{"DB", "orders"}}};
    const pk::Exec ping{.command = {"test", "$(DB)", "=", "orders"}};
    monitor.add("db", db,
                {.startup = pk::Probe{.handler = ping, .period = 50ms, .timeout = 1min},
                 .liveness = pk::Probe{.handler = pk::HttpGet{.port = "admin", .path = "/livez"},
                                       .period = 10ms,
                                       .timeout = 1min}});
    REQUIRE(survive_until(io, [&] { return monitor.snapshot("db")->liveness->attempts >= 4; }));
    CHECK(seen.size() == 2);
    CHECK_THAT(server->recorded(1).at(0), StartsWith("GET /livez "));

    server.reset();
    REQUIRE(survive_until(io, [&] { return seen.size() == 3; }));
    CHECK(seen.back().change == pk::Change::liveness_failed);
    CHECK(seen.back().result.value().reason == pk::Reason::refused);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("With no descriptors a real probe is unknown, and then recovers by itself") {
  const support::Server server{healthy_reply};
  const support::LeakCheck leaks;
  {
    asio::io_context io;
    pk::Monitor monitor{io.get_executor()};
    monitor.add("app", {},
                {.liveness = pk::Probe{.handler = pk::HttpGet{.port = server.port()},
                                       .period = 5ms,
                                       .timeout = 1min,
                                       .failure_threshold = 1}});
    const auto last = [&] { return monitor.snapshot("app")->liveness.value(); };
    bool probed = false;
    {
      const support::DescriptorShortage shortage;
      probed = survive_until(io, [&] { return last().attempts >= 3; });
    }
    REQUIRE(probed);
    CHECK(last().status == pk::Status::unknown);
    CHECK(last().reason == pk::Reason::out_of_resources);
    REQUIRE(survive_until(io, [&] { return last().status == pk::Status::success; }));
    CHECK(monitor.snapshot("app")->live);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("An idle HTTP probe takes at most 1.25 KiB, its settings included") {
  asio::io_context io;
  pk::Monitor monitor{io.get_executor(), {.on_change = [](const pk::Transition&) {}}};
  const pk::Probes probes{
      .liveness = pk::Probe{.handler = pk::HttpGet{.port = 8080, .path = "/livez"}, .period = 1h}};
  constexpr std::size_t targets = 2000;
  const std::size_t before = support::heap::bytes_in_use();
  for (std::size_t i = 0; i < targets; ++i) {
    monitor.add("namespace/pod-" + std::to_string(i), {.env = {{"NOT", "kept"}}}, probes);
  }
  io.poll();
  const std::size_t each = (support::heap::bytes_in_use() - before) / targets;
  CHECK(monitor.size() == targets);
  CHECK(each > 100);
  CHECK(each <= 1280);
}

}  // namespace monitor_test
