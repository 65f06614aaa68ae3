#pragma once

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/health/connection.hpp>
#include <probekit/detail/health/site.hpp>
#include <probekit/detail/net/address.hpp>
#include <probekit/detail/os/binding.hpp>
#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/pollable.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/health_options.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

/// How long to leave clients in the backlog when they cannot be accepted.
inline constexpr Duration accept_pause = std::chrono::milliseconds{50};

/// In a full server, a connection that has made no progress for this long gives way to a new one.
inline constexpr Duration patience_when_full = std::chrono::milliseconds{250};

/// The steps of replies in one turn of the loop. Clients share them, but each gets at least one.
inline constexpr std::size_t steps_per_turn = 16;

struct BoundSocket {
  Descriptor socket;
  std::uint16_t port = 0;
};

inline Expected<BoundSocket> bind_and_listen(const std::string& address, std::uint16_t port) {
  const Addresses addresses = fixed_addresses(address);
  if (addresses.empty() || address.find('\0') != std::string::npos) {
    return Error{"address must be an IP address or localhost, not " + quote(address)};
  }
  const Endpoint endpoint = addresses.front().with_port(port);
  BoundSocket bound;
  int error = open_socket(endpoint.protocol().family(), SOCK_STREAM, bound.socket);
  const NativeSocket socket = bound.socket.get();
  if (error == 0) error = reuse_address(socket);
  if (error == 0) error = bind_port(bound.socket, endpoint, bound.port);
  if (error == 0) error = start_listening(socket);
  if (error == 0) return bound;
  return Error{"cannot listen on " + quote(address) + " port " + std::to_string(port) + ": " +
               error_text(error)};
}

/// Accepts and serves connections. Its pending handlers own it, so it goes when its context does.
/// Each runs under the lock, which is why it needs no strand and any thread may close it.
class Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(const Executor& executor, Descriptor socket, Site site)
      : executor_(executor), site_(std::move(site)), socket_(std::move(socket)), pause_(executor) {}

  void open() {
    const std::lock_guard lock{mutex_};
    await_client();
  }

  /// Waits for a check that is running; none runs afterwards.
  void close() {
    const std::lock_guard lock{mutex_};
    socket_.close();
    pause_.cancel();
    connections_.clear();
    site_.reset();
  }

 private:
  // Never reused, so that a late handler cannot reach another client's connection.
  using Id = std::uint64_t;

  /// A handler that takes a step under the lock, unless it was cancelled or we have closed.
  template <class Step>
  auto handler(Step step) {
    return [self = shared_from_this(), step](AsioErrorCode error = {}) {
      if (error) return;
      const std::lock_guard lock{self->mutex_};
      if (self->socket_) step(*self);
    };
  }

  void await_client() {
    auto ready = handler([](Listener& self) { self.on_client(); });
    if (socket_.wait(executor_, Pollable::has_client, std::move(ready)) != 0) pause();
  }

  // The socket stays readable while a client waits, so to wait on it at once would be to spin.
  void pause() {
    pause_.expires_after(accept_pause);
    pause_.async_wait(handler([](Listener& self) { self.await_client(); }));
  }

  void on_client() {
    Descriptor client;
    const int error = make_room() ? accept_socket(socket_.get(), client) : EMFILE;
    if (error != 0 && error != EAGAIN && error != ECONNABORTED) return pause();
    // First, so that an exception from what follows costs one connection and not the server.
    on_unwind([this] { await_client(); }, [this] { pause(); });
    if (!client) return;
    const Id id = next_id_++;
    connections_.try_emplace(id, executor_, std::move(client), site_->options);
    serve(id);
  }

  // Clients that only hold connections open must not make a liveness probe time out.
  bool make_room() {
    if (connections_.size() < site_->options.max_connections) return true;
    const auto slowest = std::min_element(
        connections_.begin(), connections_.end(),
        [](auto& a, auto& b) { return a.second.last_progress() < b.second.last_progress(); });
    if (pause_.now() < later(slowest->second.last_progress(), patience_when_full)) return false;
    connections_.erase(slowest);
    return true;
  }

  void serve(Id id) {
    const auto found = connections_.find(id);
    if (found == connections_.end()) return;
    const auto drop = [&] { connections_.erase(found); };
    bool goes_on = false;
    on_unwind([&] { goes_on = advance(id, found->second); }, drop);
    if (!goes_on) drop();
  }

  bool advance(Id id, Connection& connection) {
    const std::size_t steps = std::max<std::size_t>(steps_per_turn / connections_.size(), 1);
    const Connection::Need need = connection.advance(*site_, steps);
    if (!need || connection.timer().now() >= connection.deadline()) return false;
    connection.timer().expires_at(connection.deadline());
    connection.timer().async_wait(handler([id](Listener& self) { self.on_deadline(id); }));
    auto ready = handler([id](Listener& self) { self.serve(id); });
    return connection.socket().wait(executor_, *need, std::move(ready)) == 0;
  }

  void on_deadline(Id id) {
    const auto found = connections_.find(id);
    if (found == connections_.end()) return;
    if (pause_.now() >= found->second.deadline()) connections_.erase(found);
  }

  std::mutex mutex_;
  Executor executor_;
  std::optional<Site> site_;
  Pollable socket_;
  Timer pause_;
  std::map<Id, Connection> connections_;
  Id next_id_ = 0;
};

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
