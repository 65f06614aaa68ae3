#pragma once

// Only Linux has namespaces. `Namespaces::of` says so, and then none of these is reached.

#include <cerrno>
#include <string>

#include <probekit/detail/os/windows/descriptor.hpp>

namespace probekit::detail {

inline constexpr bool has_namespaces = false;

inline int open_process_directory(int /*pid*/, Descriptor& /*process*/) noexcept { return ENOTSUP; }

inline bool has_ended(NativeSocket /*process*/) noexcept { return true; }

inline int read_environment(NativeSocket /*process*/, std::string& /*entries*/) noexcept {
  return ENOTSUP;
}

inline int open_socket_in(NativeSocket /*process*/, int /*family*/,
                          Descriptor& /*socket*/) noexcept {
  return ENOTSUP;
}

}  // namespace probekit::detail
