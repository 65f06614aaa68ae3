#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/windows/asio_sockets.hpp>
#include <probekit/detail/os/windows/descriptor.hpp>
#include <probekit/detail/util/callback.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// A socket that can be waited for. A wait for input is an empty read on the completion port. No
/// such call stands for the other events, so Asio has a thread that selects for them.
class Pollable {
 public:
  enum class Event : std::uint8_t { readable, writable, connected, has_client };
  static constexpr Event readable = Event::readable;
  static constexpr Event writable = Event::writable;
  static constexpr Event connected = Event::connected;
  static constexpr Event has_client = Event::has_client;

  Pollable() = default;
  explicit Pollable(Descriptor descriptor) noexcept : descriptor_(std::move(descriptor)) {}

  Pollable(const Pollable&) = delete;
  Pollable& operator=(const Pollable&) = delete;
  ~Pollable() = default;

  explicit operator bool() const noexcept { return static_cast<bool>(descriptor_); }

  bool is_watched() const noexcept { return descriptor_.holder() != nullptr; }

  SOCKET get() noexcept { return descriptor_.get(); }

  /// Calls `ready` when the event may have come. Closing ends the wait in silence, unless that
  /// call is queued already, so `ready` must check; nor may its reads block. Gives 0, or the errno
  /// that kept it from waiting.
  int wait(const Executor& executor, Event event, Callback<> ready) {
    if (event == has_client) return await<Listener>(executor, Stream::wait_read, std::move(ready));
    if (event == readable) return await<Stream>(executor, Stream::wait_read, std::move(ready));
    if (event == writable) return await<Stream>(executor, Stream::wait_write, std::move(ready));
    // A connection that fails never becomes writable.
    const auto first = [pending = std::make_shared<Callback<>>(std::move(ready))] {
      if (const Callback<> call = std::move(*pending)) call();
    };
    if (const int error = await<Stream>(executor, Stream::wait_write, first)) return error;
    return await<Stream>(executor, Stream::wait_error, first);
  }

  /// Ends the waits as closing does. Not for a listener.
  void cancel() {
    AsioErrorCode ignored;
    if (is_watched()) holder<Stream>().cancel(ignored);
  }

  Descriptor release() {
    cancel();
    return std::move(descriptor_);
  }

  void reset(Descriptor descriptor) noexcept { descriptor_ = std::move(descriptor); }

  void close() noexcept { descriptor_.reset(); }

 private:
  using Stream = asio::generic::stream_protocol::socket;
  /// A listener cannot be read. Asio selects for a socket that it takes for no stream.
  using Listener = asio::generic::datagram_protocol::socket;

  template <class Socket>
  Socket& holder() const noexcept {
    return *static_cast<Socket*>(descriptor_.holder());
  }

  template <class Socket>
  int watch(const Executor& executor) {
    if (is_watched()) return 0;
    auto socket = std::make_shared<Socket>(executor);
    AsioErrorCode error;
    socket->assign({AF_UNSPEC, 0}, descriptor_.get(), error);
    if (error) return errno_in(error);
    descriptor_ = Descriptor{descriptor_.release(), std::move(socket)};
    return 0;
  }

  template <class Socket>
  int await(const Executor& executor, asio::socket_base::wait_type event, Callback<> ready) {
    if (const int error = watch<Socket>(executor)) return error;
    holder<Socket>().async_wait(event, [ready = std::move(ready)](AsioErrorCode error) {
      if (error != asio::error::operation_aborted) ready();
    });
    return 0;
  }

  Descriptor descriptor_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
