#pragma once

#include <pthread.h>

#include <utility>

#include <probekit/detail/os/posix/blocked_signals.hpp>
#include <probekit/detail/util/callback.hpp>

namespace probekit::detail {

/// Runs `work` on a thread that nobody joins, for a call that may never return. The thread takes
/// none of the host program's signals. Gives 0 or an errno.
inline int run_detached(Callback<> work) {
  const auto run = [](void* argument) -> void* {
    auto* const task = static_cast<Callback<>*>(argument);
    (*task)();
    delete task;
    return nullptr;
  };
  auto* const task = new Callback<>(std::move(work));
  const BlockedSignals blocked;
  pthread_t thread{};
  const int error = ::pthread_create(&thread, nullptr, run, task);
  if (error != 0) {
    delete task;
    return error;
  }
  ::pthread_detach(thread);
  return 0;
}

}  // namespace probekit::detail
