#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/shutdown_hook.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// A wait in virtual time. Its real timer never expires: the clock cancels it and says why here.
struct VirtualWait {
  asio::steady_timer* timer = nullptr;
  TimePoint expiry{};
  std::uint64_t number = 0;
  bool expired = false;
};

/// Where virtual waits are kept. Abstract, so that only a program with a `testing::VirtualClock`
/// compiles `VirtualWaitQueue`.
class VirtualWaits {
 public:
  VirtualWaits() = default;
  VirtualWaits(const VirtualWaits&) = delete;
  VirtualWaits& operator=(const VirtualWaits&) = delete;
  virtual ~VirtualWaits() = default;

  virtual std::shared_ptr<VirtualWait> add(asio::steady_timer& timer, TimePoint expiry) = 0;
  virtual void remove(const VirtualWait& wait) noexcept = 0;

  void expire(VirtualWait& wait) {
    wait.expired = true;
    wait.timer->cancel();
    remove(wait);
  }
};

/// The time of one execution context: real, unless a `testing::VirtualClock` has taken it over.
class Clock : public ContextService<Clock> {
 public:
  explicit Clock(asio::execution_context& owner)
      : ContextService(owner), shutdown_hooks_(&asio::use_service<ShutdownHook::Service>(owner)) {}

  /// For those who hold the clock, and must add a hook when they can no longer look for a service.
  ShutdownHook::Service& shutdown_hooks() const noexcept { return *shutdown_hooks_; }

  TimePoint now() const noexcept {
    return virtual_now_ ? *virtual_now_ : TimePoint{std::chrono::steady_clock::now()};
  }

  bool is_virtual() const noexcept { return virtual_now_.has_value(); }
  void set_virtual(std::optional<TimePoint> time) noexcept { virtual_now_ = time; }

  /// Null until the time is first made virtual.
  std::shared_ptr<VirtualWaits>& waits() noexcept { return waits_; }

 private:
  ShutdownHook::Service* shutdown_hooks_;
  std::optional<TimePoint> virtual_now_;
  std::shared_ptr<VirtualWaits> waits_;
};

/// Turns the cancellation by which a virtual wait ends into the expiry that it stands for.
template <class Handler>
struct TimerHandler {
  Handler handler;
  std::shared_ptr<VirtualWait> wait;

  void operator()(AsioErrorCode error) {
    if (wait && wait->expired) error = {};
    std::move(handler)(error);
  }
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

template <template <class, class> class Associator, class Handler, class Default>
struct probekit::asio::associator<Associator, probekit::detail::TimerHandler<Handler>, Default> {
  using type = typename Associator<Handler, Default>::type;

  static type get(const probekit::detail::TimerHandler<Handler>& wrapper,
                  const Default& fallback = Default()) noexcept {
    return Associator<Handler, Default>::get(wrapper.handler, fallback);
  }
};
