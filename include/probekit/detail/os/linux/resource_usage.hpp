#pragma once

// What this process may have, and what it has.

#include <dirent.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <fstream>
#include <limits>
#include <string>

#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

inline std::size_t soft_limit(decltype(RLIMIT_NOFILE) resource) noexcept {
  rlimit limit{};
  if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<std::size_t>(limit.rlim_cur);
}

struct DescriptorUsage {
  std::size_t limit = 0;
  /// Zero if the system will not tell.
  std::size_t open = 0;
};

inline DescriptorUsage descriptor_usage() noexcept {
  constexpr const char* path = "/proc/self/fd";
  DescriptorUsage usage{.limit = soft_limit(RLIMIT_NOFILE)};
  // Since Linux 6.2 the folder's size is the count. Listing 20,000 takes many milliseconds.
  if (struct stat status{}; ::stat(path, &status) == 0 && status.st_size > 0) {
    usage.open = static_cast<std::size_t>(status.st_size);
  } else if (DIR* const folder = ::opendir(path)) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
    while (::readdir(folder) != nullptr) ++usage.open;
    ::closedir(folder);
  } else if (is_shortage(errno)) {
    usage.open = usage.limit;
  }
  return usage;
}

/// The least `pids.max` of the control groups that we are in, and can see.
inline std::size_t control_group_process_limit() {
  std::size_t least = unlimited;
  std::ifstream groups{"/proc/self/cgroup"};
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":pids:") == std::string::npos) continue;
    const std::string root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/pids";
    std::string group = line.substr(std::min(line.find('/'), line.size())) + '/';
    for (; !group.empty(); group.erase(group.rfind('/') + 1)) {
      if (std::size_t limit = 0; std::ifstream{root + group + "pids.max"} >> limit) {
        least = std::min(least, limit);
      }
      group.pop_back();
    }
  }
  return least;
}

/// The most processes that we and our children can be.
inline std::size_t process_limit() {
  // Root is not held to RLIMIT_NPROC.
  const std::size_t own = ::getuid() == 0 ? unlimited : soft_limit(RLIMIT_NPROC);
  return std::min(own, control_group_process_limit());
}

}  // namespace probekit::detail
