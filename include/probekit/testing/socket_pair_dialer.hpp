#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/dialer.hpp>

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

/// A `Dialer` that reaches no network: each connection is a socket pair whose other end holds a
/// canned reply. Copies share one record. Use it from one thread.
class SocketPairDialer {
 public:
  /// Its peers accept, and then stay silent.
  SocketPairDialer() = default;

  /// Its peers send `reply`, then end their side. A reply too large for the socket's buffer,
  /// some 200 KB on Linux, fails the connection with `asio::error::message_size`.
  explicit SocketPairDialer(std::string reply) {
    shared_->reply = std::move(reply);
    shared_->replies = true;
  }

  /// Where each connection so far was meant to go.
  const std::vector<Endpoint>& endpoints() const noexcept { return shared_->endpoints; }

  /// All that has been sent so far on the connection with that index; empty if there is none.
  std::string received(std::size_t connection = 0) const {
    if (connection >= shared_->peers.size()) return {};
    Peer& peer = shared_->peers[connection];
    std::array<char, 4096> buffer{};
    while (true) {
      const std::ptrdiff_t count = detail::receive_some(peer.socket.get(), buffer);
      if (count <= 0) return peer.received;
      peer.received.append(buffer.data(), static_cast<std::size_t>(count));
    }
  }

  /// See `Dialer`.
  void connect(Socket& socket, const Endpoint& endpoint, const ConnectHandler& done) const {
    shared_->endpoints.push_back(endpoint);
    detail::Descriptor& theirs = shared_->peers.emplace_back().socket;
    detail::Descriptor ours;
    AsioErrorCode error = detail::errno_code(detail::open_socket_pair(ours, theirs));
    if (!error && shared_->replies) error = reply_on(theirs);
    if (!error) socket.assign({AF_UNIX, 0}, ours.get(), error);
    if (!error) ours.release();
    done(error);
  }

 private:
  struct Peer {
    detail::Descriptor socket;
    std::string received;
  };

  struct Shared {
    std::string reply;
    bool replies = false;
    std::vector<Endpoint> endpoints;
    std::vector<Peer> peers;
  };

  AsioErrorCode reply_on(const detail::Descriptor& socket) const {
    const std::string& reply = shared_->reply;
    detail::adopt_socket(socket.get());
    const std::ptrdiff_t sent = detail::send_some(socket.get(), reply);
    if (std::cmp_not_equal(sent, reply.size())) return asio::error::message_size;
    detail::shut_down_sending(socket.get());
    return {};
  }

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE
