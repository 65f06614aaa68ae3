#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <probekit/detail/monitor/engine.hpp>
#include <probekit/detail/monitor/handover.hpp>
#include <probekit/detail/os/context_thread.hpp>
#include <probekit/detail/os/owner_process.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/monitor_thread.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

struct MonitorThread::State {
  detail::OwnerProcess owner;
  detail::ContextThread thread;
  std::optional<Monitor> monitor;
  int descriptor{-1};
};

PROBEKIT_DECL Expected<MonitorThread> MonitorThread::start(MonitorOptions options,
                                                           MonitorThreadOptions thread_options) {
  const auto refuse = [](const std::string& cause) {
    return Error{"cannot start the monitor's thread: " + cause};
  };
  if (thread_options.max_events == 0) return Error{"max_events must be at least 1, not 0"};
  std::unique_ptr<detail::monitoring::Handover> handover;
  if (thread_options.queue_events) {
    handover = std::make_unique<detail::monitoring::Handover>(thread_options.max_events);
    if (const int error = handover->open()) return refuse(detail::error_text(error));
  }
  // Asio throws if it finds no descriptors for its reactor.
  if (const int error = detail::spare_descriptors_error()) return refuse(detail::error_text(error));
  auto state = std::make_unique<State>();
  options.threads = Threads::one;
  options.keep_running = true;
  Expected<void> done = detail::catching(
      [&] { state->monitor.emplace(state->thread.executor(), std::move(options)); });
  if (!done) return refuse(done.error().message);
  if (handover) {
    state->descriptor = static_cast<int>(handover->descriptor());  // Windows' handles fit too.
    detail::MonitorAccess::engine(*state->monitor)->events().hand_over(std::move(handover));
  }
  done = state->thread.start(std::move(thread_options.on_exception));
  if (!done) return refuse(done.error().message);
  return MonitorThread{std::move(state)};
}

PROBEKIT_DECL MonitorThread::MonitorThread(std::unique_ptr<State> state) noexcept
    : state_{std::move(state)} {}

PROBEKIT_DECL MonitorThread::MonitorThread(MonitorThread&& other) noexcept = default;

PROBEKIT_DECL MonitorThread::~MonitorThread() {
  if (!state_) return;
  if (state_->owner.is_this_process()) {
    // A callback that is running may use this object, so nothing is destroyed until it returns.
    detail::MonitorAccess::engine(*state_->monitor)->close();
    state_->thread.stop();
  } else {
    // The thread was not copied, so a lock that it held is held for good.
    [[maybe_unused]] const State* const abandoned = state_.release();
  }
}

PROBEKIT_DECL Monitor& MonitorThread::monitor() const noexcept { return *state_->monitor; }

PROBEKIT_DECL int MonitorThread::descriptor() const noexcept { return state_->descriptor; }

PROBEKIT_DECL std::size_t MonitorThread::dispatch() {
  // A callback may destroy this object.
  const std::shared_ptr<asio::io_context> context = state_->thread.context();
  const auto engine = detail::MonitorAccess::engine(*state_->monitor);
  auto lock = engine->lock();
  return engine->events().dispatch(lock);
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
