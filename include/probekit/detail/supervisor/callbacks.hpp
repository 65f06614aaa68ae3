#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/supervisor/exit_wait.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/supervisor_events.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

inline Exit unstarted_exit() {
  return {.error = Reason::agent_error, .message = "no workload has been started"};
}

/// The user's callbacks, and what a wait that begins after the end is told.
struct SupervisorCallbacks {
  SupervisorOptions options{};
  Exit last_exit = unstarted_exit();
  /// Tells a group, from inside the step, that the member's state may be about to change.
  std::function<void()> on_progress{};
  /// Set when the `Supervisor` goes: events that are on their way are dropped.
  bool dismissed = false;
};

/// The handlers that wait for a supervisor's end. Each is called once, by a handler of its own.
class ExitHandlers {
  using Handler = Callback<Exit>;

 public:
  PendingWait add(Handler pending_wait) {
    std::erase_if(exit_handlers_, [](const std::shared_ptr<Handler>& old) { return !*old; });
    return exit_handlers_.emplace_back(std::make_shared<Handler>(std::move(pending_wait)));
  }

  void complete_all(const Executor& executor, const Exit& exit) {
    for (std::shared_ptr<Handler>& pending_wait : std::exchange(exit_handlers_, {})) {
      asio::post(executor,
                 [owned = std::move(pending_wait), exit] { complete_wait(*owned, exit); });
    }
  }

 private:
  std::vector<std::shared_ptr<Handler>> exit_handlers_;
};

/// Completes a wait that begins when there is nothing to wait for.
inline void complete_late(const Executor& executor, Callback<Exit> done, const Exit& exit) {
  ExitHandlers late;
  late.add(std::move(done));
  late.complete_all(executor, exit);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
