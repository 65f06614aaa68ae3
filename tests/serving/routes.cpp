// What each request is answered, with no socket.

#include <string>
#include <string_view>

#include <probekit/detail/health/response.hpp>
#include <probekit/detail/health/routes.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include "helpers.hpp"

namespace serving {
namespace {

namespace health = pk::detail::health;

std::string raw_answer(health::Site& site, std::string_view request) {
  health::RequestReader reader{site.options.max_request_size};
  if (reader.feed(request) == health::RequestReader::State::reading) return "incomplete";
  health::Response response{health::reply_to(site, reader), reader.method()};
  std::string bytes;
  while (!response.done()) {
    const std::string_view piece = response.next();
    bytes += piece;
    response.consume(piece.size());
  }
  return bytes;
}

std::string raw_answer(const pk::HealthServerOptions& options, std::string_view request) {
  health::Site site{options};
  return raw_answer(site, request);
}

std::string answer(const pk::HealthServerOptions& options, std::string_view target) {
  return summary(raw_answer(options, request_for(target)));
}

TEST_CASE("a passing endpoint says ok, with Kubernetes' headers") {
  CHECK(raw_answer({}, request_for("/livez")) ==
        "HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=utf-8\r\n"
        "X-Content-Type-Options: nosniff\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok");
}

TEST_CASE("verbose, with any value, lists each endpoint's own checks in order") {
  const pk::HealthServerOptions options{.livez = {passing("log"), passing("disk")},
                                        .readyz = {passing("db")}};
  const std::string lines = "200 [+]ping ok\n[+]log ok\n[+]disk ok\n";
  CHECK(answer(options, "/livez?verbose") == lines + "livez check passed\n");
  CHECK(answer(options, "/healthz?a=b&verbose=false") == lines + "healthz check passed\n");
  CHECK(answer(options, "/readyz?verbose=1") == "200 [+]ping ok\n[+]db ok\nreadyz check passed\n");
  CHECK(answer(options, "/readyz?verbosely") == "200 ok");
}

TEST_CASE("a failure is 500, runs every check, and withholds the reason") {
  const pk::HealthServerOptions options{.readyz = {failing("db", "down"), passing("cache")}};
  CHECK(answer(options, "/readyz") ==
        "500 [+]ping ok\n[-]db failed: reason withheld\n[+]cache ok\nreadyz check failed\n");
  CHECK(answer(options, "/livez") == "200 ok");
}

TEST_CASE("exclude repeats, takes no lists, and warns of names that match nothing") {
  int runs = 0;
  const auto counted = [&runs] {
    ++runs;
    return pk::Error{"down"};
  };
  const pk::HealthServerOptions options{.livez = {{"a", counted}, {"b c", counted}}};
  CHECK(answer(options, "/livez?exclude=a&exclude=b+c&exclude=z") == "200 ok");
  CHECK(answer(options, "/livez?exclude=z&exclude=a&exclude=b%20c&exclude=y&exclude=z&verbose") ==
        "200 [+]ping ok\n[+]a excluded: ok\n[+]b c excluded: ok\n"
        "warn: some health checks cannot be excluded: no matches for \"y\",\"z\"\n"
        "livez check passed\n");
  CHECK(runs == 0);
  CHECK_THAT(answer(options, "/livez?exclude=a,b+c"),
             EndsWith("no matches for \"a,b c\"\nlivez check failed\n"));
  CHECK_THAT(answer(options, "/livez?exclude=%zz&exclude=a"), ContainsSubstring("[+]a excluded"));
}

TEST_CASE("each check has a path of its own, which gives the reason") {
  const pk::HealthServerOptions options{.readyz = {failing("db/main", "down"), passing("cache")}};
  CHECK(answer(options, "/readyz/cache") == "200 ok");
  CHECK(answer(options, "/readyz/ping") == "200 ok");
  CHECK(answer(options, "/readyz/db/main") == "500 internal server error: down\n");
  CHECK(answer(options, "/readyz/db%2Fmain?exclude=db/main") ==
        "500 internal server error: down\n");
  CHECK(answer(options, "http://node:9810/readyz/cache") == "200 ok");
  for (const char* target : {"/livez/cache", "/readyz/", "/readyz/db", "/", "/livezz", "/metrics",
                             "//livez", "http://node", "http://node?/livez"}) {
    CAPTURE(target);
    CHECK(answer(options, target) == "404 404 page not found\n");
  }
}

TEST_CASE("a check keeps its state between requests") {
  health::Site site{
      {.livez = {{"n", [n = 0]() mutable { return pk::Error{std::to_string(++n)}; }}}}};
  CHECK_THAT(raw_answer(site, request_for("/livez/n")), EndsWith(": 1\n"));
  CHECK_THAT(raw_answer(site, request_for("/livez/n")), EndsWith(": 2\n"));
}

TEST_CASE("names and reasons cannot add a line or drive a terminal") {
  const pk::HealthServerOptions options{.livez = {failing("a\n[+]b\xff", "\x1b[2J\r\n")}};
  CHECK(answer(options, "/livez?exclude=%0A%22") ==
        "500 [+]ping ok\n[-]a\\n[+]b\\xff failed: reason withheld\n"
        "warn: some health checks cannot be excluded: no matches for \"\\n\\\"\"\n"
        "livez check failed\n");
  CHECK(answer(options, "/livez/a%0A%5B+%5Db%FF") == "500 internal server error: \\x1b[2J\\r\\n\n");
}

TEST_CASE("HEAD has no body, other methods are refused, and so is what is not HTTP") {
  CHECK_THAT(raw_answer({}, "HEAD /livez HTTP/1.0\r\n\r\n"), EndsWith("Content-Length: 2\r\n\r\n"));
  CHECK_THAT(raw_answer({}, "POST /livez HTTP/1.1\r\nContent-Length: 5\r\n\r\n"),
             StartsWith("HTTP/1.1 405 ") && ContainsSubstring("\r\nAllow: GET, HEAD\r\n"));
  for (const char* request :
       {"\x16\x03\x01", "hello\r\n", "GET /%zz HTTP/1.1\r\n\r\n",
        "GET /livez HTTP/1.1\r\nBad Name: 1\r\n\r\n", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"}) {
    CAPTURE(request);
    CHECK(summary(raw_answer({}, request)) == "400 bad request\n");
  }
}

TEST_CASE("a request may be exactly as large as the limit, wherever it is split") {
  using State = health::RequestReader::State;
  const std::string request = request_for("/readyz?verbose");
  for (std::size_t split = 0; split < request.size(); ++split) {
    CAPTURE(split);
    health::RequestReader fits{request.size()};
    health::RequestReader tight{request.size() - 1};
    CHECK(fits.feed(request.substr(0, split)) == State::reading);
    CHECK(fits.feed(request.substr(split) + request_for("/next")) == State::complete);
    CHECK(fits.target() == "/readyz?verbose");
    tight.feed(request.substr(0, split));
    CHECK(tight.feed(request.substr(split)) == State::too_large);
  }
  CHECK(answer({.max_request_size = 8}, "/livez") == "431 request too large\n");
}

TEST_CASE("a monitor's targets are checks for as long as it has them") {
  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  pk::Monitor monitor{io.get_executor()};
  const pk::HealthServerOptions options{.monitors = {&monitor}};
  const pk::Result down = pk::Result::failure(pk::Reason::refused, "the target's own words");
  const pk::testing::ScriptedStrategy script{down};
  const pk::Probe probe{.handler = script, .period = 1s, .failure_threshold = 3};
  const std::string error = "500 internal server error: ";

  CHECK(answer(options, "/readyz") == "200 ok");
  REQUIRE(monitor.add("Pod/a/db", {}, {.startup = probe, .liveness = probe, .readiness = probe},
                      pk::Start::held));
  CHECK(answer(options, "/readyz/Pod/a/db") == error + "not started\n");
  monitor.release("Pod/a/db");
  clock.advance(100ms);
  CHECK(answer(options, "/livez") == "200 ok");
  CHECK(answer(options, "/readyz/Pod/a/db") == error + "startup probe has not passed: refused\n");

  SECTION("it never starts") {
    clock.advance(10s);
    CHECK(answer(options, "/livez/Pod/a/db") == error + "startup probe failed: refused\n");
  }
  SECTION("it starts, then fails") {
    script.play({pk::Status::success});
    clock.advance(3s);
    CHECK(answer(options, "/readyz?verbose") ==
          "200 [+]ping ok\n[+]Pod/a/db ok\nreadyz check passed\n");
    REQUIRE(monitor.eject("Pod/a/db", 1s));
    CHECK(answer(options, "/readyz/Pod/a/db") == error + "ejected\n");
    script.play({down});
    clock.advance(10s);
    CHECK(answer(options, "/livez/Pod/a/db") == error + "liveness probe failed: refused\n");
    CHECK(answer(options, "/readyz/Pod/a/db") ==
          error + "readiness probe does not pass: refused\n");
  }
  CHECK(answer(options, "/livez/ping") == "200 ok");
  monitor.mark_stopped("Pod/a/db");
  CHECK(answer(options, "/livez/Pod/a/db") == error + "not running\n");
  CHECK(answer(options, "/livez?exclude=Pod/a/db") == "200 ok");
  monitor.remove("Pod/a/db");
  CHECK(answer(options, "/livez") == "200 ok");
  CHECK_THAT(answer(options, "/livez/Pod/a/db"), StartsWith("404"));
}

TEST_CASE("a passing check does not hide a failing target of the same name") {
  asio::io_context io;
  pk::Monitor monitor{io.get_executor()};
  REQUIRE(monitor.add("db", {}, {}, pk::Start::held));
  CHECK_THAT(answer({.readyz = {passing("db")}, .monitors = {&monitor}}, "/readyz/db"),
             StartsWith("500"));
}

}  // namespace
}  // namespace serving
