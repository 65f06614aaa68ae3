#pragma once

// What stays with a connection that may carry more than one request.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/conversation.hpp>
#include <probekit/detail/h2/session.hpp>
#include <probekit/detail/http/reply.hpp>
#include <probekit/header.hpp>

namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE {

struct Reuse {
  // Null for HTTP/1.1.
  std::shared_ptr<h2::Session> http2{};
  // The plan's own request in the connection's protocol, once it has been sent.
  std::string bytes{};
  std::vector<Header> headers{};
  // The user's own `Connection: close`.
  bool asked_to_close = false;
  // A reply has come on it, since when the server may have closed it.
  bool used = false;

  // Ends `reply`. If another request may follow, gives what must be sent before it.
  std::optional<std::string> settle(std::optional<Reply>& reply) {
    const bool clean = reply->ended_cleanly() && !asked_to_close;
    reply.reset();
    used = true;
    if (!clean) return std::nullopt;
    if (!http2) return std::string{};
    const std::string_view owed = http2->flush();
    return http2->is_usable() ? std::optional<std::string>{owed} : std::nullopt;
  }

  // Only HTTP/2 has anything to say between requests, such as PING.
  [[nodiscard]] NetworkStep receive_idle(std::string_view input) const {
    if (!http2) return NetworkStep::close();
    http2->receive(input);
    const std::string_view owed = http2->flush();
    return http2->is_usable() ? NetworkStep::acknowledge(std::string{owed}) : NetworkStep::close();
  }
};

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE
