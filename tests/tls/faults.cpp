// Servers that break TLS, and an agent in trouble.

#include <sys/socket.h>

#include <array>
#include <chrono>
#include <optional>
#include <string>

#include "probing.hpp"
#include "support/eventually.hpp"
#include "support/ports.hpp"
#include "support/resources.hpp"
#include "support/server.hpp"

using namespace probing;
using namespace std::chrono_literals;

namespace {

support::Script after_hello(std::string reply) {
  return [bytes = std::move(reply)](support::Connection& connection) {
    connection.read_some();
    connection.send(bytes);
    connection.read_all();
  };
}

/// What a real server says to this greeting, up to the client's turn.
std::string first_flight(const std::string& hello) {
  namespace tls = pk::detail::tls;
  const tls::Owned<SSL_CTX> context{SSL_CTX_new(TLS_server_method())};
  const support::Certificate& certificate = support::certificates().server;
  SSL_CTX_use_certificate_file(context.get(), certificate.cert_file.c_str(), SSL_FILETYPE_PEM);
  SSL_CTX_use_PrivateKey_file(context.get(), certificate.key_file.c_str(), SSL_FILETYPE_PEM);
  SSL_CTX_ctrl(context.get(), SSL_CTRL_SET_GROUPS_LIST, 0, std::string{"X25519"}.data());
  const tls::Owned<SSL> ssl{SSL_new(context.get())};
  BIO* const out = BIO_new(BIO_s_mem());
  SSL_set_bio(ssl.get(), BIO_new(BIO_s_mem()), out);
  BIO_write(SSL_get_rbio(ssl.get()), hello.data(), static_cast<int>(hello.size()));
  SSL_accept(ssl.get());
  std::string flight(BIO_ctrl_pending(out), '\0');
  BIO_read(out, flight.data(), static_cast<int>(flight.size()));
  return flight;
}

}  // namespace

TEST_CASE("replies that are not TLS are named") {
  const support::Server http{[](support::Connection& connection) {
    connection.read_some();
    connection.send("HT");
    connection.pause(20ms);
    connection.send("TP/1.1 400 Bad Request\r\n\r\n");
    connection.read_all();
  }};
  const pk::Result plain = handshake(http.port(), {});
  CHECK(plain.status == pk::Status::failure);
  CHECK(plain.reason == pk::Reason::plaintext_reply);

  for (const auto& [reply, says] : std::vector<std::pair<std::string, std::string>>{
           {"SSH-2.0-OpenSSH\r\n", "first record does not look like a TLS handshake"},
           {{"\x15\x03\x03\x00\x02\x02\x28", 7}, "remote error: tls: handshake failure"},
           {"\x16\x03\x03\xff\xff", "tls: "},
           {{"\x16\x03\x03\x00\x04\x02\xff\xff\xff", 9}, "tls: excessive message size"}}) {
    const support::Server server{after_hello(reply)};
    check_tls_failure(handshake(server.port(), {}), says);
    CHECK(support::eventually([&] { return server.open_connections() == 0; }));
  }
}

TEST_CASE("a handshake that stalls or trickles ends at the deadline") {
  const support::Server silent{after_hello("")};
  const support::Server slow{[](support::Connection& connection) {
    for (const char byte : first_flight(connection.read_some())) {
      if (!connection.send({&byte, 1}) || !connection.pause(1s)) return;
    }
  }};
  for (const int port : {silent.port(), slow.port()}) {
    const pk::Result result = pk::check(pk::TcpSocket{.port = port, .tls = pk::Tls{}}, 150ms);
    CHECK(result.status == pk::Status::failure);
    CHECK(result.reason == pk::Reason::timeout);
  }
  CHECK(support::eventually([&] { return silent.open_connections() == 0; }));
}

TEST_CASE("endless empty records and warnings end the handshake") {
  const std::string record = GENERATE(std::string{"\x16\x03\x03\x00\x00", 5},
                                      std::string{"\x15\x03\x03\x00\x02\x01\x5a", 7});
  const support::Server server{[&](support::Connection& connection) {
    while (connection.send(record)) continue;
  }};
  const pk::Result result =
      pk::check(pk::TcpSocket{.port = server.port(), .tls = pk::Tls{}}, 500ms);
  CHECK(result.status == pk::Status::failure);
  CHECK((result.reason == pk::Reason::tls || result.reason == pk::Reason::timeout));
  CHECK(support::eventually([&] { return server.open_connections() == 0; }));
}

TEST_CASE("a handshake cut after any byte fails") {
  (void)support::certificates();
  const support::LeakCheck leaks;
  {
    // Even sizes end in a close and odd ones in a reset, until the whole flight fits.
    const support::Server server{[](support::Connection& connection) {
      const std::string flight = first_flight(connection.read_some());
      const auto size = static_cast<std::size_t>(connection.index());
      connection.send(flight.substr(0, size));
      if (size >= flight.size()) connection.read_all();
      size % 2 == 0 ? connection.close() : connection.reset();
    }};
    const pk::Tls tls{.credentials = load({})};
    int size = 0;
    for (pk::Result result = handshake(server.port(), tls); !result;
         result = handshake(server.port(), tls), ++size) {
      CAPTURE(size, result);
      REQUIRE(result.status == pk::Status::failure);
      REQUIRE((result.reason == pk::Reason::connection_lost || result.message == "EOF"));
      REQUIRE(size < 5000);
    }
    CHECK(size > 500);
  }
  CHECK(leaks.found() == "");
}

TEST_CASE("an end without close_notify is a normal end") {
  const support::Server server{[](support::Connection& connection) {
                                 connection.read_request();
                                 connection.send(std::string(5000, '.') + "done");
                                 connection.drop();
                               },
                               {.tls = support::ServerTls{}}};
  CHECK(pk::check(asking(server.port(), {}, "/", "done"), patience).status == pk::Status::success);
  CHECK(pk::check(asking(server.port(), {}, "/", "more"), patience).reason != pk::Reason::tls);
}

TEST_CASE("a server that demands a certificate says so") {
  const support::Server server{
      std::string{"ok"},
      {.tls = support::ServerTls{.client_ca_file = support::certificates().ca.cert_file}}};
  check_tls_failure(pk::check(asking(server.port(), {}, "/", "ok"), patience),
                    "remote error: tls: certificate required");
}

TEST_CASE("without descriptors, a reload fails and an attempt is unknown") {
  const support::Server server{std::string{"ok"}, {.tls = support::ServerTls{}}};
  const pk::Tls tls{.credentials = trust(support::certificates().ca)};
  std::optional<support::DescriptorShortage> shortage{std::in_place};
  const bool reloaded = bool{tls.credentials.reload()};
  const pk::Result starved = handshake(server.port(), tls);
  shortage.reset();
  CHECK_FALSE(reloaded);
  CHECK(starved.status == pk::Status::unknown);
  CHECK(starved.reason == pk::Reason::out_of_resources);
  CHECK(handshake(server.port(), tls));
}
