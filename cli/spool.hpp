#pragma once

#include <chrono>

#include <probekit/timer.hpp>

#include "console.hpp"

namespace agent {

/// While it lives, a slow reader of the console holds up no probe, kill or signal.
class Spool {
 public:
  explicit Spool(const probekit::Executor& executor, Console& console = Console::output())
      : console_(&console), timer_(executor) {
    console_->on_backlog([this] { retry_soon(); });
  }

  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  /// A reader that takes nothing for a second loses the rest.
  ~Spool() {
    console_->flush(1000);
    console_->on_backlog({});
  }

 private:
  // A timer, since Asio would make the descriptor non-blocking for all who share it.
  void retry_soon() {
    timer_.expires_after(std::chrono::milliseconds{10});
    timer_.async_wait([this](asio::error_code error) {
      if (!error && !console_->flush(0)) retry_soon();
    });
  }

  Console* console_;
  probekit::Timer timer_;
};

}  // namespace agent
