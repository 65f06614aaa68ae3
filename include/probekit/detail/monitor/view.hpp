#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/monitor/engine.hpp>
#include <probekit/monitor.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// Makes a context's destruction wait for a `View` that is reading. The reader may have become the
/// engine's last owner, and an engine must not be destroyed while its context is.
class ViewService : public ContextService<ViewService> {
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

/// Reads a monitor from any thread, without owning it. It follows a monitor that is moved, and
/// finds nothing in one that has been destroyed.
class View {
 public:
  explicit View(const Monitor& monitor) {
    const std::shared_ptr<Engine>& engine = MonitorAccess::engine(monitor);
    engine_ = engine;
    if (engine && engine->executor()) {
      context_ = service_of<ViewService>(engine->executor()).state();
    }
  }

  [[nodiscard]] bool expired() const noexcept { return engine_.expired(); }

  [[nodiscard]] bool shows(const Monitor& monitor) const noexcept {
    const std::shared_ptr<Engine>& engine = MonitorAccess::engine(monitor);
    return !engine_.owner_before(engine) && !engine.owner_before(engine_);
  }

  /// None once the monitor is destroyed. One that has outlived its context has a stopped loop.
  [[nodiscard]] std::optional<MonitorStatus> status() const {
    std::optional<MonitorStatus> status;
    const bool context_alive = read([&](Engine& engine, Lock& held) {
      held.unlock();
      status = engine.status();
    });
    if (!context_alive && !expired()) status = MonitorStatus{.loop_stopped = true};
    return status;
  }

  /// None unless the monitor is a group's.
  [[nodiscard]] std::optional<GroupState> group() const {
    std::optional<GroupState> state;
    read([&](const Engine& engine, const Lock&) { state = engine.group(); });
    return state;
  }

  /// At most `count` targets in order of name, from the first whose name is not before `from`.
  [[nodiscard]] std::vector<TargetSnapshot> page(std::string_view from, std::size_t count) const {
    std::vector<TargetSnapshot> targets;
    targets.reserve(count);
    read([&](Engine& engine, const Lock&) {
      const TimePoint now = engine.now();
      engine.targets().entries().for_page(
          from, count, [&](const Entry& entry) { targets.push_back(take_snapshot(entry, now)); });
    });
    return targets;
  }

 private:
  /// Calls `reader` under the engine's lock, if the monitor exists. False if the context does not.
  template <class Reader>
  bool read(Reader reader) const {
    if (!context_) return false;
    const std::lock_guard lock{context_->mutex};
    if (!context_->context_alive) return false;
    if (const std::shared_ptr<Engine> engine = engine_.lock()) {
      Lock held = engine->lock();
      if (!engine->closed()) reader(*engine, held);
    }
    return true;
  }

  std::weak_ptr<Engine> engine_;
  std::shared_ptr<ViewService::State> context_;
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
