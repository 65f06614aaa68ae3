#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include <probekit/detail/util/text.hpp>

// Small questions about ASCII text.
namespace probekit::detail::manifest {

using Words = std::initializer_list<std::string_view>;

inline bool is_one_of(std::string_view text, Words words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

inline bool is_alphanumeric(char c) { return is_lower(to_lower(c)) || is_digit(c); }

/// True if `text` holds only letters, digits and `others`.
inline bool is_made_of(std::string_view text, std::string_view others) {
  return std::all_of(text.begin(), text.end(), [others](char c) {
    return is_alphanumeric(c) || others.find(c) != std::string_view::npos;
  });
}

inline std::string_view without_indent(std::string_view line) {
  return line.substr((std::min)(line.find_first_not_of(" \t\r"), line.size()));
}

}  // namespace probekit::detail::manifest
