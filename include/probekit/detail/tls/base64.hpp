#pragma once

// Base64, for HTTP's Basic scheme, gRPC's binary metadata and Secrets. No text here nears 2 GiB.

#include <openssl/evp.h>

#include <optional>
#include <string>
#include <string_view>

namespace probekit::detail {

inline std::string padded_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');  // OpenSSL also writes the string's own NUL
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

inline std::string unpadded_base64(std::string_view bytes) {
  return padded_base64(bytes).substr(0, (bytes.size() * 4 + 2) / 3);
}

/// Whether `text` can be decoded, padded or not. OpenSSL would let blanks and a stray `=` pass.
inline bool is_base64(std::string_view text) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (text.size() % 4 == 0) {
    for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  }
  return text.size() % 4 != 1 && text.find_first_not_of(digits) == std::string_view::npos;
}

/// Padded base64, in which line breaks are ignored, as Go reads a Secret's `data`.
inline std::optional<std::string> decode_base64(std::string_view lines) {
  std::string text{lines};
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r'; });
  if (text.size() % 4 != 0 || !is_base64(text)) return std::nullopt;
  std::string bytes(text.size() / 4 * 3, '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                  reinterpret_cast<const unsigned char*>(text.data()),
                  static_cast<int>(text.size()));
  bytes.resize((text.find_last_not_of('=') + 1) * 3 / 4);
  return bytes;
}

}  // namespace probekit::detail
