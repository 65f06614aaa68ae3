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
struct SupervisorCallbacks {
  SupervisorOptions options{};
  Exit last_exit{.error = Reason::agent_error, .message = "no workload has been started"};
  /// Set when the `Supervisor` goes: events that are on their way are dropped.
  bool dismissed = false;
};

inline Exit cancelled_exit() { return {.error = Reason::cancelled, .message = "cancelled"}; }

/// The handlers that wait for a supervisor's end. Each is called once, by a handler of its own.
class ExitHandlers {
 public:
  /// Null once it has been called.
  using Handler = Callback<Exit>;

  static void complete(Handler& pending_wait, Exit exit) {
    if (const Handler done = std::move(pending_wait)) done(std::move(exit));
  }

  std::weak_ptr<Handler> add(Handler pending_wait) {
    std::erase_if(exit_handlers_, [](const std::shared_ptr<Handler>& old) { return !*old; });
    return exit_handlers_.emplace_back(std::make_shared<Handler>(std::move(pending_wait)));
  }

  void complete_all(const Executor& executor, const Exit& exit) {
    for (std::shared_ptr<Handler>& pending_wait : std::exchange(exit_handlers_, {})) {
      asio::post(executor, [owned = std::move(pending_wait), exit] { complete(*owned, exit); });
    }
  }

 private:
  std::vector<std::shared_ptr<Handler>> exit_handlers_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
