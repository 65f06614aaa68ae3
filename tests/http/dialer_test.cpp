// A dialer's own trouble is no verdict on the target, in any network strategy.

#include <cerrno>
#include <chrono>
#include <memory>
#include <string>
#include <system_error>

#include <probekit/grpc.hpp>
#include <probekit/http_get.hpp>
#include <probekit/tcp_socket.hpp>

#include "support/catch.hpp"
#include "support/server.hpp"

namespace dialer_test {
namespace {

namespace pk = probekit;

constexpr std::chrono::seconds patience{20};

/// Connects `good_dials` times, and then reports `error`.
struct TroubledDialer {
  asio::error_code error{};
  int good_dials = 0;
  std::shared_ptr<int> dials = std::make_shared<int>();

  void connect(pk::Socket& socket, const pk::Endpoint& endpoint, pk::ConnectHandler done) const {
    if (++*dials > good_dials) return done(error);
    pk::DefaultDialer{}.connect(socket, endpoint, std::move(done));
  }
};

class SandboxCategory final : public std::error_category {
 public:
  const char* name() const noexcept override { return "sandbox"; }
  std::string message(int /*value*/) const override { return "the sandbox is gone"; }
};

void check_unknown(const pk::Result& result, pk::Reason reason, const std::string& cause) {
  INFO(result);
  CHECK(result.status == pk::Status::unknown);
  CHECK(result.reason == reason);
  CHECK_THAT(result.message, EndsWith(": dialer: " + cause));
}

}  // namespace

TEST_CASE("a dialer's own trouble is unknown, and keeps its cause") {
  const support::Server server{"HTTP/1.1 302 Found\r\nLocation: /b\r\nContent-Length: 0\r\n\r\n"};
  const auto check_all = [&](asio::error_code error, pk::Reason reason, const std::string& cause) {
    const auto check_one = [&](const auto& strategy, int dials) {
      check_unknown(pk::check(strategy, patience), reason, cause);
      CHECK(*strategy.dialer.dials == dials);
    };
    const asio::error_code own = pk::dialer_error(error);
    check_one(pk::BasicTcpSocket<TroubledDialer>{.dialer = {own}, .port = server.port()}, 1);
    check_one(pk::BasicGrpc<TroubledDialer>{.dialer = {own}, .port = server.port()}, 1);
    check_one(pk::BasicHttpGet<TroubledDialer>{.dialer = {own}, .port = server.port()}, 1);
    check_one(pk::BasicHttpGet<TroubledDialer>{.dialer = {own, 1}, .port = server.port()}, 2);
  };
  static const SandboxCategory sandbox;
  check_all({EPERM, asio::system_category()}, pk::Reason::agent_error, "operation not permitted");
  check_all(std::make_error_code(std::errc::connection_refused), pk::Reason::agent_error,
            "connection refused");
  check_all(std::error_code{EMFILE, std::system_category()}, pk::Reason::out_of_resources,
            "too many open files");
  check_all(std::error_code{EMFILE, sandbox}, pk::Reason::agent_error, "the sandbox is gone");
}

TEST_CASE("an error that a dialer does not claim is the target's") {
  const support::Server server{""};
  const pk::BasicTcpSocket<TroubledDialer> strategy{.dialer = {{EPERM, asio::system_category()}},
                                                    .port = server.port()};
  CHECK(pk::check(strategy, patience).status == pk::Status::failure);
}

TEST_CASE("dialer_error can pass through dialers that wrap each other") {
  const asio::error_code cause{EPERM, asio::system_category()};
  CHECK(pk::dialer_error(pk::dialer_error(cause)) == pk::dialer_error(cause));
  CHECK(pk::dialer_error(cause).message() == cause.message());
  CHECK(pk::dialer_error({}) == asio::error_code{});
}

}  // namespace dialer_test
