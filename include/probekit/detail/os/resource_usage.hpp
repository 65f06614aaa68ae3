#pragma once

// What this process may have, and what it has.

#include <cstddef>

#include <probekit/detail/os/system.hpp>

#if defined(PROBEKIT_OS_WINDOWS)
#include <probekit/detail/os/windows/resource_usage.hpp>
#elif defined(PROBEKIT_OS_LINUX_CALLS)
#include <probekit/detail/os/linux/resource_usage.hpp>
#else
#include <probekit/detail/os/portable/resource_usage.hpp>
#endif

namespace probekit::detail {

struct DescriptorUsage {
  std::size_t limit = 0;
  /// Zero if the system will not tell, and perhaps more than the limit.
  std::size_t open = 0;
};

inline DescriptorUsage descriptor_usage() noexcept {
  return {.limit = descriptor_limit(), .open = count_descriptors()};
}

}  // namespace probekit::detail
