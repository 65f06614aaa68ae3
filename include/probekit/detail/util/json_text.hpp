#pragma once

// What JSON matches need to know of a text before a parser sees it.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace probekit::detail {

/// nlohmann JSON copies, compares and prints by recursion.
inline constexpr std::ptrdiff_t max_json_depth = 128;

inline bool is_nested_too_deep(std::string_view json) noexcept {
  std::ptrdiff_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size() && depth <= max_json_depth; ++at) {
    const char c = json[at];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++at;
    if (!in_string && (c == '[' || c == '{')) ++depth;
    if (!in_string && (c == ']' || c == '}')) --depth;
  }
  return depth > max_json_depth;
}

using JsonPath = std::vector<std::string>;

/// None unless it is as RFC 6901 says.
inline std::optional<JsonPath> parse_json_pointer(std::string_view pointer) {
  if (!pointer.empty() && !pointer.starts_with('/')) return std::nullopt;
  JsonPath path;
  for (std::size_t at = 0; at < pointer.size(); ++at) {
    if (pointer[at] == '/') {
      path.emplace_back();
    } else if (pointer[at] != '~') {
      path.back() += pointer[at];
    } else if (const std::string_view code = pointer.substr(++at, 1); code == "0" || code == "1") {
      path.back() += code == "0" ? '~' : '/';
    } else {
      return std::nullopt;
    }
  }
  return path;
}

}  // namespace probekit::detail
