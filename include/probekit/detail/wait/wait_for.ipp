#pragma once

#include <memory>
#include <string>
#include <utility>

#include <probekit/detail/attempt/blocking.hpp>
#include <probekit/detail/wait/poller.hpp>
#include <probekit/wait_for.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

// NOLINTBEGIN(*NewDeleteLeaks): the analyzer loses track of what a std::function owns
PROBEKIT_DECL Waiter::Waiter(Executor executor, detail::StrategyRef strategy, const Target& target,
                             WaitOptions options)
    : executor_(std::move(executor)),
      plan_(std::make_shared<const detail::WaitPlan>(detail::WaitPlan{
          strategy.prepare(get_executor(), target), std::move(options), strategy.role()})) {}
// NOLINTEND(*NewDeleteLeaks)

PROBEKIT_DECL void Waiter::cancel_wait(const std::weak_ptr<detail::Poller>& wait) {
  if (const auto poller = wait.lock()) poller->cancel();
}

PROBEKIT_DECL std::weak_ptr<detail::Poller> Waiter::start(Duration timeout,
                                                          detail::Callback<Result> done) {
  const auto poller =
      std::make_shared<detail::Poller>(get_executor(), plan_, timeout, std::move(done));
  if (const auto earlier = poller_.lock(); earlier && earlier->running()) {
    poller->finish(Result::unknown(Reason::agent_error, "a wait is already in progress"));
  } else if (std::string fault = detail::wait_fault(plan_->options); !fault.empty()) {
    poller->finish(Result::unknown(Reason::invalid_setup, std::move(fault)));
  } else {
    poller->start();
    poller_ = poller;
  }
  return poller;
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Result BlockingWait::run(StrategyRef strategy, const Target& target, Duration timeout,
                                       const WaitOptions& options) noexcept {
  return run_blocking([&](asio::io_context& context) {
    Waiter waiter{context.get_executor(), strategy, target, options};
    return await_result(
        context, [&](Callback<Result> done) { waiter.async_wait(timeout, std::move(done)); });
  });
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
