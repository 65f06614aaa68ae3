#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/text.hpp>

namespace probekit::detail::manifest {

inline void append_utf8(std::string& text, std::uint32_t code) {
  const auto put = [&](std::uint32_t byte) { text += static_cast<char>(byte); };
  if (code < 0x80) return put(code);
  const unsigned tail = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  put(((0xFF80U >> tail) & 0xFFU) | (code >> (6 * tail)));
  for (unsigned i = tail; i-- > 0;) put(0x80U | ((code >> (6 * i)) & 0x3FU));
}

/// Turns a manifest's bytes, piece by piece, into UTF-8 that libyaml reads as Kubernetes does. It
/// decodes UTF-16, drops byte-order marks, and mends what JSON allows and YAML 1.1 does not:
/// values one after another, surrogate pairs, and raw characters that YAML bans or takes for
/// line breaks.
class Source {
 public:
  explicit Source(std::string_view bytes) noexcept : bytes_(bytes) {
    if (bytes.size() < 2) return;
    big_endian_ = bytes.starts_with("\xFE\xFF") || (bytes[0] == '\0' && bytes[1] != '\0');
    const bool little = bytes.starts_with("\xFF\xFE") || (bytes[0] != '\0' && bytes[1] == '\0');
    utf16_ = big_endian_ || little;
  }

  /// The next piece, valid until the next call. Empty at the end.
  std::string_view read(std::size_t most) {
    constexpr std::size_t longest_step = 16;
    piece_.clear();
    while (!bytes_.empty() && piece_.size() + longest_step <= most) {
      if (!copy_plain_run(most - piece_.size())) step();
    }
    return piece_;
  }

  /// Each JSON value after the first has a `---` line put before it. This many have so far.
  std::size_t separators() const noexcept { return std::max<std::size_t>(values_, 1) - 1; }

  /// How many lines so far began with `%T`, as a `%TAG` directive does.
  std::size_t directives() const noexcept { return directives_; }

 private:
  enum class State : std::uint8_t { json, json_string, yaml };

  static constexpr std::uint32_t not_a_character = 0x110000;

  /// Copies bytes that need no care, which is nearly all of them.
  bool copy_plain_run(std::size_t most) {
    if (utf16_ || state_ == State::json || line_start_) return false;
    const bool in_json = state_ == State::json_string;
    std::size_t length = 0;
    for (const char c : bytes_.substr(0, most)) {
      const auto byte = static_cast<unsigned char>(c);
      if (byte < ' ' || byte >= 0x7F || (in_json && (c == '"' || c == '\\'))) break;
      ++length;
    }
    piece_ += bytes_.substr(0, length);
    bytes_.remove_prefix(length);
    return length != 0;
  }

  void step() {
    const std::uint32_t code = take();
    if (code == 0xFEFF && (line_start_ || state_ == State::json)) return;
    if (code == '%' && line_start_ && peek() == 'T') ++directives_;
    line_start_ = code == '\n' || code == '\r' || code == 0x85 || code == 0x2028 || code == 0x2029;
    if (state_ == State::json_string) return in_string(code);
    if (state_ == State::json) return between_strings(code);
    append_utf8(piece_, code);
  }

  void between_strings(std::uint32_t code) {
    const char c = code < 0x80 ? static_cast<char>(code) : '?';
    if (c == '{' || c == '[') {
      if (depth_++ == 0 && values_++ > 0) piece_ += "\n--- ";
    } else if (depth_ > 0 && (c == '}' || c == ']')) {
      --depth_;
    } else if (depth_ > 0 && c == '"') {
      state_ = State::json_string;
    } else {
      const std::string_view json = depth_ > 0 ? " \t\r\n,:0123456789+-.Eaeflnrstu" : " \t\r\n";
      if (json.find(c) == std::string_view::npos) state_ = State::yaml;
    }
    append_utf8(piece_, c == '\t' ? ' ' : code);
  }

  void in_string(std::uint32_t code) {
    if (code == '"') state_ = State::json;
    if (code == '\\') return escape_sequence();
    const bool banned = (code >= 0x7F && code < 0xA0) || code == 0xFFFE || code == 0xFFFF;
    if (banned || code == 0x2028 || code == 0x2029) return append_escape(code);
    append_utf8(piece_, code);
  }

  void escape_sequence() {
    const auto unit = take_escaped_unit();
    if (!unit) {
      piece_ += '\\';
      if (!bytes_.empty()) append_utf8(piece_, take());
      return;
    }
    const std::string_view before = bytes_;
    const auto low = is_high(*unit) && take() == '\\' ? take_escaped_unit() : std::nullopt;
    if (low && is_low(*low)) return append_escape(combine(*unit, *low));
    bytes_ = before;
    // Go reads half a pair as the replacement character.
    append_escape(is_high(*unit) || is_low(*unit) ? 0xFFFD : *unit);
  }

  /// Takes `uXXXX`, or nothing.
  std::optional<std::uint32_t> take_escaped_unit() {
    const std::string_view before = bytes_;
    std::string digits;
    if (take() == 'u') {
      for (int i = 0; i < 4; ++i) append_utf8(digits, take());
    }
    const auto unit = parse_number<std::uint32_t>(digits, 16);
    if (!unit) bytes_ = before;
    return unit;
  }

  void append_escape(std::uint32_t code) {
    constexpr std::string_view digits = "0123456789abcdef";
    piece_ += "\\U";
    for (unsigned i = 8; i-- > 0;) piece_ += digits[(code >> (4 * i)) & 0xFU];
  }

  static bool is_high(std::uint32_t unit) noexcept { return unit >= 0xD800 && unit < 0xDC00; }
  static bool is_low(std::uint32_t unit) noexcept { return unit >= 0xDC00 && unit < 0xE000; }
  static std::uint32_t combine(std::uint32_t high, std::uint32_t low) noexcept {
    return 0x10000 + ((high - 0xD800) << 10U) + (low - 0xDC00);
  }

  std::uint32_t peek() noexcept {
    const std::string_view before = bytes_;
    const std::uint32_t code = take();
    bytes_ = before;
    return code;
  }

  /// The next character. Broken input gives a code that libyaml refuses.
  std::uint32_t take() noexcept {
    if (bytes_.empty()) return not_a_character;
    if (!utf16_) return take_utf8();
    const std::uint32_t unit = take_utf16_unit();
    if (!is_high(unit)) return unit;
    const std::uint32_t low = take_utf16_unit();
    return is_low(low) ? combine(unit, low) : not_a_character;
  }

  std::uint32_t take_utf8() noexcept {
    const std::size_t length = utf8_length(bytes_);
    const std::uint32_t lead = take_byte();
    if (length < 2) return length == 1 ? lead : not_a_character;
    std::uint32_t code = lead & (0x7FU >> length);
    for (std::size_t i = 1; i < length; ++i) code = (code << 6U) | (take_byte() & 0x3FU);
    return code;
  }

  std::uint32_t take_utf16_unit() noexcept {
    if (bytes_.size() < 2) {
      bytes_ = {};
      return not_a_character;
    }
    const std::uint32_t first = take_byte();
    const std::uint32_t second = take_byte();
    return big_endian_ ? (first << 8U) | second : (second << 8U) | first;
  }

  std::uint32_t take_byte() noexcept {
    const auto byte = static_cast<unsigned char>(bytes_.front());
    bytes_.remove_prefix(1);
    return byte;
  }

  std::string_view bytes_;
  std::string piece_;
  std::size_t depth_ = 0;
  std::size_t values_ = 0;
  std::size_t directives_ = 0;
  State state_ = State::json;
  bool line_start_ = true;
  bool utf16_ = false;
  bool big_endian_ = false;
};

}  // namespace probekit::detail::manifest
