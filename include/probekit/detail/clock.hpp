#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>

#include <probekit/detail/asio.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail {

/// A wait in virtual time. Its real timer never expires: the clock cancels it and says why here.
struct VirtualWait {
  asio::steady_timer* timer = nullptr;
  bool expired = false;
};

/// The time of one execution context: real, unless a `testing::VirtualClock` has taken it over.
class Clock : public ContextService<Clock> {
 public:
  using Waits = std::multimap<TimePoint, std::shared_ptr<VirtualWait>>;
  using ContextService::ContextService;

  TimePoint now() const noexcept {
    return virtual_now_ ? *virtual_now_ : TimePoint{std::chrono::steady_clock::now()};
  }

  bool is_virtual() const noexcept { return virtual_now_.has_value(); }
  void set_virtual(std::optional<TimePoint> time) noexcept { virtual_now_ = time; }

  /// The virtual waits, earliest first, and in the order they began among equals.
  Waits& waits() noexcept { return waits_; }

  void expire(Waits::iterator entry) {
    entry->second->expired = true;
    entry->second->timer->cancel();
    waits_.erase(entry);
  }

 private:
  std::optional<TimePoint> virtual_now_;
  Waits waits_;
};

/// Turns the cancellation by which a virtual wait ends into the expiry that it stands for.
template <class Handler>
struct TimerHandler {
  Handler handler;
  std::shared_ptr<VirtualWait> wait;

  void operator()(asio::error_code error) {
    if (wait && wait->expired) error = {};
    std::move(handler)(error);
  }
};

}  // namespace probekit::detail

template <template <class, class> class Associator, class Handler, class Default>
struct asio::associator<Associator, probekit::detail::TimerHandler<Handler>, Default> {
  using type = typename Associator<Handler, Default>::type;

  static type get(const probekit::detail::TimerHandler<Handler>& wrapper,
                  const Default& fallback = Default()) noexcept {
    return Associator<Handler, Default>::get(wrapper.handler, fallback);
  }
};
