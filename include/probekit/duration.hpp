#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <probekit/detail/duration_text.hpp>
#include <probekit/detail/text.hpp>
#include <probekit/error.hpp>

namespace probekit {

/// A length of time. `100ms`, `30s` and the like convert to it.
using Duration = std::chrono::nanoseconds;

/// A moment on the monotonic clock, or on a `testing::VirtualClock`.
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;

/// The timeout that never comes.
inline constexpr Duration no_deadline = Duration::max();

/// Writes a duration as Go and Kubernetes do: `500ms`, `1.5s`, `1m30s`.
inline std::string format_duration(Duration duration) {
  return detail::format_nanoseconds(duration.count());
}

/// Reads a duration as Go and Kubernetes write it: numbers, each with a unit out of `ns`, `us`,
/// `ms`, `s`, `m` and `h`. Only `0` needs no unit. Negative durations are refused.
[[nodiscard]] inline Expected<Duration> parse_duration(std::string_view text) {
  const auto nanoseconds = detail::parse_nanoseconds(text);
  if (nanoseconds) return Duration{*nanoseconds};
  return Error{"invalid duration " + detail::quote(text) + ": " + nanoseconds.error().message};
}

namespace detail {

/// `start + length`, stopping at the end of time. A negative length counts as none.
constexpr TimePoint later(TimePoint start, Duration length) noexcept {
  if (length <= Duration::zero()) return start;
  return start > TimePoint::max() - length ? TimePoint::max() : start + length;
}

}  // namespace detail
}  // namespace probekit
