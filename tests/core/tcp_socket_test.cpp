#include <unistd.h>

#include <cerrno>
#include <string>

#include <asio/ip/tcp.hpp>

#include <probekit/tcp_socket.hpp>
#include <probekit/testing/fakes.hpp>

#include "common.hpp"
#include "support/files.hpp"
#include "support/ports.hpp"
#include "support/real_servers.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

using pk::Reason;
using pk::Status;

namespace {

void just_accept(support::Connection& /*connection*/) {}

struct FailingDialer {
  int error = 0;
  void connect(pk::Socket& /*socket*/, const pk::Endpoint& /*endpoint*/,
               const pk::ConnectHandler& done) const {
    done({error, asio::system_category()});
  }
};

/// Picks the port it dials as its source, as the kernel may by chance.
struct SelfDialer {
  static void connect(pk::Socket& socket, const pk::Endpoint& endpoint, pk::ConnectHandler done) {
    socket.open(endpoint.protocol());
    socket.set_option(asio::socket_base::reuse_address{true});
    socket.bind(endpoint);
    pk::DefaultDialer{}.connect(socket, endpoint, std::move(done));
  }
};

struct WrappingDialer {
  static void connect(pk::Socket& socket, const pk::Endpoint& endpoint, pk::ConnectHandler done) {
    pk::DefaultDialer{}.connect(socket, endpoint, std::move(done));
  }
};

}  // namespace

TEST_CASE("an open port passes, however it is named") {
  const support::Server server{just_accept};
  const pk::Target target{
      .ports = {{"web", server.port()}},
      .env = {{"NAME", "web"}, {"PORT", std::to_string(server.port())}, {"HOST", "localhost"}}};
  for (const pk::Port& port : {pk::Port{server.port()}, {"web"}, {"$(NAME)"}, {"$(PORT)"}}) {
    check_success(pk::check(pk::TcpSocket{.host = "$(HOST)", .port = port}, target, ample));
  }
  check_success(pk::check(pk::BasicTcpSocket<WrappingDialer>{.port = server.port()}, ample));
}

TEST_CASE("a closed port is refused, in the kubelet's words") {
  const support::RefusingPort closed;
  const auto result = pk::check(pk::TcpSocket{.port = closed.port()}, ample);
  check_verdict(result, Status::failure, Reason::refused);
  CHECK(result.message ==
        "dial tcp 127.0.0.1:" + std::to_string(closed.port()) + ": connect: connection refused");
  check_verdict(pk::check(pk::BasicTcpSocket<WrappingDialer>{.port = closed.port()}, ample),
                Status::failure, Reason::refused);
}

TEST_CASE("a port that never accepts times out and leaves nothing open") {
  const support::StalledPort stalled;
  const support::LeakCheck leaks;
  const auto result = check_virtually(pk::TcpSocket{.port = stalled.port()});
  check_verdict(result, Status::failure, Reason::timeout);
  CHECK(result.timings.connect == 1s);
  check_verdict(check_virtually(pk::BasicTcpSocket<WrappingDialer>{.port = stalled.port()}),
                Status::failure, Reason::timeout);
  CHECK(leaks.found() == "");
}

TEST_CASE("a port with no number is unknown") {
  for (const pk::Port& port : {pk::Port{}, {65'536}, {-1}, {"web"}, {"0"}}) {
    check_verdict(pk::check(pk::TcpSocket{.port = port}), Status::unknown, Reason::unknown_port);
  }
  const auto strict = pk::check(pk::TcpSocket{.port = "$(PORT)"}, {.expansion = {.strict = true}});
  check_verdict(strict, Status::unknown, Reason::invalid_setup);
  CHECK(strict.message == "variable \"PORT\" is not defined");
}

TEST_CASE("a secret host or port stays out of messages") {
  const support::RefusingPort closed;
  const pk::Target target{.env = {{"H", "127.0.0.1"}, {"P", std::to_string(closed.port())}},
                          .secrets = {"H", "P"}};
  CHECK(pk::check(pk::TcpSocket{.host = "$(H)", .port = "$(P)"}, target, ample).message ==
        "dial tcp $(H):$(P): connect: connection refused");
}

TEST_CASE("IPv6, and the choice of family") {
  const support::Server server{just_accept, {.address = "::1"}};
  const auto reach = [&](const char* host, pk::IpFamily family) {
    return pk::check(
        pk::TcpSocket{.host = host, .port = server.port(), .socket = {.family = family}}, ample);
  };
  check_success(reach("::1", pk::IpFamily::any));
  check_success(reach("localhost", pk::IpFamily::v6));
  check_verdict(reach("::1", pk::IpFamily::v4), Status::failure, Reason::name_not_found);
}

TEST_CASE("a socket that connected to itself counts as refused") {
  const support::RefusingPort closed;
  check_verdict(pk::check(pk::BasicTcpSocket<SelfDialer>{.port = closed.port()}, ample),
                Status::failure, Reason::refused);
}

TEST_CASE("sockets close plainly unless a reset is asked for") {
  const bool by_reset = GENERATE(false, true);
  support::Server server{[&server](support::Connection& connection) {
    connection.read_all();
    server.record(connection.was_reset() ? "reset" : "plain");
  }};
  check_success(pk::check(
      pk::TcpSocket{.port = server.port(), .socket = {.close_by_reset = by_reset}}, ample));
  CHECK(server.recorded(1) == std::vector<std::string>{by_reset ? "reset" : "plain"});
}

TEST_CASE("a Unix socket") {
  const support::TempDir directory;
  const support::Server server{just_accept, {.address = directory / "live.sock"}};
  const pk::Target target{.env = {{"DIR", directory.path()}}};
  const auto reach = [&](const std::string& path) {
    return pk::check(pk::TcpSocket{.socket = {.unix_path = path}}, target, ample);
  };
  check_success(reach("$(DIR)/live.sock"));
  check_verdict(reach("$(DIR)/gone.sock"), Status::failure, Reason::refused);
  check_verdict(reach("$(DIR)/" + std::string(200, 'x')), Status::unknown, Reason::invalid_setup);
}

TEST_CASE("send and expect against Redis") {
  const support::Redis redis;
  const auto pong =
      pk::check(pk::TcpSocket{.port = redis.port(), .send = "PING\r\n", .expect = "+PONG"}, ample);
  check_success(pong);
  CHECK(pong.output == "+PONG\r\n");
  const auto wrong = pk::check(
      pk::TcpSocket{.port = redis.port(), .send = "PANG\r\nQUIT\r\n", .expect = "+PONG"}, ample);
  check_verdict(wrong, Status::failure, Reason::mismatch);
  CHECK_THAT(wrong.output, StartsWith("-ERR"));
}

TEST_CASE("an expected banner may come in pieces, or not at all") {
  const auto expect_banner = [](support::Script script, pk::Duration timeout) {
    const support::Server server{std::move(script)};
    return pk::check(pk::TcpSocket{.port = server.port(), .expect = "220 "}, timeout);
  };
  const auto in_pieces = [](support::Connection& peer) {
    if (peer.send("22") && peer.pause(5ms)) peer.send("0 mail\r\n");
  };
  const auto flood = [](support::Connection& peer) {
    while (peer.send(std::string(4096, 'x'))) {
    }
  };
  check_success(expect_banner(in_pieces, ample));
  check_verdict(expect_banner(flood, ample), Status::failure, Reason::mismatch);
  check_verdict(expect_banner(just_accept, ample), Status::failure, Reason::connection_lost);
  check_verdict(expect_banner([](support::Connection& peer) { peer.hold(); }, 50ms),
                Status::failure, Reason::timeout);
}

TEST_CASE("a large send is written in full") {
  support::Server server{[&server](support::Connection& connection) {
    server.record(std::to_string(connection.read_all().size()));
  }};
  check_success(
      pk::check(pk::TcpSocket{.port = server.port(), .send = std::string(8'000'000, 'x')}, ample));
  CHECK(server.recorded(1) == std::vector<std::string>{"8000000"});
}

TEST_CASE("a socket pair stands in for the network") {
  const pk::testing::SocketPairDialer dialer{"+PONG\r\n"};
  check_success(pk::check(
      pk::BasicTcpSocket<pk::testing::SocketPairDialer>{
          .dialer = dialer, .port = 6379, .send = "PING $(A)", .expect = "PONG"},
      {.env = {{"A", "b"}}}, ample));
  CHECK(dialer.received() == "PING b");
  const pk::Endpoint meant = asio::ip::tcp::endpoint{asio::ip::address_v4::loopback(), 6379};
  CHECK((dialer.endpoints() == std::vector{meant}));
}

TEST_CASE("running out of ports, buffers or memory while connecting is unknown") {
  const support::RefusingPort closed;
  for (const int error : {EADDRNOTAVAIL, EADDRINUSE, ENOBUFS, ENOMEM, EMFILE, ENFILE, EAGAIN}) {
    CAPTURE(error);
    check_verdict(pk::check(pk::BasicTcpSocket<FailingDialer>{{error}, {}, closed.port()}),
                  Status::unknown, Reason::out_of_resources);
  }
  check_verdict(pk::check(pk::BasicTcpSocket<FailingDialer>{{EHOSTUNREACH}, {}, closed.port()}),
                Status::failure, Reason::unreachable);
}
