#pragma once

// Results for the paths that a healthy attempt does not take. `cold` keeps the compiler from
// spending its time, and the instruction cache, on the branches that lead here.

#include <initializer_list>
#include <string_view>

#include <probekit/detail/util/text.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

[[gnu::cold]] inline Result target_fault(Reason reason,
                                         std::initializer_list<std::string_view> message) {
  return {.status = Status::failure, .reason = reason, .message = concat(message)};
}

[[gnu::cold]] inline Result no_verdict(Reason reason,
                                       std::initializer_list<std::string_view> message) {
  return {.status = Status::unknown, .reason = reason, .message = concat(message)};
}

}  // namespace probekit::detail
