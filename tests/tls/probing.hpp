#pragma once

#include <probekit/detail/tls/session.hpp>
#include <probekit/prober.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/tls.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

#include "support/catch.hpp"
#include "support/certificates.hpp"

namespace probing {

namespace pk = probekit;

inline constexpr std::chrono::seconds patience{20};

inline pk::TlsCredentials load(pk::TlsSources sources) {
  auto credentials = pk::TlsCredentials::load(std::move(sources));
  REQUIRE((credentials ? "" : credentials.error().message) == "");
  return *credentials;
}

inline pk::TlsCredentials trust(const support::Certificate& root) {
  return load({.roots = pk::PemFile{root.cert_file}});
}

inline pk::Result handshake(std::uint16_t port, const pk::Tls& tls, std::string host = {}) {
  return pk::check(pk::TcpSocket{.host = std::move(host), .port = port, .tls = tls}, patience);
}

/// Asks an HTTP server for a path, and passes if the reply holds `expected`.
inline pk::TcpSocket asking(std::uint16_t port, const pk::Tls& tls, const std::string& path,
                            const std::string& expected) {
  pk::TcpSocket socket{.port = port, .tls = tls};
  socket.send = "GET " + path + " HTTP/1.0\r\n\r\n";
  socket.expect = expected;
  return socket;
}

inline void check_tls_failure(const pk::Result& result, const std::string& says) {
  CHECK(result.status == pk::Status::failure);
  CHECK(result.reason == pk::Reason::tls);
  CHECK_THAT(result.message, ContainsSubstring(says));
  CHECK(ERR_peek_error() == 0);
}

}  // namespace probing
