#pragma once

// Base64, for HTTP's Basic scheme and gRPC's binary metadata.

#include <string>
#include <string_view>

namespace probekit::detail {

inline constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

inline std::string unpadded_base64(std::string_view bytes) {
  std::string text;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char c : bytes) {
    bits = ((bits & 0xFFU) << 8U) | static_cast<unsigned char>(c);
    for (count += 8; count >= 6; count -= 6) text += base64_digits[(bits >> (count - 6)) & 0x3FU];
  }
  if (count > 0) text += base64_digits[(bits << (6 - count)) & 0x3FU];
  return text;
}

inline std::string padded_base64(std::string_view bytes) {
  std::string text = unpadded_base64(bytes);
  while (text.size() % 4 != 0) text += '=';
  return text;
}

/// Whether `text` can be decoded, padded or not.
inline bool is_base64(std::string_view text) {
  if (text.size() % 4 == 0) {
    for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  }
  return text.size() % 4 != 1 && text.find_first_not_of(base64_digits) == std::string_view::npos;
}

}  // namespace probekit::detail
