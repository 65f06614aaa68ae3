#pragma once

#include <cstdint>

#include <probekit/detail/attempt/stall_meter.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::monitoring {

/// Whether the result came of the deadline. A strategy may give its own reason there, so the time
/// taken counts too.
inline bool ran_out_of_time(const Result& result, Duration timeout) noexcept {
  return result.reason == Reason::timeout ||
         (result.status == Status::failure && result.timings.total >= timeout);
}

/// Decides, for one probe, which timeouts the agent's own stalls make unknown. It excuses only a
/// few in a row, or an agent that is always slow would never find a hung target.
class StallExcuse {
 public:
  /// Makes `result` unknown if it is excused.
  void apply(Result& result, const TryStalls& stalls, Duration timeout, TimePoint now) {
    if (result.status == Status::unknown) return;
    if (!ran_out_of_time(result, timeout)) {
      in_a_row_ = 0;
    } else if (in_a_row_ < allowed(stalls, timeout, now)) {
      result.message = "no verdict: the agent was stalled for " +
                       format_duration(stalls.total(now)) + " of an attempt with a timeout of " +
                       format_duration(timeout);
      result.status = Status::unknown;
      result.reason = Reason::stalled;
      ++in_a_row_;
    }
  }

  /// The target has a new process, of which earlier timeouts say nothing.
  void reset() noexcept { in_a_row_ = 0; }

 private:
  static int allowed(const TryStalls& stalls, Duration timeout, TimePoint now) noexcept {
    const bool suspended = stalls.longest(now) > timeout / 2;
    // Silence is evidence, unless the whole machine stood still, and the target with it.
    if (stalls.target_was_silent) return suspended ? 1 : 0;
    if (suspended) return 3;
    return stalls.total(now) > timeout / 4 ? 1 : 0;
  }

  std::uint8_t in_a_row_{0};
};

}  // namespace probekit::detail::monitoring
