#pragma once

// Results for the paths that a healthy attempt does not take.

#include <initializer_list>
#include <string_view>

#include <probekit/detail/util/text.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

inline Result target_fault(Reason reason, std::initializer_list<std::string_view> message) {
  return {.status = Status::failure, .reason = reason, .message = concat(message)};
}

inline Result no_verdict(Reason reason, std::initializer_list<std::string_view> message) {
  return {.status = Status::unknown, .reason = reason, .message = concat(message)};
}

/// How Go begins the message of a name lookup that failed.
inline constexpr std::string_view lookup_fault_prefix = "dial tcp: lookup ";

inline bool is_lookup_fault(const Result& fault) {
  return fault.message.starts_with(lookup_fault_prefix);
}

}  // namespace probekit::detail
