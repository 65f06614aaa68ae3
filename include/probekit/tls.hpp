#pragma once

#include <memory>
#include <optional>
#include <string>

#include <probekit/detail/async/asio_namespace.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/duration.hpp>
#include <probekit/error.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/tls_options.hpp>

namespace probekit::detail::tls::inline PROBEKIT_ASIO_NAMESPACE {
class ReloadableContext;
}  // namespace probekit::detail::tls::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Roots to verify servers with, and a certificate to show them. Copies share one state, so one
/// `reload` reaches every probe that has a copy. All members are thread-safe.
class TlsCredentials {
 public:
  /// None: verify nothing, show nothing.
  TlsCredentials() = default;

  /// Reads and checks `sources`. It blocks while it reads, so that attempts never have to: load
  /// once, and share the outcome.
  [[nodiscard]] PROBEKIT_DECL static Expected<TlsCredentials> load(TlsSources sources);

  /// Reads the files again, or takes new `sources`, for attempts that start from now on. On an
  /// error the old credentials stay in use. Credentials that have roots cannot lose them.
  [[nodiscard]] PROBEKIT_DECL Expected<void> reload(std::optional<TlsSources> sources = {}) const;

 private:
  friend struct Tls;

  std::shared_ptr<detail::tls::ReloadableContext> shared_;
};

/// TLS for a network strategy: `.tls = Tls{...}`. The defaults are the kubelet's, so
/// the server is NOT verified unless `credentials` hold roots.
struct Tls {
  /// Roots and a client certificate. Default: neither.
  TlsCredentials credentials{};
  /// The name or IP address that the certificate must hold, if there are roots; a name is also sent
  /// as SNI. It is taken as written, without `$(VAR)`. Default: the host that is dialled.
  std::string server_name{};
  /// The oldest version to accept.
  TlsVersion min_version = TlsVersion::v1_2;
  /// A success becomes a warning if the server's certificate ends within this time, or has ended.
  /// Zero: never.
  Duration expiry_warning{};
  /// Resume the last session with the same server, which saves much of the handshake's cost, but
  /// sees its certificate only every ten minutes. Default: a full handshake each time.
  bool resume_sessions = false;

  /// Fills a strategy's `tls` member.
  PROBEKIT_DECL operator TlsSlot() const;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/tls/tls.ipp>
#endif
