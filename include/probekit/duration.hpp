#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <probekit/detail/util/config.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

/// Appends `count / unit` in decimal without trailing zeros, then `name`. A `unit` that leaves a
/// fraction is a power of ten.
inline void append_amount(std::string& text, std::uint64_t count, std::uint64_t unit,
                          std::string_view name) {
  text += std::to_string(count / unit);
  count %= unit;
  if (count != 0) text += '.';
  while (count != 0) {
    unit /= 10;
    text += static_cast<char>('0' + (count / unit));
    count %= unit;
  }
  text += name;
}

/// Not inlined, or what is cold in it could make its caller so.
PROBEKIT_NOINLINE inline std::string format_nanoseconds(std::int64_t nanoseconds) {
  constexpr std::uint64_t second = 1'000'000'000;
  constexpr std::uint64_t minute = 60 * second;
  constexpr std::uint64_t hour = 60 * minute;
  if (nanoseconds == 0) return "0s";
  const auto bits = static_cast<std::uint64_t>(nanoseconds);
  const std::uint64_t count = nanoseconds < 0 ? 0 - bits : bits;
  std::string text;
  if (nanoseconds < 0) text += '-';
  if (count >= second) {
    if (count >= hour) append_amount(text, count / hour, 1, "h");
    if (count >= minute) append_amount(text, count % hour / minute, 1, "m");
    append_amount(text, count % minute, second, "s");
  } else if (count >= 1'000'000) {
    append_amount(text, count, 1'000'000, "ms");
  } else if (count >= 1'000) {
    append_amount(text, count, 1'000, "µs");
  } else {
    append_amount(text, count, 1, "ns");
  }
  return text;
}

/// The nanoseconds in one of `name`; 0 if it is no unit.
inline std::int64_t unit_nanoseconds(std::string_view name) noexcept {
  if (name == "ns") return 1;
  if (name == "us" || name == "µs" || name == "μs") return 1'000;
  if (name == "ms") return 1'000'000;
  if (name == "s") return 1'000'000'000;
  if (name == "m") return 60'000'000'000;
  if (name == "h") return 3'600'000'000'000;
  return 0;
}

inline Expected<std::int64_t> parse_nanoseconds(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  const auto take = [&text](std::size_t count) {
    const std::string_view taken = text.substr(0, count);
    text.remove_prefix(taken.size());
    return taken;
  };
  if (text == "0") return std::int64_t{0};
  if (text.starts_with('-')) return Error{"it is negative"};
  std::int64_t total = 0;
  do {
    const std::string_view whole = take(text.find_first_not_of(digits));
    std::string_view fraction;
    if (text.starts_with('.')) {
      text.remove_prefix(1);
      fraction = take(text.find_first_not_of(digits));
    }
    const std::int64_t unit = unit_nanoseconds(take(text.find_first_of(".0123456789")));
    if ((whole.empty() && fraction.empty()) || unit == 0) {
      return Error{"write a number and a unit (ns, us, ms, s, m, h), as in 500ms or 1m30s"};
    }
    std::int64_t part = 0;
    for (; !fraction.empty(); fraction.remove_suffix(1)) {
      part = (part + (fraction.back() - '0') * unit) / 10;
    }
    const auto count = whole.empty() ? 0 : parse_number<std::int64_t>(whole);
    const std::int64_t room = (std::numeric_limits<std::int64_t>::max)() - total - part;
    if (!count || room < 0 || *count > room / unit) return Error{"it is over 292 years"};
    total += (*count * unit) + part;
  } while (!text.empty());
  return total;
}

}  // namespace probekit::detail

namespace probekit {

/// A length of time. `100ms`, `30s` and the like convert to it. A fraction does not: write `500ms`
/// for `0.5s`.
using Duration = std::chrono::nanoseconds;

/// A moment on the monotonic clock, or on a `testing::VirtualClock`.
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;

/// The timeout that never comes.
inline constexpr Duration no_deadline = (Duration::max)();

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

/// Twice `length`, but no more than `limit`.
constexpr Duration doubled(Duration length, Duration limit) noexcept {
  return length > limit / 2 ? limit : 2 * length;
}

/// `start + length`, stopping at the end of time. A negative length counts as none.
constexpr TimePoint later(TimePoint start, Duration length) noexcept {
  if (length <= Duration::zero()) return start;
  return start > (TimePoint::max)() - length ? (TimePoint::max)() : start + length;
}

}  // namespace detail
}  // namespace probekit
