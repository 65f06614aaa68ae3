#pragma once

#include <memory>

#include <probekit/sleep.hpp>
#include <probekit/timer.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck Sleep::prepare(const Setup& /*setup*/) const {
  return [length = duration](const Attempt& attempt) {
    auto timer = std::make_shared<Timer>(attempt.get_executor());
    timer->expires_after(length);
    timer->async_wait([attempt](AsioErrorCode error) {
      if (!error) attempt.finish(Result::success());
    });
    // The slot owns the timer, which so goes when the attempt ends.
    attempt.slot().assign([timer](asio::cancellation_type) { timer->cancel(); });
  };
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
