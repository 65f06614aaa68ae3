// What depends on the connection: addresses, dialers, and a hook's fallback to HTTP.

#include <memory>
#include <string>

#include <asio/ip/tcp.hpp>

#include <probekit/http_get.hpp>

#include "network.hpp"
#include "support/ports.hpp"
#include "support/server.hpp"

namespace http_test {
namespace {

// Answers a TLS greeting with 400, as web servers do, and a request with `answer`.
support::Script plain_server(const std::string& answer, const std::shared_ptr<std::string>& seen) {
  return [=](support::Connection& peer) {
    const bool greeting = peer.read(1) == "\x16";
    if (!greeting) *seen = peer.read_request();
    peer.send(greeting ? reply(400) : answer);
    peer.shutdown_send();
    peer.read_all();
  };
}

// Sends every connection to one port of 127.0.0.1.
struct Diverter {
  std::uint16_t port = 0;

  void connect(pk::Socket& socket, const pk::Endpoint& /*endpoint*/,
               pk::ConnectHandler done) const {
    const asio::ip::tcp::endpoint real{asio::ip::address_v4::loopback(), port};
    pk::DefaultDialer{}.connect(socket, real, std::move(done));
  }
};

TEST_CASE("an IPv6 host is dialled bare and named in brackets") {
  const support::Server server{reply(200), {.address = "::1"}};
  check_verdict(run(pk::HttpGet{.port = server.port()}, {.address = "::1"}), Status::success);
  CHECK(values_of(server.recorded(1).at(0), "Host") ==
        "[::1]:" + std::to_string(server.port()) + ';');
}

TEST_CASE("a dialer is used for every hop, and no port means the scheme's") {
  const support::Server server{redirect("/again")};
  const pk::BasicHttpGet<Diverter> get{.dialer = {server.port()}, .redirects = {.limit = 1}};
  check_verdict(run(get), Status::failure, Reason::redirect);
  CHECK(values_of(server.recorded(2).at(1), "Host") == "127.0.0.1;");
}

TEST_CASE("a secret host or port is in no message") {
  const support::RefusingPort refusing;
  const std::string port = std::to_string(refusing.port());
  const pk::Result result = run(pk::HttpGet{.host = "$(H)", .port = "$(P)"},
                                {.env = {{"H", "127.0.0.1"}, {"P", port}}, .secrets = {"H", "P"}});
  check_verdict(result, Status::failure, Reason::refused);
  CHECK_THAT(result.message, ContainsSubstring("http://$(H):$(P)/") &&
                                 !ContainsSubstring("127.0.0.1") && !ContainsSubstring(port));
}

TEST_CASE("a large request body is sent whole") {
  const support::Server server{reply(200)};
  const std::string body(4'000'000, 'a');
  check_verdict(run(pk::HttpGet{.port = server.port(), .method = "PUT", .body = body}),
                Status::success);
  CHECK(server.recorded(1).at(0).ends_with("\r\n\r\n" + body));
}

TEST_CASE("a body may end with TLS that is dropped without a goodbye") {
  const support::Server server{[](support::Connection& peer) {
                                 peer.read_request();
                                 peer.send("HTTP/1.0 200 OK\r\n\r\nup");
                                 peer.drop();
                               },
                               {.tls = support::ServerTls{}}};
  const pk::Result result = run(pk::HttpGet{.port = server.port(), .scheme = pk::Scheme::https});
  check_verdict(result, Status::success);
  CHECK(result.output == "up");
}

TEST_CASE("only a hook with no TLS settings falls back to HTTP, and without credentials") {
  const auto seen = std::make_shared<std::string>();
  {
    const support::Server server{plain_server(reply(500), seen)};
    pk::HttpGet get{.port = server.port(),
                    .scheme = pk::Scheme::https,
                    .headers = {{"authorization", "a"}, {"Plain", "p"}},
                    .basic_auth = {"a", "b"},
                    .fresh_headers = {{"Fresh", [] { return std::string{"f"}; }}}};
    check_verdict(run(get), Status::failure, Reason::plaintext_reply);
    check_verdict(run(Hook{get}), Status::success);
    get.tls = pk::Tls{};
    check_verdict(run(Hook{get}), Status::failure, Reason::plaintext_reply);
    CHECK(server.connections() == 4);
  }
  CHECK(values_of(*seen, "Plain") + values_of(*seen, "Authorization") + values_of(*seen, "Fresh") ==
        "p;");

  const support::Server broken{plain_server("junk\r\n", seen)};
  const pk::Result result = run(Hook{{.port = broken.port(), .scheme = pk::Scheme::https}});
  check_verdict(result, Status::failure, Reason::plaintext_reply);
  CHECK_THAT(result.message, StartsWith("Get \"https://"));
}

TEST_CASE("with TLS settings nothing is sent in clear text") {
  const auto seen = std::make_shared<std::string>();
  const support::Server plain{plain_server(reply(200), seen)};
  check_verdict(run(pk::HttpGet{.port = plain.port(), .tls = pk::Tls{}}), Status::failure,
                Reason::plaintext_reply);

  const support::Server secure{redirect("http://127.0.0.1:" + std::to_string(plain.port())),
                               {.tls = support::ServerTls{}}};
  const pk::Result result = run(pk::HttpGet{.port = secure.port(), .tls = pk::Tls{}});
  check_verdict(result, Status::failure, Reason::redirect);
  CHECK_THAT(result.message, EndsWith("refusing a redirect out of TLS"));
  CHECK(plain.connections() == 1);
  check_verdict(run(pk::HttpGet{.port = secure.port(), .scheme = pk::Scheme::https}),
                Status::success);
}

TEST_CASE("a request with a secret does not name the host that a redirect gave") {
  const support::RefusingPort refusing{"127.0.0.2"};
  const support::Server server{redirect("//127.0.0.2:" + std::to_string(refusing.port()))};
  const pk::HttpGet get{
      .port = server.port(), .path = "/$(KEY)", .redirects = {.follow = pk::Follow::any_host}};
  const pk::Result result = run(get, {.env = {{"KEY", "127.0.0.2"}}, .secrets = {"KEY"}});
  check_verdict(result, Status::failure, Reason::refused);
  CHECK_THAT(result.message, !ContainsSubstring("127.0.0.2"));
}

TEST_CASE("a hook fails where a probe is unknown") {
  check_verdict(run(Hook{{.port = "absent"}}), Status::failure, Reason::unknown_port);
  check_verdict(run(Hook{{.host = "[::1]", .port = 1}}), Status::failure, Reason::invalid_setup);
}

}  // namespace
}  // namespace http_test
