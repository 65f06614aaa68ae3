#pragma once

#include <concepts>
#include <functional>
#include <utility>

#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Any strategy, with its type erased.
class AnyStrategy {
 public:
  AnyStrategy() = default;

  template <class S>
    requires(!std::same_as<S, AnyStrategy> && Strategy<S>)
  explicit AnyStrategy(S strategy)
      : prepare_([held = std::move(strategy)](const Setup& setup) -> PreparedCheck {
          return held.prepare(setup);
        }) {}

  explicit operator bool() const noexcept { return prepare_ != nullptr; }

  PreparedCheck prepare(const Setup& setup) const {
    if (prepare_) return prepare_(setup);
    return unworkable(setup, Result::unknown(Reason::invalid_setup, "the handler has no strategy"));
  }

 private:
  std::function<PreparedCheck(const Setup&)> prepare_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Holds any strategy that can be a probe. It is a strategy itself.
class ProbeHandler {
 public:
  /// Its strategy runs as a probe.
  static constexpr Role role = Role::probe;

  /// Holds nothing, and gives unknown if run.
  ProbeHandler() = default;

  /// Holds a copy of `strategy`.
  template <class S>
    requires(!std::same_as<S, ProbeHandler> && Strategy<S>)
  ProbeHandler(S strategy) : strategy_(std::move(strategy)) {
    static_assert(detail::fits_role<S>(role),
                  "this strategy is a lifecycle hook and cannot be a probe: it acts on the target "
                  "instead of reading its health");
  }

  /// True if it holds a strategy.
  explicit operator bool() const noexcept { return static_cast<bool>(strategy_); }

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    return strategy_.prepare({setup.executor, setup.target, role, setup.notes});
  }

 private:
  detail::AnyStrategy strategy_;
};

/// Holds any strategy that can be a postStart or preStop hook. It is a strategy itself, so
/// `check(LifecycleHandler{HttpGet{...}})` sends a request as a hook.
class LifecycleHandler {
 public:
  /// Its strategy runs as a hook.
  static constexpr Role role = Role::hook;

  /// No hook.
  LifecycleHandler() = default;

  /// Holds a copy of `strategy`.
  template <class S>
    requires(!std::same_as<S, LifecycleHandler> && Strategy<S>)
  LifecycleHandler(S strategy) : strategy_(std::move(strategy)) {
    static_assert(detail::fits_role<S>(role),
                  "this strategy is a probe and cannot be a lifecycle hook: it only reads the "
                  "target's health; wrap it in probekit::as_hook if that is what you mean");
  }

  /// True if it holds a strategy.
  explicit operator bool() const noexcept { return static_cast<bool>(strategy_); }

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    return strategy_.prepare({setup.executor, setup.target, role, setup.notes});
  }

 private:
  detail::AnyStrategy strategy_;
};

/// A hook that runs `strategy` as the probe it is, and fails if that does: a postStart that
/// insists on an open port, say.
template <Strategy S>
LifecycleHandler as_hook(S strategy) {
  return detail::AnyStrategy{ProbeHandler{std::move(strategy)}};
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
