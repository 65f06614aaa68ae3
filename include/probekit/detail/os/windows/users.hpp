#pragma once

// A Windows account has no numeric id, and takes a password to become. So commands run as we do.

#include <cstdint>
#include <optional>
#include <string>

#include <probekit/target.hpp>

namespace probekit::detail {

inline std::optional<ProcessUser> user_named(const std::string& /*name*/) { return std::nullopt; }

inline std::optional<ProcessUser> user_with_id(std::uint32_t /*uid*/) { return std::nullopt; }

/// Who this program runs as: the id that POSIX keeps for "no change".
inline ProcessUser own_user() { return {.uid = UINT32_MAX, .gid = UINT32_MAX}; }

inline bool is_forbidden(const ProcessUser& user) noexcept {
  return user.uid != UINT32_MAX || user.gid != UINT32_MAX || !user.groups.empty();
}

}  // namespace probekit::detail
