// Grpc against real servers, and what it sends to a scripted one.

#include <probekit/grpc.hpp>
#include <probekit/prober.hpp>
#include <probekit/tls.hpp>

#include <nghttp2/nghttp2.h>

#include <chrono>
#include <map>
#include <sstream>
#include <string>

#include "peer.hpp"
#include "support/catch.hpp"
#include "support/real_servers.hpp"

namespace {

namespace pk = probekit;
using namespace std::chrono_literals;

/// An HPACK block as lines of "name: value".
std::string inflate(const std::string& block) {
  const std::vector<std::uint8_t> bytes(block.begin(), block.end());
  std::span<const std::uint8_t> rest{bytes};
  nghttp2_hd_inflater* inflater = nullptr;
  REQUIRE(nghttp2_hd_inflate_new(&inflater) == 0);
  std::string lines;
  while (!rest.empty()) {
    nghttp2_nv field{};
    int flags = 0;
    const auto used = nghttp2_hd_inflate_hd2(inflater, &field, &flags, rest.data(), rest.size(), 1);
    REQUIRE(used > 0);
    rest = rest.subspan(static_cast<std::size_t>(used));
    std::copy_n(field.name, field.namelen, std::back_inserter(lines));
    lines += ": ";
    std::copy_n(field.value, field.valuelen, std::back_inserter(lines));
    lines += '\n';
  }
  nghttp2_hd_inflate_del(inflater);
  return lines;
}

/// Answers SERVING, and records each request's header block and body.
struct RecordingServer {
  explicit RecordingServer(const support::ServerOptions& options = {})
      : server{
            [this](support::Connection& connection) {
              connection.send(wire::settings() + wire::frame(8, 0, 0, wire::big_endian(1U << 20U)));
              connection.send(wire::frame(4, 0, 0, wire::hex("000400100000")));
              const peer::Request request = peer::read_request(connection);
              server.record(request.block);
              server.record(request.body);
              connection.send(wire::head() + wire::serving() + wire::status("0"));
              connection.read_all();
            },
            options} {}

  std::string headers() const { return inflate(server.recorded(2).at(0)); }
  std::string body() const { return server.recorded(2).at(1); }

  support::Server server;
};

pk::Tls trusting(const support::Certificate& root, const support::Certificate& own = {}) {
  pk::TlsSources sources{.roots = pk::PemFile{root.cert_file}};
  if (!own.cert_file.empty()) {
    sources.certificate = pk::PemFile{own.cert_file};
    sources.key = pk::PemFile{own.key_file};
  }
  return {.credentials = *pk::TlsCredentials::load(sources)};
}

}  // namespace

TEST_CASE("etcd in clear text") {
  const support::Etcd etcd;
  const pk::Result healthy = pk::check(pk::Grpc{.port = etcd.port()}, 20s);
  CHECK(healthy.status == pk::Status::success);
  CHECK(healthy.message == "service healthy");
  CHECK(healthy.code == 0);

  const pk::Result missing = pk::check(pk::Grpc{.port = etcd.port(), .service = "nosuch"}, 20s);
  CHECK(missing.status == pk::Status::failure);
  CHECK(missing.reason == pk::Reason::bad_status);
  CHECK(missing.code == 5);
  CHECK(missing.message ==
        "error: health rpc probe failed: rpc error: code = NotFound desc = unknown service");

  CHECK(pk::check(pk::Grpc{.port = etcd.port(), .metadata = {{"Token-Bin", "\n\xff"}}}, 20s));
  CHECK(pk::check(pk::Grpc{.port = etcd.port(), .tls = pk::Tls{}}, 300ms).status ==
        pk::Status::failure);
}

TEST_CASE("etcd over TLS") {
  const support::Etcd etcd{support::EtcdSecurity::tls};
  const auto& certificates = support::certificates();
  const auto check = [&](const pk::Tls& tls) {
    return pk::check(pk::Grpc{.port = etcd.port(), .tls = tls}, 20s);
  };
  CHECK(check({}).status == pk::Status::success);
  CHECK(check(trusting(certificates.ca)).status == pk::Status::success);
  CHECK(check({.expiry_warning = 24h * 400}).reason == pk::Reason::certificate_expiring);

  const pk::Result untrusted = check(trusting(certificates.other_ca));
  CHECK(untrusted.status == pk::Status::failure);
  CHECK(untrusted.reason == pk::Reason::tls);
  CHECK_THAT(untrusted.message, StartsWith("error: failed to connect service at \"127.0.0.1:") &&
                                    ContainsSubstring("failed to verify certificate"));
  CHECK_THAT(pk::check(pk::Grpc{.port = etcd.port()}, 300ms).message,
             StartsWith("timeout: failed to connect service"));
}

TEST_CASE("etcd over mutual TLS") {
  const support::Etcd etcd{support::EtcdSecurity::mutual_tls};
  const auto& certificates = support::certificates();
  const auto check = [&](const pk::Tls& tls) {
    return pk::check(pk::Grpc{.port = etcd.port(), .tls = tls}, 20s);
  };
  CHECK(check(trusting(certificates.ca, certificates.client)).status == pk::Status::success);
  for (const auto& own : {support::Certificate{}, certificates.stranger}) {
    const pk::Result refused = check(trusting(certificates.ca, own));
    CHECK(refused.status == pk::Status::failure);
    CHECK_THAT(refused.message, ContainsSubstring("remote error: tls: "));
  }
}

TEST_CASE("nginx is not a gRPC server") {
  const support::Nginx nginx;
  CHECK(pk::check(pk::Grpc{.port = nginx.h2c_port()}, 20s).code == 12);
  CHECK_THAT(pk::check(pk::Grpc{.port = nginx.http_port()}, 300ms).message,
             StartsWith("timeout: failed to connect service"));
  const pk::Result plain = pk::check(pk::Grpc{.port = nginx.http_port(), .tls = pk::Tls{}}, 20s);
  CHECK(plain.reason == pk::Reason::plaintext_reply);
}

TEST_CASE("the request is the kubelet's") {
  const RecordingServer target;
  REQUIRE(pk::check(pk::Grpc{.port = target.server.port()}, 20s));
  const std::string headers = target.headers();
  CHECK_THAT(headers, StartsWith(":method: POST\n:scheme: http\n"
                                 ":path: /grpc.health.v1.Health/Check\n:authority: 127.0.0.1:" +
                                 std::to_string(target.server.port()) +
                                 "\ncontent-type: application/grpc\nte: trailers\ngrpc-timeout: "));
  CHECK_THAT(headers, ContainsSubstring("u\nuser-agent: kube-probe/"));
  CHECK(target.body() == wire::message(""));
}

TEST_CASE("service and metadata are expanded") {
  const RecordingServer target{{.address = "::1"}};
  const pk::Grpc grpc{
      .port = "rpc",
      .service = "$(S).Cart",
      .metadata = {
          {"Authorization", " Bearer $(T) "}, {"id-bin", "$(S)\n"}, {"User-Agent", "mine"}}};
  const pk::Target shop{.address = "::1",
                        .ports = {{"rpc", target.server.port()}},
                        .env = {{"S", "shop"}, {"T", "t0"}}};
  REQUIRE(pk::check(grpc, shop, pk::no_deadline));
  CHECK_THAT(target.headers(), ContainsSubstring(":authority: [::1]:"));
  CHECK_THAT(target.headers(), EndsWith("te: trailers\nauthorization: Bearer t0\n"
                                        "id-bin: c2hvcAo\nuser-agent: mine\n"));
  CHECK(target.body() == wire::message("\x0a\x09shop.Cart"));
}

TEST_CASE("a request larger than the first window is sent in full") {
  const RecordingServer target;
  const std::string service(100'000, 's');
  REQUIRE(pk::check(pk::Grpc{.port = target.server.port(), .service = service}, 20s));
  CHECK(target.body() == wire::message(wire::hex("0aa08d06") + service));
}

TEST_CASE("a Unix socket needs no port, and Host sets the authority") {
  const support::TempDir dir;
  const RecordingServer target{{.address = dir / "rpc.sock"}};
  pk::Grpc grpc{.socket = {.unix_path = dir / "rpc.sock"}};
  std::string authority = "localhost";
  SECTION("by default") {}
  SECTION("with Host") {
    authority = "shop.test";
    grpc.metadata = {{"Host", authority}};
  }
  REQUIRE(pk::check(grpc, 20s));
  CHECK_THAT(target.headers(), ContainsSubstring(":authority: " + authority + '\n'));
}

TEST_CASE("over TLS the server must choose HTTP/2") {
  const RecordingServer h2{{.tls = support::ServerTls{.alpn = {"h2"}}}};
  REQUIRE(pk::check(pk::Grpc{.port = h2.server.port(), .tls = pk::Tls{}}, 20s));
  CHECK_THAT(h2.headers(), ContainsSubstring(":scheme: https\n"));

  const RecordingServer mute{{.tls = support::ServerTls{}}};
  const pk::Result result = pk::check(pk::Grpc{.port = mute.server.port(), .tls = pk::Tls{}}, 20s);
  CHECK(result.reason == pk::Reason::tls);
  CHECK_THAT(result.message, ContainsSubstring("ALPN"));
}

TEST_CASE("settings that cannot work are unknown, and reach no server") {
  const RecordingServer target;
  const int port = target.server.port();
  const pk::Target sly{.env = {{"V", "a\r\nb: c"}}, .expansion = {.strict = true}};
  for (const pk::Grpc& grpc : {pk::Grpc{.port = port, .metadata = {{"a", "$(V)"}}},
                               pk::Grpc{.port = port, .service = "$(MISSING)"}}) {
    const pk::Result result = pk::check(grpc, sly);
    CHECK(result.status == pk::Status::unknown);
    CHECK(result.reason == pk::Reason::invalid_setup);
  }
  CHECK(pk::check(pk::Grpc{.port = "nosuch"}).reason == pk::Reason::unknown_port);
  CHECK(target.server.connections() == 0);
}

TEST_CASE("a secret that the server echoes stays out of the message") {
  const support::Server server{peer::answering(
      wire::settings() + wire::head() +
      wire::trailers({{"grpc-status", "16"}, {"grpc-message", "bad token aHVudGVyMg"}}))};
  const pk::Grpc grpc{.port = server.port(), .metadata = {{"token-bin", "$(TOKEN)"}}};
  const pk::Target target{.env = {{"TOKEN", "hunter2"}}, .secrets = {"TOKEN"}};
  const pk::Result result = pk::check(grpc, target, 20s);
  CHECK_THAT(result.message, EndsWith("code = Unauthenticated desc = withheld"));
  CHECK(result.output == "bad token aHVudGVyMg");

  // A manifest's fields are escaped, so its messages stay the kubelet's.
  const pk::Grpc escaped{.port = server.port(), .service = "$$(TOKEN)"};
  CHECK_THAT(pk::check(escaped, target, 20s).message, EndsWith("desc = bad token aHVudGVyMg"));
}
