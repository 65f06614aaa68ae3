// Which redirects are followed, to where, and with what.

#include "dialogue.hpp"

namespace http_test {
namespace {

Dialogue follow(const std::string& location, http::Settings settings = {}, int status = 302) {
  settings.path = "/a/b?q#f";
  return play({.settings = std::move(settings),
               .target = {.env = {{"KEY", "k"}}, .secrets = {"KEY"}},
               .replies = {redirect(location, status), reply(200)}});
}

TEST_CASE("a Location is resolved against the last URL") {
  for (const auto& [location, sent] :
       std::vector<std::pair<std::string, std::string>>{{"c", "/a/c"},
                                                        {"?r", "/a/b?r"},
                                                        {"?", "/a/b?"},
                                                        {"#g", "/a/b?q"},
                                                        {".", "/a/"},
                                                        {"../../..", "/"},
                                                        {"c/./d/../e//f", "/a/c/e//f"},
                                                        {"/%2e%2e/c", "/%2e%2e/c"},
                                                        {"//app:82", "/"},
                                                        {"//app:/c", "/c"},
                                                        {"HTTP://app/x/../c", "/c"},
                                                        {"///c", "///c"},
                                                        {"/..//c", "/c"},
                                                        {"/.././/c", "//c"},
                                                        {"/é", "/%C3%A9"}}) {
    CHECK(target_of(follow(location).requests.at(1)) == sent);
  }
  CHECK(values_of(follow("c").requests.at(1), "Referer") == "http://app:81/a/b?q#f;");
  CHECK(values_of(follow("c", {.headers = {{"referer", "r"}}}).requests.at(1), "Referer") == "r;");
  CHECK(values_of(follow("http://app", {.scheme = pk::Scheme::https}).requests.at(1), "Referer") ==
        "");
}

TEST_CASE("a redirect to another host name is the final reply") {
  for (const char* location :
       {"//APP", "http://app.", "//app@other", "http:c", "http:///c", "a:b"}) {
    const Dialogue dialogue = follow(location);
    check_verdict(dialogue.result, Status::warning, Reason::redirect);
    CHECK(dialogue.requests.size() == 1);
  }
}

TEST_CASE("a redirect that cannot be followed fails") {
  for (const char* location :
       {"/%", "a\tb", ":c", "1:c", "//app:x", "//app:65536", "//[app]", "//a b", "ftp://app"}) {
    const Dialogue dialogue = follow(location);
    check_verdict(dialogue.result, Status::failure, Reason::redirect);
    CHECK(dialogue.requests.size() == 1);
  }
}

TEST_CASE("nine redirects are followed, and the first Location counts") {
  const Dialogue loop = play({.replies = {reply(301, "location: /a\r\nLocation: //other\r\n")}});
  CHECK(loop.requests.size() == 10);
  CHECK(loop.result.message == "Get \"http://app:81/a\": stopped after 10 redirects");

  std::vector<std::string> replies(9, redirect("/"));
  replies.push_back(redirect("//other"));
  check_verdict(play({.replies = replies}).result, Status::warning, Reason::redirect);
}

TEST_CASE("a custom Host survives only a Location without a scheme") {
  const http::Settings settings{.headers = {{"Host", "h"}}};
  CHECK(values_of(follow("//app:82", settings).requests.at(1), "Host") == "h;");
  const Dialogue dialogue =
      play({.settings = settings, .replies = {redirect("http://app"), redirect("/"), reply(200)}});
  CHECK(values_of(dialogue.requests.at(2), "Host") == "app;");
}

TEST_CASE("a login in a Location lasts through relative redirects, and stays out of Referer") {
  const Dialogue dialogue =
      play({.replies = {redirect("//a%40@app/x"), redirect("y"), reply(200)}});
  CHECK(values_of(dialogue.requests.at(2), "Authorization") == "Basic YUA6;");
  CHECK(values_of(dialogue.requests.at(2), "Referer") == "http://app/x;");
}

TEST_CASE("a login in the path does not follow a Location that names a host") {
  const auto carried = [](const std::string& location) {
    const Script script{.settings = {.path = "//a:b@app/"},
                        .replies = {redirect(location), reply(200)}};
    return values_of(play(script).requests.at(1), "Authorization");
  };
  CHECK(carried("/x") == "Basic YTpi;");
  CHECK(carried("//app:81/x") == "");
}

TEST_CASE("only 307 and 308 repeat the method and the body") {
  const http::Settings post{.headers = {{"Content-Type", "a/b"}},
                            .options = {.method = "POST", .body = "data"}};
  for (const int status : {301, 302, 303}) {
    CHECK_THAT(follow("c", post, status).requests.at(1),
               StartsWith("GET ") && EndsWith("\r\n\r\n") && !ContainsSubstring("Content-"));
  }
  for (const int status : {307, 308}) {
    CHECK_THAT(follow("c", post, status).requests.at(1), StartsWith("POST ") && EndsWith("data"));
  }
}

TEST_CASE("credentials stay within their scope") {
  const auto carried = [](const std::string& location, pk::CredentialScope scope) {
    const std::string sent =
        follow(location,
               {.headers = {{"cookie", "c"}, {"Key", "$(KEY)"}, {"Plain", "p"}},
                .basic_auth = {"a", "b"},
                .options = {.fresh_headers = {{"Fresh", [] { return std::string{"f"}; }}},
                            .redirects = {.follow = pk::Follow::any_host, .credentials = scope}}})
            .requests.at(1);
    return values_of(sent, "Cookie") + values_of(sent, "Key") + values_of(sent, "Fresh") +
           values_of(sent, "Plain") + values_of(sent, "Referer").substr(0, 4) +
           values_of(sent, "Authorization").substr(0, 5);
  };
  using enum pk::CredentialScope;
  CHECK(carried("/", same_origin) == "c;k;f;p;httpBasic");
  CHECK(carried("http://app:81/", same_origin) == "c;k;f;p;httpBasic");
  CHECK(carried("https://app:82/", same_host) == "c;k;f;p;httpBasic");
  CHECK(carried("//app:82", same_origin) == "p;");
  CHECK(carried("https://app:81", same_origin) == "p;");
  CHECK(carried("//other:81", same_host) == "p;");
}

TEST_CASE("a short redirect body is awaited, and a long one is not") {
  const auto after = [](const std::string& rest) {
    return play({.replies = {"HTTP/1.1 302 A\r\nLocation: /\r\n" + rest, reply(200)},
                 .then = Then::stall})
        .result;
  };
  check_verdict(after("Content-Length: 2048\r\n\r\n"), Status::failure, Reason::timeout);
  check_verdict(after("Content-Length: 2049\r\n\r\n"), Status::success);
  check_verdict(after("\r\n" + std::string(2047, 'a')), Status::failure, Reason::timeout);
  check_verdict(after("\r\n" + std::string(2048, 'a')), Status::success);
  check_verdict(after("Transfer-Encoding: chunked\r\n\r\nzz\r\n"), Status::success);
}

}  // namespace
}  // namespace http_test
