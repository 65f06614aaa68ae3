#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/health_server.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/ports.hpp"
#include "support/resources.hpp"

namespace serving {

namespace pk = probekit;
using namespace std::chrono_literals;

inline pk::HealthCheck passing(std::string name) {
  return {std::move(name), [] { return pk::Expected<void>{}; }};
}

inline pk::HealthCheck failing(std::string name, std::string why) {
  return {std::move(name), [error = pk::Error{std::move(why)}] { return error; }};
}

inline pk::HealthServer started(pk::Expected<pk::HealthServer> server) {
  if (!server) FAIL(server.error());
  return std::move(*server);
}

inline std::string request_for(std::string_view target) {
  return "GET " + std::string{target} + " HTTP/1.1\r\nHost: test\r\n\r\n";
}

/// The status code, a space, and the body.
inline std::string summary(const std::string& reply) {
  const std::size_t end_of_head = reply.find("\r\n\r\n");
  if (end_of_head == std::string::npos) return "no reply: " + reply;
  return reply.substr(9, 4) + reply.substr(end_of_head + 4);
}

/// A blocking client.
class Client {
 public:
  explicit Client(std::uint16_t port, const std::string& address = "127.0.0.1")
      : socket_(support::connect_socket(address, port)) {}

  bool connected() const { return static_cast<bool>(socket_); }
  int descriptor() const { return socket_.get(); }

  bool send(std::string_view bytes) const {
    return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }

  /// Whether a reply, or the end, has come within `time`.
  bool has_news(std::chrono::milliseconds time = 0ms) const {
    pollfd entry{.fd = socket_.get(), .events = POLLIN, .revents = 0};
    return ::poll(&entry, 1, static_cast<int>(time.count())) == 1;
  }

  std::string read_all() const {
    if (!connected()) return "not connected";
    std::string all;
    std::array<char, 65536> buffer{};
    while (has_news(20s)) {
      const ssize_t size = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
      if (size <= 0) return all;
      all.append(buffer.data(), static_cast<std::size_t>(size));
    }
    return "still open after: " + all;
  }

 private:
  support::Descriptor socket_;
};

inline std::string ask(std::uint16_t port, std::string_view target) {
  const Client client{port};
  client.send(request_for(target));
  return summary(client.read_all());
}

/// A server on virtual time, which runs only when the test lets it.
struct Stepped {
  explicit Stepped(pk::HealthServerOptions options = {})
      : server{started(pk::HealthServer::start(io.get_executor(), std::move(options)))} {}

  /// Runs the server, with no time passing, until `condition` holds.
  template <class Condition>
  bool until(Condition condition) {
    return support::eventually(
        [&] {
          clock.advance(0s);
          return condition();
        },
        120s);
  }

  bool until_news(const Client& client) {
    return until([&] { return client.has_news(); });
  }

  /// A client that the server has accepted.
  Client accepted() {
    const int before = support::Resources::now().descriptors;
    Client client{server->port()};
    REQUIRE(until([&] { return support::Resources::now().descriptors == before + 2; }));
    return client;
  }

  /// The whole reply to a request.
  std::string exchange(std::string_view request) {
    const Client client{server->port()};
    client.send(request);
    return read_all(client);
  }

  std::string ask(std::string_view target) { return summary(exchange(request_for(target))); }

  /// Runs the server until `client` has read to the end. A reset adds "<reset>".
  std::string read_all(const Client& client) {
    std::string all;
    std::array<char, 65536> buffer{};
    REQUIRE(until([&] {
      while (client.has_news()) {
        const ssize_t size = ::recv(client.descriptor(), buffer.data(), buffer.size(), 0);
        if (size < 0) all += "<reset>";
        if (size <= 0) return true;
        all.append(buffer.data(), static_cast<std::size_t>(size));
        clock.advance(0s);
      }
      return false;
    }));
    return all;
  }

  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  std::optional<pk::HealthServer> server;
};

}  // namespace serving
