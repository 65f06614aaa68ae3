#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/supervisor_events.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The user's callbacks, and what a wait that begins after the end is told.
struct Audience {
  SupervisorOptions callbacks{};
  Exit last_exit{.error = Reason::agent_error, .message = "no workload has been started"};
  /// Set when the `Supervisor` goes: events that are on their way are dropped.
  bool dismissed = false;
};

inline Exit cancelled_exit() { return {.error = Reason::cancelled, .message = "cancelled"}; }

/// The handlers that wait for a supervisor's end. Each is called once, by a handler of its own.
class ExitWaiters {
 public:
  /// Null once it has been called.
  using Waiter = Callback<Exit>;

  static void complete(Waiter& waiter, Exit exit) {
    if (const Waiter done = std::move(waiter)) done(std::move(exit));
  }

  std::weak_ptr<Waiter> add(Waiter waiter) {
    std::erase_if(waiters_, [](const std::shared_ptr<Waiter>& old) { return !*old; });
    return waiters_.emplace_back(std::make_shared<Waiter>(std::move(waiter)));
  }

  void complete_all(const Executor& executor, const Exit& exit) {
    for (std::shared_ptr<Waiter>& waiter : std::exchange(waiters_, {})) {
      asio::post(executor, [owned = std::move(waiter), exit] { complete(*owned, exit); });
    }
  }

 private:
  std::vector<std::shared_ptr<Waiter>> waiters_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
