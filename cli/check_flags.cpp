// The flags that shape a check given as a URL or a command.

#include <variant>

#include "flags.hpp"
#include "json.hpp"
#include "regex.hpp"
#include "variables.hpp"

namespace agent {
namespace {

void add_header(Options& o, Value v) {
  auto [name, value] = read_pair(v, ':', "\"Name: value\"");
  o.headers.push_back({read_token(std::move(name)), std::move(value)});
}

void add_file_header(Options& o, std::string name, std::string prefix, std::string path) {
  auto read = [prefix = std::move(prefix), path = std::move(path)]() -> pk::Expected<std::string> {
    const auto text = read_small_file(path);
    return text ? prefix + std::string{trim(*text)} : text;
  };
  o.http.fresh_headers.push_back({read_token(std::move(name)), std::move(read)});
}

void add_header_file(Options& o, Value v) {
  auto [name, path] = read_pair(v, '=', "NAME=FILE");
  add_file_header(o, std::move(name), "", std::move(path));
}

void add_statuses(Options& o, Value v) {
  for (const std::string& item : read_list(v)) {
    const std::size_t dash = item.find('-');
    const int first = read_number(item.substr(0, dash), 100, 999);
    const bool range = dash != std::string::npos;
    o.http.expect_status.emplace_back(
        first, range ? read_number(item.substr(dash + 1), first, 999) : first);
  }
}

void add_expected_header(Options& o, Value v) {
  auto [name, text] =
      read_pair(v.find(':') == std::string::npos ? v + ':' : v, ':', R"("Name" or "Name: text")");
  o.http.expect_headers.push_back({read_token(std::move(name)), std::move(text)});
}

void add_body_match(Options& o, pk::Match match) {
  o.http.expect_body = std::move(o.http.expect_body) && std::move(match);
}

void add_json_match(Options& o, Value v) {
  const std::size_t equals = v.find('=');
  if (equals == std::string::npos || equals + 1 == v.size()) {
    throw UsageError{R"(expected POINTER=VALUE, as in /status=UP; an empty string is "")"};
  }
  add_body_match(o, json_match(v.substr(0, equals), v.substr(equals + 1)));
}

void set_max_body_size(Options& o, Value v) {
  o.http.max_body_size = read_size(v);
  if (o.http.max_body_size > pk::max_body_size_limit) throw UsageError{"it must be at most 16Mi"};
}

void set_redirects(Options& o, Value v) {
  using pk::Follow;
  o.http.redirects.follow = read_choice<Follow>(
      v,
      {{"same-host", Follow::same_host}, {"any-host", Follow::any_host}, {"never", Follow::never}});
}

void set_credential_scope(Options& o, Value v) {
  using Scope = pk::CredentialScope;
  o.http.redirects.credentials =
      read_choice<Scope>(v, {{"same-host", Scope::same_host}, {"same-origin", Scope::same_origin}});
}

void set_http_version(Options& o, Value v) {
  using Version = pk::HttpProtocol;
  o.http.protocol = read_choice<Version>(v, {{"1.1", Version::http1}, {"2", Version::http2}});
}

void set_family(Options& o, Value v) {
  o.socket.family =
      read_choice<pk::IpFamily>(v, {{"4", pk::IpFamily::v4}, {"6", pk::IpFamily::v6}});
}

void add_exit_codes(Options& o, Value v) {
  for (const std::string& item : read_list(v)) {
    o.exec.expect_exit_codes.push_back(read_number(item, 0, 255));
  }
}

/// Any of the TLS flags turns TLS on.
TlsFlags& tls_of(Options& o) {
  o.tls.wanted = true;
  return o.tls;
}

void set_tls_version(Options& o, Value v) {
  using Version = pk::TlsVersion;
  tls_of(o).min_version = read_choice<Version>(v, {{"1.2", Version::v1_2}, {"1.3", Version::v1_3}});
}

void trust_system_roots(Options& o, Value /*unused*/) {
  auto& roots = tls_of(o).sources.roots;
  if (std::holds_alternative<std::monostate>(roots)) roots = pk::SystemRoots{};
}

}  // namespace

// clang-format off
std::vector<FlagGroup> check_flags() {
  constexpr unsigned verbs = verb::check | verb::wait | verb::watch;
  constexpr unsigned web = sort::http | sort::https;
  constexpr unsigned secure = sort::https | sort::tcp | sort::grpc | sort::postgres | sort::redis;
  constexpr unsigned server = secure | sort::http | sort::mysql;
  return {
    {"http://, https:// and grpc://", verbs, web | sort::grpc, {
      {"-H,--header 'NAME: VALUE'...", "Send a header, or gRPC metadata", add_header}}},

    {"http:// and https://", verbs, web, {
      {"--header-file NAME=FILE...", "Send a header read from FILE at each attempt", add_header_file},
      {"--token-file FILE", "Send a bearer token read from FILE at each attempt",
       [](Options& o, Value v) { add_file_header(o, "Authorization", "Bearer ", v); }},
      {"-X,--method METHOD", "The request's method (default: GET)",
       [](Options& o, Value v) { o.http.method = read_token(v); }},
      {"--body TEXT", "The request's body; @FILE reads a file",
       [](Options& o, Value v) {
         o.http.body = v.starts_with('@') ? or_usage_error(read_small_file(v.substr(1))) : v;
       }},
      {"--expect-status LIST...", "The statuses that pass, as in 200,300-399", add_statuses},
      {"--expect-body TEXT...", "What the body must contain",
       [](Options& o, Value v) { add_body_match(o, v); }},
      {"--reject-body TEXT...", "What the body must not contain",
       [](Options& o, Value v) { add_body_match(o, !pk::Match{v}); }},
      {"--expect-json POINTER=VALUE...", "A value in a JSON body, as in /status=UP", add_json_match},
      {"--expect-regex PATTERN...", "A regular expression (PCRE2) to find in the body",
       [](Options& o, Value v) { add_body_match(o, regex_match(v)); }},
      {"--max-body-size SIZE", "How much body to match, up to 16Mi (default: 10Ki)",
       set_max_body_size},
      {"--expect-header 'NAME: TEXT'...", "A header that the reply must have", add_expected_header},
      {"--redirects WHICH", "Follow same-host (default), any-host or never", set_redirects},
      {"--max-redirects N", "How many to follow (default: 9)",
       [](Options& o, Value v) { o.http.redirects.limit = read_number(v, 0, 100); }},
      {"--credentials SCOPE", "They follow to the same-host (default) or same-origin",
       set_credential_scope},
      {"--http-version VERSION", "Speak only 1.1, or only 2", set_http_version}}},

    {"tcp:// and unix://", verbs, sort::tcp, {
      {"--send TEXT", R"(Send this; \r, \n, \t, \\ and \xHH are understood)",
       [](Options& o, Value v) { o.send = read_escapes(v); }}}},

    {"tcp://, unix:// and file://", verbs, sort::tcp | sort::file, {
      {"--expect TEXT", "What the reply or the file must contain, with the same escapes",
       [](Options& o, Value v) { o.expect = read_escapes(v); }}}},

    {"file://", verbs, sort::file, {
      {"--max-age DURATION", "It must have been modified within this time",
       [](Options& o, Value v) { o.max_age = read_interval(v); }}}},

    {"TLS: https://; any of these turns it on for tcp, unix, grpc, postgres and redis", verbs,
     secure, {
      {"--tls", "Use TLS; by itself it verifies nothing", [](Options& o, Value) { tls_of(o); }},
      {"--tls-verify", "Verify the server against the system's roots", trust_system_roots},
      {"--tls-ca FILE", "Verify the server against these roots instead",
       [](Options& o, Value v) { tls_of(o).sources.roots = pk::PemFile{v}; }},
      {"--tls-cert FILE", "Show this client certificate",
       [](Options& o, Value v) { tls_of(o).sources.certificate = pk::PemFile{v}; }},
      {"--tls-key FILE", "Its key (default: in the same file)",
       [](Options& o, Value v) { tls_of(o).sources.key = pk::PemFile{v}; }},
      {"--tls-server-name NAME", "The name to send and to verify (default: the host)",
       [](Options& o, Value v) { tls_of(o).server_name = v; }},
      {"--tls-min-version VERSION", "1.2 (default) or 1.3", set_tls_version},
      {"--tls-expiry-warning DURATION", "Warn if the certificate ends this soon, as in 720h",
       [](Options& o, Value v) { tls_of(o).expiry_warning = read_interval(v); }}}},

    {"Any URL of a server", verbs, server, {
      {"--unix-socket PATH", "Connect here; the URL then only names the server",
       [](Options& o, Value v) { o.socket.unix_path = v; }},
      {"--reset", "Close with a reset, which leaves no TIME_WAIT",
       [](Options& o, Value) { o.socket.close_by_reset = true; }}}},

    {"Any URL of a server, and dns://", verbs, server | sort::dns, {
      {"--family FAMILY", "Use only IPv4 (4) or IPv6 (6)", set_family}}},

    {"A command that is checked", verbs, sort::exec, {
      {"--shell CMD...", "Check a command line, which /bin/sh gets as written",
       [](Options& o, Value v) { o.scripts.push_back(v); }},
      {"--expect-exit-code LIST...", "The exit codes that pass (default: 0)", add_exit_codes},
      {"--expect-output TEXT", "What its output must contain",
       [](Options& o, Value v) { o.exec.expect_output = v; }},
      {"--working-directory DIR", "Where it runs",
       [](Options& o, Value v) { o.exec.working_directory = v; }},
      {"--clean-env", "Give it only the variables of --env and --env-file",
       [](Options& o, Value) { o.exec.inherit_env = false; }}}},
  };
}
// clang-format on

}  // namespace agent
