#pragma once

#include <chrono>
#include <memory>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/completion.hpp>
#include <probekit/detail/async/initiate.hpp>
#include <probekit/detail/async/shutdown_hook.hpp>
#include <probekit/detail/attempt/handle.hpp>
#include <probekit/detail/attempt/strategy_ref.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// How results are judged.
struct CheckOptions {
  /// Make the kubelet's errors failures: an unknown port name, a command that cannot start, a
  /// broken body, unworkable settings. Default: they are unknown for a probe, failures for a hook.
  /// Trouble of our own stays unknown either way.
  bool errors_as_failures = false;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

template <class S>
constexpr bool counts_errors_as_failures(CheckOptions options) noexcept {
  return options.errors_as_failures || natural_role<S> == Role::hook;
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Runs one strategy against one target, as often as asked and one attempt at a time. The strategy
/// runs as a probe unless it can only be a hook. Like a socket, a `Prober` is used on its executor,
/// which must be a strand if several threads run the context.
class Prober {
 public:
  /// Prepares the strategy. Neither it nor the target is needed afterwards.
  template <Strategy S>
  Prober(Executor executor, const S& strategy, const Target& target = {}, CheckOptions options = {})
      : executor_(std::move(executor)),
        check_(strategy.prepare(Setup{get_executor(), target, detail::natural_role<S>})),
        errors_as_failures_(detail::counts_errors_as_failures<S>(options)) {}

  /// The same, on the executor of `context`, such as an `io_context`.
  template <detail::ExecutionContext Context, Strategy S>
  Prober(Context& context, const S& strategy, const Target& target = {}, CheckOptions options = {})
      : Prober(context.get_executor(), strategy, target, options) {}

  /// Takes over `other`, attempt in flight included. `other` may then only be destroyed.
  Prober(Prober&& other) noexcept = default;
  Prober& operator=(Prober&&) = delete;

  /// Cancels the attempt in flight, whose handler is still called, and closes any kept connection.
  ~Prober() { cancel(); }

  /// Where attempts run.
  const Executor& get_executor() const noexcept { return executor_.get(); }

  /// Makes one attempt, in at most `timeout` from name lookup to verdict; `no_deadline` suits a
  /// hook. The signature is `void(Result)`. It completes once, never inline, on the handler's
  /// executor. Any type of cancellation ends it as unknown with `Reason::cancelled`. A call while
  /// an attempt is in flight gives unknown, and leaves that attempt alone.
  template <asio::completion_token_for<void(Result)> Token = detail::DefaultToken>
  auto async_check(Duration timeout, Token&& token = {}) & {
    return detail::initiate<Result, Token>(*this, token, [this, timeout](auto handler) {
      const auto slot = asio::get_associated_cancellation_slot(handler);
      const detail::AttemptHandle started =
          this->start(timeout, detail::make_completion<Result>(get_executor(), std::move(handler)));
      detail::forward_cancellation(slot, get_executor(), [started] { started.cancel(); });
    });
  }

  /// Ends the attempt in flight, if any, as unknown with `Reason::cancelled`.
  void cancel() { attempt_.cancel(); }

 private:
  PROBEKIT_DECL detail::AttemptHandle start(Duration timeout, detail::Callback<Result> done);

  detail::WeakExecutor executor_;
  PreparedCheck check_;
  std::shared_ptr<detail::ConnectionPool> pool_;
  detail::AttemptHandle attempt_;
  bool errors_as_failures_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

template <class S>
inline constexpr Duration default_timeout =
    natural_role<S> == Role::probe ? Duration{std::chrono::seconds{1}} : no_deadline;

PROBEKIT_DECL Result check_blocking(StrategyRef strategy, const Target& target, Duration timeout,
                                    bool errors_as_failures) noexcept;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Makes one attempt and waits for it, on a context of its own. The default timeout is the
/// kubelet's: 1 s for a probe, none for a hook, and the default target is `Target{}`. It never
/// throws, and is safe from any thread.
template <Strategy S>
Result check(const S& strategy, const Target& target = {},
             Duration timeout = detail::default_timeout<S>, CheckOptions options = {}) noexcept {
  return detail::check_blocking(detail::StrategyRef{strategy}, target, timeout,
                                detail::counts_errors_as_failures<S>(options));
}

/// As above, for the default target: 127.0.0.1, with no named ports or variables.
template <Strategy S>
Result check(const S& strategy, Duration timeout, CheckOptions options = {}) noexcept {
  return check(strategy, Target{}, timeout, options);
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/attempt/prober.ipp>
#endif
