#pragma once

// A process's descendants, whatever their sessions. Nothing here allocates, so the subreaper can
// call it.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <csignal>
#include <cstddef>
#include <ctime>
#include <string_view>

#include <probekit/detail/os/linux/process_table.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

struct ProcessStatus {
  /// As `ps` shows it.
  char state = 'X';
  /// 0 if the process has gone.
  pid_t parent = 0;
};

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

inline bool descends_from(pid_t pid, pid_t ancestor) noexcept {
  while (pid > 1) {
    pid = process_status(pid).parent;
    if (pid == ancestor) return pid != 0;
  }
  return false;
}

template <std::invocable<pid_t> Visit>
void for_each_process(const Visit& visit) noexcept {
  const Descriptor proc{::open("/proc", O_RDONLY | O_CLOEXEC)};
  while (visit_next_processes(proc.get(), visit)) {
  }
}

inline void sleep_briefly() noexcept {
  const timespec length{.tv_sec = 0, .tv_nsec = 5'000'000};
  ::nanosleep(&length, nullptr);
}

/// Stops them all, those that are born meanwhile too. False if some still run after many tries.
inline bool pause_descendants(pid_t ancestor) noexcept {
  constexpr int most_tries = 2000;
  for (int tries = 0; tries < most_tries; ++tries) {
    bool some_run = false;
    for_each_process([&](pid_t pid) {
      if (!descends_from(pid, ancestor)) return;
      ::kill(pid, SIGSTOP);
      // One that waits inside the kernel, as for its `vfork` child, stops on its way out.
      const char state = process_status(pid).state;
      some_run = some_run || state == 'R' || state == 'S';
    });
    if (!some_run) return true;
    sleep_briefly();
  }
  return false;
}

inline void resume_descendants(pid_t ancestor) noexcept {
  for_each_process([ancestor](pid_t pid) {
    if (descends_from(pid, ancestor)) ::kill(pid, SIGCONT);
  });
}

}  // namespace probekit::detail
