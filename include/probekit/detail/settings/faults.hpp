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

}  // namespace probekit::detail
