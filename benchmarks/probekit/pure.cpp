// Google Benchmark cases for the parts that do no I/O.

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <benchmark/benchmark.h>

#include <probekit/detail/grpc/call.hpp>
#include <probekit/detail/http/exchange.hpp>
#include <probekit/detail/http/make_plan.hpp>
#include <probekit/detail/monitor/due_queue.hpp>
#include <probekit/expand.hpp>
#include <probekit/monitor.hpp>
#include <probekit/threshold.hpp>

namespace {

namespace pk = probekit;
namespace http = pk::detail::http;
namespace rpc = pk::detail::grpc;
namespace monitoring = pk::detail::monitoring;
using namespace std::chrono_literals;
using namespace std::string_view_literals;

/// Times `step`, which says whether it came out right.
template <class Step>
void repeat(benchmark::State& state, const Step& step) {
  while (state.KeepRunning()) {
    bool right = step();
    benchmark::DoNotOptimize(right);
    if (!right) return state.SkipWithError("wrong result");
  }
}

pk::Expected<http::Plan, pk::Result> plan_healthz() {
  static const http::Settings settings{.path = "/healthz", .headers = {{"X-Probe", "readiness"}}};
  static const pk::Target target;
  return http::make_plan(settings, target, {"10.1.2.3", 8080}, http::RequestRole::probe);
}

void substitute(benchmark::State& state) {
  const pk::Variables variables{{"POD_NAME", "web-0"}, {"SHARD", "7"}, {"ZONE", "west"}};
  repeat(state, [&] {
    return *pk::expand("/health/$(POD_NAME)?shard=$(SHARD)", variables) == "/health/web-0?shard=7";
  });
}

void build_http_request(benchmark::State& state) {
  repeat(state, [] { return plan_healthz()->bytes.starts_with("GET /healthz "); });
}

void parse_http_reply(benchmark::State& state) {
  constexpr std::string_view reply =
      "HTTP/1.1 200 OK\r\nServer: nginx\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\n"
      "Content-Type: text/plain\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok";
  const auto plan = plan_healthz();
  repeat(state, [&] {
    http::Exchange exchange{*plan};
    exchange.on_start({});
    exchange.on_connected({});
    return exchange.on_data({.bytes = reply}).result.code == 200;
  });
}

void build_and_parse_grpc_call(benchmark::State& state) {
  constexpr std::string_view reply =
      "\0\0\0\4\0\0\0\0\0"                                // SETTINGS
      "\0\0\24\1\4\0\0\0\1\x88\17\20\20application/grpc"  // HEADERS
      "\0\0\7\0\0\0\0\0\1\0\0\0\0\2\10\1"                 // DATA: SERVING
      "\0\0\17\1\5\0\0\0\1\0\13grpc-status\0010"sv;       // trailers
  const rpc::Request request{"10.1.2.3:8080", rpc::encode_request("")};
  repeat(state, [&] {
    rpc::Call call;
    benchmark::DoNotOptimize(call.start(request, 1s));
    benchmark::DoNotOptimize(call.receive(reply));
    return call.outcome() && rpc::verdict(*call.outcome(), 1s).status == pk::Status::success;
  });
}

void count_toward_threshold(benchmark::State& state) {
  pk::AnyThresholdPolicy policy;
  unsigned turn = 0;
  repeat(state, [&] {
    const auto outcome = ++turn % 8 < 4 ? pk::Outcome::success : pk::Outcome::failure;
    return policy(outcome, {}).progress.count > 0;
  });
}

void schedule_next_tick(benchmark::State& state) {
  constexpr pk::Duration period = 20s;
  std::vector<monitoring::DueItem> items(static_cast<std::size_t>(state.range(0)));
  monitoring::DueQueue queue;
  queue.reserve(items.size());
  pk::TimePoint due;
  for (auto& item : items) queue.set(item, due += period / state.range(0), 6ms);
  repeat(state, [&] {
    const pk::TimePoint now = queue.first_due();
    queue.set(queue.first(), now + period, 6ms);
    return queue.first_due() > now;
  });
}

/// A monitor of one ready target, which the threads of a case share.
pk::Monitor& ready_monitor() {
  struct Passes {
    pk::PreparedCheck prepare(const pk::Setup& /*setup*/) const {
      return [](const pk::Attempt& attempt) { attempt.finish(pk::Result::success()); };
    }
  };
  static pk::asio::io_context io;
  static pk::Monitor monitor = [] {
    pk::Monitor made{io.get_executor()};
    made.add("app", {}, {.readiness = pk::Probe{.handler = Passes{}}});
    while (!made.snapshot("app")->ready) io.run_one();
    return made;
  }();
  return monitor;
}

void ready_by_snapshot(benchmark::State& state) {
  repeat(state, [&monitor = ready_monitor()] { return monitor.snapshot("app")->ready; });
}

void ready_by_handle(benchmark::State& state) {
  repeat(state, [handle = *ready_monitor().handle("app")] { return handle.ready(); });
}

void report_success(benchmark::State& state) {
  repeat(state, [handle = *ready_monitor().handle("app")] {
    return handle.report(pk::Result::success());
  });
}

BENCHMARK(substitute);
BENCHMARK(build_http_request);
BENCHMARK(parse_http_reply);
BENCHMARK(build_and_parse_grpc_call);
BENCHMARK(count_toward_threshold);
BENCHMARK(schedule_next_tick)->Arg(1000)->Arg(100'000);
BENCHMARK(ready_by_snapshot)->Threads(1)->Threads(4);
BENCHMARK(ready_by_handle)->Threads(1)->Threads(4);
BENCHMARK(report_success)->Threads(1)->Threads(4);

}  // namespace
