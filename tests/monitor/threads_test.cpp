#include <array>
#include <atomic>
#include <future>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <asio/executor_work_guard.hpp>

#include "rig.hpp"
#include "support/catch.hpp"

namespace monitor_test {

using namespace monitor_rig;

namespace {

/// A context that some threads run for as long as this lives.
class Pool {
 public:
  explicit Pool(int threads) {
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { io_.run(); });
  }

  /// Returns only when the context is out of work, so it shows that a monitor leaves none.
  ~Pool() {
    work_.reset();
    for (std::thread& thread : threads_) thread.join();
  }

  pk::Executor executor() { return io_.get_executor(); }

 private:
  asio::io_context io_;
  asio::executor_work_guard<asio::io_context::executor_type> work_{io_.get_executor()};
  std::vector<std::thread> threads_;
};

/// Passes after a moment, so that removals meet attempts in flight.
struct PassesSoon {
  pk::PreparedCheck prepare(const pk::Setup& /*setup*/) const {
    return [](const pk::Attempt& attempt) {
      const auto timer = std::make_shared<pk::Timer>(attempt.get_executor());
      timer->expires_after(200us);
      timer->async_wait(asio::bind_cancellation_slot(
          attempt.slot(), [timer, attempt](asio::error_code) { attempt.finish(result_for('S')); }));
    };
  }
};

/// One of the threads that add and remove.
struct Churner {
  std::atomic<bool> present{false};
  std::atomic<int> attempts{0};

  void run(pk::Monitor& monitor, const std::string& name, std::atomic<int>& mistakes) {
    const pk::Probe probe{.handler = PassesSoon{}, .period = 1ms, .timeout = 1min};
    const pk::Probes probes{probe, probe, probe};
    for (int round = 0; round < 100; ++round) {
      present = true;
      bool fine = static_cast<bool>(monitor.add(name, {.labels = {{"a", "1"}}}, probes));
      if (round % 2 == 0) attempts.wait(attempts);
      fine = fine && monitor.replace(name, {.labels = {{"a", "2"}}}, probes) &&
             monitor.mark_restarted(name) && !monitor.snapshot().empty();
      monitor.trigger(name, pk::ProbeKind::startup);
      if (round % 3 == 0) attempts.wait(attempts);
      if (!fine || !monitor.remove(name)) ++mistakes;
      present = false;
    }
  }
};

}  // namespace

TEST_CASE("Four threads add and remove targets under load", "[threads]") {
  const pk::Threads threads = GENERATE(pk::Threads::many, pk::Threads::one);
  std::array<Churner, 4> churners;
  std::atomic<int> mistakes{0};
  int callbacks = 0;  // Not atomic: callbacks come one at a time.
  const auto hear = [&](const std::string& name, const pk::Labels& labels) {
    ++callbacks;
    if (name.size() > 1) return;
    Churner& churner = churners.at(std::stoul(name));
    ++churner.attempts;
    churner.attempts.notify_one();
    if (!churner.present || !labels.contains("a")) ++mistakes;
  };
  {
    Pool pool{threads == pk::Threads::many ? 4 : 1};
    pk::Monitor monitor{pool.executor(),
                        {.on_change = [&](const auto& event) { hear(event.name, event.labels); },
                         .on_attempt = [&](const auto& event) { hear(event.name, event.labels); },
                         .max_in_flight = 8,
                         .threads = threads}};
    for (int i = 0; i < 20; ++i) {
      monitor.add("load-" + std::to_string(i), {},
                  {.readiness = pk::Probe{.handler = PassesSoon{}, .period = 5ms}});
    }
    std::vector<std::jthread> running;
    running.reserve(churners.size());
    for (Churner& churner : churners) {
      running.emplace_back(&Churner::run, &churner, std::ref(monitor),
                           std::to_string(running.size()), std::ref(mistakes));
    }
  }
  CHECK(mistakes == 0);
  CHECK(callbacks >= 4 * 50);
}

TEST_CASE("remove and the destructor wait for a callback on another thread", "[threads]") {
  const bool destroy = GENERATE(false, true);
  std::promise<void> entered;
  std::atomic<bool> returned{false};
  Pool pool{2};
  std::optional<pk::Monitor> monitor;
  const auto dawdle = [&](const pk::Transition&) {
    entered.set_value();
    std::this_thread::sleep_for(50ms);
    returned = true;
  };
  monitor.emplace(pool.executor(), pk::MonitorOptions{.on_change = dawdle});
  monitor->add("app", {}, {.readiness = pk::Probe{.handler = Passes{}, .initial_delay = 1h}});
  entered.get_future().wait();
  if (destroy) {
    monitor.reset();
  } else {
    monitor->remove("app");
  }
  CHECK(returned);
}

TEST_CASE("A callback that is blocked holds up no call for another target", "[threads]") {
  std::promise<void> entered;
  std::promise<void> go_on;
  Pool pool{1};
  const auto block = [&](const pk::AttemptReport&) {
    entered.set_value();
    go_on.get_future().wait();
  };
  pk::Monitor monitor{pool.executor(), {.on_attempt = block}};
  monitor.add("blocked", {}, {.startup = pk::Probe{.handler = Passes{}}});
  entered.get_future().wait();
  CHECK(monitor.add("other", {}, {}));
  CHECK(monitor.snapshot("blocked")->ready);
  CHECK(monitor.remove("other"));
  go_on.set_value();
}

}  // namespace monitor_test
