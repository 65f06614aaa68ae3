#pragma once

// Percent-encoding, with the character sets of Go's net/url, which the kubelet uses.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/http/syntax.hpp>

namespace probekit::detail::http {

// The punctuation that each part of a URL carries as it is. Letters, digits and "-_.~" always are.
namespace plain_in {
inline constexpr std::string_view value{};
inline constexpr std::string_view path = "$&+,/:;=@";
inline constexpr std::string_view fragment = "$&+,/:;=@?!()*";
inline constexpr std::string_view host = "!$&'()*+,;=:[]<>\"";
}  // namespace plain_in

constexpr bool is_plain(char c, std::string_view punctuation) {
  return is_alnum(c) || is_one_of(c, "-_.~") || is_one_of(c, punctuation);
}

inline std::string percent_encode(std::string_view text, std::string_view punctuation) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (is_plain(c, punctuation)) {
      encoded += c;
    } else {
      encoded += {'%', hex[byte / 16U], hex[byte % 16U]};
    }
  }
  return encoded;
}

// The byte that the "%XX" at the front of `text` stands for.
inline std::optional<char> escaped_byte(std::string_view text) {
  if (text.size() < 3) return std::nullopt;
  const auto byte = parse_number<std::uint8_t>(text.substr(1, 2), 16);
  if (!byte) return std::nullopt;
  return static_cast<char>(*byte);
}

// Nothing if a '%' is not followed by two hexadecimal digits.
inline std::optional<std::string> percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i];
    } else if (const auto byte = escaped_byte(text.substr(i))) {
      decoded += *byte;
      i += 2;
    } else {
      return std::nullopt;
    }
  }
  return decoded;
}

// Text that is fit to send keeps its spelling, so "%2F" stays apart from "/". Any other is
// decoded and encoded afresh.
inline std::optional<std::string> percent_normalise(std::string_view text,
                                                    std::string_view punctuation) {
  const auto decoded = percent_decode(text);
  if (!decoded) return std::nullopt;
  const bool fit = std::all_of(text.begin(), text.end(), [&](char c) {
    return is_plain(c, punctuation) || is_one_of(c, "!'()*[]%");
  });
  return fit ? std::string{text} : percent_encode(*decoded, punctuation);
}

}  // namespace probekit::detail::http
