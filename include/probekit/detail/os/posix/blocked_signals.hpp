#pragma once

#include <pthread.h>

#include <csignal>

namespace probekit::detail {

/// Keeps the host's signal handlers from running in a new child or thread.
class BlockedSignals {
 public:
  BlockedSignals() noexcept {
    sigset_t all{};
    sigfillset(&all);  // A macro on macOS.
    ::pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace probekit::detail
