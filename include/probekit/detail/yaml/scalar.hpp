#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <probekit/detail/util/text.hpp>
#include <probekit/detail/util/words.hpp>

// How Kubernetes types a plain YAML scalar on its way to JSON: by YAML 1.1, without base 60.
namespace probekit::detail::manifest {

enum class Type : std::uint8_t { null, boolean, number, string, list, map };

inline bool means_true(std::string_view text) {
  return is_one_of(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON"});
}

inline bool means_false(std::string_view text) {
  return is_one_of(text,
                   {"false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF"});
}

/// A number with no sign and no underscores. One in base 2, 8 or 16 may be at most `most`.
inline std::optional<double> unsigned_value(std::string_view text, std::uint64_t most) {
  if (text.empty() || (!is_digit(text.front()) && text.front() != '.')) return std::nullopt;
  if (text.size() > 1 && text.front() == '0') {
    const char mark = to_lower(text[1]);
    int base = mark == 'x' ? 16 : 8;
    if (mark == 'b') base = 2;
    const auto whole =
        parse_number<std::uint64_t>(text.substr(base != 8 || mark == 'o' ? 2 : 1), base);
    if (whole && *whole <= most) return static_cast<double>(*whole);
  }
  double value = 0;
  const char* const last = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), last, value);
  // Go reads what is too small as zero, and what is too large as no number.
  const bool too_small = error == std::errc::result_out_of_range && contains(text, "-");
  if ((error != std::errc{} && !too_small) || stop != last) return std::nullopt;
  return value;
}

/// Infinity and not-a-number, which JSON cannot hold.
inline bool is_not_finite(std::string_view text) {
  const bool has_sign = text.starts_with('-') || text.starts_with('+');
  return is_one_of(text, {".nan", ".NaN", ".NAN"}) ||
         is_one_of(text.substr(has_sign ? 1 : 0), {".inf", ".Inf", ".INF"});
}

inline std::optional<double> number_value(std::string_view text) {
  if (text.empty() || text.starts_with("._")) return std::nullopt;
  const bool negative = text.front() == '-';
  const bool has_sign = negative || text.front() == '+';
  if (!has_sign && !is_digit(text.front()) && text.front() != '.') return std::nullopt;
  if (is_not_finite(text)) return std::numeric_limits<double>::infinity();
  std::string digits{text.substr(has_sign ? 1 : 0)};
  std::erase(digits, '_');
  const auto value =
      unsigned_value(digits, (std::numeric_limits<std::uint64_t>::max)() >> (has_sign ? 1U : 0U));
  return value && negative ? -*value : value;
}

inline Type plain_type(std::string_view text) {
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return Type::null;
  if (means_true(text) || means_false(text)) return Type::boolean;
  return number_value(text) ? Type::number : Type::string;
}

/// A Kubernetes quantity, such as `500m` or `1.5Gi`, in thousandths and rounded up.
inline std::optional<long double> parse_quantity(std::string_view text) {
  constexpr std::size_t longest = 64;
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::size_t end = (std::min)(text.find_first_not_of("0123456789."), text.size());
  const std::string_view suffix = text.substr(end);
  std::string digits{text.substr(0, end)};
  if (text.size() > longest) return std::nullopt;
  int exponent = 3;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int>(digits.size() - point);
  }
  const auto mantissa = parse_number<std::uint64_t>(digits);
  if (!mantissa) return std::nullopt;
  auto value = static_cast<long double>(*mantissa);

  const auto rank = [&](std::string_view units) { return static_cast<int>(units.find(suffix[0])); };
  if (is_one_of(suffix, {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"})) {
    value = std::ldexp(value, 10 * rank(" KMGTPE"));
  } else if (is_one_of(suffix, {"n", "u", "m", "k", "M", "G", "T", "P", "E"})) {
    exponent += 3 * (rank("num kMGTPE") - 3);
  } else if (!suffix.empty()) {
    const auto power = parse_number<int>(suffix.substr(suffix.find('+') == 1 ? 2 : 1));
    if (to_lower(suffix[0]) != 'e' || !power || *power < -99 || *power > 99) return std::nullopt;
    exponent += *power;
  }
  const long double scale = std::pow(10.0L, std::abs(exponent));
  return std::ceil(exponent < 0 ? value / scale : value * scale);
}

}  // namespace probekit::detail::manifest
