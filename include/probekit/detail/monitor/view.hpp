#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/monitor/engine.hpp>
#include <probekit/detail/monitor/engine_ref.hpp>
#include <probekit/monitor.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// Reads a monitor from any thread, without owning it. It follows a monitor that is moved, and
/// finds nothing in one that has been destroyed.
class View {
 public:
  explicit View(const Monitor& monitor) : engine_{MonitorAccess::engine(monitor)} {}

  [[nodiscard]] bool expired() const noexcept { return engine_.expired(); }

  [[nodiscard]] bool shows(const Monitor& monitor) const noexcept {
    return engine_.refers_to(MonitorAccess::engine(monitor));
  }

  /// None once the monitor is destroyed. One that has outlived its context has a stopped loop.
  [[nodiscard]] std::optional<MonitorStatus> status() const {
    std::optional<MonitorStatus> status;
    const bool context_alive = engine_.use([&](Engine& engine, Lock& held) {
      held.unlock();
      status = engine.status();
    });
    if (!context_alive && !expired()) status = MonitorStatus{.loop_stopped = true};
    return status;
  }

  /// None unless the monitor is a group's.
  [[nodiscard]] std::optional<GroupState> group() const {
    std::optional<GroupState> state;
    engine_.use([&](const Engine& engine, const Lock&) { state = engine.group(); });
    return state;
  }

  /// At most `count` targets in order of name, from the first whose name is not before `from`.
  [[nodiscard]] std::vector<TargetSnapshot> page(std::string_view from, std::size_t count) const {
    std::vector<TargetSnapshot> targets;
    targets.reserve(count);
    engine_.use([&](Engine& engine, const Lock&) {
      const TimePoint now = engine.now();
      engine.targets().entries().for_page(
          from, count, [&](const Entry& entry) { targets.push_back(take_snapshot(entry, now)); });
    });
    return targets;
  }

 private:
  EngineRef engine_;
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
