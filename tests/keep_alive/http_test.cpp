// Which HTTP connections are kept, and what happens when the server has had enough of one.

#include <atomic>
#include <set>

#include "rig.hpp"
#include "support/real_servers.hpp"

using namespace keeping;

TEST_CASE("nginx serves many attempts on one connection, in every protocol") {
  const support::Nginx nginx{{.server = "location = /id { return 200 $connection; }\n"
                                        "location = /moved { return 302 /id; }"}};
  const std::string path = GENERATE("/id", "/moved");
  const std::vector<pk::HttpGet> gets{
      {.port = nginx.http_port()},
      {.port = nginx.https_port(), .tls = pk::Tls{.resume_sessions = true}},
      {.port = nginx.h2_port(), .scheme = pk::Scheme::https},
      {.port = nginx.h2c_port(), .protocol = pk::HttpProtocol::http2}};
  for (pk::HttpGet get : gets) {
    get.path = path;
    get.socket = kept;
    Repeated repeated{get};
    const pk::Result first = repeated.check();
    CAPTURE(get.port.number(), path, first);
    REQUIRE(first.status == pk::Status::success);
    for (int i = 0; i < 5; ++i) {
      const pk::Result later = repeated.check();
      CHECK(later.output == first.output);
      CHECK(later.address.text() == first.address.text());
      CHECK(later.timings.connect + later.timings.tls == 0s);
    }
  }
}

TEST_CASE("nginx ends a connection after three requests, and nobody is blamed") {
  const support::Nginx nginx{
      {.server = "keepalive_requests 3; location = /id { return 200 $connection; }"}};
  const bool http2 = GENERATE(false, true);
  Repeated repeated{pk::HttpGet{.port = http2 ? nginx.h2_port() : nginx.https_port(),
                                .path = "/id",
                                .scheme = pk::Scheme::https,
                                .socket = kept}};
  std::set<std::string> connections;
  for (int i = 0; i < 9; ++i) {
    const pk::Result result = repeated.check();
    CHECK(result.status == pk::Status::success);
    connections.insert(result.output);
  }
  CHECK(connections.size() == 3);
}

TEST_CASE("a connection is kept only after a passing reply that leaves it fit") {
  const auto sized = [](std::size_t size) {
    return "HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(size) + "\r\n\r\n" +
           std::string(size, 'x');
  };
  const std::string chunked = "Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n";
  const std::vector<std::pair<std::string, int>> cases{
      {sized(0), 1},
      {sized(pk::max_output_size), 1},
      {"HTTP/1.1 204 No Content\r\n\r\n", 1},
      {"HTTP/1.1 200 OK\r\n" + chunked, 1},
      {"HTTP/1.1 100 Continue\r\n\r\n" + sized(2), 1},
      {sized(pk::max_output_size + 100), 3},
      {sized(2) + "x", 3},
      {sized(2) + "HTTP/1.1 500 \r\n\r\n", 3},
      {"HTTP/1.1 204 No Content\r\n\r\nx", 3},
      {"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n" + chunked, 3},
      {"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", 3},
      {"HTTP/1.1 200 OK\r\nconnection: TE, Close\r\nContent-Length: 0\r\n\r\n", 3},
      {"HTTP/1.1 503 \r\nContent-Length: 0\r\n\r\n", 3}};
  for (const auto& [reply, connections] : cases) {
    CAPTURE(reply.substr(0, 80));
    const support::Server server{replying(reply)};
    Repeated repeated{kept_get(server)};
    CHECK(repeated.successes(3) == (reply.starts_with("HTTP/1.1 503") ? 0 : 3));
    CHECK(server.connections() == connections);
  }
}

TEST_CASE("a server that closes just as we send is asked again on a new connection") {
  const std::string how = GENERATE("close", "reset", "408");
  const bool secure = GENERATE(false, true);
  const support::Server server{
      [&](support::Connection& connection) {
        connection.read_request();
        connection.send(ok_reply);
        connection.read_request();
        if (how == "408") connection.send("HTTP/1.1 408 \r\nConnection: close\r\n\r\n");
        if (how == "reset") connection.reset();
      },
      {.tls = secure ? std::optional{support::ServerTls{}} : std::nullopt}};
  pk::HttpGet get = kept_get(server);
  get.scheme = secure ? pk::Scheme::https : pk::Scheme::http;
  CHECK(Repeated{get}.successes(3) == 3);
  CHECK(server.connections() == 3);
}

TEST_CASE("a fault of the server's still counts, and its connection is not used again") {
  const auto [second, reason] = GENERATE(table<std::string, pk::Reason>(
      {{"HTTP/1.1 200 OK\r\n", pk::Reason::connection_lost}, {"", pk::Reason::timeout}}));
  const support::Server server{[reply = second](support::Connection& connection) {
    connection.read_request();
    connection.send(ok_reply);
    connection.read_request();
    connection.send(reply);
    if (reply.empty()) connection.hold();
  }};
  Repeated repeated{kept_get(server)};
  CHECK(repeated.check());
  CHECK(repeated.check(second.empty() ? 50ms : 30s).reason == reason);
  CHECK(repeated.check());
  CHECK(server.connections() == 2);
}

TEST_CASE("a server that has gone is refused, not excused") {
  std::optional<support::Server> server{std::in_place, replying()};
  Repeated repeated{kept_get(*server)};
  CHECK(repeated.check());
  server.reset();
  CHECK(repeated.check().reason == pk::Reason::refused);
}

TEST_CASE("bytes that come between attempts are not taken for the next reply") {
  std::atomic<bool> idle{false};
  support::Server server{[&](support::Connection& connection) {
    connection.read_request();
    connection.send(ok_reply);
    while (!idle && connection.pause(1ms)) {
    }
    connection.send("HTTP/1.1 500 \r\nContent-Length: 0\r\n\r\n");
    server.record("sent");
    connection.read_all();
  }};
  Repeated repeated{kept_get(server)};
  CHECK(repeated.check());
  idle = true;
  server.recorded(1);
  CHECK(repeated.check());
  CHECK(server.connections() == 2);
}

TEST_CASE("each request on a kept connection has its own fresh header, and none says close") {
  support::Server server{[&](support::Connection& connection) {
    for (std::string request; !(request = connection.read_request()).empty();) {
      server.record(request);
      connection.send(ok_reply);
    }
  }};
  pk::HttpGet get = kept_get(server);
  get.fresh_headers = {
      {"X-Token", [count = 0]() mutable { return pk::Expected{std::to_string(++count)}; }}};
  CHECK(Repeated{get}.successes(2) == 2);
  CHECK(server.connections() == 1);
  const std::vector<std::string> requests = server.recorded(2);
  CHECK(requests.at(0).ends_with("*/*\r\nX-Token: 1\r\n\r\n"));
  CHECK(requests.at(1).ends_with("*/*\r\nX-Token: 2\r\n\r\n"));

  CHECK(pk::check(get, {}, 30s));
  CHECK(server.recorded(3).at(2).ends_with("Connection: close\r\n\r\n"));
}

TEST_CASE("nothing is kept by default, by a hook, against the user's header, or for another port") {
  const support::Server server{replying()};
  const support::Server front{
      replying("HTTP/1.1 302 \r\nContent-Length: 0\r\nLocation: "
               "http://127.0.0.1:" +
               std::to_string(server.port()) + "/\r\n\r\n")};
  pk::HttpGet closing = kept_get(server);
  closing.headers = {{"Connection", "close"}};
  CHECK(Repeated{pk::HttpGet{.port = server.port()}}.successes(2) == 2);
  CHECK(Repeated{pk::LifecycleHandler{kept_get(server)}}.successes(2) == 2);
  CHECK(Repeated{closing}.successes(2) == 2);
  CHECK(Repeated{kept_get(front)}.successes(2) == 2);
  CHECK(server.connections() == 8);
  CHECK(front.connections() == 2);
}

TEST_CASE("a certificate's warning is repeated on a kept connection") {
  const support::Server server{replying(), {.tls = support::ServerTls{}}};
  pk::HttpGet get = kept_get(server);
  get.tls = pk::Tls{.expiry_warning = 24h * 365 * 100};
  Repeated repeated{get};
  CHECK(repeated.check().reason == pk::Reason::certificate_expiring);
  CHECK(repeated.check().reason == pk::Reason::certificate_expiring);
  CHECK(server.connections() == 1);
}

TEST_CASE("a maximum age must be positive") {
  const pk::HttpGet get{.port = 1, .socket = {.keep_alive = true, .max_age = 0s}};
  CHECK(pk::check(get).reason == pk::Reason::invalid_setup);
}
