#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/clock.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// A context's virtual waits: earliest first, and in the order they began among equals.
class VirtualWaitQueue final : public VirtualWaits {
 public:
  /// The one that belongs to `clock`.
  static VirtualWaitQueue& of(Clock& clock) {
    if (!clock.waits()) clock.waits() = std::make_shared<VirtualWaitQueue>();
    return static_cast<VirtualWaitQueue&>(
        *clock.waits());  // NOLINT(*-static-cast-downcast): the only kind
  }

  std::shared_ptr<VirtualWait> add(asio::steady_timer& timer, TimePoint expiry) override {
    auto wait = std::make_shared<VirtualWait>(
        VirtualWait{.timer = &timer, .expiry = expiry, .number = ++added_});
    waits_.emplace(std::pair{expiry, wait->number}, wait);
    return wait;
  }

  void remove(const VirtualWait& wait) noexcept override {
    waits_.erase({wait.expiry, wait.number});
  }

  std::size_t size() const noexcept { return waits_.size(); }

  /// The earliest wait, if it expires by `time`.
  VirtualWait* first_due_by(TimePoint time) const noexcept {
    if (waits_.empty() || waits_.begin()->second->expiry > time) return nullptr;
    return waits_.begin()->second.get();
  }

 private:
  std::map<std::pair<TimePoint, std::uint64_t>, std::shared_ptr<VirtualWait>> waits_;
  std::uint64_t added_ = 0;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
