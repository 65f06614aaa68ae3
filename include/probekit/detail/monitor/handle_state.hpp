#pragma once

#include <atomic>

#include <probekit/result.hpp>

namespace probekit::detail::monitoring {

/// What the handles of one target share with its monitor, without the monitor's lock.
class HandleState {
 public:
  /// A policy is shown no more of one run of reported successes. Past that, reporting one writes
  /// nothing, so threads do not contend.
  static constexpr int most_deferred = 64;

  HandleState() = default;
  HandleState(const HandleState&) = delete;
  HandleState& operator=(const HandleState&) = delete;
  virtual ~HandleState() = default;

  [[nodiscard]] bool ready() const noexcept { return ready_.load(std::memory_order_acquire); }

  /// A success cannot change a target that is ready, so the policy can see it later. False if it
  /// has to be reported now.
  bool defer_success() noexcept {
    if (!deferring_.load(std::memory_order_relaxed)) return false;
    if (successes_.load(std::memory_order_relaxed) < most_deferred) {
      successes_.fetch_add(1, std::memory_order_relaxed);
    }
    return true;
  }

  /// Counts a result under the monitor's lock; as `TargetHandle::report`.
  virtual bool report(const Result& result) = 0;

  int take_successes() noexcept { return successes_.exchange(0, std::memory_order_relaxed); }

  void publish(bool is_ready, bool has_probe) noexcept {
    deferring_.store(is_ready && has_probe, std::memory_order_relaxed);
    ready_.store(is_ready, std::memory_order_release);
  }

 private:
  std::atomic<bool> ready_{false};
  std::atomic<bool> deferring_{false};
  std::atomic<int> successes_{0};
};

}  // namespace probekit::detail::monitoring
