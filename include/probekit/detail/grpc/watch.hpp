#pragma once

// The `Watch` stream of one connection. It only tells of changes: each tick still calls `Check`,
// which finds a frozen server without the PINGs that gRPC servers punish.

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <probekit/detail/grpc/call.hpp>
#include <probekit/detail/grpc/request.hpp>
#include <probekit/detail/h2/session.hpp>
#include <probekit/duration.hpp>

namespace probekit::detail::grpc {

class Watch {
 public:
  bool is_open() const { return call_ && call_->is_open(); }

  /// Whether the server has ended a stream that it had answered. One that it ends unanswered, as
  /// with UNIMPLEMENTED, is not tried again on this connection.
  bool was_lost() const { return heard_ && !is_open(); }

  /// Opens the stream if that is worth trying. Returns what is to be sent.
  std::string_view open(const std::shared_ptr<h2::Session>& session, const Request& request) {
    // A server that takes one stream at a time would never get to our `Check`.
    if ((call_ && !was_lost()) || !session->multiplexes()) return {};
    heard_ = false;
    call_.reset();
    if (!session->is_usable()) return {};
    return call_.emplace(session, Method::watch).start(request, no_deadline);
  }

  /// The latest status that has come since this was last asked.
  std::optional<std::int32_t> take_health() {
    const auto health = call_ ? call_->take_health() : std::nullopt;
    heard_ = heard_ || health.has_value();
    return health;
  }

 private:
  std::optional<Call> call_;
  bool heard_ = false;
};

}  // namespace probekit::detail::grpc
