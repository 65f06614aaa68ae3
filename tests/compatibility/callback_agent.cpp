// An agent on callbacks and a thread pool, written against release 0.1. Never edit it: see
// CMakeLists.txt.

#include <asio.hpp>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <iostream>
#include <memory>
#include <mutex>
#include <probekit/probekit.hpp>
#include <set>
#include <string>
#include <utility>

namespace pk = probekit;
using namespace std::chrono_literals;

namespace {

// Deadlines that only a broken library reaches, however busy the machine is.
constexpr auto patience = 120s;

void require(bool holds, const char* claim) {
  if (holds) return;
  std::cerr << "no longer true: " << claim << '\n';
  std::_Exit(EXIT_FAILURE);
}

// Carries transitions from the pool to the main thread.
class Inbox {
 public:
  void put(const pk::Transition& transition) {
    const std::scoped_lock lock{mutex_};
    changes_.emplace(transition.name, transition.change);
    arrived_.notify_all();
  }

  bool take(const std::string& name, pk::Change change) {
    std::unique_lock lock{mutex_};
    return arrived_.wait_for(lock, patience, [&] { return changes_.erase({name, change}) > 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::set<std::pair<std::string, pk::Change>> changes_;
};

// A dialer and a runner of the user's own, each wrapping the default.
struct CountingDialer {
  std::shared_ptr<std::atomic<int>> dials = std::make_shared<std::atomic<int>>(0);

  void connect(pk::Socket& socket, const pk::Endpoint& endpoint, pk::ConnectHandler done) const {
    ++*dials;
    pk::DefaultDialer{}.connect(socket, endpoint, std::move(done));
  }
};
static_assert(pk::Dialer<CountingDialer>);

struct CountingRunner {
  std::shared_ptr<std::atomic<int>> spawns = std::make_shared<std::atomic<int>>(0);

  auto spawn(const pk::Executor& executor, const pk::Command& command,
             pk::ProcessEvents events) const {
    ++*spawns;
    return pk::DefaultRunner{}.spawn(executor, command, std::move(events));
  }
};
static_assert(pk::Runner<CountingRunner>);

pk::HealthCheck flag_check(const std::atomic<bool>& flag) {
  return {"flag", [&flag]() -> pk::Expected<void> {
            if (!flag) return pk::Error{"lowered"};
            return {};
          }};
}

pk::Probe quick(pk::ProbeHandler handler) {
  return {.handler = std::move(handler), .period = 20ms, .timeout = patience};
}

void probe_on_a_strand(asio::thread_pool& pool, const pk::Target& db) {
  const CountingDialer dialer;
  const auto strand = asio::make_strand(pool);
  const pk::BasicTcpSocket<CountingDialer> connect{.dialer = dialer, .port = "admin"};
  const auto verdict = std::make_shared<std::promise<pk::Result>>();
  std::future<pk::Result> awaited = verdict->get_future();
  asio::post(strand, [strand, connect, db, verdict] {
    const auto prober = std::make_shared<pk::Prober>(strand, connect, db);
    prober->async_check(
        patience, [prober, verdict](const pk::Result& result) { verdict->set_value(result); });
  });
  require(awaited.get().status == pk::Status::success, "a prober calls back from the pool");
  require(*dialer.dials == 1, "it connects through the user's dialer");
}

}  // namespace

int main() {
  std::atomic<bool> live = true;
  std::atomic<bool> ready = false;
  auto service = pk::HealthServer::start(
      {.livez = {flag_check(live)}, .readyz = {flag_check(ready)}, .idle_timeout = patience});
  require(service.has_value(), "a health server starts on a thread of its own");
  const pk::Target db{.ports = {{"admin", service->port()}},
                      .env = {{"DB", "orders"}},
                      .labels = {{"pod", "db-0"}}};

  asio::thread_pool pool{4};
  probe_on_a_strand(pool, db);

  Inbox inbox;
  pk::Metrics metrics;
  pk::Monitor monitor{
      pool.get_executor(),
      {.on_change = [&](const pk::Transition& transition) { inbox.put(transition); },
       .on_attempt = [&](const pk::AttemptReport& report) { metrics.record(report); },
       .max_in_flight = 8}};
  auto endpoint =
      pk::HealthServer::start(pool.get_executor(), {.monitors = {&monitor},
                                                    .metrics = [&] { return metrics.render(); },
                                                    .idle_timeout = patience});
  require(endpoint.has_value(), "a health server starts on the pool");
  const auto get = [&](const std::string& path) {
    return pk::check(pk::HttpGet{.port = endpoint->port(), .path = path}, patience);
  };

  const CountingRunner runner;
  pk::Probes probes{.startup = quick(pk::BasicExec<CountingRunner>{
                        .runner = runner, .command = {"test", "$(DB)", "=", "orders"}}),
                    .liveness = quick(pk::HttpGet{.port = "admin", .path = "/livez"}),
                    .readiness = quick(pk::HttpGet{.port = "admin", .path = "/readyz"})};
  require(monitor.add("db", db, probes, pk::Start::held).has_value(), "a target is added");
  require(!monitor.add("db", db, probes), "its name is then taken");
  monitor.release("db");
  require(inbox.take("db", pk::Change::started), "startup passes");
  require(*runner.spawns >= 1, "it runs through the user's runner");
  require(get("/readyz/db").code == 500, "the agent reports a target that is not ready");

  ready = true;
  require(inbox.take("db", pk::Change::ready), "readiness passes");
  const auto snapshot = monitor.snapshot("db");
  require(snapshot && snapshot->ready, "a snapshot shows it");
  require(get("/readyz/db").output == "ok", "so does the agent");
  require(get("/metrics").output.find("pod=\"db-0\"") != std::string::npos, "metrics have labels");

  probes.liveness->period = 0s;
  require(!pk::validate(probes) && !monitor.replace("db", db, probes), "bad settings are refused");
  probes.liveness->period = 10ms;
  probes.liveness->policy = [](pk::Outcome outcome, pk::Thresholds) {
    return pk::Decision{.verdict = outcome, .progress = {1, 1}};
  };
  probes.liveness->failure_threshold = 1'000'000;
  require(monitor.replace("db", db, probes).has_value(), "good settings replace the old");
  live = false;
  require(inbox.take("db", pk::Change::liveness_failed), "the user's policy decides");

  live = true;
  monitor.mark_restarted("db");
  require(inbox.take("db", pk::Change::started), "startup runs again after a restart");
  monitor.mark_terminating("db");
  monitor.mark_stopped("db");
  monitor.remove("db");
  metrics.remove("db");
  require(monitor.snapshot().empty(), "a removed target is gone");
  require(get("/metrics").output.find("db-0") == std::string::npos, "so are its metrics");
}
