#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "support/posix.hpp"

struct ssl_st;
struct ssl_ctx_st;

namespace support {

/// The server's end of one connection. Every call blocks, and returns early when the peer goes
/// away or the server is destroyed; a read then gives what had arrived, which may be nothing.
class Connection {
 public:
  /// `stop` is a descriptor that becomes readable when the server is destroyed.
  Connection(Descriptor socket, int stop, int index);

  /// Which of the server's connections this is, from zero.
  int index() const { return index_; }

  /// Whatever arrives next; empty at the end.
  std::string read_some();
  std::string read(std::size_t size);
  /// Up to and including `delimiter`.
  std::string read_until(std::string_view delimiter);
  /// An HTTP/1 request's head, with the body that its Content-Length announces.
  std::string read_request();
  /// Everything until the peer closes.
  std::string read_all();

  /// False if the peer has gone.
  bool send(std::string_view bytes);

  /// Sleeps. False if the server is being destroyed.
  bool pause(std::chrono::milliseconds time) const;
  /// Stays open and silent, reading nothing, until the server is destroyed.
  void hold() const;
  /// Ends our direction only.
  void shutdown_send();
  /// Closes in good order, as returning from the script does.
  void close();
  /// Closes with no TLS close_notify.
  void drop();
  /// Closes with a TCP reset.
  void reset();

  /// Whether the peer ended with a reset.
  bool was_reset() const { return was_reset_; }

  /// `Server` calls this.
  void use_for_tls(ssl_ctx_st* context) { tls_context_ = context; }
  /// Performs the server's side of a TLS handshake.
  bool start_tls();
  /// Asks for a new handshake, which TLS has up to 1.2. The next read goes on with it.
  void renegotiate();
  /// What the handshake settled; each is empty if there was none.
  std::string alpn() const;
  std::string server_name() const;
  std::string client_name() const;

 private:
  bool wait(short events) const;
  bool should_retry(long result, short events);
  bool fill();
  std::string take(std::size_t size);

  Descriptor socket_;
  int stop_;
  int index_;
  ssl_ctx_st* tls_context_ = nullptr;
  std::shared_ptr<ssl_st> tls_;
  std::string buffer_;
  bool was_reset_ = false;
};

}  // namespace support
