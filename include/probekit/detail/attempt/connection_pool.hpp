#pragma once

// Kept connections belong to whoever runs the attempts, not to the prepared check. So a check stays
// immutable, and may be shared between threads and contexts, or outlive them.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/shutdown_hook.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/detail/util/intrusive_list.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// What a pool knows of a connection. Destroying it closes the connection.
class PooledConnection : public ListNode {
 public:
  PooledConnection() = default;
  PooledConnection(const PooledConnection&) = delete;
  PooledConnection& operator=(const PooledConnection&) = delete;
  virtual ~PooledConnection() = default;

  /// Tells apart the parts of a combination.
  virtual const void* key() const noexcept = 0;
  /// Whether it is of no more use.
  virtual bool is_spent(TimePoint now) const noexcept = 0;
  /// Has its pool let go of it.
  virtual void evict() noexcept = 0;
};

/// The connections of all a monitor's probes that are between attempts, in the order in which they
/// became so.
struct IdleConnections {
  IntrusiveList<PooledConnection> list;
  /// Any thread may read it.
  std::atomic<std::size_t> count{0};
};

/// The idle connections of one probe. Use and destroy it on the executor of its attempts.
class ConnectionPool {
 public:
  /// Nothing waits on the connections of this one, so its context can run out of work.
  explicit ConnectionPool(const Executor& executor) : hook_(executor, [this] { clear(); }) {}

  /// The connections of this one are read while they are idle. `listener` is called when one that
  /// watches has news, or is lost, and so wants an attempt before the next tick.
  ConnectionPool(const Executor& executor, IdleConnections& all, Callback<> listener)
      : all_(&all), listener_(std::move(listener)), hook_(executor, [this] { clear(); }) {}

  ConnectionPool(const ConnectionPool&) = delete;
  ConnectionPool& operator=(const ConnectionPool&) = delete;
  ~ConnectionPool() { clear(); }

  bool listens() const noexcept { return all_ != nullptr; }

  /// The caller holds a reference for the length of the call.
  void notify() const { listener_(); }

  void put(std::shared_ptr<PooledConnection> connection) { idle_.push_back(std::move(connection)); }

  /// From here to `end_attempt` its connections are the attempt's to account for.
  void begin_attempt() noexcept {
    for (const auto& connection : idle_) uncount(*connection);
  }

  /// Only for a pool that listens.
  void end_attempt() noexcept {
    for (const auto& connection : idle_) {
      if (connection->is_linked()) continue;
      all_->list.push_back(*connection);
      ++all_->count;
    }
  }

  /// Null if there is none. It closes all that are spent, since some may never be asked for again.
  std::shared_ptr<PooledConnection> take(const void* key, TimePoint now) noexcept {
    for (std::size_t index = idle_.size(); index-- > 0;) {
      if (idle_[index]->is_spent(now)) remove(*idle_[index]);
    }
    const auto found = std::ranges::find(idle_, key, &PooledConnection::key);
    return found != idle_.end() ? remove(**found) : nullptr;
  }

  /// `connection` must be in this pool.
  std::shared_ptr<PooledConnection> remove(PooledConnection& connection) noexcept {
    const auto found =
        std::ranges::find_if(idle_, [&](const auto& held) { return held.get() == &connection; });
    std::shared_ptr<PooledConnection> removed = std::move(*found);
    idle_.erase(found);
    uncount(connection);
    return removed;
  }

 private:
  void uncount(PooledConnection& connection) noexcept {
    if (connection.is_linked()) --all_->count;
    connection.unlink();
  }

  void clear() noexcept {
    while (!idle_.empty()) remove(*idle_.back());
  }

  std::vector<std::shared_ptr<PooledConnection>> idle_;
  IdleConnections* all_ = nullptr;
  Callback<> listener_;
  ShutdownHook hook_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
