// Each option of Tls, passing and failing, through TcpSocket.

#include <chrono>
#include <string>

#include "probing.hpp"
#include "support/real_servers.hpp"
#include "support/server.hpp"

using namespace probing;
using namespace std::chrono_literals;
using support::certificates;

namespace {

/// `/resumed` tells whether the session was; `/group` names the key exchange.
support::NginxOptions telling(const std::string& protocols = "TLSv1.2 TLSv1.3") {
  return {.server =
              "location = /resumed { return 200 \"resumed=$ssl_session_reused;\"; }"
              "location = /group { return 200 \"group=$ssl_curves\"; }"
              "ssl_protocols " +
              protocols + ";"};
}

/// Attempts that share a context, as an agent's do.
struct Agent {
  pk::Result check(const pk::TcpSocket& socket) {
    pk::Result result;
    pk::Prober prober{io.get_executor(), socket};
    prober.async_check(patience, [&](pk::Result outcome) { result = std::move(outcome); });
    io.restart();
    io.run();
    return result;
  }

  bool resumes(std::uint16_t port, const pk::Tls& tls) {
    const pk::Result result = check(asking(port, tls, "/resumed", ";"));
    REQUIRE(result);
    return result.output.find("resumed=r") != std::string::npos;
  }

  asio::io_context io;
};

}  // namespace

TEST_CASE("by default any certificate passes; with roots only a good one does") {
  const pk::Tls verifying{.credentials = trust(certificates().ca)};
  for (const auto& [certificate, says] : std::vector<std::pair<support::Certificate, std::string>>{
           {certificates().expired, "certificate has expired"},
           {certificates().wrong_name, "IP address mismatch"},
           {certificates().stranger, "unable to get local issuer certificate"}}) {
    const support::Nginx nginx{{.certificate = certificate}};
    CHECK(handshake(nginx.https_port(), {}).status == pk::Status::success);
    check_tls_failure(handshake(nginx.https_port(), verifying),
                      "tls: failed to verify certificate: " + says);
  }
}

TEST_CASE("the certificate must hold the host, or the server name") {
  const support::Nginx nginx;
  const auto roots = trust(certificates().ca);
  const auto as = [&](const std::string& name) {
    return handshake(nginx.https_port(), {.credentials = roots, .server_name = name});
  };
  CHECK(handshake(nginx.https_port(), {.credentials = roots}, "localhost"));
  for (const char* name : {"", "service.test", "SERVICE.test.", "::1", "[::1]"}) CHECK(as(name));
  check_tls_failure(as("other.test"), "hostname mismatch");
  check_tls_failure(as("127.0.0.2"), "IP address mismatch");
  for (const std::string& name : {std::string{"."}, std::string{".test"}, std::string(300, 'a'),
                                  std::string{"localhost\0x", 11}}) {
    CHECK(as(name).reason == pk::Reason::invalid_setup);
  }
  CHECK(handshake(nginx.https_port(), {.credentials = trust(certificates().server)}));
}

TEST_CASE("SNI carries names but not addresses") {
  support::Server server{
      [&server](support::Connection& connection) { server.record(connection.server_name()); },
      {.tls = support::ServerTls{.max_version = TLS1_2_VERSION}}};
  const auto sent = [&](const pk::Tls& tls, const std::string& host) {
    const std::size_t before = server.recorded().size();
    REQUIRE(handshake(server.port(), tls, host));
    return server.recorded(before + 1).at(before);
  };
  CHECK(sent({}, "127.0.0.1") == "");
  CHECK(sent({}, "localhost") == "localhost");
  CHECK(sent({.server_name = "service.test."}, "127.0.0.1") == "service.test");
  CHECK(sent({.server_name = "fe80::1%eth0"}, "localhost") == "");
}

TEST_CASE("a client certificate opens nginx's mutual TLS port") {
  const support::Nginx nginx;
  const auto ask = [&](const pk::TlsCredentials& credentials) {
    return pk::check(
        asking(nginx.mutual_tls_port(), {.credentials = credentials}, "/healthz", "200 OK"),
        patience);
  };
  const support::Certificate& client = certificates().client;
  CHECK(ask(
      load({.certificate = pk::PemFile{client.cert_file}, .key = pk::PemFile{client.key_file}})));
  CHECK(ask(load({.certificate = pk::PemText{support::read_file(client.key_file) +
                                             support::read_file(client.cert_file)}})));
  const pk::Result without = ask({});
  CHECK(without.status == pk::Status::failure);
  CHECK_THAT(without.output, ContainsSubstring("400"));
}

TEST_CASE("the minimum version is enforced") {
  const support::Nginx old{telling("TLSv1.2")};
  const support::Nginx modern{telling("TLSv1.3")};
  const pk::Tls strict{.min_version = pk::TlsVersion::v1_3};
  CHECK(handshake(old.https_port(), {}));
  CHECK(handshake(modern.https_port(), strict));
  check_tls_failure(handshake(old.https_port(), strict),
                    "remote error: tls: protocol version not supported");
}

TEST_CASE("X25519 is offered first, whatever the system prefers") {
  const support::Nginx nginx{telling()};
  CHECK(pk::check(asking(nginx.https_port(), {}, "/group", "group=X25519:"), patience));
}

TEST_CASE("a certificate near its end turns a success into a warning") {
  const support::Nginx nginx{{.certificate = certificates().expiring}};
  CHECK(handshake(nginx.https_port(), {.expiry_warning = 24h}).status == pk::Status::success);
  const pk::Result soon = handshake(nginx.https_port(), {.expiry_warning = 72h});
  CHECK(soon.status == pk::Status::warning);
  CHECK(soon.reason == pk::Reason::certificate_expiring);
  CHECK_THAT(soon.message, ContainsSubstring("tls: certificate expires in "));
  CHECK(pk::check(asking(nginx.https_port(), {.expiry_warning = 72h}, "/", "never"), patience)
            .status == pk::Status::failure);

  const auto now = pk::detail::tls::wall_now();
  const auto says = [&](std::chrono::seconds left) {
    return pk::detail::tls::expiry_warning(now + left, now, 240h).value_or(pk::Result{}).message;
  };
  CHECK(says(90min) == "tls: certificate expires in 1h30m0s");
  CHECK(says(240h) == "tls: certificate expires in 10 days");
  CHECK(says(240h + 1s) == "");
  CHECK(says(24h * 365 * 8000) == "");
  CHECK(says(-24h * 365 * 1000) == "tls: certificate expired 365000 days ago");
}

TEST_CASE("sessions are resumed only when asked, and under the same settings") {
  const support::Nginx nginx{telling(GENERATE("TLSv1.2", "TLSv1.3"))};
  const std::uint16_t port = nginx.https_port();
  Agent agent;
  CHECK_FALSE(agent.resumes(port, {}));
  CHECK_FALSE(agent.resumes(port, {}));

  pk::Tls tls{.resume_sessions = true};
  CHECK_FALSE(agent.resumes(port, tls));
  for (int i = 0; i < 3; ++i) CHECK(agent.resumes(port, tls));
  CHECK_FALSE(agent.resumes(port, {}));

  tls.expiry_warning = 24h * 400;
  const pk::Result warned = agent.check(asking(port, tls, "/resumed", "resumed=r"));
  CHECK(warned.reason == pk::Reason::certificate_expiring);

  tls.credentials = trust(certificates().other_ca);
  check_tls_failure(agent.check(asking(port, tls, "/", "HTTP")), "failed to verify");

  tls.credentials = trust(certificates().ca);
  CHECK_FALSE(agent.resumes(port, tls));
  CHECK(agent.resumes(port, tls));
  REQUIRE(tls.credentials.reload());
  CHECK_FALSE(agent.resumes(port, tls));
  tls.server_name = "other.test";
  check_tls_failure(agent.check(asking(port, tls, "/", "HTTP")), "hostname mismatch");
}

TEST_CASE("the session cache is bounded in size and age") {
  namespace tls = pk::detail::tls;
  tls::SessionCache cache;
  const pk::TimePoint start{1h};
  const auto store = [&](std::size_t server) {
    cache.store(std::to_string(server), {tls::Owned<SSL_SESSION>{SSL_SESSION_new()}, {start}});
  };
  for (std::size_t i = 0; i < tls::max_cached_sessions; ++i) store(i);
  CHECK(cache.find("0", start + 10min - 1s).session != nullptr);
  store(tls::max_cached_sessions);
  CHECK(cache.find("1", start).session == nullptr);
  CHECK(cache.find("0", start).session != nullptr);
  CHECK(cache.find("0", start + 10min).session == nullptr);
}
