#pragma once

#include <chrono>
#include <concepts>
#include <thread>

namespace support {

/// Polls until `condition` holds. False if it still does not after `limit`.
template <std::predicate Condition>
bool eventually(Condition condition, std::chrono::milliseconds limit = std::chrono::seconds{10}) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  return true;
}

}  // namespace support
