#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <probekit/detail/text.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

/// Appends `count / unit` in decimal without trailing zeros, then `name`. A `unit` that leaves a
/// fraction is a power of ten.
[[gnu::cold]] inline void append_amount(std::string& text, std::uint64_t count, std::uint64_t unit,
                                        std::string_view name) {
  text += decimal(static_cast<long long>(count / unit));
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
[[gnu::noinline]] inline std::string format_nanoseconds(std::int64_t nanoseconds) {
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
    const std::int64_t room = std::numeric_limits<std::int64_t>::max() - total - part;
    if (!count || room < 0 || *count > room / unit) return Error{"it is over 292 years"};
    total += (*count * unit) + part;
  } while (!text.empty());
  return total;
}

}  // namespace probekit::detail
