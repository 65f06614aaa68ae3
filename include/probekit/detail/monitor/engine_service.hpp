#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/monitor/engine.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// Tells the engines of a context that it is going, so that a `Monitor` may outlive it.
class EngineService : public ContextService<EngineService> {
 public:
  using ContextService::ContextService;

  void enlist(std::weak_ptr<Engine> engine) {
    const std::lock_guard lock{mutex_};
    if (engines_.size() == engines_.capacity()) {
      std::erase_if(engines_, [](const std::weak_ptr<Engine>& old) { return old.expired(); });
      engines_.reserve(2 * engines_.size());
    }
    engines_.push_back(std::move(engine));
  }

 private:
  void shutdown() override {
    for (const std::weak_ptr<Engine>& weak : std::exchange(engines_, {})) {
      if (const auto engine = weak.lock()) engine->leave_context();
    }
  }

  std::mutex mutex_;
  std::vector<std::weak_ptr<Engine>> engines_;
};

inline std::shared_ptr<Engine> make_engine(const Executor& executor, MonitorOptions options) {
  const Threads threads = options.threads;
  const bool keep_running = options.keep_running;
  auto engine = std::make_shared<Engine>(executor, std::move(options));
  engine->connect(executor, threads);
  if (keep_running) engine->keep_running();
  // Last, because services shut down newest first, and the engine needs the timer's till then.
  service_of<EngineService>(executor).enlist(engine);
  return engine;
}

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
