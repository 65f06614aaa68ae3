#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/certificates.hpp"
#include "support/connection.hpp"

namespace support {

struct ServerTls {
  Certificate certificate = certificates().server;
  /// Protocols to choose from, best first. With none in common, none is chosen.
  std::vector<std::string> alpn{};
  /// If set, clients must show a certificate that this authority signed.
  std::string client_ca_file{};
  /// OpenSSL's number for the highest version, such as 0x0303 for TLS 1.2. Zero: the latest.
  int max_version = 0;
  /// If false, the script calls `Connection::start_tls` when it is time.
  bool at_once = true;
};

struct ServerOptions {
  /// A loopback address, or the absolute path of a Unix socket.
  std::string address = "127.0.0.1";
  /// Zero: a free one.
  std::uint16_t port = 0;
  std::optional<ServerTls> tls{};
};

/// What the server does with a connection. It runs on a thread of its own, so it must not use
/// Catch2's assertions: call `Server::record`, and assert on `Server::recorded`.
using Script = std::function<void(Connection&)>;

/// A server that runs a script for each connection, after the TLS handshake if there is one.
class Server {
 public:
  explicit Server(Script script, const ServerOptions& options = {});
  /// Answers each HTTP/1 request with these exact bytes, records the request, and closes.
  explicit Server(std::string reply, const ServerOptions& options = {});
  /// Wakes the scripts that are blocked in a `Connection` call, and waits for them.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  std::uint16_t port() const;

  /// How many connections were accepted, and how many of those are still being served.
  int connections() const;
  int open_connections() const;

  /// Keeps a note for the test. Thread-safe.
  void record(std::string note);
  /// The notes so far, after waiting up to ten seconds for there to be `at_least`.
  std::vector<std::string> recorded(std::size_t at_least = 0) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace support
