#pragma once

// grpc-go's pace of dialling.

#include <algorithm>
#include <chrono>
#include <cstdint>

#include <probekit/duration.hpp>

namespace probekit::detail::grpc {

/// How long one dial may take, up to the server's SETTINGS.
inline constexpr Duration dial_timeout = std::chrono::seconds{20};

class BackOff {
 public:
  /// The pause before the next dial. `noise`, any number, spreads all but the first by a fifth.
  Duration next(std::uint64_t noise) {
    constexpr Duration longest = std::chrono::seconds{120};
    if (pause_ == Duration::zero()) return pause_ = std::chrono::seconds{1};
    pause_ = (std::min)(pause_ * 8 / 5, longest);
    return pause_ / 1000 * (800 + static_cast<Duration::rep>(noise % 401));
  }

 private:
  Duration pause_{};
};

}  // namespace probekit::detail::grpc
