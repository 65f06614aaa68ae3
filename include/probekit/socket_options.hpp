#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <probekit/detail/async/asio_namespace.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {
class TlsProvider;
struct TlsSlotAccess;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit {

/// Which of a host's addresses may be used.
enum class IpFamily : std::uint8_t {
  any,  ///< All, in the resolver's order.
  v4,   ///< IPv4 only.
  v6,   ///< IPv6 only.
};

/// How a network strategy connects. The defaults are the kubelet's.
struct SocketOptions {
  /// Connect to this Unix socket instead of the host and port, which then only name the server.
  /// `$(VAR)` is expanded; a leading `@` means the abstract namespace. Default: use TCP.
  std::string unix_path{};
  /// Which addresses to try.
  IpFamily family = IpFamily::any;
  /// Close with a reset, which leaves no TIME_WAIT to use up ports at very high rates, but makes
  /// some servers log errors. Default: close plainly.
  bool close_by_reset = false;
  /// Keep the connection for the next attempt, in a `Monitor` or a `Prober`, if the protocol can:
  /// HTTP, gRPC and Redis do. Hooks never keep one. Default: a new connection for each attempt.
  bool keep_alive = false;
  /// With `keep_alive`: a connection is replaced at an age between half of this and all of it, so
  /// that a new address or certificate, or a dead listener, is seen. It must be positive.
  Duration max_age = std::chrono::minutes{5};
};

}  // namespace probekit

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A strategy's TLS settings. Fill it with a `Tls{...}` from `<probekit/tls.hpp>`; it is opaque so
/// that a program without TLS needs no OpenSSL.
class TlsSlot {
 public:
  /// No settings.
  TlsSlot() = default;

  /// True if it has been filled.
  explicit operator bool() const noexcept { return provider_ != nullptr; }

 private:
  friend struct detail::TlsSlotAccess;
  explicit TlsSlot(std::shared_ptr<const detail::TlsProvider> provider) noexcept
      : provider_(std::move(provider)) {}

  std::shared_ptr<const detail::TlsProvider> provider_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct TlsSlotAccess {
  static TlsSlot fill(std::shared_ptr<const TlsProvider> provider) noexcept {
    return TlsSlot{std::move(provider)};
  }
  static const std::shared_ptr<const TlsProvider>& provider(const TlsSlot& slot) noexcept {
    return slot.provider_;
  }
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
