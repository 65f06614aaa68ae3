#pragma once

// One HTTP/2 request: bytes in, bytes out.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/h2/reply.hpp>
#include <probekit/detail/h2/session.hpp>

namespace probekit::detail::h2 {

/// Call `start`, send what it returns, then pass everything that arrives to `receive` and send
/// what that returns, for as long as `state()` is open.
class Client {
 public:
  /// `shared` must be new or usable.
  Client(Listener& listener, std::shared_ptr<Session> shared)
      : session_(std::move(shared)), request_{Reply{listener}} {}
  Client(const Client&) = delete;
  Client(Client&&) = delete;
  Client& operator=(const Client&) = delete;
  Client& operator=(Client&&) = delete;
  ~Client() { session_->forget(request_); }

  /// Returns any preface and the request, for one write; valid until the next call. `fields` begin
  /// with the pseudo-headers, hold no connection-specific ones, and are copied. `body` must
  /// outlive the client.
  [[nodiscard]] std::string_view start(std::span<const Field> fields, std::string_view body = {}) {
    request_.body = body;
    session_->submit(request_, fields);
    return flush();
  }

  /// Takes bytes from the server. Returns bytes for it, often none; valid until the next call.
  [[nodiscard]] std::string_view receive(std::string_view bytes) {
    if (request_.reply.open()) session_->receive(bytes);
    return flush();
  }

  [[nodiscard]] State state() const { return request_.reply.state(); }
  /// Why the exchange ended, unless it is complete. Holds no text of the server's.
  [[nodiscard]] const std::string& cause() const { return request_.reply.cause(); }
  /// The code of the server's RST_STREAM.
  [[nodiscard]] std::uint32_t reset_code() const { return request_.reset_code; }
  [[nodiscard]] const Session& session() const { return *session_; }

 private:
  /// What is owed after the reply stays in the session, for whoever goes on with that.
  std::string_view flush() {
    const std::string_view output = request_.reply.open() ? session_->flush() : std::string_view{};
    return request_.reply.open() ? output : std::string_view{};
  }

  std::shared_ptr<Session> session_;
  Request request_;
};

}  // namespace probekit::detail::h2
