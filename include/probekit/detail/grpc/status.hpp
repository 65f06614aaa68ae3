#pragma once

// gRPC's status codes, and the kubelet's words for each outcome.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/grpc/message.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::grpc {

/// The codes that we name. A server may send any number.
enum class Code : std::int32_t {  // NOLINT(performance-enum-size)
  ok = 0,
  cancelled = 1,
  unknown = 2,
  deadline_exceeded = 4,
  not_found = 5,
  permission_denied = 7,
  resource_exhausted = 8,
  unimplemented = 12,
  internal = 13,
  unavailable = 14,
  unauthenticated = 16,
};

/// How a call ended.
struct Outcome {
  Code code = Code::ok;
  Reason reason = Reason::none;
  std::string description{};
  /// The reply's ServingStatus, if the code is ok.
  std::int32_t health = 0;

  bool may_quote_server() const {
    return reason == Reason::bad_status || reason == Reason::protocol;
  }
};

/// A server cancels the stream when grpc-timeout runs out. Heard that late, it is the timeout.
inline Outcome past_deadline(Outcome outcome) {
  if (outcome.code != Code::cancelled || outcome.reason != Reason::connection_lost) return outcome;
  return {Code::deadline_exceeded, Reason::timeout};
}

inline std::string code_name(Code code) {
  // clang-format off
  constexpr std::array<std::string_view, 17> names{
      "OK", "Canceled", "Unknown", "InvalidArgument", "DeadlineExceeded", "NotFound",
      "AlreadyExists", "PermissionDenied", "ResourceExhausted", "FailedPrecondition", "Aborted",
      "OutOfRange", "Unimplemented", "Internal", "Unavailable", "DataLoss", "Unauthenticated"};
  // clang-format on
  const auto number = static_cast<std::uint32_t>(code);
  if (number < names.size()) return std::string{names.at(number)};
  return "Code(" + std::to_string(number) + ")";
}

inline std::string health_name(std::int32_t health) {
  constexpr std::array<std::string_view, 4> names{"UNKNOWN", "SERVING", "NOT_SERVING",
                                                  "SERVICE_UNKNOWN"};
  const auto number = static_cast<std::uint32_t>(health);
  return number < names.size() ? std::string{names.at(number)} : std::to_string(health);
}

/// What a reply that is not gRPC's stands for.
constexpr Code code_of_http_status(int status) {
  if (status == 400) return Code::internal;
  if (status == 401) return Code::unauthenticated;
  if (status == 403) return Code::permission_denied;
  if (status == 404) return Code::unimplemented;
  return status == 429 || (status >= 502 && status <= 504) ? Code::unavailable : Code::unknown;
}

/// Go's words for the statuses that proxies put in front of a gRPC server.
constexpr std::string_view http_status_text(int status) {
  // clang-format off
  constexpr std::array<std::pair<int, std::string_view>, 15> texts{{
      {100, "Continue"}, {200, "OK"}, {301, "Moved Permanently"}, {302, "Found"},
      {400, "Bad Request"}, {401, "Unauthorized"}, {403, "Forbidden"}, {404, "Not Found"},
      {405, "Method Not Allowed"}, {415, "Unsupported Media Type"}, {429, "Too Many Requests"},
      {500, "Internal Server Error"}, {502, "Bad Gateway"}, {503, "Service Unavailable"},
      {504, "Gateway Timeout"}}};
  // clang-format on
  for (const auto& [number, text] : texts) {
    if (number == status) return text;
  }
  return {};
}

/// Undoes grpc-message's percent-encoding, and cuts it short. A stray '%' stays.
inline std::string decode_description(std::string_view text) {
  std::string decoded;
  while (!text.empty() && decoded.size() < max_output_size) {
    const auto byte = text.size() >= 3 && text.front() == '%'
                          ? parse_number<unsigned char>(text.substr(1, 2), 16)
                          : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text.front();
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

inline std::string rpc_timeout_message(Duration timeout) {
  return "timeout: health rpc did not complete within " +
         (timeout == no_deadline ? "the server's own limit" : format_duration(timeout));
}

inline Result verdict_of_health(std::int32_t health) {
  if (health == serving) return Result::success("service healthy");
  return Result::failure(Reason::not_serving,
                         "service unhealthy (responded with " + quote(health_name(health)) + ")");
}

inline std::string error_message(const Outcome& outcome, Duration timeout) {
  if (outcome.code == Code::deadline_exceeded) return rpc_timeout_message(timeout);
  if (outcome.code == Code::unimplemented) {
    return "error: this server does not implement the grpc health protocol "
           "(grpc.health.v1.Health): " +
           outcome.description;
  }
  return "error: health rpc probe failed: rpc error: code = " + code_name(outcome.code) +
         " desc = " + outcome.description;
}

inline Result verdict(const Outcome& outcome, Duration timeout) {
  if (outcome.reason == Reason::out_of_resources) {
    return Result::unknown(outcome.reason, outcome.description);
  }
  Result result = outcome.code == Code::ok
                      ? verdict_of_health(outcome.health)
                      : Result::failure(outcome.reason, error_message(outcome, timeout));
  result.code = static_cast<int>(outcome.code);
  return result;
}

}  // namespace probekit::detail::grpc
