#pragma once

#include <optional>
#include <string>
#include <vector>

namespace probekit::detail {

/// Nothing: the roots are in files.
inline std::optional<std::vector<std::string>> read_root_store() { return std::nullopt; }

}  // namespace probekit::detail
