#pragma once

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <string>

#include <probekit/detail/os/listing.hpp>
#include <probekit/detail/os/posix/limits.hpp>

namespace probekit::detail {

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
  return std::min(user_process_limit(), control_group_process_limit());
}

}  // namespace probekit::detail
