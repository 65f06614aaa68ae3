#pragma once

// Scripted servers that speak HTTP/1 or HTTP/2, with or without TLS.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include <probekit/http_get.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include "network.hpp"
#include "support/server.hpp"

namespace http_test {

using namespace std::chrono_literals;
using support::Connection;

enum class Wire : std::uint8_t { http, https, h2c, h2 };

inline bool is_http2(Wire wire) { return wire == Wire::h2c || wire == Wire::h2; }
inline bool is_secure(Wire wire) { return wire == Wire::https || wire == Wire::h2; }

enum Frame : char { data, headers, priority, reset, settings, promise, ping, goaway };
inline constexpr char end_stream = 1;
inline constexpr char end_headers = 4;

inline std::string frame(char type, char flags, char stream, const std::string& payload = {}) {
  const auto byte = [&](unsigned shift) { return static_cast<char>(payload.size() >> shift); };
  return std::string{byte(16), byte(8), byte(0), type, flags, 0, 0, 0, stream} + payload;
}

inline std::string word(char low) { return {0, 0, 0, low}; }

inline std::string field(const std::string& name, const std::string& value) {
  return '\0' + (static_cast<char>(name.size()) + name) + static_cast<char>(value.size()) + value;
}

inline std::string h2_head(const std::string& status, const std::string& fields = {}) {
  return frame(headers, end_headers, 1, field(":status", status) + fields);
}

// A head that announces `length` bytes of body, and the first two of them.
inline std::string opening(Wire wire, const std::string& length) {
  if (!is_http2(wire)) return "HTTP/1.1 200 OK\r\nContent-Length: " + length + "\r\n\r\nup";
  return frame(settings, 0, 0) + h2_head("200", field("content-length", length)) +
         frame(data, length == "2" ? end_stream : '\0', 1, "up");
}

// A server whose script begins once the request has come.
struct Scene {
  Scene(Wire over, const support::Script& script)
      : server{[over, script](Connection& peer) {
                 // Our last field is Accept, whose value HPACK leaves as it is.
                 peer.read_until(is_http2(over) ? "*/*" : "\r\n\r\n");
                 script(peer);
               },
               options(over)},
        get{.port = server.port(),
            .scheme = is_secure(over) ? pk::Scheme::https : pk::Scheme::http,
            .protocol = over == Wire::h2c ? pk::HttpProtocol::http2 : pk::HttpProtocol::automatic} {
  }

  static support::ServerOptions options(Wire over) {
    if (!is_secure(over)) return {};
    return {.tls = support::ServerTls{.alpn = {over == Wire::h2 ? "h2" : "http/1.1"}}};
  }

  support::Server server;
  pk::HttpGet get;
};

inline support::Script says(const std::string& bytes) {
  return [bytes](Connection& peer) {
    peer.send(bytes);
    peer.read_all();
  };
}

// An attempt whose deadline comes when the test says, so that a busy machine changes nothing.
class Stopwatch {
 public:
  explicit Stopwatch(const pk::HttpGet& get) : prober_{io.get_executor(), get} {
    prober_.async_check(1h, [this](pk::Result outcome) { result = std::move(outcome); });
  }

  template <class Condition>
  void run_until(Condition condition) {
    const auto limit = std::chrono::steady_clock::now() + patience;
    while (!condition()) {
      REQUIRE(std::chrono::steady_clock::now() < limit);
      io.restart();
      io.run_one_for(1ms);
    }
  }

  pk::Result expire() {
    io.restart();
    io.run_for(20ms);  // what the server has sent is read first
    clock_.advance(1h);
    run_until([this] { return result.has_value(); });
    return *result;
  }

  asio::io_context io;
  std::optional<pk::Result> result;

 private:
  pk::testing::VirtualClock clock_{io};
  pk::Prober prober_;
};

}  // namespace http_test
