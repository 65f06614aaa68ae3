#pragma once

// The parts of a health check's request that are the same for every attempt.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/grpc/message.hpp>
#include <probekit/detail/tls/base64.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/duration.hpp>
#include <probekit/error.hpp>
#include <probekit/header.hpp>

namespace probekit::detail::grpc {

/// Servers recognise probes by the first word.
inline constexpr std::string_view default_user_agent = "kube-probe/1.34 probekit";

struct Request {
  std::string authority{};
  /// The encoded message.
  std::string body{};
  /// Ready for the wire.
  std::vector<Header> metadata{};
  bool secure = false;
};

/// The value of grpc-timeout: eight digits at most, in the finest unit that allows, rounded up.
inline std::string encode_timeout(Duration left) {
  constexpr std::int64_t largest = 99'999'999;
  constexpr std::array<std::pair<char, std::int64_t>, 5> units{
      {{'n', 1000}, {'u', 1000}, {'m', 1000}, {'S', 60}, {'M', 60}}};
  std::int64_t count = std::max<std::int64_t>(left.count(), 1);
  for (const auto& [letter, per_next] : units) {
    if (count <= largest) return std::to_string(count) + letter;
    count = ((count - 1) / per_next) + 1;
  }
  return std::to_string(count) + 'H';
}

inline bool is_utf8(std::string_view text) {
  while (const std::size_t length = utf8_length(text)) text.remove_prefix(length);
  return text.empty();
}

inline bool is_reserved(std::string_view name) {
  // clang-format off
  constexpr std::array<std::string_view, 13> reserved{
      "connection", "content-length", "content-type", "grpc-encoding", "grpc-message",
      "grpc-message-type", "grpc-status", "grpc-timeout", "keep-alive", "proxy-connection", "te",
      "transfer-encoding", "upgrade"};
  // clang-format on
  return std::ranges::find(reserved, name) != reserved.end();
}

/// Errors name the entry but never show its value, which may be a token.
inline Expected<Header> encode_metadata(Header entry) {
  const auto refuse = [name = entry.name](std::string_view why) {
    return Error{"gRPC metadata " + quote(name) + std::string{why}};
  };
  std::ranges::transform(entry.name, entry.name.begin(), to_lower);
  if (entry.name.empty() || entry.name.find_first_not_of(
                                "abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos) {
    return refuse(": a name consists of letters, digits, '-', '_' and '.'");
  }
  if (is_reserved(entry.name)) return refuse(" belongs to the protocol and cannot be set");
  if (entry.name.ends_with("-bin")) entry.value = unpadded_base64(entry.value);
  if (!std::ranges::all_of(entry.value, [](char c) { return c >= ' ' && c <= '~'; })) {
    return refuse(": the value must be printable ASCII, unless the name ends in \"-bin\"");
  }
  // HTTP/2 servers may reject a value with spaces round it.
  entry.value.erase(entry.value.find_last_not_of(' ') + 1);
  entry.value.erase(0, entry.value.find_first_not_of(' '));
  return entry;
}

/// Takes texts that are already expanded.
inline Expected<Request> make_request(std::string authority, std::string_view service,
                                      std::vector<Header> metadata) {
  if (!is_utf8(service)) return Error{"the gRPC service name is not valid UTF-8"};
  Request request{std::move(authority), encode_request(service)};
  for (Header& given : metadata) {
    auto entry = encode_metadata(std::move(given));
    if (!entry) return entry.error();
    if (entry->name != "host") {
      request.metadata.push_back(std::move(*entry));
    } else if (!entry->value.empty()) {
      request.authority = std::move(entry->value);
    }
  }
  return request;
}

}  // namespace probekit::detail::grpc
