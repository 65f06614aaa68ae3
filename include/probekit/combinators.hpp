#pragma once

#include <chrono>
#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <probekit/detail/combinators/group.hpp>
#include <probekit/detail/combinators/retry.hpp>
#include <probekit/duration.hpp>
#include <probekit/handlers.hpp>
#include <probekit/prober.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

template <Role Wanted, class... Parts>
inline constexpr bool all_fit = (fits_role<Parts>(Wanted) && ...);

template <class F>
concept VerdictFunction = std::invocable<F&> && std::copy_constructible<F> &&
                          (std::same_as<std::invoke_result_t<F&>, Result> ||
                           std::same_as<std::invoke_result_t<F&>, bool>);

template <VerdictFunction F>
Result verdict_of(F& function) {
  if constexpr (std::same_as<std::invoke_result_t<F&>, bool>) {
    return function() ? Result::success()
                      : Result::failure(Reason::mismatch, "the function returned false");
  } else {
    return function();
  }
}

template <VerdictFunction F>
struct FunctionStrategy {
  F function;

  PreparedCheck prepare(const Setup& /*setup*/) const {
    return [call = function](const Attempt& attempt) mutable { attempt.finish(verdict_of(call)); };
  }
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// The strategy that a combinator makes of `Parts`. It can be what all of them can be: a probe, a
/// hook or either. Its parts share its one deadline.
template <Strategy... Parts>
using Combined = std::conditional_t<!detail::all_fit<Role::hook, Parts...>, ProbeHandler,
                                    std::conditional_t<detail::all_fit<Role::probe, Parts...>,
                                                       detail::AnyStrategy, LifecycleHandler>>;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

template <Strategy... Parts>
Combined<Parts...> combine(Judge judge, std::vector<AnyStrategy> parts) {
  static_assert(all_fit<Role::probe, Parts...> || all_fit<Role::hook, Parts...>,
                "these strategies cannot be combined: one is only a probe, another only a hook; "
                "wrap the probe in probekit::as_hook");
  return Combined<Parts...>{Group{std::move(parts), std::move(judge)}};
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Runs the parts side by side, and passes if all do. The first failure cancels the rest, and is
/// the result, with "part 2 of 3" in its message. Failing that, an unknown part makes it unknown.
template <Strategy... Parts>
  requires(sizeof...(Parts) > 0)
Combined<Parts...> all_of(Parts... parts) {
  return detail::combine<Parts...>(detail::judge_all, {detail::AnyStrategy{std::move(parts)}...});
}

/// As above, for a list made at run time. An empty one gives unknown.
template <Strategy Part>
Combined<Part> all_of(const std::vector<Part>& parts) {
  return detail::combine<Part>(detail::judge_all,
                               std::vector<detail::AnyStrategy>(parts.begin(), parts.end()));
}

/// Runs the parts side by side. The first to pass cancels the rest, and is the result. It fails,
/// with every part's message, only if all fail; otherwise it is unknown.
template <Strategy... Parts>
  requires(sizeof...(Parts) > 0)
Combined<Parts...> any_of(Parts... parts) {
  return detail::combine<Parts...>(detail::judge_any, {detail::AnyStrategy{std::move(parts)}...});
}

/// As above, for a list made at run time. An empty one gives unknown.
template <Strategy Part>
Combined<Part> any_of(const std::vector<Part>& parts) {
  return detail::combine<Part>(detail::judge_any,
                               std::vector<detail::AnyStrategy>(parts.begin(), parts.end()));
}

/// Passes if `strategy` fails, by a timeout too, and fails if it passes. Unknown stays unknown.
template <Strategy S>
Combined<S> negate(S strategy) {
  return detail::combine<S>(detail::judge_negation, {detail::AnyStrategy{std::move(strategy)}});
}

/// Puts `name` before the message of any result but a success, to tell parts apart.
template <Strategy S>
Combined<S> named(std::string name, S strategy) {
  auto judge = [prefix = std::move(name) + ": "](const detail::PartResults& parts) {
    std::optional<Result> result = parts.front();
    if (result && result->status != Status::success) result->message.insert(0, prefix);
    return result;
  };
  return detail::combine<S>(std::move(judge), {detail::AnyStrategy{std::move(strategy)}});
}

/// How `retry` tries.
struct RetryOptions {
  /// How many times in all, at least 1.
  int tries = 3;
  /// The wait between two tries. Zero: none.
  Duration interval = std::chrono::milliseconds{100};
  /// The most that one try may take, above zero. Default: all that is left of the deadline.
  Duration try_timeout = no_deadline;
};

/// Tries `strategy` again, within one attempt, after a failure or an unknown. The result is that
/// of the last try, with "try 3 of 3" in its message if it did not pass. A later try that the
/// deadline cuts short does not change the status of the one before.
template <Strategy S>
Combined<S> retry(S strategy, RetryOptions options = {}) {
  return Combined<S>{detail::Retry{detail::AnyStrategy{std::move(strategy)}, options.tries,
                                   options.interval, options.try_timeout}};
}

/// A probe or hook that calls `function`, which returns a `Result` or a `bool`. It runs on the
/// executor, so it must not block: no deadline can interrupt it.
template <detail::VerdictFunction F>
Combined<> from_function(F function) {
  return Combined<>{detail::FunctionStrategy<F>{std::move(function)}};
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
