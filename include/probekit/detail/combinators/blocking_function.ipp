#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <probekit/blocking_function.hpp>
#include <probekit/detail/attempt/blocking.hpp>
#include <probekit/detail/attempt/call_pool.hpp>
#include <probekit/detail/settings/faults.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck BlockingFunction::prepare(const Setup& /*setup*/) const {
  const auto shared = std::make_shared<const std::function<Result()>>(function);
  return [shared](const Attempt& attempt) { launch(attempt, shared); };
}

PROBEKIT_DECL void BlockingFunction::launch(
    const Attempt& attempt, const std::shared_ptr<const std::function<Result()>>& shared) {
  // A call keeps its function, so no other check can have this address meanwhile.
  std::string name = std::to_string(std::bit_cast<std::uintptr_t>(shared.get()));
  const auto call = std::make_shared<BlockingCall<Result>>(
      attempt.get_executor(), std::move(name),
      [shared](const std::string&) { return unknown_if_thrown(*shared); });
  attempt.slot().assign([attempt, call](asio::cancellation_type) {
    if (call->is_running()) return;
    attempt.finish(no_verdict(Reason::out_of_resources, {"the call did not get its turn"}));
  });
  const int error = call->start([attempt](const Result& result) { attempt.finish(result); });
  if (error != 0) attempt.finish(no_verdict(Reason::out_of_resources, {error_text(error)}));
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
