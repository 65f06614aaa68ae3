#pragma once

#include <memory>
#include <optional>

#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The deadline has come: the strategy may give its own verdict, else it is a timeout.
inline void time_out(const std::shared_ptr<AttemptState>& state) {
  if (state->finished) return;
  state->timed_out = true;
  state->signal();
  if (state->finished) return;
  // A handle outside the slot shows that the strategy caught its exception and went on waiting.
  state->handler_signal.slot().clear();
  if (state->lost_a_handle && state.use_count() == 1) return state->abandon();
  state->finish(
      target_fault(Reason::timeout, {"timed out after ", format_duration(state->timeout)}));
}

/// Lets an owner cancel an attempt without keeping it alive. Use it on the attempt's executor.
class AttemptHandle {
 public:
  /// True from the start until just before the callback.
  bool running() const noexcept { return !owned_.expired(); }

  /// Ends the attempt as cancelled, unless it has a result. The callback still comes, not inline.
  void cancel() const {
    if (const auto state = owned_.lock()) (*state)->cancel();
  }

  /// Brings the deadline forward to now, and tells the result at once. Nothing if not running.
  std::optional<Result> expire() const {
    const auto state = owned_.lock();
    if (!state) return std::nullopt;
    (*state)->look();
    time_out(*state);
    return (*state)->result;
  }

 private:
  friend class AttemptDriver;
  // The driver's own pointer, so that locking this adds no handle to the state.
  std::weak_ptr<const std::shared_ptr<AttemptState>> owned_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
