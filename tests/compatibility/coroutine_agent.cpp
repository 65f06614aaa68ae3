// An agent on coroutines, written against release 0.1. Never edit it: see CMakeLists.txt.

#include <algorithm>
#include <asio.hpp>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <probekit/probekit.hpp>
#include <string>
#include <vector>

namespace pk = probekit;
using namespace std::chrono_literals;

namespace {

// Deadlines that only a broken library reaches, however busy the machine is.
constexpr auto patience = 120s;

void require(bool holds, const char* claim) {
  if (holds) return;
  std::cerr << "no longer true: " << claim << '\n';
  std::exit(EXIT_FAILURE);
}

// A strategy of the user's own, which gives its own verdict when it is interrupted.
struct Silent {
  static constexpr pk::Role role = pk::Role::probe;

  pk::PreparedCheck prepare(const pk::Setup& setup) const {
    return [name = setup.target.name](const pk::Attempt& attempt) {
      attempt.slot().assign([attempt, name](asio::cancellation_type) {
        attempt.finish(pk::Result::failure(pk::Reason::not_serving, name + " is silent"));
      });
    };
  }
};
static_assert(pk::Strategy<Silent>);

asio::awaitable<void> probe_a_service(pk::Executor executor) {
  bool warm = false;
  const auto cache = [&]() -> pk::Expected<void> {
    if (!warm) return pk::Error{"still loading"};
    return {};
  };
  auto server =
      pk::HealthServer::start(executor, {.readyz = {{"cache", cache}}, .idle_timeout = patience});
  require(server.has_value(), "a health server starts on a free port");

  const pk::Target db{
      .address = "127.0.0.1", .ports = {{"admin", server->port()}}, .env = {{"CHECK", "cache"}}};
  const pk::HttpGet ready{.port = "admin", .path = "/readyz/$(CHECK)"};
  pk::Prober prober{executor, ready, db};
  pk::Result result = co_await prober.async_check(patience, asio::use_awaitable);
  require(!result && result.status == pk::Status::failure, "a cold service fails");
  require(result.reason == pk::Reason::bad_status && result.code == 500, "it fails with 500");
  require(result.output.find("still loading") != std::string::npos, "the body is kept");
  require(result.timings.total >= result.timings.connect, "connecting is part of the total");

  const auto warm_up = [&](const auto&) { warm = true; };
  pk::Waiter waiter{executor, ready, db, {.attempt_timeout = patience, .on_attempt = warm_up}};
  result = co_await waiter.async_wait(patience, asio::use_awaitable);
  require(result && result.code == 200, "a waiter sees the service warm up");

  const pk::TcpSocket banner{
      .port = "admin", .send = "GET /livez HTTP/1.1\r\nHost: db\r\n\r\n", .expect = "200 OK"};
  const pk::Exec ping{.command = {"echo", "$(CHECK)"}, .expect_output = "cache"};
  pk::Prober both{
      executor,
      pk::all_of(pk::named("tcp", banner), pk::retry(ping, {.tries = 2, .interval = 1ms})), db};
  result = co_await both.async_check(patience, asio::use_awaitable);
  require(result.status == pk::Status::success, "combined strategies pass");
}

asio::awaitable<void> interrupt_attempts(pk::Executor executor) {
  pk::Prober silent{executor, Silent{}, {.name = "db"}};
  pk::Result result = co_await silent.async_check(10ms, asio::use_awaitable);
  require(result.message == "db is silent", "a strategy may judge its own timeout");

  pk::Prober slow{executor, pk::Exec{.command = {"sleep", "600"}}};
  asio::post(executor, [&] { slow.cancel(); });
  result = co_await slow.async_check(pk::no_deadline, asio::use_awaitable);
  require(result.status == pk::Status::unknown && result.reason == pk::Reason::cancelled,
          "a cancelled attempt has no verdict");
}

constexpr const char* pod = R"yaml(
apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  terminationGracePeriodSeconds: 120
  containers:
    - name: web
      command: [sleep, "$(LENGTH)"]
      readinessProbe: {exec: {command: ["true"]}, timeoutSeconds: 120, periodSeconds: 120}
      lifecycle:
        postStart: {exec: {command: ["true"]}}
        preStop: {exec: {command: ["false"]}}
)yaml";

asio::awaitable<void> supervise_a_container(pk::Executor executor) {
  const pk::manifest::Options options{.env = {{"LENGTH", "600"}}};
  const pk::manifest::Manifest manifest = pk::manifest::load(pod, options);
  require(manifest.errors.empty() && manifest.containers.size() == 1, "the pod loads");
  const auto workload = pk::manifest::to_workload(manifest.containers.front());
  require(workload && workload->termination_grace == 120s, "its container is a workload");

  std::vector<std::string> events;
  pk::Supervisor supervisor{executor, {.on_event = [&](const pk::Event& event) {
                              events.emplace_back(to_string(event.kind));
                              if (events.back() == "Ready") supervisor.stop({.signal = SIGTERM});
                            }}};
  require(supervisor.start(*workload).has_value(), "the workload starts");
  const pk::Exit exit = co_await supervisor.async_wait(asio::use_awaitable);
  require(exit.code == 128 + SIGTERM && exit.error == pk::Reason::none,
          "the stop signal ends the process");

  auto next = events.begin();
  for (const char* kind : {"Started", "Ready", "Killing", "FailedPreStopHook", "Exited"}) {
    next = std::find(next, events.end(), kind);
    require(next != events.end(), "the events come in the kubelet's order");
  }
}

asio::awaitable<void> run_agent(pk::Executor executor) {
  co_await probe_a_service(executor);
  co_await interrupt_attempts(executor);
  co_await supervise_a_container(executor);
}

}  // namespace

int main() {
  asio::io_context io;
  bool finished = false;
  asio::co_spawn(io, run_agent(io.get_executor()),
                 [&](const std::exception_ptr& error) { finished = !error; });
  io.run();
  require(finished, "the agent runs to its end, and leaves the context without work");
}
