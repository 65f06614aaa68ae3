#include <probekit/redis.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/tls.hpp>

#include "common.hpp"
#include "support/eventually.hpp"
#include "support/real_servers.hpp"
#include "support/server.hpp"

namespace databases {

TEST_CASE("Redis passes on PONG, and fails when nothing listens") {
  const support::Redis redis;
  CHECK_THAT(attempt(pk::Redis{.port = redis.port()}), Passes());
  const support::RefusingPort dead;
  CHECK_THAT(attempt(pk::Redis{.port = dead.port()}), Fails(Reason::refused));
}

TEST_CASE("Redis logs in") {
  const support::Redis redis{
      "requirepass \"open \\r\\nsesame\"\nuser ann on >hunter2 +ping\nuser bob on nopass"};
  const int port = redis.port();
  const pk::Target target{.env = {{"PASSWORD", "open \r\nsesame"}}};
  CHECK_THAT(attempt(pk::Redis{.port = port, .password = "$(PASSWORD)"}, target), Passes());
  CHECK_THAT(attempt(pk::Redis{.port = port, .user = "ann", .password = "hunter2"}), Passes());

  const pk::Result none = attempt(pk::Redis{.port = port});
  CHECK_THAT(none, Fails(Reason::not_serving));
  CHECK(mentions(none, "said: NOAUTH Authentication required"));
  CHECK(mentions(attempt(pk::Redis{.port = port, .password = "hunter3"}), "WRONGPASS invalid"));
  CHECK(mentions(attempt(pk::Redis{.port = port, .user = "bob"}), "NOPERM"));
  CHECK_THAT(attempt(pk::Redis{.port = port, .password = "$(UNSET)"}, {.expansion = {true}}),
             IsUnknown(Reason::invalid_setup));
}

TEST_CASE("Redis fails by name as a replica with no master") {
  const support::RefusingPort master;
  const support::Redis redis{"replica-serve-stale-data no\nreplicaof 127.0.0.1 " +
                             std::to_string(master.port())};
  const pk::Result result = attempt(pk::Redis{.port = redis.port()});
  CHECK_THAT(result, Fails(Reason::not_serving));
  CHECK(mentions(result, "said: MASTERDOWN Link with MASTER is down"));
}

TEST_CASE("Redis fails by name while it loads") {
  const support::Redis redis{
      "enable-debug-command yes\nkey-load-delay 50000\nrdbcompression no\n"
      "loading-process-events-interval-bytes 1024"};
  REQUIRE_THAT(
      attempt(pk::TcpSocket{
          .port = redis.port(), .send = "DEBUG POPULATE 2000 key 1024\r\n", .expect = "+OK"}),
      Passes());
  const support::Process reload{
      {support::program_path("redis-cli"), "-p", std::to_string(redis.port()), "DEBUG", "RELOAD"}};
  pk::Result result;
  support::eventually([&] { return !(result = attempt(pk::Redis{.port = redis.port()})); });
  CHECK_THAT(result, Fails(Reason::not_serving));
  CHECK(mentions(result, "said: LOADING Redis is loading"));
}

TEST_CASE("Redis is reached over TLS and over a Unix socket") {
  const support::RefusingPort secure;
  const support::TempDir dir;
  const auto& certificates = support::certificates();
  const support::Redis redis{"tls-auth-clients no\ntls-port " + std::to_string(secure.port()) +
                             "\ntls-cert-file " + certificates.server.cert_file +
                             "\ntls-key-file " + certificates.server.key_file + "\nunixsocket " +
                             dir / "socket"};
  // Its first answer shows that all its sockets listen.
  REQUIRE_THAT(attempt(pk::Redis{.port = redis.port()}), Passes());
  CHECK_THAT(attempt(pk::Redis{.port = secure.port(), .tls = pk::Tls{}}), Passes());
  CHECK_THAT(attempt(pk::Redis{.port = secure.port()}), Fails());
  CHECK_THAT(attempt(pk::Redis{.socket = {.unix_path = dir / "socket"}}), Passes());

  const auto with = [&](const std::string& query) {
    const std::string url = "redis://127.0.0.1:" + std::to_string(secure.port()) + "?ssl=" + query;
    return attempt(probe_of(url), {.env = {{"TLS", "True"}}});
  };
  const std::string other_roots = "true&ssl_ca_certs=" + certificates.other_ca.cert_file;
  CHECK_THAT(with("$(TLS)"), Passes());
  CHECK_THAT(with("true&ssl_ca_certs=" + certificates.ca.cert_file), Passes());
  CHECK_THAT(with(other_roots), Fails(Reason::tls));
  CHECK_THAT(with(other_roots + "&ssl_cert_reqs=none"), Passes());
  CHECK_THAT(with("true&ssl_cert_reqs=CERT_REQUIRED"), Fails(Reason::tls));
}

TEST_CASE("an error of Redis's that never ends is cut") {
  const FakeDialer dialer{"+OK\r\n-ERR " + std::string(5'000, 'a')};
  const pk::Result result = attempt(pk::BasicRedis<FakeDialer>{.dialer = dialer, .password = "x"});
  CHECK_THAT(result, Fails(Reason::not_serving));
  CHECK(result.message.size() < 600);
}

TEST_CASE("a password that Redis repeats is not shown") {
  const std::string password =
      GENERATE("hunter2"s, "hunter2\nmore"s, "hunter2" + std::string(200, 'x'));
  const support::Redis redis{"rename-command AUTH \"\""};
  const pk::Result result = attempt(pk::Redis{.port = redis.port(), .password = password});
  CHECK(mentions(result, "said: ERR (the rest is withheld)"));
  CHECK_FALSE(mentions(result, "hunter2"));

  const support::Server echo{[](support::Connection& peer) { peer.send(peer.read_some()); }};
  const pk::Result echoed = attempt(pk::Redis{.port = echo.port(), .password = password});
  CHECK_THAT(echoed, Fails(Reason::protocol));
  CHECK_FALSE(mentions(echoed, "hunter2"));
}

}  // namespace databases
