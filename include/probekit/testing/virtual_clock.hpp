#pragma once

#include <algorithm>
#include <optional>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/clock.hpp>
#include <probekit/detail/testing/virtual_wait_queue.hpp>
#include <probekit/duration.hpp>

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

/// Takes over the time of every `Timer` on an `io_context`, so that a test runs hours of probing
/// in milliseconds. Make it before anything waits, and drive the context from one thread.
class VirtualClock {
 public:
  /// Stops the context's time at an arbitrary moment.
  explicit VirtualClock(asio::io_context& context)
      : context_(&context),
        clock_(&asio::use_service<detail::Clock>(context)),
        waits_(&detail::VirtualWaitQueue::of(*clock_)) {
    clock_->set_virtual(start);
  }

  VirtualClock(const VirtualClock&) = delete;
  VirtualClock& operator=(const VirtualClock&) = delete;

  /// Gives the context real time again. Waits that are pending never expire.
  ~VirtualClock() { clock_->set_virtual(std::nullopt); }

  /// The virtual time.
  TimePoint now() const noexcept { return clock_->now(); }

  /// The virtual time since this clock was made.
  Duration elapsed() const noexcept { return now() - start; }

  /// Lets `length` pass, stopping at each expiry to run the handlers that are ready. With zero it
  /// only runs them. It does not wait for real sockets or processes.
  void advance(Duration length) {
    const TimePoint end = detail::later(now(), length);
    run_ready();
    while (detail::VirtualWait* const due = waits_->first_due_by(end)) {
      clock_->set_virtual((std::max)(now(), due->expiry));
      waits_->expire(*due);
      run_ready();
    }
    clock_->set_virtual((std::max)(now(), end));
  }

  /// Lets `length` pass with no handler running, as when the agent is suspended or blocked. What
  /// fell due runs, late, at the next `advance`.
  void stall(Duration length) noexcept { clock_->set_virtual(detail::later(now(), length)); }

 private:
  static constexpr TimePoint start{std::chrono::hours{24}};

  void run_ready() {
    context_->restart();
    context_->poll();
    context_->restart();
  }

  asio::io_context* context_;
  detail::Clock* clock_;
  detail::VirtualWaitQueue* waits_;
};

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE
