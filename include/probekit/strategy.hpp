#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/clock.hpp>
#include <probekit/detail/async/shutdown_hook.hpp>
#include <probekit/detail/attempt/stall_meter.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/target.hpp>
#include <probekit/timer.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

class ConnectionPool;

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

  /// We are making a move that the target has been waiting for, such as sending the request. If a
  /// stall has delayed it, the deadline moves back by as much.
  void note_move() noexcept {
    if (!is_excused() || moves == max_moves) return;
    ++moves;
    excused += stalls->delay_of_move(now());
    for (AttemptState* part = this; part->parent; part = part->parent.get()) {
      Duration& of_whole = part->parent->excused;
      of_whole = (std::max)(of_whole, part->excused_before_start + part->excused);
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
  void look() const {
    const auto io = finished ? nullptr : pending_io.lock();
    const bool silent = io && io->look() && !finished && deadline() <= now();
    if (silent && is_excused()) stalls->target_was_silent = true;
  }

  /// Tells the strategy to stop, once.
  void signal() {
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
  void abandon() { finish(no_verdict(Reason::agent_error, {"exception"})); }

  bool is_unwinding() const noexcept { return std::uncaught_exceptions() > exceptions_at_start; }

  /// A handle is going to outlive the driver, and so perhaps the context.
  void outlive_driver() noexcept {
    shutdown_hook.emplace(clock->shutdown_hooks(), [this] { leave_context(); });
  }

  void leave_context() noexcept {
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
  /// The `excused` of `parent` when this began.
  Duration excused_before_start{};
  /// Null if no stall is excused.
  TryStalls* stalls = nullptr;
  /// The attempt that this one is a part of.
  std::shared_ptr<AttemptState> parent;
  std::weak_ptr<PendingIo> pending_io;
  /// Where connections are kept between attempts. Empty if whoever runs this one keeps none.
  std::weak_ptr<ConnectionPool> pool;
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
  std::optional<ShutdownHook> shutdown_hook;
};

struct AttemptAccess;

/// Where a strategy connects: to a Unix socket if there is a path.
struct CheckedPeer {
  std::string host{};
  std::uint16_t port = 0;
  std::string unix_path{};
  /// For messages.
  std::string shown{};
};

/// Whom a strategy and its parts ask, as far as their settings say.
struct CheckReach {
  std::vector<CheckedPeer> peers{};
  /// The arguments of their commands, with spaces between.
  std::string commands{};
};

/// What preparing a strategy has shown about it.
struct SetupNotes {
  /// Why it, or a part of it, can never work.
  std::string error{};
  bool starts_processes = false;
  /// Filled in if it is not null.
  CheckReach* reach = nullptr;
  bool keeps_connections = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// What a strategy is run as. One that suits only one says so in a `static constexpr Role role`.
enum class Role : std::uint8_t {
  probe,  ///< It reads the target's health.
  hook,   ///< It acts on the target, after its start or before its stop.
};

/// What a strategy is told when it is prepared. Copy what you need: it lasts only for that call.
struct Setup {
  /// Where the attempts will run.
  const Executor& executor;
  /// What they will reach.
  const Target& target;
  /// What they are for.
  Role role = Role::probe;
  /// For the library's own use. A strategy that wraps another passes the whole `Setup` on.
  detail::SetupNotes* notes = nullptr;
};

/// A strategy's handle on one run. Copies refer to the same run, and may outlive it harmlessly.
/// Use it on its executor only.
class Attempt {
 public:
  /// A cancellation slot that is signalled at the deadline, or when the caller cancels. Bind it
  /// to one Asio operation at a time, or `assign` a handler, or both.
  class Slot : public asio::cancellation_slot {
   public:
    /// Sets a handler, which may give its own verdict by `finish`. It is destroyed when the
    /// attempt ends, so it may hold a copy of the `Attempt`.
    template <std::invocable<asio::cancellation_type> Handler>
    void assign(Handler handler) {
      if (!state_->finished) state_->handler_signal.slot().assign(std::move(handler));
    }

   private:
    friend class Attempt;
    explicit Slot(detail::AttemptState& state)
        : cancellation_slot(state.operation_signal.slot()), state_(&state) {}

    detail::AttemptState* state_;
  };

  /// Another handle on the same run.
  Attempt(const Attempt&) = default;
  /// Takes over a handle; the source may then only be destroyed or assigned to.
  Attempt(Attempt&&) noexcept = default;
  /// Refers to another run.
  Attempt& operator=(const Attempt&) = default;
  /// Takes over a handle.
  Attempt& operator=(Attempt&&) noexcept = default;

  /// If an exception leaves no handle that could `finish`, the attempt is unknown: that is no fault
  /// of the target's.
  ~Attempt() {
    // Asio may destroy a spare copy off the strand, so nothing that changes is read before this.
    if (!state_ || !state_->is_unwinding()) return;
    state_->lost_a_handle = true;
    constexpr long this_and_the_driver = 2;
    if (state_.use_count() == this_and_the_driver) state_->abandon();
  }

  /// Where the strategy's I/O must run. Empty once the context has been destroyed.
  const Executor& get_executor() const noexcept { return state_->executor; }

  /// The cancellation slot. An operation that is bound to it must hold a copy of this `Attempt`.
  Slot slot() const noexcept { return Slot{*state_}; }

  /// The time allowed in all, or `no_deadline`.
  Duration timeout() const noexcept { return state_->timeout; }

  /// When that time ends, on the clock of `Timer`. A `Monitor` that has stalled may move it back.
  TimePoint deadline() const noexcept { return state_->deadline(); }

  /// The time on the clock of `Timer`.
  TimePoint now() const noexcept { return state_->now(); }

  /// True once the deadline has come; it tells a slot's handler why it was called.
  bool timed_out() const noexcept { return state_->timed_out; }

  /// True once there is a result, so that further work is in vain.
  bool finished() const noexcept { return state_->finished; }

  /// Gives the result. The first one wins. Its total time is filled in, and its output capped.
  void finish(Result result) const { state_->finish(std::move(result)); }

 private:
  friend struct detail::AttemptAccess;
  explicit Attempt(std::shared_ptr<detail::AttemptState> state) noexcept
      : state_(std::move(state)) {}

  std::shared_ptr<detail::AttemptState> state_;
};

/// A prepared strategy: it starts one attempt, and must not block.
using PreparedCheck = std::function<void(Attempt)>;

/// A way to check a target. `prepare` does, once, all that need not be done for each attempt.
template <class S>
concept Strategy = requires(const S& strategy, const Setup& setup) {
  { strategy.prepare(setup) } -> std::convertible_to<PreparedCheck>;
} && std::copy_constructible<S>;  // Last: for a tuple of a handler, it asks this concept again.

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct AttemptAccess {
  static Attempt handle(std::shared_ptr<AttemptState> state) noexcept {
    return Attempt{std::move(state)};
  }
  static const std::shared_ptr<AttemptState>& state(const Attempt& attempt) noexcept {
    return attempt.state_;
  }
};

/// Makes an attempt unknown if an exception destroys this. It is for our own strategies, which
/// catch none, and whose handles are kept by the attempt's slot.
class AbandonOnUnwind {
 public:
  explicit AbandonOnUnwind(const Attempt& attempt) noexcept
      : state_(AttemptAccess::state(attempt)) {}
  AbandonOnUnwind(AbandonOnUnwind&&) noexcept = default;
  AbandonOnUnwind& operator=(AbandonOnUnwind&&) = delete;

  ~AbandonOnUnwind() {
    if (state_ && state_->is_unwinding()) state_->abandon();
  }

 private:
  std::shared_ptr<AttemptState> state_;
};

/// True unless the strategy declares another role.
template <class S>
constexpr bool fits_role(Role role) noexcept {
  if constexpr (requires { S::role == Role::probe; }) {
    return S::role == role;
  } else {
    return true;
  }
}

/// What a strategy is run as when nobody says: a probe, if it can be one.
template <class S>
inline constexpr Role natural_role = fits_role<S>(Role::probe) ? Role::probe : Role::hook;

/// The check of a strategy whose settings have decided the result already.
inline PreparedCheck always(const Result& result) {
  return [result](const Attempt& attempt) { attempt.finish(result); };
}

/// The check of a strategy whose settings can never work.
inline PreparedCheck unworkable(const Setup& setup, const Result& fault) {
  if (setup.notes != nullptr && setup.notes->error.empty()) setup.notes->error = fault.message;
  return always(fault);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
