#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <probekit/conversation.hpp>
#include <probekit/detail/async/clock.hpp>
#include <probekit/detail/attempt/connection_pool.hpp>
#include <probekit/detail/net/any_conversation.hpp>
#include <probekit/detail/net/connection.hpp>
#include <probekit/detail/net/route.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// From half of `max_age` to all of it, so that connections made together do not end together.
inline Duration spread_age(Duration max_age, std::uint64_t noise) noexcept {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  constexpr Duration::rep steps = 1024;
  const auto step = static_cast<Duration::rep>((noise * golden_ratio) >> 54U);
  return max_age - max_age / (2 * steps) * step;
}

/// A connection and its conversation between attempts, each of which borrows the two.
class KeptConnection final : public PooledConnection,
                             public std::enable_shared_from_this<KeptConnection> {
 public:
  KeptConnection(Executor executor, std::shared_ptr<const Route> route,
                 std::weak_ptr<ConnectionPool> pool)
      : executor_(std::move(executor)),
        clock_(&service_of<Clock>(executor_)),
        route_(std::move(route)),
        pool_(std::move(pool)),
        made_(clock_->now()),
        expiry_(later(made_, spread_age(route_->max_age(), noise()))) {}

  KeptConnection(const KeptConnection&) = delete;
  KeptConnection& operator=(const KeptConnection&) = delete;
  ~KeptConnection() override { close(); }

  const void* key() const noexcept override { return route_.get(); }

  bool is_spent(TimePoint now) const noexcept override {
    return !has_change(now) && (!connection_ || now >= expiry_);
  }

  void evict() noexcept override {
    if (const auto pool = pool_.lock()) pool->remove(*this);
  }

  /// Takes the two back, and goes into `pool`.
  void store(ConnectionPool& pool, std::unique_ptr<Connection> connection,
             std::unique_ptr<AnyConversation> conversation, bool watches) {
    connection_ = std::move(connection);
    conversation_ = std::move(conversation);
    watches_ = watches && pool.listens();
    if (!pool.listens() || await_input()) pool.put(shared_from_this());
  }

  /// Its wait for input has been cancelled along with an attempt's.
  void forget_wait() noexcept { waiting_ = false; }

  /// Deals with what the event loop has not yet reported, so that it cannot pass for a reply.
  /// Gives the result that the server has announced since the last attempt, if there is one.
  std::optional<Result> catch_up(TimePoint now) {
    while (connection_ && !has_change(now) && receive()) {
    }
    if (!has_change(now)) change_.reset();
    return std::exchange(change_, std::nullopt);
  }

  /// Null if it has closed.
  std::unique_ptr<Connection> lend_connection() noexcept { return std::move(connection_); }
  std::unique_ptr<AnyConversation> lend_conversation() noexcept { return std::move(conversation_); }

 private:
  /// An announced result that no attempt has collected by then is asked for afresh.
  static constexpr Duration change_lifetime = std::chrono::seconds{1};
  /// A watch that is lost sooner is left to the next tick, or a server could have us dial for ever.
  static constexpr Duration shortest_watch = std::chrono::seconds{1};
  /// What a server may send an idle connection in a second. Each read counts for a KiB more.
  static constexpr std::size_t max_idle_input = std::size_t{1} << 20U;
  static constexpr std::size_t cost_of_read = 1024;

  std::uint64_t noise() const noexcept {
    return std::hash<const void*>{}(this) +
           static_cast<std::uint64_t>(made_.time_since_epoch().count());
  }

  bool has_change(TimePoint now) const noexcept {
    return change_ && now - changed_at_ <= change_lifetime;
  }

  /// The wait stays while an attempt has the connection, which spares that attempt a system call.
  bool await_input() {
    if (waiting_) return true;
    waiting_ = connection_->await_input(executor_, false, [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->on_readable();
    }) == 0;
    return waiting_;
  }

  void on_readable() {
    waiting_ = false;
    const auto pool = pool_.lock();
    if (!pool || !connection_) return;
    on_unwind(
        [this] {
          receive();
          if (connection_ && !await_input()) close();
        },
        [this] { evict(); });
    const TimePoint now = clock_->now();
    if (has_change(now)) return pool->notify();
    if (connection_) return;
    evict();
    if (watches_ && now - made_ >= shortest_watch) pool->notify();
  }

  /// Reads once, and acts on it. False if there was nothing.
  bool receive() {
    Connection::Input input;
    if (!connection_->read(input)) return false;
    // What TLS sends for itself, such as a ticket, is no news to the conversation.
    const bool goes_on = admits(input.bytes.size()) && (input.bytes.empty() || tell(input.bytes));
    if (!goes_on || !connection_->flush()) close();
    return true;
  }

  bool admits(std::size_t size) noexcept {
    if (const TimePoint now = clock_->now(); now >= input_counted_until_) {
      input_counted_until_ = now + std::chrono::seconds{1};
      input_ = 0;
    }
    input_ += size + cost_of_read;
    return input_ <= max_idle_input;
  }

  /// False if the connection is to be closed.
  bool tell(std::string_view bytes) {
    using enum NetworkStep::Action;
    const NetworkEvent event{.bytes = bytes, .now = clock_->now()};
    NetworkStep step = conversation_->tell(NetworkEventKind::idle, event);
    if (watches_ && (step.action == watch || step.action == finish)) {
      change_ = std::move(step.result);
      changed_at_ = event.now;
    }
    if (!step.bytes.empty()) connection_->send(std::move(step.bytes));
    return step.action == read || step.action == send || step.action == watch;
  }

  void close() noexcept {
    if (connection_) connection_->say_goodbye();
    connection_.reset();
  }

  Executor executor_;
  const Clock* clock_;
  /// It also keeps whatever the conversation refers to.
  std::shared_ptr<const Route> route_;
  std::weak_ptr<ConnectionPool> pool_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<AnyConversation> conversation_;
  std::optional<Result> change_;
  TimePoint made_;
  TimePoint expiry_;
  TimePoint changed_at_;
  TimePoint input_counted_until_ = (TimePoint::min)();
  std::size_t input_ = 0;
  bool watches_ = false;
  bool waiting_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
