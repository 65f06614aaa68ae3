#pragma once

#include <concepts>
#include <memory>
#include <mutex>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/monitor/engine.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// Makes a context's destruction wait for an `EngineRef` that is in use. Its user may have become
/// the engine's last owner, and an engine must not be destroyed while its context is.
class EngineRefService : public ContextService<EngineRefService> {
 public:
  struct State {
    std::mutex mutex;
    bool context_alive = true;
  };

  using ContextService::ContextService;

  [[nodiscard]] const std::shared_ptr<State>& state() const noexcept { return state_; }

 private:
  // Services shut down newest first, so this precedes those that the engines use.
  void shutdown() override {
    const std::lock_guard lock{state_->mutex};
    state_->context_alive = false;
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// Reaches an engine from any thread, without owning it.
class EngineRef {
 public:
  explicit EngineRef(const std::shared_ptr<Engine>& engine) : engine_{engine} {
    if (engine && engine->executor()) {
      context_ = service_of<EngineRefService>(engine->executor()).state();
    }
  }

  [[nodiscard]] bool expired() const noexcept { return engine_.expired(); }

  [[nodiscard]] bool refers_to(const std::shared_ptr<Engine>& engine) const noexcept {
    return !engine_.owner_before(engine) && !engine.owner_before(engine_);
  }

  /// Calls `user` under the engine's lock, if the monitor exists. False if the context does not.
  template <std::invocable<Engine&, Lock&> User>
  bool use(User user) const {
    if (!context_) return false;
    const std::lock_guard lock{context_->mutex};
    if (!context_->context_alive) return false;
    if (const std::shared_ptr<Engine> engine = engine_.lock()) {
      Lock held = engine->lock();
      if (!engine->closed()) user(*engine, held);
    }
    return true;
  }

 private:
  std::weak_ptr<Engine> engine_;
  std::shared_ptr<EngineRefService::State> context_;
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
