#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <probekit/combinators.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct BlockingFunction {
  std::function<Result()> function;

  PROBEKIT_DECL PreparedCheck prepare(const Setup& setup) const;

  PROBEKIT_DECL static void launch(const Attempt& attempt,
                                   const std::shared_ptr<const std::function<Result()>>& shared);
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// As `from_function`, for a function that may block, such as a client library's ping. It runs on a
/// thread of its own, as name lookups do, so a call that hangs is a timeout and holds up nothing. A
/// call cannot be interrupted: it may overlap the next one, and outlive the check and its context.
/// So the function must be thread-safe, and own what it uses. An exception from it is unknown.
template <detail::VerdictFunction F>
Combined<> from_blocking_function(F function) {
  return Combined<>{detail::BlockingFunction{
      [call = std::move(function)]() mutable { return detail::verdict_of(call); }}};
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/combinators/blocking_function.ipp>
#endif
