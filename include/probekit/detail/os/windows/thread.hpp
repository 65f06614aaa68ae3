#pragma once

#include <utility>

#include <probekit/detail/os/windows/errors.hpp>
#include <probekit/detail/os/windows/handle.hpp>
#include <probekit/detail/util/callback.hpp>

namespace probekit::detail {

/// Windows runs no signal handler on a thread of ours.
struct BlockedSignals {};

inline DWORD WINAPI run_and_delete(void* argument) {
  auto* const task = static_cast<Callback<>*>(argument);
  (*task)();
  delete task;
  return 0;
}

/// Runs `work` on a thread that nobody joins, for a call that may never return. Gives 0 or an
/// errno.
inline int run_detached(Callback<> work) {
  auto* const task = new Callback<>(std::move(work));
  if (Handle{::CreateThread(nullptr, 0, run_and_delete, task, 0, nullptr)}) return 0;
  const int error = last_error();
  delete task;
  return error;
}

}  // namespace probekit::detail
