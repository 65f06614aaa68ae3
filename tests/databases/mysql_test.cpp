#include <csignal>

#include <asio/ip/tcp.hpp>

#include <probekit/mysql.hpp>
#include <probekit/tcp_socket.hpp>

#include "common.hpp"
#include "support/certificates.hpp"
#include "support/databases.hpp"
#include "support/eventually.hpp"

namespace databases {
namespace {

/// Servers never block 127.0.0.1, so this connects from another loopback address.
struct FromAnotherHost {
  void connect(pk::Socket& socket, const pk::Endpoint& to, pk::ConnectHandler done) const {
    socket.open(to.protocol());
    socket.bind(asio::ip::tcp::endpoint{asio::ip::make_address("127.0.0.2"), 0});
    pk::DefaultDialer{}.connect(socket, to, std::move(done));
  }
};

using RemoteMySql = pk::BasicMySql<FromAnotherHost>;

}  // namespace

TEST_CASE("MySql passes on a greeting, and fails on an error in its place") {
  const support::MariaDb server{"CREATE USER app@localhost;"};
  const pk::Result result = attempt(pk::MySql{.port = server.port()});
  CHECK_THAT(result, Passes());
  CHECK(mentions(result, "MariaDB"));
  CHECK_THAT(attempt(probe_of("mysql://app:pw@localhost/db?socket=" + server.unix_path())),
             Passes());

  const pk::Result stranger = attempt(RemoteMySql{.port = server.port()});
  CHECK_THAT(stranger, Fails(Reason::not_serving));
  CHECK(stranger.code == 1130);
  CHECK(mentions(stranger, "said: Host 'client.test' is not allowed to connect"));
}

TEST_CASE("MySql does not get its host blocked, as a TCP probe does") {
  // The server asks an unknown user for whatever one of its accounts would need.
  const auto [account, flag] = GENERATE(table<std::string, std::string>({
      {"app IDENTIFIED BY 'pw'", "--skip-ssl"},
      {"app IDENTIFIED VIA ed25519 USING PASSWORD('pw')", "--plugin-load-add=auth_ed25519"},
      {"probekit", "--skip-ssl"},
  }));
  CAPTURE(account);
  const support::Certificate& certificate = support::certificates().server;
  const support::MariaDb server{"CREATE USER " + account + ';',
                                {"--max-connect-errors=3", "--ssl-cert=" + certificate.cert_file,
                                 "--ssl-key=" + certificate.key_file, flag}};
  const RemoteMySql probe{.port = server.port()};
  for (int i = 0; i < 20; ++i) REQUIRE_THAT(attempt(probe), Passes());
  CHECK(server.process().errors().find("Aborted connection") == std::string::npos);

  const pk::BasicTcpSocket<FromAnotherHost> tcp{.port = server.port(), .expect = "MariaDB"};
  CHECK(support::eventually([&] { return !attempt(tcp); }));
  const pk::Result blocked = attempt(probe);
  CHECK_THAT(blocked, Fails(Reason::not_serving));
  CHECK(mentions(blocked, "is blocked because of many connection errors"));
}

TEST_CASE("MySql warns if the server refuses its login for want of TLS") {
  const support::Certificate& certificate = support::certificates().server;
  const support::MariaDb server{
      "CREATE USER probekit;",
      {"--ssl-cert=" + certificate.cert_file, "--ssl-key=" + certificate.key_file,
       "--require-secure-transport"}};
  const pk::Result result = attempt(RemoteMySql{.port = server.port()});
  CHECK_THAT(result, Passes());
  // MariaDB 10 gives its ordinary refusal, which does not count.
  const bool is_counted = !result.output.starts_with("5.5.5-10.");
  CHECK((result.status == pk::Status::warning) == is_counted);
  CHECK(mentions(result, "may block this host") == is_counted);
}

TEST_CASE("MySql does not get its host blocked by timing out on a server that hangs") {
  const support::MariaDb server{"CREATE USER app IDENTIFIED BY 'pw';", {"--max-connect-errors=3"}};
  const RemoteMySql probe{.port = server.port()};
  REQUIRE_THAT(attempt(probe), Passes());

  constexpr int hung = 6;
  server.process().signal(SIGSTOP);
  REQUIRE(support::eventually([&] {
    const std::string status = "/proc/" + std::to_string(server.process().pid()) + "/status";
    return support::read_file(status).find("(stopped)") != std::string::npos;
  }));
  for (int i = 0; i < hung; ++i) CHECK_THAT(hurried(probe), Fails(Reason::timeout));
  server.process().signal(SIGCONT);

  // One line for each connection shows that the server has dealt with them all.
  server.process().wait_until([&] {
    const std::string log = server.process().errors();
    int refusals = 0;
    for (auto at = log.find("Access denied"); at != std::string::npos; ++refusals) {
      at = log.find("Access denied", at + 1);
    }
    return refusals > hung;
  });
  CHECK_THAT(attempt(probe), Passes());
}

}  // namespace databases
