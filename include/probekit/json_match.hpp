#pragma once

// Matches on JSON. This header alone needs nlohmann JSON, so probekit.hpp leaves it out.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <nlohmann/json.hpp>
#include <probekit/detail/util/json_text.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/match.hpp>

namespace probekit::detail {

inline std::string shown_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Null if there is nothing there. nlohmann's own lookups throw on some indices.
inline const nlohmann::json* find_json(const nlohmann::json& root, const JsonPath& path) {
  const nlohmann::json* value = &root;
  for (const std::string& step : path) {
    if (value->is_array()) {
      const auto index = parse_number<std::size_t>(step);
      if (!index || *index >= value->size() || step != std::to_string(*index)) return nullptr;
      value = &(*value)[*index];
    } else if (const auto member = value->find(step); member != value->end()) {
      value = &*member;
    } else {
      return nullptr;
    }
  }
  return value;
}

}  // namespace probekit::detail

namespace probekit {

/// Matches a JSON text that has a value at `pointer` (RFC 6901, as in `/checks/0/status`) for which
/// `predicate` is true. `description` names such a value for messages, as in `a number below 5`.
/// Text that is cut, is not JSON or is nested over 128 deep fails both this and its negation.
[[nodiscard]] inline Expected<Match> json_satisfies(
    std::string_view pointer, std::string_view description,
    std::function<bool(const nlohmann::json&)> predicate) {
  auto parsed = detail::parse_json_pointer(pointer);
  if (!parsed) {
    return Error{"invalid JSON pointer " + detail::quote(pointer) +
                 ": begin it with /, and within a name write ~0 for ~ and ~1 for /"};
  }
  auto examine = [path = std::move(*parsed), test = std::move(predicate)](
                     std::string_view text, bool whole) -> MatchFinding {
    if (!whole) return {};
    if (detail::is_nested_too_deep(text)) {
      return {.problem = "it is nested over " + std::to_string(detail::max_json_depth) + " deep"};
    }
    const auto root = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    // nlohmann takes a NUL for the end.
    if (root.is_discarded() || text.find('\0') != std::string_view::npos) {
      return {.problem = text.empty() ? "it is empty" : "it is not JSON"};
    }
    const nlohmann::json* const value = detail::find_json(root, path);
    if (value == nullptr) return {.matches = false, .found = "nothing there"};
    return {.matches = test(*value), .found = detail::shown_json(*value)};
  };
  return Match{detail::concat({"have ", description, " at ", detail::quote(pointer)}),
               std::move(examine)};
}

/// As `json_satisfies`, for a value that equals `value`: `json_equals("/status", "UP")`.
[[nodiscard]] inline Expected<Match> json_equals(std::string_view pointer,
                                                 const nlohmann::json& value) {
  return json_satisfies(pointer, detail::shown_json(value),
                        [value](const nlohmann::json& found) { return found == value; });
}

}  // namespace probekit
