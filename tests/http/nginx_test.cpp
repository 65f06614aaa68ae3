// Each option, passing and failing, against a real nginx.

#include <chrono>
#include <string>

#include <probekit/http_get.hpp>
#include <probekit/prober.hpp>

#include "dialogue.hpp"
#include "network.hpp"
#include "support/real_servers.hpp"

namespace http_test {
namespace {

const support::Nginx& nginx() {
  static const support::Nginx server{{.server = R"(
    location = /down { return 503 "private"; }
    location = /large { return 200 "$request_uri$request_uri$request_uri"; }
    location = /tagged { add_header X-Version 1.2; return 200 "state: up"; }
    location = /post-only { if ($request_method != POST) { return 405; } return 204; }
    location = /echo-body { proxy_pass http://127.0.0.1:$server_port/body;
                            proxy_set_header X-Body $request_body; }
    location = /body { return 200 "got $http_x_body"; }
    location = /token { if ($http_authorization != "Bearer new") { return 401; } return 200; }
    location = /login { if ($http_authorization != "Basic YTpi") { return 401; } return 200; }
    location = /go { return 302 $arg_to; }
    location = /host { return 200 $http_host; }
  )"}};
  return server;
}

pk::HttpGet at(const std::string& path) { return {.port = nginx().http_port(), .path = path}; }

pk::HttpGet secure_at(int port, const std::string& path = "/healthz") {
  return {.port = port, .path = path, .scheme = pk::Scheme::https};
}

std::string origin(const std::string& front, int port) {
  return front + ':' + std::to_string(port);
}

pk::TlsCredentials credentials(pk::TlsSources sources) {
  const auto loaded = pk::TlsCredentials::load(std::move(sources));
  REQUIRE(loaded);
  return *loaded;
}

TEST_CASE("nginx: the defaults") {
  const pk::Result up = run(at("/healthz"));
  check_verdict(up, Status::success);
  CHECK(up.code == 200);
  CHECK_THAT(up.output, StartsWith("ok"));
  CHECK(up.timings.first_byte > pk::Duration{});

  const pk::Result down = run(at("/down"));
  check_verdict(down, Status::failure, Reason::bad_status);
  CHECK(down.message == "HTTP probe failed with statuscode: 503");
  CHECK(down.output == "private");
}

TEST_CASE("nginx: a URL with variables, and a named port") {
  const auto get = pk::HttpGet::from_url("http://a:$(WORD)@$(HOST):$(PORT)/$(PAGE)");
  REQUIRE(get);
  pk::Target target{
      .ports = {{"web", nginx().http_port()}},
      .env = {{"WORD", "b"}, {"HOST", "localhost"}, {"PORT", "web"}, {"PAGE", "login"}}};
  check_verdict(run(*get, target), Status::success);
  target.env["WORD"] = "c";
  CHECK(run(*get, target).code == 401);
  target.ports.clear();
  check_verdict(run(*get, target), Status::unknown, Reason::unknown_port);
}

TEST_CASE("nginx: method and body") {
  pk::HttpGet get = at("/post-only");
  CHECK(run(get).code == 405);
  get.method = "POST";
  check_verdict(run(get), Status::success);

  get.path = "/echo-body";
  get.expect_body = "got ping";
  check_verdict(run(get), Status::failure, Reason::mismatch);
  get.body = "ping";
  check_verdict(run(get), Status::success);
}

TEST_CASE("nginx: expectations, over both protocols") {
  pk::HttpGet get = GENERATE(at(""), secure_at(nginx().h2_port()));
  get.path = "/tagged";
  SECTION("status") {
    get.expect_status = {204, {500, 599}};
    check_verdict(run(get), Status::failure, Reason::bad_status);
    get.path = "/down";
    check_verdict(run(get), Status::success);
  }
  SECTION("body") {
    get.expect_body = "up";
    check_verdict(run(get), Status::success);
    get.expect_body = [](std::string_view body) { return body.starts_with("state:"); };
    check_verdict(run(get), Status::success);
    get.path = "/healthz";
    check_verdict(run(get), Status::failure, Reason::mismatch);
  }
  SECTION("header") {
    get.expect_headers = {{"X-VERSION", "1."}};
    check_verdict(run(get), Status::success);
    get.expect_headers = {{"X-VERSION", "2."}};
    check_verdict(run(get), Status::failure, Reason::mismatch);
  }
  SECTION("no body after HEAD, and a capped one after GET") {
    get.path = "/large?" + std::string(3900, 'a');
    CHECK(run(get).output.size() == pk::max_output_size);
    get.method = "HEAD";
    check_verdict(run(get), Status::success);
  }
  SECTION("a redirect, and a custom Host") {
    get.path = "/go?to=/host";
    get.headers = {{"Host", "127.0.0.1"}};
    CHECK(run(get).output == "127.0.0.1:" + std::to_string(get.port.number()));
    get.path = "/host";
    CHECK(run(get).output == "127.0.0.1");
  }
}

TEST_CASE("nginx: a header is read afresh at each attempt") {
  std::string token = "Bearer old\n";
  pk::HttpGet get = at("/token");
  get.fresh_headers = {{"Authorization", [&] { return token; }}};
  asio::io_context io;
  pk::Prober prober{io.get_executor(), get};
  CHECK(run(io, prober).code == 401);
  token = "Bearer new\n";
  check_verdict(run(io, prober), Status::success);
}

TEST_CASE("nginx: the redirect policy") {
  pk::HttpGet get = at("/go?to=/healthz");
  check_verdict(run(get), Status::success);
  get.redirects = {.limit = 0};
  check_verdict(run(get), Status::failure, Reason::redirect);
  get.redirects = {.follow = pk::Follow::never};
  check_verdict(run(get), Status::warning, Reason::redirect);
  get.expect_status = {302};
  check_verdict(run(get), Status::success);

  get = at("/go?to=" + origin("http://localhost", nginx().http_port()) + "/down");
  check_verdict(run(get), Status::warning, Reason::redirect);
  get.redirects.follow = pk::Follow::any_host;
  CHECK(run(get).code == 503);

  get = at("/go?to=" + origin("https://127.0.0.1", nginx().h2_port()) + "/login");
  get.basic_auth = {"a", "b"};
  check_verdict(run(get), Status::success);
  get.redirects.credentials = pk::CredentialScope::same_origin;
  CHECK(run(get).code == 401);
}

TEST_CASE("nginx: HTTP/2 by negotiation and in clear text") {
  pk::HttpGet get = secure_at(nginx().h2_port(), "/protocol");
  CHECK_THAT(run(get).output, StartsWith("HTTP/2"));
  CHECK_THAT(run(Hook{get}).output, StartsWith("HTTP/1.1"));
  get.protocol = pk::HttpProtocol::http1;
  CHECK_THAT(run(get).output, StartsWith("HTTP/1.1"));

  get = secure_at(nginx().https_port(), "/protocol");
  CHECK_THAT(run(get).output, StartsWith("HTTP/1.1"));
  get.protocol = pk::HttpProtocol::http2;
  CHECK(run(get).status == Status::failure);

  get.scheme = pk::Scheme::http;
  get.port = nginx().h2c_port();
  CHECK_THAT(run(get).output, StartsWith("HTTP/2"));
  get.port = nginx().http_port();
  CHECK(run(get).status == Status::failure);
}

TEST_CASE("nginx: verification and mutual TLS") {
  const support::Certificates& files = support::certificates();
  const pk::PemFile roots{files.ca.cert_file};
  pk::HttpGet get = secure_at(nginx().mutual_tls_port());
  get.tls = pk::Tls{.credentials = credentials({.roots = roots})};
  CHECK(run(get).code == 400);
  get.tls = pk::Tls{.credentials = credentials({.roots = roots,
                                                .certificate = pk::PemFile{files.client.cert_file},
                                                .key = pk::PemFile{files.client.key_file}})};
  check_verdict(run(get), Status::success);

  // The settings alone choose HTTPS.
  get = at("/healthz");
  get.port = nginx().https_port();
  get.tls = pk::Tls{.credentials = credentials({.roots = roots})};
  check_verdict(run(get), Status::success);
  get.tls = pk::Tls{.credentials = credentials({.roots = pk::PemFile{files.other_ca.cert_file}})};
  check_verdict(run(get), Status::failure, Reason::tls);

  get = secure_at(nginx().h2_port());
  get.tls = pk::Tls{.expiry_warning = std::chrono::hours{24 * 400}};
  check_verdict(run(get), Status::warning, Reason::certificate_expiring);
}

TEST_CASE("nginx: a Unix socket, an IP family, and closing by reset") {
  pk::HttpGet get{.path = "/go?to=/healthz", .socket = {.unix_path = nginx().unix_path()}};
  check_verdict(run(get), Status::success);
  get.socket.unix_path += ".absent";
  CHECK(run(get).status == Status::failure);

  get = at("/healthz");
  get.socket = {.family = pk::IpFamily::v4, .close_by_reset = true};
  check_verdict(run(get), Status::success);
  get.socket.family = pk::IpFamily::v6;
  CHECK(run(get).status == Status::failure);
}

TEST_CASE("nginx: a hook minds the status only if told to") {
  pk::HttpGet get = at("/down");
  check_verdict(run(Hook{get}), Status::success);
  get.expect_status = {{200, 399}};
  check_verdict(run(Hook{get}), Status::failure, Reason::bad_status);
  get.path = "/healthz";
  check_verdict(run(Hook{get}), Status::success);
}

}  // namespace
}  // namespace http_test
