#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstddef>
#include <span>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

/// Our own standard descriptors, and their places in `SpawnSettings::standard`.
inline constexpr int standard_input = STDIN_FILENO;
inline constexpr int standard_output = STDOUT_FILENO;
inline constexpr int standard_error = STDERR_FILENO;

inline bool set_blocking(int pipe, bool blocking) noexcept {
  return ::fcntl(pipe, F_SETFL, blocking ? 0 : O_NONBLOCK) == 0;
}

/// 0 at the end, and negative on failure.
inline std::ptrdiff_t read_some(int pipe, std::span<char> buffer) noexcept {
  return ::read(pipe, buffer.data(), buffer.size());
}

inline std::size_t bytes_waiting(int pipe) noexcept {
  int waiting = 0;
  return ::ioctl(pipe, FIONREAD, &waiting) == 0 ? static_cast<std::size_t>(waiting) : 0;
}

inline bool has_writer(int pipe) noexcept {
  pollfd state{.fd = pipe, .events = POLLIN, .revents = 0};
  return ::poll(&state, 1, 0) >= 0 && (state.revents & POLLHUP) == 0;
}

}  // namespace probekit::detail
