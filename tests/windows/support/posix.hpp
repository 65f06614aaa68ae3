#pragma once

// Stands in for tests/support/posix.hpp.

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace support {

/// A fixture that cannot be set up fails the test.
[[noreturn]] inline void throw_errno(const std::string& what) {
  throw std::system_error{static_cast<int>(::GetLastError()), std::system_category(), what};
}

/// Owns a socket.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(std::integral auto socket) : fd_{static_cast<int>(socket)} {}
  Descriptor(Descriptor&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) ::closesocket(static_cast<SOCKET>(fd_));
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

}  // namespace support
