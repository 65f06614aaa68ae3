#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <probekit/match.hpp>

namespace agent {

using JsonValue = std::variant<std::nullptr_t, std::int64_t, double, std::string, bool>;
using JsonObject = std::vector<std::pair<std::string_view, JsonValue>>;

/// One line of ASCII, line feed included. Bytes that are not UTF-8 become U+FFFD.
std::string json_line(const JsonObject& object);

/// Matches JSON whose value at `pointer` is the string `value`, or is what `value` means as JSON.
/// It throws a `UsageError` if the pointer is wrong.
probekit::Match json_match(const std::string& pointer, const std::string& value);

}  // namespace agent
