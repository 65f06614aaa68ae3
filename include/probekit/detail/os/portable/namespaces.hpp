#pragma once

// Only Linux has namespaces. `Namespaces::of` says so, and then none of these is reached.

#include <sys/types.h>

#include <cerrno>
#include <string>

#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

inline constexpr bool has_namespaces = false;

inline int open_process_directory(int /*pid*/, Descriptor& /*process*/) noexcept { return ENOTSUP; }

inline bool has_ended(int /*process*/) noexcept { return true; }

inline int read_environment(int /*process*/, std::string& /*entries*/) noexcept { return ENOTSUP; }

inline int open_socket_in(int /*process*/, int /*family*/, Descriptor& /*socket*/) noexcept {
  return ENOTSUP;
}

namespace in_child {

inline int enter_namespaces(int /*process*/, bool /*as_its_user*/) noexcept { return ENOTSUP; }

inline pid_t fork_sibling() noexcept { return -1; }

}  // namespace in_child

}  // namespace probekit::detail
