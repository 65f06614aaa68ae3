#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/callback.hpp>
#include <probekit/detail/faults.hpp>
#include <probekit/detail/io/connector.hpp>
#include <probekit/detail/io/pollable.hpp>
#include <probekit/detail/io/route.hpp>
#include <probekit/detail/io/socket_calls.hpp>
#include <probekit/detail/io/tls_session.hpp>
#include <probekit/detail/post.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail {

/// The I/O of one attempt of a network strategy: lookup, connection, TLS and timings. A derived
/// class speaks its protocol by reacting to the `on_` calls with `send`, `dial` and `finish`.
///
/// The attempt's slot owns it and pending work holds it weakly, so it goes when the attempt ends.
/// Start one with `launch<Derived>(attempt, ...)`.
class NetworkAttempt : public PendingIo, public std::enable_shared_from_this<NetworkAttempt> {
 public:
  explicit NetworkAttempt(Attempt attempt) noexcept : attempt_(std::move(attempt)) {}

  template <std::derived_from<NetworkAttempt> Derived, class... Arguments>
  static void launch(const Attempt& attempt, Arguments&&... arguments) {
    const std::shared_ptr<NetworkAttempt> self =
        std::make_shared<Derived>(attempt, std::forward<Arguments>(arguments)...);
    self->on_start();
    if (attempt.finished()) return;
    AttemptAccess::state(attempt)->pending_io = self;
    attempt.slot().assign([self](asio::cancellation_type) { self->on_signal(); });
  }

  bool look() final {
    if (const auto connector = connector_; phase_ == Phase::connecting && !connector->look()) {
      return false;
    }
    for (std::size_t reads = 0; reads < max_reads_at_deadline; ++reads) {
      if (!socket_ || awaiting_room_ || !receive()) break;
    }
    return !awaiting_room_;
  }

 protected:
  /// The time to `dial`.
  virtual void on_start() = 0;

  /// Connected, and past any handshake; `protocol` is what ALPN chose. Reading starts after it.
  virtual void on_connected(std::string_view protocol) = 0;

  /// Bytes came; the view lasts only for the call.
  virtual void on_data(std::string_view bytes) = 0;

  /// All that was given to `send` has been written.
  virtual void on_sent() {}

  /// The connection could not be made, or is over and has been closed. An orderly end, in TLS
  /// with or without close_notify, has no fault. A fault with `Status::unknown` is our own. Its
  /// message is the bare cause, such as "dial tcp 127.0.0.1:80: connect: connection refused".
  virtual void on_closed(std::optional<Result> fault) = 0;

  /// The verdict at the deadline. `overdue` names the phase, and may be unknown: keep that.
  virtual Result on_deadline(Result overdue) { return overdue; }

  const Attempt& attempt() const noexcept { return attempt_; }

  /// Hangs up, then connects. `on_connected` or `on_closed` may come inline. `alpn` is in the
  /// wire format, and must be a literal.
  void dial(std::shared_ptr<const Route> route, std::string_view alpn = {}) {
    hang_up();
    route_ = std::move(route);
    alpn_ = alpn;
    const auto connector =
        std::make_shared<Connector>(attempt_, route_, [weak = weak_from_this()](Dialed&& outcome) {
          if (const auto self = weak.lock()) self->on_dialed(outcome);
        });
    connector_ = connector;
    enter(Phase::connecting);
    connector->start();
  }

  /// Queues bytes, from `on_connected` or `on_data`. They leave in one write when that returns.
  void send(std::string_view bytes) {
    if (bytes.empty() || !socket_) return;
    if (!tls_) {
      outbox_ += bytes;
    } else if (!tls_->send(bytes, outbox_)) {
      write_fault_.emplace(tls_->fault());
    }
  }

  /// Closes the connection, if any. Nothing more is heard of it.
  void hang_up() {
    enter(Phase::idle);
    ++connection_;
    if (socket_ && route_->close_by_reset) {
      reset_at_close(socket_.get());
    } else if (tls_ && !awaiting_room_) {
      // A goodbye in the middle of a half-written record would be noise.
      tls_->close(outbox_);
      if (!outbox_.empty()) ::send(socket_.get(), outbox_.data(), outbox_.size(), quiet_send_flags);
    }
    connector_.reset();
    tls_.reset();
    socket_.close();
    outbox_.clear();
    write_fault_.reset();
    written_ = replies_queued_ = writes_ = 0;
    awaiting_data_ = awaiting_room_ = false;
  }

  /// Hangs up and gives the result, with the timings, and with TLS's warning in place of a success.
  void finish(Result&& result) {
    hang_up();
    if (tls_warning_ && result.status == Status::success) {
      result.status = tls_warning_->status;
      result.reason = tls_warning_->reason;
      result.message = tls_warning_->message;
    }
    result.timings = timings_;
    attempt_.finish(std::move(result));
  }

  /// For a derived class's own handlers: runs `step` if the attempt still wants it.
  template <class Step>
  static void resume(const std::weak_ptr<NetworkAttempt>& weak, Step step) {
    const auto self = weak.lock();
    if (!self || self->attempt_.finished()) return;
    const AbandonOnUnwind guard{self->attempt_};
    step(*self);
  }

 private:
  enum class Phase : std::uint8_t { idle, connecting, handshaking, awaiting_reply, reading };

  /// One read for each turn of the event loop, so that a flood starves nobody.
  static constexpr std::size_t read_size = 16'384;
  /// Enough for all that a socket's buffer has taken in, and little enough to end a flood.
  static constexpr std::size_t max_reads_at_deadline = 64;
  /// Reading pauses while this much that the peer provoked, such as acknowledgements, is unsent.
  static constexpr std::size_t max_replies_queued = 262'144;

  /// A handler that takes `step`, unless this connection has gone by then.
  Callback<> continuation(void (NetworkAttempt::*step)()) {
    return [weak = weak_from_this(), connection = connection_, step,
            guard = AbandonOnUnwind{attempt_}] {
      resume(weak, [&](NetworkAttempt& self) {
        if (connection == self.connection_) (self.*step)();
      });
    };
  }

  void enter(Phase next) {
    if (phase_ == next) return;
    const TimePoint now = attempt_.now();
    if (phase_ == Phase::connecting) connector_->add_timings(timings_);
    if (phase_ == Phase::handshaking) timings_.tls += now - phase_start_;
    if (phase_ == Phase::awaiting_reply && next == Phase::reading) {
      timings_.first_byte += now - phase_start_;
    }
    phase_ = next;
    phase_start_ = now;
  }

  [[gnu::cold]] void on_signal() {
    if (attempt_.finished()) return hang_up();
    const char* const cause =
        phase_ == Phase::handshaking ? "TLS handshake timeout" : "i/o timeout";
    finish(on_deadline(phase_ == Phase::connecting ? connector_->overdue()
                                                   : target_fault(Reason::timeout, {cause})));
  }

  [[gnu::cold]] void fail(Result fault) {
    hang_up();
    on_closed(std::move(fault));
  }

  void on_dialed(Dialed& outcome) {
    if (!outcome) return fail(outcome.error());
    note_move();
    socket_.reset(std::move(*outcome));
    const std::uint32_t connection = connection_;
    if (route_->tls) {
      start_handshake();
    } else {
      enter(Phase::awaiting_reply);
      on_connected({});
    }
    if (connection == connection_) carry_on();
  }

  [[gnu::cold]] void start_handshake() {
    enter(Phase::handshaking);
    auto session = route_->tls->open(attempt_.get_executor(),
                                     {route_->host, route_->port, route_->unix_path(), alpn_});
    if (!session) return fail(session.error());
    tls_ = std::move(*session);
    decrypt({});
  }

  void note_move() const noexcept { AttemptAccess::state(attempt_)->note_move(); }

  void read() {
    awaiting_data_ = false;
    if (!receive()) carry_on();
  }

  /// Reads once, and acts on it. False if there was nothing.
  bool receive() {
    std::array<char, read_size> buffer;  // NOLINT(*-member-init): recv fills what is used
    const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    if (count < 0) fail(transfer_fault("read", errno));
    if (count == 0) on_end_of_stream();
    if (count > 0) on_bytes({buffer.data(), static_cast<std::size_t>(count)});
    return true;
  }

  void on_bytes(std::string_view bytes) {
    const std::uint32_t connection = connection_;
    const std::size_t queued_before = outbox_.size();
    tls_ ? decrypt(bytes) : deliver(bytes);
    if (connection != connection_) return;
    replies_queued_ += outbox_.size() - queued_before;
    carry_on();
  }

  void on_end_of_stream() {
    if (phase_ == Phase::handshaking) return fail(target_fault(Reason::tls, {"EOF"}));
    // A failed write has taken the reset that this read would have reported.
    if (write_fault_) return fail(*write_fault_);
    hang_up();
    on_closed(std::nullopt);
  }

  void deliver(std::string_view bytes) {
    enter(Phase::reading);
    on_data(bytes);
  }

  [[gnu::cold]] void decrypt(std::string_view bytes) {
    const std::uint32_t connection = connection_;
    std::string plaintext;
    const TlsState state = tls_->receive(bytes, plaintext, outbox_);
    if (phase_ == Phase::handshaking && tls_->established()) {
      enter(Phase::awaiting_reply);
      note_move();
      if (!tls_warning_) tls_warning_ = tls_->warning();
      on_connected(std::string{tls_->protocol()});
    }
    if (connection == connection_ && !plaintext.empty()) deliver(plaintext);
    if (connection != connection_) return;
    if (state == TlsState::failed) return fail(tls_->fault());
    if (state == TlsState::closed) on_end_of_stream();
  }

  /// Writes what is queued, then waits for whatever can come next.
  void carry_on() {
    const std::uint32_t connection = connection_;
    const bool asks = !awaiting_room_ && !outbox_.empty();
    if (asks) write();
    if (connection != connection_) return;
    // After another fault in writing, the peer's reply may still be there to read.
    if (write_fault_ && write_fault_->reason != Reason::connection_lost) {
      return fail(*write_fault_);
    }
    if (awaiting_data_ || replies_queued_ > max_replies_queued) return;
    awaiting_data_ = true;
    if (!asks || socket_.is_watched()) return await(Pollable::readable, &NetworkAttempt::read);
    // The reply has often come once the other attempts have had their turn. One read that may
    // find nothing is cheaper than the four calls with which the reactor watches a socket.
    post_to(attempt_.get_executor(), continuation(&NetworkAttempt::read));
  }

  void write() {
    note_move();
    // Nagle's algorithm never holds back the first write, so most probes save this call.
    if (++writes_ == 2) send_without_delay(socket_.get());
    const std::string_view rest = std::string_view{outbox_}.substr(written_);
    const ssize_t count = ::send(socket_.get(), rest.data(), rest.size(), quiet_send_flags);
    const int error = count < 0 && errno != EAGAIN && errno != EINTR ? errno : 0;
    if (count > 0) written_ += static_cast<std::size_t>(count);
    if (error == 0 && written_ < outbox_.size()) {
      awaiting_room_ = true;
      return await(Pollable::writable, &NetworkAttempt::on_room);
    }
    outbox_.clear();
    written_ = replies_queued_ = 0;
    if (error != 0) write_fault_.emplace(transfer_fault("write", error));
    if (error == 0 && phase_ != Phase::handshaking) on_sent();
  }

  void on_room() {
    awaiting_room_ = false;
    carry_on();
  }

  void await(Pollable::Event event, void (NetworkAttempt::*step)()) {
    const int error = socket_.wait(attempt_.get_executor(), event, continuation(step));
    if (error != 0) fail(no_verdict(Reason::out_of_resources, {error_text(error)}));
  }

  Attempt attempt_;
  std::shared_ptr<const Route> route_;
  std::string_view alpn_;
  std::shared_ptr<Connector> connector_;
  Pollable socket_;
  std::unique_ptr<TlsSession> tls_;
  std::string outbox_;
  std::size_t written_ = 0;
  std::size_t replies_queued_ = 0;
  std::size_t writes_ = 0;
  std::optional<Result> write_fault_;
  std::optional<Result> tls_warning_;
  Timings timings_;
  TimePoint phase_start_;
  /// Changes at each hang-up, so that the rest of a step knows when its connection has gone.
  std::uint32_t connection_ = 0;
  Phase phase_ = Phase::idle;
  bool awaiting_data_ = false;
  bool awaiting_room_ = false;
};

}  // namespace probekit::detail
