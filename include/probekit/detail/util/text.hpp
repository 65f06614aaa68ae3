#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace probekit::detail {

constexpr char to_lower(char c) noexcept {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

inline std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = to_lower(c);
  return lower;
}

constexpr bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }

constexpr bool equals_ignoring_case(std::string_view a, std::string_view b) noexcept {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return to_lower(x) == to_lower(y); });
}

/// The number that the whole of `text` spells, if it fits.
template <std::integral Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) noexcept {
  Number number{};
  const char* const first = std::to_address(text.begin());
  const char* const last = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(first, last, number, base);
  if (error != std::errc{} || stop != last) return std::nullopt;
  return number;
}

inline std::string concat(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text += part;
  return text;
}

inline std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

/// Appends as much of `more` as keeps `text` within `limit` bytes.
inline void append_capped(std::string& text, std::string_view more, std::size_t limit) {
  if (text.size() < limit) text += more.substr(0, limit - text.size());
}

/// The length of the well-formed UTF-8 sequence that `text` starts with; 0 if there is none.
constexpr std::size_t utf8_length(std::string_view text) noexcept {
  if (text.empty()) return 0;
  const auto byte = [text](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (text.size() < length) return 0;
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
  }
  const bool overlong = (lead == 0xE0 && byte(1) < 0xA0) || (lead == 0xF0 && byte(1) < 0x90);
  const bool not_a_character = (lead == 0xED && byte(1) > 0x9F) || (lead == 0xF4 && byte(1) > 0x8F);
  return overlong || not_a_character ? 0 : length;
}

/// Removes and returns the first character, or one byte that is not UTF-8.
constexpr std::string_view take_character(std::string_view& text) {
  const std::string_view character = text.substr(0, std::max<std::size_t>(utf8_length(text), 1));
  text.remove_prefix(character.size());
  return character;
}

/// True for a character that a terminal acts on: C0, DEL, C1, line separators, text direction.
constexpr bool is_control(std::string_view character) noexcept {
  if (character.size() == 1) return character < " " || character == "\x7F";
  const auto within = [character](std::string_view prefix, unsigned first, unsigned last) {
    const unsigned final_byte = static_cast<unsigned char>(character.back());
    return character.starts_with(prefix) && final_byte >= first && final_byte <= last;
  };
  return within("\xC2", 0x80, 0x9F) || within("\xE2\x80", 0xA8, 0xAE) ||
         within("\xE2\x81", 0xA6, 0xA9);
}

inline void append_escaped_byte(std::string& text, char c) {
  constexpr std::string_view digits = "0123456789abcdef";
  const auto byte = static_cast<unsigned char>(c);
  switch (c) {
    case '\n':
      text += "\\n";
      break;
    case '\r':
      text += "\\r";
      break;
    case '\t':
      text += "\\t";
      break;
    default:
      text += {'\\', 'x', digits[byte >> 4U], digits[byte & 0xFU]};
  }
}

/// Appends the character that `text` starts with, escaped if need be, and gives its length.
inline std::size_t append_unusual(std::string& line, std::string_view text) {
  const std::string_view character = take_character(text);
  if (utf8_length(character) != 0 && !is_control(character)) {
    line += character;
  } else {
    for (const char c : character) append_escaped_byte(line, c);
  }
  return character.size();
}

/// One line of valid UTF-8 with no control character; `also_escaped`, in ASCII, get a backslash.
inline std::string escape_controls(std::string_view text, std::string_view also_escaped = {}) {
  std::string line;
  while (!text.empty()) {
    const char c = text.front();
    const bool is_plain = c >= ' ' && c <= '~';
    if (is_plain && also_escaped.find(c) != std::string_view::npos) line += '\\';
    if (is_plain) line += c;
    text.remove_prefix(is_plain ? 1 : append_unusual(line, text));
  }
  return line;
}

/// `text` in double quotes, as Go's %q puts it in the kubelet's messages.
inline std::string quote(std::string_view text) {
  return concat({"\"", escape_controls(text, "\"\\"), "\""});
}

}  // namespace probekit::detail
