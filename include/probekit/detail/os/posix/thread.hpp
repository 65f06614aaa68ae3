#pragma once

#include <pthread.h>

#include <csignal>
#include <utility>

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
  sigset_t all{};
  sigset_t before{};
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const int error = ::pthread_create(&thread, nullptr, run, task);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) {
    delete task;
    return error;
  }
  ::pthread_detach(thread);
  return 0;
}

}  // namespace probekit::detail
