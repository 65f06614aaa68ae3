#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include <probekit/detail/util/words.hpp>

// The lines of an input, before any parser has seen them.
namespace probekit::detail::manifest {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Removes and returns the first line, with its LF, CRLF or CR.
inline std::string_view take_line(std::string_view& text) {
  std::size_t size = 0;
  while (size < text.size() && text[size] != '\n' && text[size] != '\r') ++size;
  const std::string_view line = text.substr(0, size + (text.substr(size, 2) == "\r\n" ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix((std::min)(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

inline std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

inline bool is_blank_or_comment(std::string_view line) {
  const std::string_view text = trimmed(line);
  return text.empty() || text.starts_with('#');
}

/// True if `text` starts with a `...` line after which a document begins without `---`.
inline bool ends_before_bare_document(std::string_view text) {
  if (!text.starts_with("...") || !is_blank_or_comment(take_line(text).substr(3))) return false;
  while (!text.empty()) {
    const std::string_view line = without_mark(take_line(text));
    if (is_blank_or_comment(line)) continue;
    return !line.starts_with("---") && !line.starts_with("...") && !line.starts_with('%');
  }
  return false;
}

}  // namespace probekit::detail::manifest
