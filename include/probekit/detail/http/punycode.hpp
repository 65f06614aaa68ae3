#pragma once

// International host names in ASCII (RFC 3492), as Go spells them on the wire.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <probekit/detail/http/syntax.hpp>
#include <probekit/detail/util/unicode.hpp>

namespace probekit::detail::http {

// Writes the gaps between insertions as numbers whose digit thresholds adapt to earlier gaps.
class PunycodeGaps {
 public:
  void write(std::uint64_t gap, std::size_t points, std::string& out) {
    std::uint64_t rest = gap;
    for (std::uint64_t k = base;; k += base) {
      const std::uint64_t threshold = k <= bias_ ? 1 : (std::min)(k - bias_, highest_threshold);
      if (rest < threshold) break;
      out += digit(threshold + (rest - threshold) % (base - threshold));
      rest = (rest - threshold) / (base - threshold);
    }
    out += digit(rest);
    adapt(gap, points);
  }

 private:
  static char digit(std::uint64_t value) {
    constexpr std::string_view digits = "abcdefghijklmnopqrstuvwxyz0123456789";
    return digits[static_cast<std::size_t>(value)];
  }

  static constexpr std::uint64_t base = 36;
  static constexpr std::uint64_t highest_threshold = 26;
  static constexpr std::uint64_t skew = 38;

  void adapt(std::uint64_t gap, std::size_t points) {
    gap /= damping_;
    gap += gap / points;
    damping_ = 2;
    for (bias_ = 0; gap > (base - 1) * highest_threshold / 2; bias_ += base) gap /= base - 1;
    bias_ += base * gap / (gap + skew);
  }

  std::uint64_t bias_ = 72;
  std::uint64_t damping_ = 700;
};

inline std::string to_ascii_label(std::string_view label) {
  constexpr std::size_t longest = 255;  // far past DNS's 63; the encoding takes quadratic time
  if (label.size() > longest || std::all_of(label.begin(), label.end(), is_ascii)) {
    return std::string{label};
  }
  std::u32string points;
  while (!label.empty()) points += code_point(take_character(label));
  std::u32string sorted = points;
  std::sort(sorted.begin(), sorted.end());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());

  std::string out;
  char32_t next = 0x80;
  for (const char32_t point : points) {
    if (point < next) out += static_cast<char>(point);
  }
  std::size_t written = out.size();
  if (written > 0) out += '-';
  PunycodeGaps gaps;
  std::uint64_t gap = 0;
  for (const char32_t lowest : sorted) {
    if (lowest < next) continue;
    gap += (lowest - next) * (written + 1);
    for (const char32_t point : points) {
      if (point < lowest) ++gap;
      if (point != lowest) continue;
      gaps.write(gap, ++written, out);
      gap = 0;
    }
    ++gap;
    next = lowest + 1;
  }
  return "xn--" + out;
}

inline std::string to_ascii_name(std::string_view name) {
  std::string out;
  for (auto dot = name.find('.'); dot != npos; dot = name.find('.')) {
    out += to_ascii_label(take_until(name, '.')) + '.';
  }
  return out + to_ascii_label(name);
}

}  // namespace probekit::detail::http
