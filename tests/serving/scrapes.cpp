// Long replies: what they hold, what they cost, and how they end.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/testing/fakes.hpp>

#include "helpers.hpp"
#include "support/heap_watch.hpp"
#include "support/process.hpp"
#include "support/real_servers.hpp"

namespace serving {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

/// Targets without probes, whose names sort as their numbers do.
struct Fleet {
  Fleet(int size, std::size_t padding) {
    for (int i = 0; i < size; ++i) {
      names.push_back(std::to_string(100'000 + i) + std::string(padding, 'x'));
      monitor.add(names.back(), {}, {});
      metrics.record({names.back(), {}, pk::ProbeKind::liveness, {}, {}, true, false});
    }
    clock.advance(0s);
  }

  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  pk::Metrics metrics;
  pk::Monitor monitor{io.get_executor()};
  std::vector<std::string> names;
};

/// Clients that have asked for `target`, and read nothing of the reply that has begun.
std::vector<Client> stalled_clients(Stepped& test, int count, std::string_view target) {
  std::vector<Client> clients;
  for (int i = 0; i < count; ++i) {
    clients.emplace_back(test.server->port()).send(request_for(target));
    REQUIRE(test.until_news(clients.back()));
  }
  return clients;
}

TEST_CASE("clients that do not read share the callback's text, which does not stay for ever") {
  char version = 'a';
  Stepped test{{.metrics = [&version] { return std::string(12 * mebibyte, version++); }}};
  support::HeapWatch heap;
  std::vector<Client> clients = stalled_clients(test, 16, "/metrics");
  heap.sample();
  CHECK(heap.growth() < 26 * mebibyte);
  const std::string shared = test.read_all(clients.back());
  CHECK(shared.find("Content-Length: 12582912\r\n") != std::string::npos);
  CHECK(shared.back() == 'b');

  CHECK(test.read_all(clients.front()).back() == 'a');
  CHECK(test.ask("/metrics").back() == 'c');
}

TEST_CASE("clients that do not read a long list cost one piece each") {
  const Fleet fleet{1000, 8000};
  Stepped test{{.monitors = {&fleet.monitor}}};
  support::HeapWatch heap;
  const std::vector<Client> clients = stalled_clients(test, 4, "/livez?verbose");
  heap.sample();
  CHECK(heap.growth() < mebibyte / 2);
}

TEST_CASE("the loop gets turns while many targets are judged") {
  const Fleet fleet{5000, 0};
  bool begun = false;
  const auto first = [&begun] {
    begun = true;
    return pk::Expected<void>{};
  };
  Stepped test{{.livez = {{"first", first}}, .monitors = {&fleet.monitor}}};
  const Client client{test.server->port()};
  client.send(request_for("/livez"));
  while (!begun) REQUIRE(test.io.run_one_for(60s) == 1);
  bool had_turn = false;
  asio::post(test.io, [&] { had_turn = !client.has_news(); });
  CHECK(summary(test.read_all(client)) == "200 ok");
  CHECK(had_turn);
}

TEST_CASE("a long list has every target once, and a status that covers the last") {
  // Around the size of a page, and far beyond a piece.
  Fleet fleet{GENERATE(63, 64, 65, 1500), 30};
  Stepped test{{.monitors = {&fleet.monitor}}};
  const std::string& last = fleet.names.back();
  std::string lines = "[+]ping ok\n";
  for (const std::string& name : fleet.names) {
    if (name != last) lines += "[+]" + name + " ok\n";
  }
  CHECK(test.ask("/livez?verbose") == "200 " + lines + "[+]" + last + " ok\nlivez check passed\n");
  fleet.monitor.mark_stopped(last);
  CHECK(test.ask("/livez") ==
        "500 " + lines + "[-]" + last + " failed: reason withheld\nlivez check failed\n");
  CHECK(test.ask("/livez?verbose&exclude=" + last) ==
        "200 " + lines + "[+]" + last + " excluded: ok\nlivez check passed\n");
  CHECK(test.ask("/livez?exclude=" + last) == "200 ok");
  CHECK_THAT(test.exchange("HEAD /livez HTTP/1.0\r\n\r\n"),
             StartsWith("HTTP/1.1 500") && EndsWith("\r\n\r\n"));
}

TEST_CASE("a scrape in pieces has the gauges, the whole rendering, and the callback's text") {
  const Fleet fleet{GENERATE(0, 32, 100), 0};
  Stepped test{{.monitors = {&fleet.monitor},
                .metrics = [] { return "mine 1\n"; },
                .probe_metrics = &fleet.metrics}};
  const std::string reply = test.exchange("GET /metrics HTTP/1.0\r\n\r\n");
  CHECK(reply.ends_with(fleet.metrics.render() + "mine 1\n"));
  // Each target has four gauges, fourteen lines of a histogram, and three counters.
  const auto samples = static_cast<std::size_t>(std::count(reply.begin(), reply.end(), '{'));
  CHECK(samples == 4 + 21 * fleet.names.size());
}

TEST_CASE("a scrape that is not read costs one piece, and outlives what it reads") {
  auto fleet = std::make_unique<Fleet>(400, 600);
  Stepped test{{.monitors = {&fleet->monitor}, .probe_metrics = &fleet->metrics}};
  support::HeapWatch heap;
  const std::vector<Client> clients = stalled_clients(test, 2, "/metrics");
  heap.sample();
  CHECK(heap.growth() < mebibyte / 4);
  fleet.reset();
  CHECK(test.read_all(clients.front()).ends_with("result=\"unknown\"} 1\n"));

  // Without a length, only a reset tells the client that it has not had it all.
  test.clock.advance(30s);
  CHECK(test.read_all(clients.back()).ends_with("<reset>"));
}

TEST_CASE("gauges tell the state of each monitor and target, and promtool accepts them") {
  pk::Metrics metrics;
  Stepped test{{.probe_metrics = &metrics}};
  pk::Monitor monitor{test.io.get_executor(),
                      {.on_attempt = [&](const auto& r) { metrics.record(r); }, .slack = 0s}};
  pk::Monitor other{test.io.get_executor(), {.max_in_flight = 1}};
  test.server->add(monitor);
  test.server->add(other);
  const pk::Target target{.labels = {{"pod", "shop"}, {"namespace", "prod"}}};
  const pk::testing::ScriptedStrategy down{pk::Status::failure};
  REQUIRE(monitor.add("a\"b", target, {.readiness = pk::Probe{.handler = down, .period = 10s}}));
  const pk::testing::ScriptedStrategy hangs{{pk::Status::success, pk::no_deadline}};
  const pk::Probe hung{.handler = hangs, .period = 1h, .timeout = 1h};
  for (const char* name : {"a\"b", "c", "d"}) REQUIRE(other.add(name, target, {.readiness = hung}));
  test.clock.advance(2500ms);

  const std::string page = test.ask("/metrics").substr(4);
  const auto has = [&page](const std::string& line) {
    CHECK_THAT(page, ContainsSubstring("\nprobekit_" + line + '\n'));
  };
  const std::string labels =
      R"({container="a\"b",monitor="0",namespace="prod",pod="shop",target="a\"b")";
  has("target_started" + labels + "} 1");
  has("target_live" + labels + "} 1");
  has("target_ready" + labels + "} 0");
  has("target_stale" + labels + "} 0");
  has("verdict_age_seconds" + labels + R"(,probe_type="Readiness"} 2.5)");
  has(R"(monitor_backlog{monitor="0"} 0)");
  has(R"(monitor_behind{monitor="0"} 0)");
  has(R"(monitor_backlog{monitor="1"} 2)");
  has(R"(monitor_in_flight{monitor="1"} 1)");
  has(R"(monitor_loop_stopped{monitor="1"} 0)");

  const support::Process promtool{{support::program_path("promtool"), "check", "metrics"}, page};
  CHECK(promtool.wait() == 0);
  CHECK(promtool.errors() == "");
}

}  // namespace
}  // namespace serving
