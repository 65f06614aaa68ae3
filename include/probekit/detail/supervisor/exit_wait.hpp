#pragma once

#include <concepts>
#include <memory>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/completion.hpp>
#include <probekit/detail/util/callback.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// A handler that waits for an end. It is null once it has been called.
using PendingWait = std::weak_ptr<Callback<Exit>>;

inline Exit cancelled_exit() { return {.error = Reason::cancelled, .message = "cancelled"}; }

inline void complete_wait(Callback<Exit>& pending_wait, Exit exit) {
  if (const Callback<Exit> done = std::move(pending_wait)) done(std::move(exit));
}

/// Hands a user's completion handler to `add`, and lets its cancellation slot end the wait.
template <class Handler, std::invocable<Callback<Exit>> Add>
void await_exit(const Executor& executor, Handler handler, Add add) {
  const auto slot = asio::get_associated_cancellation_slot(handler);
  const PendingWait wait = add(make_completion<Exit>(executor, std::move(handler)));
  forward_cancellation(slot, executor, [wait] {
    if (const auto pending = wait.lock()) complete_wait(*pending, cancelled_exit());
  });
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
