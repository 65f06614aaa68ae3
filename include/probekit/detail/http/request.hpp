#pragma once

// A request, and its spelling in HTTP/1.1 and HTTP/2: the kubelet's, down to the headers' order.

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/http/host.hpp>
#include <probekit/detail/http/syntax.hpp>
#include <probekit/detail/http/url.hpp>
#include <probekit/detail/tls/base64.hpp>
#include <probekit/error.hpp>
#include <probekit/header.hpp>

namespace probekit::detail::http {

struct Field {
  std::string name{};  // in canonical case
  std::string value{};
  bool secret = false;  // whatever its name, it is a credential
};

// How the kubelet's probes and hooks differ on the wire.
enum class RequestRole : std::uint8_t {
  probe,         // Connection: close
  hook,          // Accept-Encoding: gzip
  reading_hook,  // neither: the body has to be matched
};

// The first value of a header, or nothing.
inline std::string_view first_value(const std::vector<Field>& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found != fields.end() ? std::string_view{found->value} : std::string_view{};
}

// Go keeps such a request on HTTP/1.1.
inline bool asks_for_websocket(const std::vector<Field>& fields) {
  return equals_ignoring_case(first_value(fields, "Upgrade"), "websocket") &&
         has_word(first_value(fields, "Connection"), "upgrade");
}

struct Request {
  std::string_view method = "GET";
  Url url{};
  std::vector<Field> fields{};
  std::string_view body{};
  std::string referer{};
  RequestRole role = RequestRole::probe;

  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::find(fields, name, &Field::name) != fields.end();
  }

  [[nodiscard]] std::string_view get(std::string_view name) const {
    return first_value(fields, name);
  }

  void remove(std::string_view name) {
    std::erase_if(fields, [name](const Field& field) { return field.name == name; });
  }

  [[nodiscard]] bool asks_to_close() const { return has_word(get("Connection"), "close"); }

  [[nodiscard]] bool asks_for_upgrade() const {
    return !get("Upgrade").empty() && std::ranges::any_of(fields, [](const Field& field) {
      return field.name == "Connection" && list_has(field.value, "upgrade");
    });
  }
};

// "x-a" becomes "X-A".
inline std::string canonical_name(std::string_view name) {
  std::string canonical = lower_case(name);
  char previous = '-';
  for (char& c : canonical) {
    if (previous == '-' && is_letter(c)) c = static_cast<char>(c - 'a' + 'A');
    previous = c;
  }
  return canonical;
}

// `login` is "user:password".
inline std::string basic_credentials(std::string_view login) {
  return "Basic " + padded_base64(login);
}

// The user's headers and those that the kubelet and Go's client add, by name.
inline std::multimap<std::string, std::string> sorted_headers(Request request) {
  const auto set = [&](std::string_view name, std::string value) {
    if (!request.get(name).empty()) return;
    request.remove(name);
    if (!value.empty()) request.fields.push_back({std::string{name}, std::move(value)});
  };
  set("Accept", request.has("Accept") ? "" : "*/*");
  if (request.url.login) set("Authorization", basic_credentials(*request.url.login));
  if (!request.referer.empty()) set("Referer", request.referer);
  for (const char* name :
       {"Host", "User-Agent", "Content-Length", "Transfer-Encoding", "Trailer"}) {
    request.remove(name);
  }
  std::multimap<std::string, std::string> by_name;  // repeats keep their order
  for (const Field& field : request.fields) by_name.emplace(field.name, trim_blanks(field.value));
  return by_name;
}

// All but Host and what concerns the connection.
inline std::vector<Header> message_headers(const Request& request) {
  std::vector<Header> headers;
  if (!request.has("User-Agent")) {
    const bool probe = request.role == RequestRole::probe;
    headers.push_back({"User-Agent", probe ? "kube-probe/1.34" : "kube-lifecycle/1.34"});
  } else if (const auto agent = request.get("User-Agent"); !agent.empty()) {
    headers.push_back({"User-Agent", std::string{trim_blanks(agent)}});
  }
  const std::string_view method = request.method;
  if (!request.body.empty() || method == "POST" || method == "PUT" || method == "PATCH") {
    headers.push_back({"Content-Length", std::to_string(request.body.size())});
  }
  for (auto& [name, value] : sorted_headers(request)) headers.push_back({name, std::move(value)});
  if (request.role == RequestRole::hook && request.get("Accept-Encoding").empty() &&
      request.get("Range").empty() && method != "HEAD") {
    headers.push_back({"Accept-Encoding", "gzip"});
  }
  return headers;
}

inline std::string authority(const Request& request) {
  const std::string_view custom = request.get("Host");
  return host_header(custom.empty() ? request.url.host : custom);
}

inline std::string write_http1(const Request& request, bool keep_alive = false) {
  std::string bytes{request.method};
  bytes += ' ' + request.url.request_target() + " HTTP/1.1\r\nHost: " + authority(request) + "\r\n";
  for (const auto& [name, value] : message_headers(request)) {
    bytes.append(name).append(": ").append(value).append("\r\n");
  }
  if (request.role == RequestRole::probe && !keep_alive && !request.asks_to_close() &&
      !request.asks_for_upgrade()) {
    bytes += "Connection: close\r\n";
  }
  bytes.append("\r\n").append(request.body);
  return bytes;
}

// Go refuses to send over HTTP/2 what would ask something of the connection.
inline Expected<void> check_for_http2(const Request& request) {
  for (const std::string name : {"Upgrade", "Transfer-Encoding", "Connection"}) {
    const std::string_view value = request.get(name);
    const bool harmless = name == "Connection" ? equals_ignoring_case(value, "close") ||
                                                     equals_ignoring_case(value, "keep-alive")
                                               : value == "chunked";
    const bool repeated =
        name != "Upgrade" && std::ranges::count(request.fields, name, &Field::name) > 1;
    if (repeated || !(harmless || value.empty())) {
      return Error{"http2: invalid " + name + " request header"};
    }
  }
  if (authority(request).empty()) return Error{"http2: invalid Host header"};
  return {};
}

inline std::vector<Header> http2_headers(const Request& request) {
  std::vector<Header> headers{{":authority", authority(request)},
                              {":method", std::string{request.method}},
                              {":path", request.url.request_target()},
                              {":scheme", request.url.scheme}};
  for (auto& [name, value] : message_headers(request)) {
    if (name != "Connection" && name != "Proxy-Connection" && name != "Keep-Alive" &&
        name != "Upgrade") {
      headers.push_back({lower_case(name), std::move(value)});
    }
  }
  return headers;
}

}  // namespace probekit::detail::http
