#pragma once

#include <memory>
#include <utility>

#include <probekit/detail/os/windows/api.hpp>
#include <probekit/detail/os/windows/errors.hpp>

namespace probekit::detail {

using NativeSocket = SOCKET;

/// Owns a socket. One that Asio has tied to a completion port stays tied, so it is passed on
/// together with Asio's object, its `holder`, which closes it.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(SOCKET socket, std::shared_ptr<void> holder = {}) noexcept
      : socket_(socket), holder_(std::move(holder)) {}
  Descriptor(Descriptor&& other) noexcept
      : socket_(other.release()), holder_(std::move(other.holder_)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    reset(other.release());
    holder_ = std::move(other.holder_);
    return *this;
  }
  ~Descriptor() { reset(); }

  explicit operator bool() const noexcept { return socket_ != INVALID_SOCKET; }
  SOCKET get() const noexcept { return socket_; }
  void* holder() const noexcept { return holder_.get(); }

  /// For a socket with no holder.
  SOCKET release() noexcept { return std::exchange(socket_, INVALID_SOCKET); }

  void reset(SOCKET socket = INVALID_SOCKET) noexcept {
    if (*this && !holder_) ::closesocket(socket_);
    holder_.reset();
    socket_ = socket;
  }

 private:
  SOCKET socket_ = INVALID_SOCKET;
  std::shared_ptr<void> holder_;
};

}  // namespace probekit::detail
