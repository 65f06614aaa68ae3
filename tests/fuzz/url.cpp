// URLs, redirects and URL templates. The input is a path, a line feed, then a Location.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <probekit/detail/http/make_plan.hpp>
#include <probekit/detail/http/redirect.hpp>

namespace {

namespace pk = probekit;
namespace http = pk::detail::http;

void require(bool holds) {
  if (!holds) std::abort();
}

// Whatever went in, there is one request, made of the lines that we meant to write.
void check_lines(const http::Request& request) {
  const std::string bytes = http::write_http1(request);
  const auto lines = std::ssize(http::message_headers(request)) + 4;
  require(std::ranges::count(bytes, '\n') == lines && std::ranges::count(bytes, '\r') == lines);
  require(bytes.starts_with("GET /"));
}

void check_redirect(const http::Request& first, std::string_view text) {
  const auto location = http::parse_url(text);
  if (!location) return;
  const http::Request next =
      http::redirected(first, 302, *location, first.url, pk::CredentialScope::same_origin);
  check_lines(next);
  require(next.url.path.find("/../") == http::npos && next.url.path.find("/./") == http::npos);
  if (next.has("Cookie")) require(next.url.port() == first.url.port());
}

void check_plan(const http::Settings& settings, std::string_view host, std::string_view other) {
  const pk::Target target{.env = {{"V", std::string{other}}}};
  const auto plan = http::make_plan(settings, target, {host, 81}, http::RequestRole::probe);
  if (!plan) return;
  const http::Request request = plan->first_request();
  require(request.url.text() == plan->url);
  require(request.url.hostname() == host && request.url.port() == 81);
  check_lines(request);
  check_redirect(request, other);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(data, data + size);
  std::string_view second = input;
  const std::string first{http::take_until(second, '\n')};
  check_plan({.path = first, .headers = {{"Cookie", "c"}}}, "app", second);
  check_plan({.headers = {{"Host", std::string{second}}}}, first, second);
  if (const auto parts = http::split_url_template(first)) {
    require(!parts->host.empty());
    check_plan({.path = parts->path, .basic_auth = parts->basic_auth}, "app", second);
  }
  return 0;
}
