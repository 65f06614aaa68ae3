// Combined, negated and JSON matches, and how much text they see.

#include <string>
#include <string_view>

#include <probekit/exec.hpp>
#include <probekit/json_match.hpp>
#include <probekit/tcp_socket.hpp>

#include "common.hpp"
#include "support/ports.hpp"
#include "support/real_servers.hpp"

using pk::Match;

TEST_CASE("a combined match names the part that failed") {
  CHECK(verdict("a b", Match{"a"} && "b" && !Match{"c"}) == "passes");
  CHECK(verdict("a b", Match{"c"} || "b") == "passes");
  CHECK(verdict("a b", !(Match{"a"} && "c")) == "passes");
  CHECK(verdict("a b", !!Match{"a"}) == "passes");
  CHECK(verdict("a b", Match{"a"} && "c") == R"(HTTP body does not contain "c")");
  CHECK(verdict("a b", (Match{"c"} || "a") && "d") == R"(HTTP body does not contain "d")");
  CHECK(verdict("a b", !(Match{"c"} || "b")) == R"(HTTP body does contain "b", but must not)");
  CHECK(verdict("a b", Match{"c"} || "d") ==
        R"(HTTP body does not contain "c", and does not contain "d")");
  CHECK_FALSE((!Match{}).matches("a"));
  CHECK((Match{} && Match{}).empty());
  CHECK((Match{"a"} && !Match{"b"}).describe() == R"((contain "a" and fail to contain "b"))");
}

TEST_CASE("a negation never passes on text that was not read") {
  const Match lacks =
      GENERATE(!Match{"ERROR"}, !Match{[](std::string_view text) { return text == "ERROR"; }},
               !*pk::json_equals("/a", "ERROR"));
  CAPTURE(lacks.describe());
  const pk::HttpGet get{.expect_body = lacks};
  CHECK(verdict("{}", lacks) == "passes");

  const support::RefusingPort dead;
  CHECK(pk::check(pk::HttpGet{.port = dead.port(), .expect_body = lacks}, ample).reason ==
        pk::Reason::refused);
  CHECK_THAT(verdict("{}" + std::string(10'239, ' '), lacks),
             ContainsSubstring("but only its first 10240 bytes were read"));
  CHECK_THAT(verdict(ask(ok_reply("{}", "Content-Encoding: br\r\n"), get)),
             ContainsSubstring("compressed"));
  CHECK_THAT(verdict(ask(ok_reply(""), {.method = "HEAD", .expect_body = lacks})),
             ContainsSubstring("HEAD"));

  const support::Server broken{std::string{"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}"}};
  const pk::HttpGet from_broken{.port = broken.port(), .expect_body = lacks};
  CHECK(pk::check(from_broken, ample).reason == pk::Reason::broken_body);
  CHECK_THAT(verdict(pk::check(pk::LifecycleHandler{from_broken}, ample)),
             ContainsSubstring("its end was not seen"));

  const auto printing = [&](const std::string& format) {
    return pk::check(pk::Exec{.command = {"printf", format, "{}"}, .expect_output = lacks}, ample);
  };
  CHECK(verdict(printing("%-10240s")) == "passes");
  CHECK_FALSE(printing("%-10240s").output_truncated);
  CHECK_THAT(verdict(printing("%-10241s")), ContainsSubstring("only its first 10240 bytes"));
  CHECK(printing("%-10241s").output_truncated);
}

TEST_CASE("a negation on a TCP reply waits for the close") {
  const auto after = [](const std::string& text, bool closes, pk::Duration timeout) {
    const support::Server server{[&](support::Connection& peer) {
      peer.send(text);
      if (!closes) peer.hold();
    }};
    return pk::check(pk::TcpSocket{.port = server.port(), .expect = !Match{"ERR"}}, timeout);
  };
  CHECK(verdict(after("+OK", true, ample)) == "passes");
  CHECK(after("", true, ample).reason == pk::Reason::connection_lost);
  CHECK_FALSE(after("+OK", false, 100ms));
  CHECK_THAT(verdict(after("-ERR", false, pk::no_deadline)), ContainsSubstring("but must not"));
  const pk::Result flooded = after(std::string(20'000, 'x'), false, ample);
  CHECK_THAT(verdict(flooded), ContainsSubstring("only its first 10240 bytes"));
  CHECK(flooded.output_truncated);
}

TEST_CASE("a body that just fits is whole, however its end is told") {
  const std::string body(pk::max_output_size, 'x');
  const std::string chunk = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2800\r\n" + body;
  const auto in_two = [](const std::string& first, const std::string& second) {
    const support::Server server{[&](support::Connection& peer) {
      peer.read_request();
      if (peer.send(first) && peer.pause(10ms)) peer.send(second);
    }};
    return pk::check(pk::HttpGet{.port = server.port(), .expect_body = !Match{"y"}}, ample);
  };
  for (const pk::Result& result : {in_two(ok_reply(body), ""), in_two(chunk, "\r\n0\r\n\r\n"),
                                   in_two("HTTP/1.1 200 OK\r\n\r\n" + body, "")}) {
    CHECK(verdict(result) == "passes");
    CHECK_FALSE(result.output_truncated);
  }
  const pk::Result longer = in_two(chunk, "\r\n1\r\ny\r\n0\r\n\r\n");
  CHECK_THAT(verdict(longer), ContainsSubstring("only its first"));
  CHECK(longer.output == body);
}

TEST_CASE("max_body_size reads more of a body, and a result says if it was cut") {
  const support::Nginx nginx;
  const std::string body = std::string(3'000'000, 'x') + "END";
  nginx.dir().write("html/big", body);
  const bool http2 = GENERATE(false, true);
  const auto reading = [&](std::size_t size, const Match& match) {
    return pk::check(
        pk::HttpGet{.port = http2 ? nginx.h2c_port() : nginx.http_port(),
                    .path = "/big",
                    .expect_body = match,
                    .protocol = http2 ? pk::HttpProtocol::http2 : pk::HttpProtocol::http1,
                    .max_body_size = size},
        ample);
  };
  CHECK(verdict(reading(pk::max_output_size, "END")) ==
        R"(HTTP body does not contain "END" in its first 10240 bytes)");
  for (const std::size_t size : {body.size() - 1, body.size(), pk::max_body_size_limit}) {
    CAPTURE(http2, size);
    const pk::Result result = reading(size, Match{"EN"} && !Match{"y"});
    CHECK(static_cast<bool>(result) == (size >= body.size()));
    CHECK(result.output_truncated);
    CHECK(result.output.size() == pk::max_output_size);
  }
  CHECK(reading(0, {}).reason == pk::Reason::invalid_setup);
  CHECK(reading(pk::max_body_size_limit + 1, {}).reason == pk::Reason::invalid_setup);
}

TEST_CASE("a result says which address answered") {
  const support::Server v6{ok_reply(""), {.address = "::1"}};
  const std::string port = std::to_string(v6.port());
  const support::Server moved{"HTTP/1.1 302 Found\r\nLocation: http://[::1]:" + port + "/\r\n\r\n"};
  const auto address = [](const auto& strategy, const pk::Target& target = {}) {
    return std::string{pk::check(strategy, target, ample).address.text()};
  };
  CHECK(address(pk::TcpSocket{.host = "localhost", .port = moved.port()}) ==
        "127.0.0.1:" + std::to_string(moved.port()));
  CHECK(address(pk::HttpGet{.port = moved.port(), .redirects = {.follow = pk::Follow::any_host}}) ==
        "[::1]:" + port);
  const support::RefusingPort dead;
  CHECK(address(pk::TcpSocket{.port = dead.port()}) == "");
  CHECK(address(pk::TcpSocket{.host = "$(H)", .port = v6.port()},
                {.env = {{"H", "::1"}}, .secrets = {"H"}}) == "");
}

TEST_CASE("JSON is matched by pointer") {
  const std::string body =
      R"({"status":"DEGRADED","db":{"status":"UP"},"a/b":{"~":[1,2.0]},"t":"\"[[\\"})";
  const auto at = [&](std::string_view pointer, const nlohmann::json& value) {
    return verdict(body, *pk::json_equals(pointer, value));
  };
  CHECK(at("/db/status", "UP") == "passes");
  CHECK(at("/a~1b/~0/1", 2) == "passes");
  CHECK(at("/status", "UP") == R"(HTTP body does not have "UP" at "/status": found "DEGRADED")");
  for (const char* absent : {"/no", "/status/0", "/a~1b/~0/2", "/a~1b/~0/01", "/a~1b/~0/-",
                             "/a~1b/~0/99999999999999999999999"}) {
    CHECK_THAT(at(absent, 2), ContainsSubstring("found nothing there"));
  }
  CHECK(verdict(body, *pk::json_satisfies("", "an object", &nlohmann::json::is_object)) ==
        "passes");
  for (const char* invalid : {"status", "/a~", "/a~2"}) CHECK_FALSE(pk::json_equals(invalid, 1));
}

TEST_CASE("text that cannot be read as JSON fails a match and its negation") {
  using namespace std::string_literals;
  const Match match = *pk::json_equals("/0", 1);
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  for (const Match& either : {match, !match}) {
    for (const std::string& text :
         {"<html>"s, "[1"s, "[1] x"s, "[1]\0x"s, "[\"\xFF\"]"s, "[1e999]"s}) {
      CHECK_THAT(verdict(text, either), ContainsSubstring("but it is not JSON"));
    }
    CHECK_THAT(verdict("", either), ContainsSubstring("but it is empty"));
    CHECK_THAT(verdict(nested(129), either), ContainsSubstring("nested over 128 deep"));
  }
  CHECK(verdict(nested(128), !match) == "passes");
  CHECK(verdict("\xEF\xBB\xBF[1]", match) == "passes");
  CHECK(verdict("[\"" + std::string(5000, '[') + "\"]", match).size() < 300);
}

TEST_CASE("what a match found is left out if it may be a secret") {
  const pk::Target target{.env = {{"KEY", "sesame"}}, .secrets = {"KEY"}};
  const Match match = *pk::json_equals("/a", 1);
  const support::Server server{ok_reply(R"({"a":"sesame"})")};
  const pk::HttpGet get{.port = server.port(), .headers = {{"A", "$(KEY)"}}, .expect_body = match};
  CHECK(verdict(pk::check(get, target, ample)) == R"(HTTP body does not have 1 at "/a")");
  const pk::Exec exec{.command = {"echo", R"x({"a":"$(KEY)"})x"}, .expect_output = match};
  CHECK(verdict(pk::check(exec, target, ample)) ==
        R"(the command's output does not have 1 at "/a")");
}
