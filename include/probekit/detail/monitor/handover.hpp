#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/descriptor.hpp>
#include <probekit/detail/os/socket.hpp>

namespace probekit::detail::monitoring {

/// What an `EventQueue` needs when the host's own loop takes its events: a descriptor that tells of
/// them, and a bound, since that loop may stand still. Every member needs the monitor's lock.
class Handover {
 public:
  explicit Handover(std::size_t max_events) noexcept : max_events_{max_events} {}

  /// Gives 0 or an errno.
  int open() noexcept { return open_socket_pair(watched_, written_); }

  [[nodiscard]] NativeSocket descriptor() const noexcept { return watched_.get(); }

  /// Whether one more event may join those that wait. A flood of attempts leaves room for changes.
  bool admit(std::size_t waiting, bool has_changes) noexcept {
    notify();
    if (waiting < (has_changes ? max_events_ : max_events_ - max_events_ / 2)) return true;
    ++dropped_;
    return false;
  }

  [[nodiscard]] bool has_dropped() const noexcept { return dropped_ != 0; }
  std::size_t take_dropped() noexcept { return std::exchange(dropped_, 0); }

  /// Makes the descriptor readable.
  void notify() noexcept {
    if (!readable_) readable_ = send_some(written_.get(), "!") == 1;
  }

  /// False if a dispatch is under way already.
  bool begin_dispatch() noexcept {
    if (std::exchange(dispatching_, true)) return false;
    std::array<char, 1> byte{};
    if (std::exchange(readable_, false)) receive_some(watched_.get(), byte);
    return true;
  }

  void end_dispatch() noexcept { dispatching_ = false; }

 private:
  Descriptor watched_;
  Descriptor written_;
  std::size_t max_events_;
  std::size_t dropped_{0};
  bool readable_{false};
  bool dispatching_{false};
};

}  // namespace probekit::detail::monitoring
