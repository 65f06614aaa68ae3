#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/net/connection.hpp>
#include <probekit/detail/net/connector.hpp>
#include <probekit/detail/net/phase_timer.hpp>
#include <probekit/detail/net/route.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The I/O of one attempt, on one connection at a time: it dials, shakes hands, reads and writes,
/// and times each phase. Pending work holds it weakly.
class Transport : public PendingIo, public std::enable_shared_from_this<Transport> {
 public:
  bool look() final {
    connect();
    if (const auto connector = connector_; connector && !connector->look()) return false;
    for (std::size_t reads = 0; reads < max_reads_at_deadline; ++reads) {
      if (!connection_ || connection_->awaits_room() || !receive()) break;
    }
    return !dial_pending_ && (!connection_ || !connection_->awaits_room());
  }

 protected:
  explicit Transport(Attempt given) noexcept : attempt_(std::move(given)) {}

  /// `tls` is null in clear text.
  virtual void on_connected(const TlsSession* tls) = 0;
  virtual void on_data(std::string_view bytes) = 0;
  virtual void on_sent() = 0;
  /// The connection has gone by then.
  virtual void on_closed(std::optional<Result> fault) = 0;

  const Attempt& attempt() const noexcept { return attempt_; }
  /// That of the latest connection.
  const Route& route() const noexcept { return *route_; }
  /// Null if there is none.
  Connection* connection() const noexcept { return connection_.get(); }
  const PeerAddress& address() const noexcept { return address_; }
  bool awaits_input() const noexcept { return awaiting_input_; }
  const Timings& timings() noexcept { return phases_.timings(); }

  /// Wraps a handler, which is then not called once the attempt has ended.
  template <class Work>
  auto while_running(Work work) {
    return [weak = weak_from_this(), work, guard = AbandonOnUnwind{attempt_}](auto... /*ignored*/) {
      const auto self = weak.lock();
      if (!self || self->attempt_.finished()) return;
      const AbandonOnUnwind running{self->attempt_};
      work();
    };
  }

  /// Calls `work`, then does the I/O that it has asked for.
  template <class Work>
  void act(Work work) {
    const std::uint32_t hang_ups = hang_ups_;
    work();
    if (hang_ups == hang_ups_) carry_on();
  }

  void dial(std::shared_ptr<const Route> to, std::string alpn) {
    hang_up();
    route_ = std::move(to);
    alpn_ = std::move(alpn);
    address_ = {};
    dial_pending_ = true;
    if (!std::exchange(has_dialled_, true)) return connect();
    // A dial can end inline, and lead to the next: the loop must get a turn in between.
    post_to(attempt_.get_executor(), continuation(&Transport::connect));
  }

  /// Goes on with an earlier attempt's connection, if there is one.
  void adopt(std::shared_ptr<const Route> to, std::unique_ptr<Connection> kept) {
    route_ = std::move(to);
    connection_ = std::move(kept);
    if (connection_) address_ = connection_->address();
    enter(Phase::awaiting_reply);
  }

  void start_tls(const TlsProvider& tls, std::string_view alpn) {
    enter(Phase::handshaking);
    auto session =
        tls.open(attempt_.get_executor(), {route_->host, route_->port, route_->unix_path(), alpn});
    if (!session) return lose(session.error());
    if (connection_) connection_->start_tls(std::move(*session));
  }

  /// Needs a connection.
  void send(std::string&& bytes, bool awaited) {
    if (awaited) note_move();
    if (bytes.empty()) return;
    owes_on_sent_ = true;
    connection_->send(std::move(bytes));
  }

  /// Gives up the connection without closing it.
  std::unique_ptr<Connection> release() {
    enter(Phase::idle);
    ++hang_ups_;
    stop_connecting();
    replies_queued_ = 0;
    awaiting_input_ = dial_pending_ = owes_on_sent_ = false;
    return std::move(connection_);
  }

  void hang_up() {
    if (const auto released = release()) released->say_goodbye();
  }

  /// What to report if the deadline comes now.
  Result overdue() const {
    if (connector_) return connector_->overdue();
    const bool handshaking = phases_.phase() == Phase::handshaking;
    return target_fault(Reason::timeout, {handshaking ? "TLS handshake timeout" : "i/o timeout"});
  }

 private:
  using Phase = ConnectionPhase;

  /// Enough for all that a socket's buffer has taken in, and little enough to end a flood.
  static constexpr std::size_t max_reads_at_deadline = 64;
  /// Reading pauses while this much that the peer provoked, such as acknowledgements, is unsent.
  static constexpr std::size_t max_replies_queued = 262'144;

  /// A handler that calls `next`, unless this connection has gone by then.
  Callback<> continuation(void (Transport::*next)()) {
    return while_running([this, hang_ups = hang_ups_, next] {
      if (hang_ups == hang_ups_) (this->*next)();
    });
  }

  void connect() {
    if (!std::exchange(dial_pending_, false)) return;
    const auto connector =
        std::make_shared<Connector>(attempt_, route_, [weak = weak_from_this()](Dialed&& outcome) {
          if (const auto self = weak.lock()) self->on_dialed(outcome);
        });
    connector_ = connector;
    connector->start();
  }

  void on_dialed(Dialed& outcome) {
    if (!outcome) return lose(outcome.error());
    address_ = connector_->address();
    stop_connecting();
    connection_ =
        std::make_unique<Connection>(std::move(*outcome), address_, route_->close_by_reset);
    act([this] { route_->tls ? start_tls(*route_->tls, alpn_) : begin(); });
  }

  void begin() {
    note_move();
    enter(Phase::awaiting_reply);
    on_connected(connection_->tls());
  }

  void lose(std::optional<Result> fault) {
    hang_up();
    on_closed(std::move(fault));
  }

  void on_readable() {
    awaiting_input_ = false;
    if (!receive()) carry_on();
  }

  /// Reads once, and acts on it. False if there was nothing.
  bool receive() {
    if (!connection_) return false;
    const std::uint32_t hang_ups = hang_ups_;
    const std::size_t unsent = connection_->unsent();
    Connection::Input input;
    if (!connection_->read(input)) return false;
    if (input.completes_handshake) begin();
    if (hang_ups == hang_ups_ && !input.bytes.empty()) {
      enter(Phase::reading);
      on_data(input.bytes);
    }
    if (hang_ups == hang_ups_ && input.ended) lose(std::move(input.fault));
    if (hang_ups != hang_ups_ || !connection_) return true;
    replies_queued_ += connection_->unsent() - unsent;
    carry_on();
    return true;
  }

  /// Writes what is queued, then waits for whatever can come next.
  void carry_on() {
    const bool writes = connection_ && connection_->unsent() != 0 && !connection_->awaits_room();
    if ((writes && !write()) || !connection_) return;
    if (auto fault = connection_->fatal_fault()) return lose(std::move(fault));
    if (awaiting_input_ || replies_queued_ > max_replies_queued) return;
    awaiting_input_ = true;
    is_waiting(connection_->await_input(attempt_.get_executor(), writes,
                                        continuation(&Transport::on_readable)));
  }

  /// True if the connection is still the same afterwards.
  bool write() {
    if (connection_->is_handshaking() || connection_->awaits_room()) note_move();
    const std::uint32_t hang_ups = hang_ups_;
    const Connection::Written written = connection_->write();
    if (written != Connection::Written::part) replies_queued_ = 0;
    if (written == Connection::Written::all && std::exchange(owes_on_sent_, false)) on_sent();
    if (hang_ups != hang_ups_) return false;
    // What `on_sent` has added waits too, so that a conversation cannot keep the executor.
    return connection_->unsent() == 0 ||
           is_waiting(
               connection_->await_room(attempt_.get_executor(), continuation(&Transport::on_room)));
  }

  void on_room() {
    if (connection_ && write()) carry_on();
  }

  bool is_waiting(int error) {
    if (error != 0) lose(no_verdict(Reason::out_of_resources, {error_text(error)}));
    return error == 0;
  }

  void note_move() const noexcept { AttemptAccess::state(attempt_)->note_move(); }

  void enter(Phase next) {
    if (phases_.phase() != next) phases_.enter(next, attempt_.now());
  }

  void stop_connecting() noexcept {
    if (const auto connector = std::exchange(connector_, nullptr))
      connector->add_timings(phases_.timings());
  }

  Attempt attempt_;
  std::shared_ptr<const Route> route_;
  std::string alpn_;
  std::shared_ptr<Connector> connector_;
  std::unique_ptr<Connection> connection_;
  PhaseTimer phases_;
  PeerAddress address_;
  std::size_t replies_queued_ = 0;
  /// Lets the rest of a function know when its connection has gone.
  std::uint32_t hang_ups_ = 0;
  bool awaiting_input_ = false;
  bool has_dialled_ = false;
  bool dial_pending_ = false;
  bool owes_on_sent_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
