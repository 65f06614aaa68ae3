// From a URL and flags to a strategy.

#include <map>
#include <string_view>

#include <probekit/url.hpp>

#include "flags.hpp"
#include "subjects.hpp"
#include "variables.hpp"

namespace agent {
namespace {

std::optional<pk::Tls> make_tls(const TlsFlags& flags) {
  if (!flags.wanted) return {};
  return pk::Tls{.credentials = or_usage_error(pk::TlsCredentials::load(flags.sources)),
                 .server_name = flags.server_name,
                 .min_version = flags.min_version,
                 .expiry_warning = flags.expiry_warning};
}

pk::HttpGet make_http(const Options& options) {
  const HttpFlags& flags = options.http;
  pk::HttpGet get;
  get.headers = options.headers;
  get.method = flags.method;
  get.body = flags.body;
  get.fresh_headers = flags.fresh_headers;
  get.expect_status = flags.expect_status;
  get.expect_body = flags.expect_body;
  get.max_body_size = flags.max_body_size;
  get.expect_headers = flags.expect_headers;
  get.redirects = flags.redirects;
  get.protocol = flags.protocol;
  return get;
}

pk::UrlOptions url_options(const Options& options) {
  return {.http = make_http(options),
          .grpc = {.metadata = options.headers, .watch = options.keep_alive.grpc_watch},
          .tcp = {.send = options.send, .expect = options.expect},
          .file = {.max_age = options.max_age, .expect = options.expect},
          .tls = make_tls(options.tls),
          .socket = options.keep_alive.applied_to(options.socket)};
}

/// What is left when a variable is unset must not be taken for the name of a port.
void require_a_real_port(const pk::Port& port, const pk::Variables& variables,
                         const std::string& context) {
  if (port.name().empty()) return;
  try {
    read_number(expand_words({port.name()}, variables, {}).front(), 1, 65535);
  } catch (const UsageError& error) {
    throw UsageError{context + "the port " + error.what()};
  }
}

unsigned sort_of(const std::string& scheme) {
  const std::map<std::string_view, unsigned> sorts{
      {"http", sort::http},   {"https", sort::https}, {"grpc", sort::grpc},
      {"tcp", sort::tcp},     {"unix", sort::tcp},    {"postgres", sort::postgres},
      {"mysql", sort::mysql}, {"redis", sort::redis}, {"rediss", sort::redis},
      {"file", sort::file},   {"dns", sort::dns}};
  return sorts.at(scheme);
}

}  // namespace

UrlCheck url_check(const std::string& url, const Options& options) {
  const pk::Variables variables = over_environment(options.variables);
  const std::string expanded = or_usage_error(pk::expand(url, variables, options.expansion));
  // Within a URL a value stays in its part, so one that is a whole URL is expanded first.
  const bool is_whole = url.starts_with("$(");
  const std::string text = is_whole ? pk::escape(expanded) : url;

  const pk::UrlInfo info = pk::describe_url(text);
  // A variable stays as written, unless a login or a database's options are written after it.
  const bool is_web = info.scheme.starts_with("http");
  const bool as_written = is_whole && url.find_first_of(is_web ? "@" : "@=") == std::string::npos;
  const std::string& name = as_written ? url : info.name;
  const std::string context = name + ": ";
  if (info.scheme.empty() && is_whole && expanded == url) {
    throw UsageError{context + "the variable is not set"};
  }
  auto probe = pk::probe_from_url(text, url_options(options));
  if (!probe) {
    const bool is_plain_word = !is_whole && url.find(':') == std::string::npos;
    throw UsageError{context + probe.error().message +
                     (is_plain_word ? "; a command follows -- and a manifest -f" : "")};
  }
  for (const pk::Port& port : info.ports) require_a_real_port(port, variables, context);
  return {sort_of(info.scheme), *std::move(probe), name};
}

}  // namespace agent
