#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace probekit {

/// A version of TLS.
enum class TlsVersion : std::uint8_t {
  v1_2,  ///< TLS 1.2, the oldest that the kubelet accepts.
  v1_3,  ///< TLS 1.3.
};

/// PEM in a file, which every reload reads again.
struct PemFile {
  /// Where it is.
  std::string path{};
};

/// PEM in memory.
struct PemText {
  /// The PEM itself.
  std::string text{};
};

/// The machine's trusted roots. `SSL_CERT_FILE` and `SSL_CERT_DIR` are obeyed.
struct SystemRoots {};

/// Where `TlsCredentials` come from.
struct TlsSources {
  /// The certificates to trust. Giving any turns verification on: the server's chain must lead to
  /// one of them, and name the server. Default: verify nothing, as the kubelet does.
  std::variant<std::monostate, PemFile, PemText, SystemRoots> roots{};
  /// Our certificate, then its intermediates, for servers that ask. Default: none.
  std::variant<std::monostate, PemFile, PemText> certificate{};
  /// Its private key, not encrypted. Default: sought in `certificate`.
  std::variant<std::monostate, PemFile, PemText> key{};
};

}  // namespace probekit
