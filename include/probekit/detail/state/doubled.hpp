#pragma once

#include <probekit/duration.hpp>

namespace probekit::detail {

/// Twice `length`, but no more than `limit`.
constexpr Duration doubled(Duration length, Duration limit) noexcept {
  return length > limit / 2 ? limit : 2 * length;
}

}  // namespace probekit::detail
