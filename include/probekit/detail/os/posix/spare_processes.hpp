#pragma once

#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <mutex>
#include <span>

#include <probekit/detail/os/posix/blocked_signals.hpp>

namespace probekit::detail {

inline constexpr std::size_t max_spare_processes_tried = 32;

/// Whether `wanted` more processes could start now. Many of the limits cannot be read, or count
/// other programs too, but all of them count threads. So it starts that many, for a moment.
inline bool has_spare_processes(std::size_t wanted) noexcept {
  const auto wait_at = [](void* gate) -> void* {
    const std::lock_guard passed{*static_cast<std::mutex*>(gate)};
    return nullptr;
  };
  std::array<pthread_t, max_spare_processes_tried> threads{};
  wanted = std::min(wanted, threads.size());
  std::mutex gate;
  std::size_t started = 0;
  {
    const BlockedSignals blocked;
    const std::lock_guard closed{gate};
    while (started < wanted && ::pthread_create(&threads[started], nullptr, wait_at, &gate) == 0) {
      ++started;
    }
  }
  for (const pthread_t thread : std::span{threads}.first(started)) ::pthread_join(thread, nullptr);
  return started == wanted;
}

}  // namespace probekit::detail
