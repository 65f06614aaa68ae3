#pragma once

#include <cstddef>
#include <limits>

#include <probekit/detail/os/windows/api.hpp>

namespace probekit::detail {

inline constexpr std::size_t unlimited = (std::numeric_limits<std::size_t>::max)();

/// A process can have this many handles. Memory and ports run out long before.
inline std::size_t descriptor_limit() noexcept { return std::size_t{1} << 24U; }

inline std::size_t count_descriptors() noexcept {
  DWORD count = 0;
  return ::GetProcessHandleCount(::GetCurrentProcess(), &count) != FALSE ? count : 0;
}

}  // namespace probekit::detail
