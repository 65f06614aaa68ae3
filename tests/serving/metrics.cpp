// Counting, the text format, and what Prometheus' own tool makes of it.

#include <string>
#include <thread>
#include <vector>

#include <probekit/metrics.hpp>

#include "helpers.hpp"
#include "support/process.hpp"
#include "support/real_servers.hpp"

namespace serving {
namespace {

void record(pk::Metrics& metrics, const std::string& name, pk::Status status,
            pk::Duration time = {}, const pk::Labels& labels = {},
            pk::ProbeKind kind = pk::ProbeKind::liveness) {
  const pk::Result result{.status = status, .timings = {.total = time}};
  metrics.record({name, labels, kind, result, {}, true, false});
}

TEST_CASE("attempts are counted under the kubelet's names and labels") {
  pk::Metrics metrics;
  const pk::Labels labels{
      {"container", "web"}, {"pod", "shop"}, {"namespace", "prod"}, {"pod_uid", "u"}, {"x", "y"}};
  record(metrics, "t", pk::Status::success, 250ms, labels);
  record(metrics, "t", pk::Status::warning, 500ms, labels);
  record(metrics, "t", pk::Status::unknown, 11s, labels);
  record(metrics, "t", pk::Status::failure, 1s, labels);

  const std::string text = metrics.render();
  const auto has = [&text](const char* name, const char* rest) {
    CHECK_THAT(text, ContainsSubstring(
                         std::string{"\nprober_probe_"} + name +
                         R"({container="web",namespace="prod",pod="shop",probe_type="Liveness")" +
                         R"(,target="t")" + rest + '\n'));
  };
  has("total", R"(,pod_uid="u",result="successful"} 2)");
  has("total", R"(,pod_uid="u",result="failed"} 1)");
  has("total", R"(,pod_uid="u",result="unknown"} 1)");
  has("duration_seconds_bucket", R"(,le="0.1"} 0)");
  has("duration_seconds_bucket", R"(,le="0.25"} 1)");
  has("duration_seconds_bucket", R"(,le="10"} 2)");
  has("duration_seconds_bucket", R"(,le="+Inf"} 3)");
  has("duration_seconds_sum", "} 11.75");
  has("duration_seconds_count", "} 3");
  CHECK_THAT(text, !ContainsSubstring("Readiness"));
}

TEST_CASE("series follow their target") {
  pk::Metrics metrics;
  const std::string empty = metrics.render();
  record(metrics, "db", pk::Status::success, {}, {}, pk::ProbeKind::startup);
  CHECK_THAT(metrics.render(),
             ContainsSubstring(R"({container="db",namespace="",pod="",probe_type="Startup",)"));

  record(metrics, "db", pk::Status::success, {}, {{"pod", "new"}}, pk::ProbeKind::readiness);
  CHECK_THAT(metrics.render(), ContainsSubstring(R"(pod="new",probe_type="Readiness")") &&
                                   !ContainsSubstring("Startup"));

  CHECK(metrics.remove("db"));
  CHECK_FALSE(metrics.remove("db"));
  CHECK(metrics.render() == empty);
}

TEST_CASE("promtool accepts /metrics, however targets are named", "[threads]") {
  const std::vector<std::pair<std::string, std::string>> spellings{
      {"caf\xc3\xa9", "caf\xc3\xa9"}, {"a\"} 1\nb", R"(a\"} 1\nb)"},
      {"C:\\dir\\", R"(C:\\dir\\)"},  {std::string{"\r\0\x1b", 3}, R"(\\x0d\\x00\\x1b)"},
      {"\xff", R"(\\xff)"},           {"\\xff", R"(\\x5cxff)"}};
  pk::Metrics metrics;
  for (const auto& [name, spelling] : spellings) {
    record(metrics, name, pk::Status::success, 20us, {{"pod", name}, {"pod_uid", name}});
  }
  const auto server =
      started(pk::HealthServer::start({.metrics = [&metrics] { return metrics.render(); }}));
  const Client client{server.port()};
  client.send(request_for("/metrics"));
  const std::string reply = client.read_all();
  CHECK_THAT(reply, StartsWith("HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4;"));
  for (const auto& [name, spelling] : spellings) {
    CHECK_THAT(reply, ContainsSubstring("target=\"" + spelling + '"'));
    CHECK_THAT(reply, ContainsSubstring("pod_uid=\"" + spelling + '"'));
  }

  const std::vector<std::string> command{support::program_path("promtool"), "check", "metrics"};
  const std::string page = summary(reply).substr(4);
  const support::Process good{command, page};
  CHECK(good.wait() == 0);
  CHECK(good.errors() == "");
  CHECK(support::Process{command, pk::Metrics{}.render()}.wait() == 0);
  CHECK(support::Process{command, page + "broken{\n"}.wait() != 0);
}

TEST_CASE("no attempt is lost between threads", "[threads]") {
  pk::Metrics metrics;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&metrics] {
      for (int i = 0; i < 2000; ++i) {
        record(metrics, "shared", pk::Status::failure);
        record(metrics, "brief", pk::Status::success);
        if (i % 100 == 0 && !metrics.render().empty()) metrics.remove("brief");
      }
    }};
  }
  threads.clear();
  CHECK_THAT(metrics.render(), ContainsSubstring("result=\"failed\"} 8000\n"));
}

}  // namespace
}  // namespace serving
