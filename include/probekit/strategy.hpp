#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <probekit/detail/asio.hpp>
#include <probekit/detail/attempt_state.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct AttemptAccess;

/// What preparing a strategy has shown about it.
struct SetupNotes {
  /// Why it, or a part of it, can never work.
  std::string error{};
  bool starts_processes = false;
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
[[gnu::cold]] inline PreparedCheck always(const Result& result) {
  return [result](const Attempt& attempt) { attempt.finish(result); };
}

/// The check of a strategy whose settings can never work.
inline PreparedCheck unworkable(const Setup& setup, const Result& fault) {
  if (setup.notes != nullptr && setup.notes->error.empty()) setup.notes->error = fault.message;
  return always(fault);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
