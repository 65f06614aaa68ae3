// From a URL and flags to a strategy.

#include <algorithm>
#include <cctype>

#include <probekit/grpc.hpp>
#include <probekit/http_get.hpp>
#include <probekit/tcp_socket.hpp>
#include <probekit/tls.hpp>

#include "flags.hpp"
#include "subjects.hpp"
#include "variables.hpp"

namespace agent {
namespace {

pk::TlsSlot make_tls(const TlsFlags& flags) {
  if (!flags.wanted) return {};
  return pk::Tls{.credentials = or_usage_error(pk::TlsCredentials::load(flags.sources)),
                 .server_name = flags.server_name,
                 .min_version = flags.min_version,
                 .expiry_warning = flags.expiry_warning};
}

pk::HttpGet make_http(pk::HttpGet get, const Options& options) {
  const HttpFlags& flags = options.http;
  get.headers = options.headers;
  get.method = flags.method;
  get.body = flags.body;
  get.fresh_headers = flags.fresh_headers;
  get.expect_status = flags.expect_status;
  get.expect_body = flags.expect_body;
  get.expect_headers = flags.expect_headers;
  get.redirects = flags.redirects;
  get.protocol = flags.protocol;
  if (get.scheme == pk::Scheme::https) get.tls = make_tls(options.tls);
  get.socket = options.socket;
  return get;
}

/// What is wrong with the parts of a tcp:// or grpc:// URL; empty if nothing is.
std::string_view fault_of(const pk::HttpGet& parts, unsigned kind, const Options& options) {
  if (parts.port == pk::Port{} && options.socket.unix_path.empty()) return "it needs a port";
  if (!parts.basic_auth.user.empty() || !parts.basic_auth.password.empty()) {
    return "only http:// and https:// take a user name and password";
  }
  if (kind == sort::tcp && parts.path != "/") return "tcp:// takes no path";
  if (parts.path.find_first_of("?#") != std::string::npos) return "grpc:// takes no query";
  return {};
}

/// What is left when a variable is unset must not be taken for the scheme's port, or for a name.
void require_a_real_port(const std::string& url, const pk::Port& port, const Options& options) {
  const std::string context = without_login(url) + ": ";
  const std::string_view authority = std::string_view{url}.substr(url.find("://") + 3);
  if (authority.substr(0, authority.find_first_of("/?#")).ends_with(':')) {
    throw UsageError{context + "the port is empty"};
  }
  if (port.name().empty()) return;
  try {
    read_number(expand_words({port.name()}, over_environment(options.variables), {}).front(), 1,
                65535);
  } catch (const UsageError& error) {
    throw UsageError{context + "the port " + error.what()};
  }
}

unsigned sort_of(std::string scheme) {
  std::transform(scheme.begin(), scheme.end(), scheme.begin(),
                 [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  if (scheme == "http") return sort::http;
  if (scheme == "https") return sort::https;
  if (scheme == "tcp") return sort::tcp;
  return scheme == "grpc" ? unsigned{sort::grpc} : 0U;
}

}  // namespace

UrlCheck url_check(const std::string& url, const Options& options) {
  const std::string context = without_login(url) + ": ";
  const std::size_t scheme_end = url.find("://");
  const unsigned kind = scheme_end == std::string::npos ? 0 : sort_of(url.substr(0, scheme_end));
  if (kind == 0) {
    throw UsageError{context +
                     "a URL begins with http://, https://, tcp:// or grpc://; a command follows --"
                     " and a manifest -f"};
  }
  if (kind == sort::http || kind == sort::https) {
    pk::HttpGet get = or_usage_error(pk::HttpGet::from_url(url), context);
    require_a_real_port(url, get.port, options);
    return {kind, make_http(std::move(get), options)};
  }

  // The other two spell their host, port and path as HTTP does.
  const auto parts =
      or_usage_error(pk::HttpGet::from_url("http" + url.substr(scheme_end)), context);
  require_a_real_port(url, parts.port, options);
  if (const auto fault = fault_of(parts, kind, options); !fault.empty()) {
    throw UsageError{context + std::string{fault}};
  }
  if (kind == sort::tcp) {
    return {kind, pk::TcpSocket{.host = parts.host,
                                .port = parts.port,
                                .send = options.send,
                                .expect = options.expect,
                                .tls = make_tls(options.tls),
                                .socket = options.socket}};
  }
  return {kind, pk::Grpc{.host = parts.host,
                         .port = parts.port,
                         .service = parts.path.substr(1),
                         .metadata = options.headers,
                         .tls = make_tls(options.tls),
                         .socket = options.socket}};
}

std::string without_login(const std::string& url) {
  const std::size_t scheme_end = url.find("://");
  const std::size_t host = scheme_end == std::string::npos ? 0 : scheme_end + 3;
  const std::size_t at = url.rfind('@', url.find_first_of("/?#", host));
  return at == std::string::npos || at < host ? url : url.substr(0, host) + url.substr(at + 1);
}

}  // namespace agent
