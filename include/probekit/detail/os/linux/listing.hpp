#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/limits.hpp>
#include <probekit/detail/os/posix/process.hpp>

namespace probekit::detail {

/// Visits the next hundred or so names that are numbers in a folder of /proc. False at its end.
template <std::invocable<int> Visit>
bool visit_next_numbers(int folder, const Visit& visit) noexcept {
  // The kernel's layout, which musl does not declare.
  struct Entry {
    std::uint64_t inode;
    std::int64_t next;
    std::uint16_t size;
    std::uint8_t type;
    std::array<char, 256> name;
  };
  alignas(Entry) char entries[4096];  // NOLINT(*-avoid-c-arrays)
  // With room to spare, since an entry is shorter than its type.
  const long size = ::syscall(SYS_getdents64, folder, entries, sizeof entries - sizeof(Entry));
  for (long offset = 0; offset < size;) {
    const auto* const entry = reinterpret_cast<const Entry*>(entries + offset);
    int number = 0;
    for (const char* digit = entry->name.data(); *digit >= '0' && *digit <= '9'; ++digit) {
      number = number * 10 + (*digit - '0');
    }
    if (number != 0) visit(number);
    offset += entry->size;
  }
  return size > 0;
}

template <std::invocable<pid_t> Visit>
void for_each_process(const Visit& visit) noexcept {
  const Descriptor proc{::open("/proc", O_RDONLY | O_CLOEXEC)};
  while (visit_next_numbers(proc.get(), visit)) {
  }
}

inline ProcessStatus process_status(pid_t pid) noexcept {
  std::array<char, 32> path{"/proc/"};
  char* const number = std::find(path.begin(), path.end(), '\0');
  std::copy_n("/stat", sizeof "/stat", std::to_chars(number, number + 16, pid).ptr);
  const Descriptor file{::open(path.data(), O_RDONLY | O_CLOEXEC)};
  std::array<char, 128> text{};
  const ssize_t size = ::read(file.get(), text.data(), text.size());
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  const std::string_view line{text.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
  const std::size_t name_end = line.rfind(')');
  if (name_end == std::string_view::npos || name_end + 4 >= line.size()) return {};
  ProcessStatus status{.state = line[name_end + 2]};
  std::from_chars(&text[name_end + 4], text.data() + size, status.parent);
  return status;
}

/// Closes each of our descriptors from `first` on, which is above 0.
inline void close_listed_from(int first) noexcept {
  ::close(first);  // Which frees one for the folder.
  const Descriptor folder{::open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder) return close_each_from(first);
  const auto close = [&](int number) {
    if (number >= first && number != folder.get()) ::close(number);
  };
  while (visit_next_numbers(folder.get(), close)) {
  }
}

/// How many descriptors we have open; 0 if the system will not tell. Not for the subreaper.
inline std::size_t count_descriptors() noexcept {
  constexpr const char* path = "/proc/self/fd";
  // Since Linux 6.2 the folder's size is the count. Listing 20,000 takes many milliseconds.
  if (struct stat status{}; ::stat(path, &status) == 0 && status.st_size > 0) {
    return static_cast<std::size_t>(status.st_size);
  }
  return count_descriptors_in(path);
}

}  // namespace probekit::detail
