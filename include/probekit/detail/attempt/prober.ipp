#pragma once

#include <memory>
#include <utility>

#include <probekit/detail/attempt/blocking.hpp>
#include <probekit/detail/attempt/connection_pool.hpp>
#include <probekit/detail/attempt/driver.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/scope_exit.hpp>
#include <probekit/prober.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL detail::AttemptHandle Prober::start(Duration timeout, detail::Callback<Result> done) {
  if (attempt_.running()) {
    detail::AttemptHandle refused;
    const auto busy = detail::no_verdict(Reason::agent_error, {"an attempt is already in flight"});
    detail::start_attempt(get_executor(), detail::always(busy), {}, refused, std::move(done));
    return refused;
  }
  if (!pool_) pool_ = std::make_shared<detail::ConnectionPool>(get_executor());
  detail::start_attempt(get_executor(), check_, {timeout, errors_as_failures_}, attempt_,
                        std::move(done), nullptr, pool_);
  return attempt_;
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Result check_blocking(StrategyRef strategy, const Target& target, Duration timeout,
                                    bool errors_as_failures) noexcept {
  return run_blocking([&](asio::io_context& context) {
    const Executor executor = context.get_executor();
    const PreparedCheck check = strategy.prepare(executor, target);
    AttemptHandle attempt;
    const ScopeExit cancel{[&attempt] { attempt.cancel(); }};
    return await_result(context, [&](Callback<Result> done) {
      start_attempt(executor, check, {timeout, errors_as_failures}, attempt, std::move(done));
    });
  });
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
