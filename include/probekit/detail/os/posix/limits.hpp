#pragma once

#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <limits>

#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

inline std::size_t soft_limit(decltype(RLIMIT_NOFILE) resource) noexcept {
  rlimit limit{};
  if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  // FreeBSD's `rlim_t` is signed.
  const auto soft = static_cast<std::uint64_t>(limit.rlim_cur);
  return static_cast<std::size_t>(std::min<std::uint64_t>(soft, unlimited - 1));
}

inline std::size_t descriptor_limit() noexcept { return soft_limit(RLIMIT_NOFILE); }

/// The most processes that our user can have. Root is not held to it.
inline std::size_t user_process_limit() noexcept {
  return ::getuid() == 0 ? unlimited : soft_limit(RLIMIT_NPROC);
}

/// From a folder that lists them. With none to spare for reading it, all are open.
inline std::size_t count_descriptors_in(const char* path) noexcept {
  DIR* const folder = ::opendir(path);
  if (folder == nullptr) return is_shortage(errno) ? unlimited : 0;
  std::size_t count = 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
  while (::readdir(folder) != nullptr) ++count;
  ::closedir(folder);
  return count;
}

/// The slow way, for when our descriptors cannot be listed.
inline void close_each_from(int first) noexcept {
  constexpr std::size_t usual_most = std::size_t{1} << 20U;
  const auto end = static_cast<int>(std::min(soft_limit(RLIMIT_NOFILE), usual_most));
  for (int number = first; number < end; ++number) ::close(number);
}

}  // namespace probekit::detail
