#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace agent {

using JsonValue = std::variant<std::nullptr_t, std::int64_t, double, std::string>;
using JsonObject = std::vector<std::pair<std::string_view, JsonValue>>;

/// One line of ASCII, line feed included. Bytes that are not UTF-8 become U+FFFD.
std::string json_line(const JsonObject& object);

}  // namespace agent
