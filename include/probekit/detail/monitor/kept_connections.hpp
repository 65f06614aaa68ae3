#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <probekit/detail/attempt/connection_pool.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

struct ScheduledProbe;

/// The connections that one probe keeps.
struct ProbeConnections {
  ScheduledProbe* probe{nullptr};  // Null once they have been released.
  std::shared_ptr<ConnectionPool> pool{};
  std::unique_ptr<ProbeConnections> next_released{};
};

/// Connections that no probe wants any more. Any thread may add to them under the lock, without
/// allocating, but only the strand may close them.
class ReleasedConnections {
 public:
  ReleasedConnections() = default;
  ReleasedConnections(ReleasedConnections&&) noexcept = default;
  ReleasedConnections& operator=(ReleasedConnections&&) = delete;

  /// One by one, since recursion through a long chain would overflow the stack.
  ~ReleasedConnections() {
    while (first_) first_ = std::move(first_->next_released);
  }

  [[nodiscard]] bool empty() const noexcept { return !first_; }

  /// Takes what `connections` holds, if anything.
  void add(std::unique_ptr<ProbeConnections>& connections) noexcept {
    if (!connections) return;
    connections->probe = nullptr;
    connections->next_released = std::move(first_);
    first_ = std::move(connections);
  }

  void close() noexcept { const ReleasedConnections all{std::move(*this)}; }

 private:
  std::unique_ptr<ProbeConnections> first_;
};

/// Closes up to `count`. The latest go first: probes come round in turn, so the connection that has
/// been idle longest is the next to be needed.
inline void evict(IdleConnections& idle, std::size_t count) noexcept {
  for (; count > 0 && !idle.list.empty(); --count) idle.list.back().evict();
}

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
