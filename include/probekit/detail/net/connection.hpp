#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/post.hpp>
#include <probekit/detail/net/socket_calls.hpp>
#include <probekit/detail/net/tls_session.hpp>
#include <probekit/detail/os/pollable.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// A connected socket, its TLS and what waits to be sent. It never blocks and calls nobody back but
/// from a wait, and it knows no attempt, so it can outlive one.
class Connection {
 public:
  /// What one read brought. It owns its bytes, so the connection may go while they are used.
  class Input {
   public:
    Input() = default;  // NOLINT(*-member-init): recv fills what is used
    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;

    std::string_view bytes;
    bool completes_handshake = false;
    /// Nothing more will come. An orderly end, in TLS with or without close_notify, has no fault.
    bool ended = false;
    std::optional<Result> fault;

   private:
    friend class Connection;
    // One read for each turn of the event loop, so that a flood starves nobody.
    std::array<char, 16'384> buffer_;
    std::string plaintext_;
  };

  Connection(Descriptor socket, const PeerAddress& peer, bool close_by_reset) noexcept
      : socket_(std::move(socket)), address_(peer), close_by_reset_(close_by_reset) {}

  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() = default;

  /// Ends it politely, as far as that can be done at once.
  void say_goodbye() {
    if (close_by_reset_) return reset_at_close(socket_.get());
    // A goodbye in the middle of a half-written record would be noise.
    if (!tls_ || awaiting_room_) return;
    tls_->close(outbox_);
    if (!outbox_.empty()) send_some(socket_.get(), outbox_);
  }

  const PeerAddress& address() const noexcept { return address_; }
  /// Null in clear text.
  const TlsSession* tls() const noexcept { return tls_.get(); }
  bool is_handshaking() const noexcept { return tls_ && !tls_->established(); }
  std::size_t unsent() const noexcept { return outbox_.size() - written_; }
  bool awaits_room() const noexcept { return awaiting_room_; }

  /// What ends the connection without another read. After a lost connection the peer's reply may
  /// still be there to read.
  std::optional<Result> fatal_fault() const {
    return fault_ && fault_->reason != Reason::connection_lost ? fault_ : std::nullopt;
  }

  void start_tls(std::unique_ptr<TlsSession> session) {
    tls_ = std::move(session);
    std::string nothing;
    if (tls_->receive({}, nothing, outbox_) == TlsState::failed) fault_ = tls_->fault();
  }

  /// Queues bytes for `write`.
  void send(std::string bytes) {
    if (tls_) {
      if (!tls_->send(bytes, outbox_)) fault_ = tls_->fault();
    } else if (outbox_.empty()) {
      outbox_ = std::move(bytes);
    } else {
      outbox_ += bytes;
    }
  }

  enum class Written : std::uint8_t { all, part, failed };

  Written write() {
    // Nagle's algorithm never holds back the first write, so most probes save this call.
    if (++writes_ == 2) send_without_delay(socket_.get());
    const std::ptrdiff_t count =
        send_some(socket_.get(), std::string_view{outbox_}.substr(written_));
    const int error = count < 0 && !would_block() ? last_error() : 0;
    if (count > 0) written_ += static_cast<std::size_t>(count);
    awaiting_room_ = error == 0 && unsent() != 0;
    if (awaiting_room_) return Written::part;
    outbox_.clear();
    written_ = 0;
    if (error != 0) fault_ = transfer_fault("write", error);
    return error == 0 ? Written::all : Written::failed;
  }

  /// Writes what is queued, without waiting. True if all went, and the connection can go on.
  bool flush() { return !ended_ && !fault_ && (unsent() == 0 || write() == Written::all); }

  /// False if there was nothing to read.
  bool read(Input& input) {
    const bool handshaking = is_handshaking();
    const std::ptrdiff_t count = receive_some(socket_.get(), input.buffer_);
    if (count < 0 && would_block()) return false;
    if (count < 0) input.fault = transfer_fault("read", last_error());
    input.ended = count <= 0;
    if (count > 0) input.bytes = {input.buffer_.data(), static_cast<std::size_t>(count)};
    if (count > 0 && tls_) decrypt(input);
    input.completes_handshake = handshaking && !is_handshaking();
    if (input.ended && !input.fault) {
      // A failed write has taken the reset that this read would have reported.
      input.fault = is_handshaking() ? target_fault(Reason::tls, {"EOF"}) : fault_;
    }
    ended_ = input.ended;
    return true;
  }

  /// Calls `ready` when a `read` may bring something. Gives 0 or an errno.
  int await_input(const Executor& executor, bool just_wrote, Callback<> ready) {
    if (!just_wrote || socket_.is_watched()) {
      return socket_.wait(executor, Pollable::readable, std::move(ready));
    }
    // The reply has often come once the other attempts have had their turn. One read that may
    // find nothing is cheaper than the four calls with which the reactor watches a socket.
    post_to(executor, std::move(ready));
    return 0;
  }

  /// Calls `ready` when a `write` may get further. Gives 0 or an errno.
  int await_room(const Executor& executor, Callback<> ready) {
    awaiting_room_ = true;
    return socket_.wait(executor, Pollable::writable, std::move(ready));
  }

  void cancel_waits() { socket_.cancel(); }

 private:
  void decrypt(Input& input) {
    const TlsState state = tls_->receive(input.bytes, input.plaintext_, outbox_);
    input.bytes = input.plaintext_;
    input.ended = state == TlsState::failed || state == TlsState::closed;
    if (state == TlsState::failed) input.fault = tls_->fault();
  }

  Pollable socket_;
  PeerAddress address_;
  std::unique_ptr<TlsSession> tls_;
  std::string outbox_;
  std::optional<Result> fault_;
  std::size_t written_ = 0;
  std::size_t writes_ = 0;
  bool close_by_reset_;
  bool awaiting_room_ = false;
  bool ended_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
