#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <initializer_list>
#include <string>
#include <system_error>
#include <utility>

#include <probekit/detail/util/text.hpp>

namespace probekit::detail {

using NativeSocket = int;

/// Why the last call on this thread failed.
inline int last_error() noexcept { return errno; }

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Descriptor() { reset(); }

  explicit operator bool() const noexcept { return number_ >= 0; }
  int get() const noexcept { return number_; }
  int release() noexcept { return std::exchange(number_, -1); }

  void reset(int number = -1) noexcept {
    if (number_ >= 0) ::close(number_);
    number_ = number;
  }

 private:
  int number_ = -1;
};

inline int take_descriptor(int number, Descriptor& owner) noexcept {
  if (number < 0) return errno;
  owner.reset(number);
  return 0;
}

/// Moves both above 0 to 2, which a host program may have closed, and which a child's redirections
/// would then overwrite.
inline int avoid_standard_descriptors(Descriptor& one, Descriptor& other) noexcept {
  for (Descriptor* end : {&one, &other}) {
    if (end->get() > STDERR_FILENO) continue;
    const int error =
        take_descriptor(::fcntl(end->get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), *end);
    if (error != 0) return error;
  }
  return 0;
}

/// True for an `errno` that says our own machine ran out of something. ENOSPC is epoll's.
constexpr bool is_shortage(int error) noexcept {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM ||
         error == ENOSPC || error == EAGAIN;
}

/// An `errno` in words, in lower case as the kubelet has them.
inline std::string error_text(int error) {
  std::string text = std::generic_category().message(error);
  if (!text.empty()) text.front() = to_lower(text.front());
  return text;
}

}  // namespace probekit::detail
