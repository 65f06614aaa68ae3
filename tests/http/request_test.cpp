// What goes on the wire, from fields and from a URL.

#include <probekit/http_get.hpp>

#include "dialogue.hpp"

namespace http_test {
namespace {

std::string request_with(std::vector<pk::Header> headers) {
  return play({.settings = {.headers = std::move(headers)}}).requests.at(0);
}

using TextPairs = std::vector<std::pair<std::string, std::string>>;

TEST_CASE("a probe and a hook send the kubelet's requests") {
  CHECK(play({}).requests.at(0) ==
        "GET / HTTP/1.1\r\nHost: app:81\r\nUser-Agent: kube-probe/1.34\r\nAccept: */*\r\n"
        "Connection: close\r\n\r\n");
  CHECK(play({.role = http::RequestRole::hook}).requests.at(0) ==
        "GET / HTTP/1.1\r\nHost: app:81\r\nUser-Agent: kube-lifecycle/1.34\r\nAccept: */*\r\n"
        "Accept-Encoding: gzip\r\n\r\n");
}

TEST_CASE("the path is read as a URL, or else as text") {
  for (const auto& [path, sent] : TextPairs{{"", "/"},
                                            {"live", "/live"},
                                            {"?x", "/?x"},
                                            {"/a?", "/a?"},
                                            {"/a?b c&%q#d", "/a?b c&%q"},
                                            {"/a%2fb", "/a%2fb"},
                                            {"/a%2fb c(", "/a/b%20c%28"},
                                            {"/a/../b", "/a/../b"},
                                            {"/5%?q", "/5%25%3Fq"},
                                            {"/a#%", "/a%23%25"},
                                            {"/a\r\nB: c", "/a%0D%0AB:%20c"},
                                            {"//other/a", "/a"},
                                            {"///a", "///a"},
                                            {"//bad host/a", "//bad%20host/a"},
                                            {"ftp://other:9/a?b", "/a?b"},
                                            {"a_b:c", "/a_b:c"},
                                            {":a", "/:a"},
                                            {"*", "/*"}}) {
    CHECK(target_of(play({.settings = {.path = path}}).requests.at(0)) == sent);
  }
  check_verdict(play({.settings = {.path = "is:up"}}).result, Status::failure, Reason::protocol);
  CHECK(values_of(play({.settings = {.path = "//a:b@c/"}}).requests.at(0), "Authorization") ==
        "Basic YTpi;");
}

TEST_CASE("a host that makes no URL is unknown") {
  for (const char* host :
       {"[::1]", "a b", "a/b", "10.0.0.1:80", "http://a", "a@b", "a\r\n", "[a]"}) {
    check_verdict(play({.settings = {.host = host}}).result, Status::unknown,
                  Reason::invalid_setup);
  }
  CHECK(values_of(play({.settings = {.host = "fe80::1%lo"}}).requests.at(0), "Host") ==
        "[fe80::1]:81;");
}

TEST_CASE("the Host header is sent as Go would") {
  for (const auto& [given, sent] : TextPairs{{"", "app:81"},
                                             {"b:1", "b:1"},
                                             {"b/c", ""},
                                             {" b", ""},
                                             {"bücher.test:1", "xn--bcher-kva.test:1"},
                                             {"b\xFC.test", "xn--b-q10i.test"},
                                             {"例え.テスト", "xn--r8jz45g.xn--zckzah"}}) {
    CHECK(values_of(request_with({{"HOST", given}}), "Host") == sent + ';');
  }
}

TEST_CASE("headers replace, remove or join the defaults") {
  CHECK(request_with({{"x-b", " 2\t"},
                      {"X-A", ""},
                      {"X-b", "1"},
                      {"accept", ""},
                      {"Accept", "a"},
                      {"User-Agent", "u"},
                      {"User-Agent", "v"},
                      {"Trailer", "t"},
                      {"content-length", "3"},
                      {"Connection", "x, Close"}}) ==
        "GET / HTTP/1.1\r\nHost: app:81\r\nUser-Agent: u\r\nConnection: x, Close\r\nX-A: \r\n"
        "X-B: 2\r\nX-B: 1\r\n\r\n");
  CHECK(values_of(request_with({{"User-Agent", ""}}), "User-Agent") == "");
  CHECK(values_of(request_with({{"Connection", "a"}}), "Connection") == "a;close;");
  CHECK(values_of(request_with({{"Connection", "Upgrade"}, {"Upgrade", "b"}}), "Connection") ==
        "Upgrade;");
  const auto ranged =
      play({.settings = {.headers = {{"Range", "a"}}}, .role = http::RequestRole::hook});
  CHECK(values_of(ranged.requests.at(0), "Accept-Encoding") == "");
}

TEST_CASE("HTTP/2 requests leave the connection's headers out") {
  http::Request request{.url = *http::parse_url("https://app/a?b"),
                        .fields = {{"Host", "h"}, {"Connection", "close"}, {"X-A", "1"}}};
  std::string text;
  for (const auto& [name, value] : http::http2_headers(request)) {
    text.append(name).append("=").append(value).append(" ");
  }
  CHECK(text ==
        ":authority=h :method=GET :path=/a?b :scheme=https user-agent=kube-probe/1.34 accept=*/* "
        "x-a=1 ");
  CHECK(http::check_for_http2(request));
  request.fields.push_back({"Upgrade", "a"});
  CHECK_FALSE(http::check_for_http2(request));
}

TEST_CASE("headers about the connection are read as Go reads them") {
  CHECK(values_of(request_with({{"Connection", "a close"}}), "Connection") == "a close;");

  const auto fits_http2 = [](std::vector<http::Field> fields) {
    const http::Request request{.url = {.host = "app"}, .fields = std::move(fields)};
    return bool{http::check_for_http2(request)};
  };
  CHECK(fits_http2({{"Upgrade", ""}, {"Upgrade", "a"}}));
  CHECK_FALSE(fits_http2({{"Connection", "close"}, {"Connection", "close"}}));

  const auto offers_http2 = [](std::vector<pk::Header> headers) {
    const auto plan =
        http::make_plan({.headers = std::move(headers)}, {}, {"app", 81}, http::RequestRole::probe);
    return !http::Exchange{*plan}.on_start({}).alpn.empty();
  };
  CHECK(offers_http2({{"Upgrade", "websocket"}}));
  CHECK_FALSE(offers_http2({{"Upgrade", "WebSocket"}, {"Connection", "a Upgrade"}}));
}

TEST_CASE("a login gives way to an Authorization header that has a value") {
  const auto sent = [](http::Settings settings) {
    settings.basic_auth = {"a", "b"};
    return values_of(play({.settings = std::move(settings)}).requests.at(0), "Authorization");
  };
  const pk::FreshHeader fresh{"authorization", [] { return std::string{"f"}; }};
  CHECK(sent({.headers = {{"authorization", "h"}}}) == "h;");
  CHECK(sent({.headers = {{"authorization", ""}}}) == "Basic YTpi;");
  CHECK(sent({.options = {.fresh_headers = {fresh}}}) == "f;");
}

TEST_CASE("a method, a body and a login") {
  const auto sent = play({.settings = {.basic_auth = {"Aladdin", "open sesame"},
                                       .options = {.method = "PUT", .body = "$(A)"}}})
                        .requests.at(0);
  CHECK_THAT(sent, StartsWith("PUT / ") && EndsWith("\r\n\r\n$(A)"));
  CHECK(values_of(sent, "Content-Length") == "4;");
  CHECK(values_of(sent, "Authorization") == "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==;");
  CHECK(values_of(play({.settings = {.options = {.method = "POST"}}}).requests.at(0),
                  "Content-Length") == "0;");
}

TEST_CASE("options that cannot work are unknown, and send nothing") {
  for (const http::Options& options : std::vector<http::Options>{{.method = ""},
                                                                 {.method = "GET /\r\n"},
                                                                 {.fresh_headers = {{"A"}}},
                                                                 {.expect_status = {{299, 200}}},
                                                                 {.expect_headers = {{"a b"}}},
                                                                 {.redirects = {.limit = -1}},
                                                                 {.redirects = {.limit = 101}}}) {
    const Dialogue dialogue = play({.settings = {.options = options}});
    check_verdict(dialogue.result, Status::unknown, Reason::invalid_setup);
    CHECK(dialogue.requests.empty());
  }
}

TEST_CASE("a fresh header that cannot be read or sent is our own trouble") {
  const auto with = [](const pk::Expected<std::string>& value) {
    return play({.settings = {.options = {.fresh_headers = {{"x-t", [&] { return value; }}}}}});
  };
  CHECK(values_of(with(std::string{" a\n"}).requests.at(0), "X-T") == "a;");
  check_verdict(with(pk::Error{"gone"}).result, Status::unknown, Reason::agent_error);
  const Dialogue split = with(std::string{"hunter2\r\nB: c"});
  check_verdict(split.result, Status::unknown, Reason::agent_error);
  CHECK_THAT(split.result.message, !ContainsSubstring("hunter2"));
}

TEST_CASE("a substituted value stays text") {
  const pk::Target target{.env = {{"ODD", "a b?c&d=%#\r\n"}, {"BASE", "/v1"}, {"URL", "x://y/z"}}};
  for (const auto& [path, sent] :
       TextPairs{{"/$(ODD)?q=$(ODD)", "/a%20b%3Fc&d=%25%23%0D%0A?q=a%20b%3Fc%26d%3D%25%23%0D%0A"},
                 {"$(BASE)/up", "/v1/up"},
                 {"/$(BASE)/up", "//v1/up"},
                 {"$(URL)", "/x://y/z"},
                 {"/$(NONE)$$(BASE)", "/$(NONE)$(BASE)"}}) {
    CHECK(target_of(play({.settings = {.path = path}, .target = target}).requests.at(0)) == sent);
  }
  const Dialogue split = play({.settings = {.headers = {{"A", "$(ODD)"}}}, .target = target});
  check_verdict(split.result, Status::failure, Reason::protocol);
  CHECK(split.requests.empty());

  const auto strict = play({.settings = {.path = "/$(NONE)"}, .target = {.expansion = {true}}});
  check_verdict(strict.result, Status::unknown, Reason::invalid_setup);
  CHECK_THAT(strict.result.message, ContainsSubstring("NONE"));
}

TEST_CASE("an echo of a fresh header is in no message") {
  const pk::FreshHeader token{"Token", [] { return std::string{"hunter2"}; }};
  for (const std::string& answer : {std::string{"hunter2\r\n"}, reply(300, "", "hunter2")}) {
    const pk::Result result =
        play({.settings = {.options = {.fresh_headers = {token}}}, .replies = {answer}}).result;
    CHECK_THAT(result.message, EndsWith("malformed HTTP response") || EndsWith("withheld"));
  }
}

TEST_CASE("secrets that a request does not use leave the kubelet's messages alone") {
  const Dialogue dialogue = play({.settings = {.path = "/$$(KEY)", .headers = {{"A", "$$(KEY)"}}},
                                  .target = {.env = {{"KEY", "k"}}, .secrets = {"KEY"}},
                                  .replies = {reply(300, "", "choose")}});
  CHECK(dialogue.result.message == "Probe terminated redirects, Response body: choose");
}

TEST_CASE("a secret is in no message, even if the server echoes it") {
  const pk::Target target{.env = {{"KEY", "hunter2"}}, .secrets = {"KEY"}};
  for (const std::string& answer :
       {std::string{}, std::string{"GET /?k=hunter2 HTTP/1.1\r\n"}, redirect("/?k=hunter2"),
        redirect("/%?hunter2"), reply(300, "", "hunter2")}) {
    const Dialogue dialogue =
        play({.settings = {.path = "/?k=$(KEY)"}, .target = target, .replies = {answer}});
    CHECK(target_of(dialogue.requests.at(0)) == "/?k=hunter2");
    CHECK_THAT(dialogue.result.message, !ContainsSubstring("hunter2"));
    CHECK_THAT(dialogue.result.message,
               ContainsSubstring("\"http://app:81/?k=$(KEY)\"") || EndsWith("withheld"));
  }
}

TEST_CASE("from_url splits before it expands") {
  const auto full = pk::HttpGet::from_url("HTTPS://u%24:$(P@/)@$(H:):$(P)/a b?$(Q)#f");
  REQUIRE(full);
  CHECK(full->scheme == pk::Scheme::https);
  CHECK(full->basic_auth.user == "u$$");
  CHECK(full->basic_auth.password == "$(P@/)");
  CHECK(full->host == "$(H:)");
  CHECK(full->port.name() == "$(P)");
  CHECK(full->path == "/a%20b?$(Q)#f");

  const auto v6 = pk::HttpGet::from_url("http://[fe80::1%25lo]:81?a");
  REQUIRE(v6);
  CHECK(v6->host == "fe80::1%lo");
  CHECK(v6->port.number() == 81);
  CHECK(v6->path == "/?a");

  const auto slashes = pk::HttpGet::from_url("http://app//a");
  REQUIRE(slashes);
  CHECK(slashes->port == pk::Port{});
  CHECK(target_of(play({.settings = {.path = slashes->path}}).requests.at(0)) == "//a");

  for (const char* url : {"", "app", "tcp://app", "http:app", "http://", "http://:1", "http://a:0",
                          "http://a:65536", "http://a:b", "http://[::1", "http://::1", "http://a b",
                          "http://a/%", "http://a/\n", "http://%@a", "http://[::1]x"}) {
    INFO(url);
    CHECK_FALSE(pk::HttpGet::from_url(url));
  }
}

}  // namespace
}  // namespace http_test
