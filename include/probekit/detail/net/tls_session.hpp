#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/async/asio.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

enum class TlsState : std::uint8_t { handshaking, open, closed, failed };

/// The client's side of one TLS connection: bytes in, bytes out. All output is appended.
class TlsSession {
 public:
  TlsSession() = default;
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;
  virtual ~TlsSession() = default;

  /// Takes bytes from the peer; the first call, with none, starts the handshake. Gives all the
  /// plaintext that they complete, even when it ends in `closed` or `failed`.
  virtual TlsState receive(std::string_view bytes, std::string& plaintext, std::string& wire) = 0;

  /// Encrypts, once the session is open. False means `failed`.
  virtual bool send(std::string_view plaintext, std::string& wire) = 0;

  /// Says goodbye with close_notify, if the session is open.
  virtual void close(std::string& wire) = 0;

  /// True once the handshake has completed, whatever came after.
  virtual bool established() const noexcept = 0;

  /// What ALPN chose; empty if nothing.
  virtual std::string_view protocol() const = 0;

  /// Why it `failed`; the message is the bare cause.
  virtual Result fault() const = 0;

  /// What a success over this session should become instead, such as an expiry warning.
  virtual std::optional<Result> warning() const = 0;
};

/// Whom a session is with.
struct TlsPeer {
  /// A name or an IP literal, without brackets. It may be a secret: keep it out of messages.
  std::string_view host;
  std::uint16_t port = 0;
  /// Set if the connection goes to a Unix socket.
  std::string_view unix_path;
  /// Protocols to offer, separated by commas.
  std::string_view alpn;
};

/// What a `TlsSlot` holds. Thread-safe.
class TlsProvider {
 public:
  TlsProvider() = default;
  TlsProvider(const TlsProvider&) = delete;
  TlsProvider& operator=(const TlsProvider&) = delete;
  virtual ~TlsProvider() = default;

  virtual Expected<std::unique_ptr<TlsSession>, Result> open(const Executor& executor,
                                                             const TlsPeer& peer) const = 0;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
