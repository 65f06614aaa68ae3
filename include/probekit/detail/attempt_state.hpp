#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include <probekit/detail/asio.hpp>
#include <probekit/detail/async/shutdown_hook.hpp>
#include <probekit/detail/attempt/stall_meter.hpp>
#include <probekit/detail/clock.hpp>
#include <probekit/detail/faults.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// I/O that can be looked at without waiting for the event loop to report on it.
class PendingIo {
 public:
  PendingIo() = default;
  PendingIo(const PendingIo&) = delete;
  PendingIo& operator=(const PendingIo&) = delete;
  virtual ~PendingIo() = default;

  /// Acts on whatever the kernel has taken in. True if the next move is then the target's.
  virtual bool look() = 0;
};

/// What the strategy's `Attempt` and the driver share. Only the attempt's executor touches it.
struct AttemptState {
  /// The most moves that put the deadline back, so that a chatty target cannot put it off for ever.
  static constexpr int max_moves = 32;

  AttemptState(Executor where, Duration limit)
      : executor(std::move(where)),
        clock(&service_of<Clock>(executor)),
        started(clock->now()),
        timeout(limit) {}

  TimePoint now() const noexcept { return clock != nullptr ? clock->now() : started; }
  TimePoint deadline() const noexcept { return later(started + excused, timeout); }

  /// Records the first result, and wakes the driver by cancelling its timer.
  void finish(Result&& outcome) {
    if (finished) return;
    finished = true;
    result = std::move(outcome);
    result.timings.total = now() - started;
    if (timer) timer->cancel();
  }

  /// We are making a move that the target has been waiting for, such as sending the request. Our
  /// stalls so far may have delayed it, so the deadline moves back by their length.
  void note_move() noexcept {
    if (!is_excused() || moves == max_moves) return;
    ++moves;
    for (AttemptState* state = this; state != nullptr; state = state->parent.get()) {
      state->excused = state->stalls->total(now());
    }
  }

  /// Whether `stalls` may be used. Its meter lasts only as long as the outermost attempt.
  bool is_excused() const noexcept {
    for (const AttemptState* state = this; state != nullptr; state = state->parent.get()) {
      if (state->finished || state->stalls == nullptr) return false;
    }
    return true;
  }

  /// The kernel takes in a reply while we are stopped, so no timeout is given without this.
  void look() {
    const auto io = finished ? nullptr : pending_io.lock();
    const bool silent = io && io->look() && !finished && deadline() <= now();
    if (silent && is_excused()) stalls->target_was_silent = true;
  }

  /// Tells the strategy to stop, once.
  [[gnu::cold]] void signal() {
    if (std::exchange(signalled, true)) return;
    handler_signal.emit(asio::cancellation_type::terminal);
    operation_signal.emit(asio::cancellation_type::terminal);
  }

  /// Ends the attempt without a verdict, whatever the strategy has to say.
  void cancel() {
    if (finished) return;
    finish(no_verdict(Reason::cancelled, {"cancelled"}));
    signal();
  }

  /// An exception has broken the strategy's chain of handlers. Left to the deadline, that would
  /// pass for the target's timeout. The message is short enough to need no allocation.
  [[gnu::cold]] void abandon() { finish(no_verdict(Reason::agent_error, {"exception"})); }

  bool is_unwinding() const noexcept { return std::uncaught_exceptions() > exceptions_at_start; }

  void leave_context() noexcept {
    finished = true;
    clock = nullptr;
    executor = Executor{};
    operation_signal.slot().clear();  // A coroutine's handler holds the executor too.
  }

  Executor executor;
  Clock* clock;
  TimePoint started;
  Duration timeout;
  /// The agent's own lateness, which is added to the timeout.
  Duration excused{};
  /// Null if no stall is excused.
  TryStalls* stalls = nullptr;
  /// The attempt that this one is a part of.
  std::shared_ptr<AttemptState> parent;
  std::weak_ptr<PendingIo> pending_io;
  /// For the deadline. Made only if the strategy does not finish at once.
  std::optional<Timer> timer;
  /// For `Slot::assign`. Cleared at the end, since such a handler usually holds the `Attempt`.
  asio::cancellation_signal handler_signal;
  /// For Asio's operations, which point into it until they complete.
  asio::cancellation_signal operation_signal;
  Result result;
  int exceptions_at_start = std::uncaught_exceptions();
  int moves = 0;
  bool finished = false;
  bool timed_out = false;
  bool signalled = false;
  /// An exception has destroyed one of the strategy's handles, and may or may not have been caught.
  bool lost_a_handle = false;
  ShutdownHook shutdown_hook{executor, [this] { leave_context(); }};
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
