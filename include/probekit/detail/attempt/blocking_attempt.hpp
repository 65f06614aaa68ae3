#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <utility>

#include <probekit/detail/attempt/call_pool.hpp>
#include <probekit/detail/os/descriptor.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// An attempt that is one blocking call, which attempts with the same `name` share. `judge` gets
/// its answer on the executor. If there is none, it gets the fault instead, with the bare cause.
template <std::constructible_from<Result> Answer, std::invocable<const Answer&> Judge>
void attempt_blocking_call(const Attempt& attempt, std::string name,
                           typename CallPool<Answer>::Function function, Judge judge) {
  const auto conclude = [attempt, judge = std::move(judge)](const Answer& answer) {
    if (attempt.finished()) return;
    const AbandonOnUnwind guard{attempt};
    attempt.finish(judge(answer));
  };
  const auto call = std::make_shared<BlockingCall<Answer>>(attempt.get_executor(), std::move(name),
                                                           std::move(function));
  attempt.slot().assign([conclude, call](asio::cancellation_type) {
    conclude(call->is_running()
                 ? target_fault(Reason::timeout, {"i/o timeout"})
                 : no_verdict(Reason::out_of_resources, {"it did not get its turn"}));
  });
  const int error = call->start(conclude);
  if (error != 0) conclude(no_verdict(Reason::out_of_resources, {error_text(error)}));
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
