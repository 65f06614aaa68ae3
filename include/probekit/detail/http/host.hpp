#pragma once

// The host part of a URL, and the Host header.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/http/percent.hpp>
#include <probekit/detail/http/punycode.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/error.hpp>

namespace probekit::detail::http {

struct HostAndPort {
  std::string_view name;  // without brackets
  std::string_view port;  // digits, or empty
};

// Nothing, or a colon and any number of digits.
inline bool is_optional_port(std::string_view text) {
  return text.empty() || (text[0] == ':' && std::all_of(text.begin() + 1, text.end(), is_digit));
}

inline HostAndPort split_host(std::string_view host) {
  std::string_view port;
  if (const auto colon = host.rfind(':'); colon != npos && is_optional_port(host.substr(colon))) {
    port = host.substr(colon + 1);
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host, port};
}

inline bool is_ipv6_with_optional_zone(std::string_view text) {
  const std::string address{text.substr(0, text.find('%'))};
  return address.size() + 1 != text.size() && is_address_of(AF_INET6, address);
}

// An escape may spell a percent sign or a non-ASCII byte, and in an IPv6 zone also a byte that
// needs none. So decoding never brings in a delimiter or a line break.
inline std::optional<std::string> decode_host(std::string_view text) {
  const std::size_t zone = text.starts_with('[') ? text.find("%25") : npos;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%') {
      const char byte = escaped_byte(text.substr(i)).value_or('\0');
      const bool allowed = i > zone ? is_plain(byte, plain_in::host) : !is_ascii(byte);
      if (!allowed && byte != '%') return std::nullopt;
    } else if (is_ascii(text[i]) && !is_plain(text[i], plain_in::host)) {
      return std::nullopt;
    }
  }
  return percent_decode(text);
}

// Checks and decodes "host[:port]".
inline Expected<std::string> parse_host(std::string_view text) {
  auto host = decode_host(text);
  if (!host) return Error{"invalid character in host name"};
  const std::string_view view = *host;
  if (view.find('[') == npos) {
    const auto colon = view.rfind(':');
    if (colon != npos && !is_optional_port(view.substr(colon))) return Error{"invalid port"};
    return std::move(*host);
  }
  const auto close = view.rfind(']');
  if (view[0] != '[' || close == npos || !is_ipv6_with_optional_zone(view.substr(1, close - 1))) {
    return Error{"invalid host: one with a colon or a bracket must be a bare IPv6 address"};
  }
  if (!is_optional_port(view.substr(close + 1))) return Error{"invalid port"};
  return std::move(*host);
}

// Go sends an empty Host header rather than one that could be misread, and never an IPv6 zone.
inline std::string host_header(std::string_view host) {
  const auto colon = host.rfind(':');
  std::string text = to_ascii_name(host.substr(0, colon));
  if (colon != npos) text += host.substr(colon);
  const auto valid = [](char c) { return is_plain(c, "!$%&'()*+,:;=[]"); };
  if (!std::all_of(text.begin(), text.end(), valid)) return {};
  const auto zone = text.find('%');
  const auto close = text.rfind(']');
  if (text.starts_with('[') && close != npos && zone < close) text.erase(zone, close - zone);
  return text;
}

}  // namespace probekit::detail::http
