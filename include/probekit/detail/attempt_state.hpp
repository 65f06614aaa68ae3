#pragma once

#include <exception>
#include <optional>
#include <utility>

#include <probekit/detail/asio.hpp>
#include <probekit/detail/clock.hpp>
#include <probekit/detail/faults.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail {

/// What the strategy's `Attempt` and the driver share. Only the attempt's executor touches it.
struct AttemptState {
  AttemptState(Executor where, Duration limit)
      : executor(std::move(where)),
        clock(&service_of<Clock>(executor)),
        started(clock->now()),
        timeout(limit) {}

  /// Records the first result, and wakes the driver by cancelling the deadline.
  void finish(Result&& outcome) {
    if (finished) return;
    finished = true;
    result = std::move(outcome);
    result.timings.total = clock->now() - started;
    if (deadline) deadline->cancel();
  }

  /// Tells the strategy to stop, once.
  [[gnu::cold]] void signal() {
    if (std::exchange(signalled, true)) return;
    handler_signal.emit(asio::cancellation_type::terminal);
    operation_signal.emit(asio::cancellation_type::terminal);
  }

  /// The deadline has come: the strategy may give its own verdict, else it is a timeout.
  void expire() {
    if (!finished) time_out();
  }

  [[gnu::cold]] void time_out() {
    timed_out = true;
    signal();
    if (finished) return;
    finish(target_fault(Reason::timeout, {"timed out after ", format_duration(timeout)}));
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

  Executor executor;
  Clock* clock;
  TimePoint started;
  Duration timeout;
  /// Made only if the strategy does not finish at once.
  std::optional<Timer> deadline;
  /// For `Slot::assign`. Cleared at the end, since such a handler usually holds the `Attempt`.
  asio::cancellation_signal handler_signal;
  /// For Asio's operations, which point into it until they complete.
  asio::cancellation_signal operation_signal;
  Result result;
  int exceptions_at_start = std::uncaught_exceptions();
  bool finished = false;
  bool timed_out = false;
  bool signalled = false;
};

}  // namespace probekit::detail
