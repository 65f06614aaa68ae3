#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

#include <probekit/detail/os/posix/descriptor.hpp>

namespace probekit::detail {

/// Unmaps what a line of /proc/self/maps describes, if it is shared: "begin-end rw-s ...".
inline void unmap_if_shared(const char* line) noexcept {
  char* rest = nullptr;
  const auto begin = static_cast<std::uintptr_t>(std::strtoull(line, &rest, 16));
  if (*rest != '-') return;
  const auto end = static_cast<std::uintptr_t>(std::strtoull(rest + 1, &rest, 16));
  // Code may be mapped as shared too, and must stay.
  const std::string_view permissions = std::string_view{rest}.substr(0, sizeof " rw-s" - 1);
  if (permissions.ends_with("-s")) ::munmap(std::bit_cast<void*>(begin), end - begin);
}

/// For a fork that lives on: a shared mapping would keep the host's file open, and its `flock`
/// held. It allocates nothing.
inline void unmap_shared_mappings() noexcept {
  const Descriptor maps{::open("/proc/self/maps", O_RDONLY | O_CLOEXEC)};
  std::array<char, 4096> text{};
  std::array<char, 64> line{};
  std::size_t length = 0;
  for (ssize_t size = 0; (size = ::read(maps.get(), text.data(), text.size())) > 0;) {
    for (const char byte : std::span{text}.first(static_cast<std::size_t>(size))) {
      if (length < line.size() - 1) line[length++] = byte;
      if (byte != '\n') continue;
      line[length] = '\0';
      length = 0;
      unmap_if_shared(line.data());
    }
  }
}

}  // namespace probekit::detail
