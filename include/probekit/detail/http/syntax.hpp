#pragma once

// The small pieces of HTTP's grammar that requests, replies and URLs share.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <probekit/detail/util/text.hpp>

namespace probekit::detail::http {

inline constexpr std::size_t npos = std::string_view::npos;

constexpr bool is_one_of(char c, std::string_view set) { return set.find(c) != npos; }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr bool is_control_byte(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_alnum(char c) { return is_letter(c) || is_digit(c); }
constexpr bool is_token_char(char c) {
  return is_alnum(c) || c == '-' || is_one_of(c, "!#$%&'*+.^_`|~");
}

inline bool is_token(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_token_char);
}

inline bool is_field_value(std::string_view text) {
  return std::none_of(text.begin(), text.end(),
                      [](char c) { return is_control_byte(c) && c != '\t'; });
}

constexpr std::string_view trim_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Removes and returns what comes before the first `separator`, or everything if there is none.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix((std::min)(text.size(), front.size() + 1));
  return front;
}

// Whether a comma-separated list has `item`, in any case.
inline bool list_has(std::string_view list, std::string_view item) {
  while (!list.empty()) {
    if (equals_ignoring_case(trim_blanks(take_until(list, ',')), item)) return true;
  }
  return false;
}

// The same, but blanks part items too, as where Go reads a request's Connection header.
inline bool has_word(std::string_view text, std::string_view word) {
  std::string list{text};
  std::replace_if(list.begin(), list.end(), is_blank, ',');
  return list_has(list, word);
}

}  // namespace probekit::detail::http
