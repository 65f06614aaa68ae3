#pragma once

// A Windows account has no numeric id, and takes a password to become. So commands run as we do.

#include <cstdint>
#include <optional>
#include <string>

#include <probekit/target.hpp>

namespace probekit::detail {

inline std::optional<User> user_named(const std::string& /*name*/) { return std::nullopt; }

inline std::optional<User> user_with_id(std::uint32_t /*uid*/) { return std::nullopt; }

/// Who this program runs as: the id that POSIX keeps for "no change".
inline User own_user() { return {.uid = UINT32_MAX, .gid = UINT32_MAX}; }

inline bool is_forbidden(const User& user) noexcept {
  return user.uid != UINT32_MAX || user.gid != UINT32_MAX || !user.groups.empty();
}

}  // namespace probekit::detail
