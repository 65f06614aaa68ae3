#pragma once

#include <probekit/detail/util/config.hpp>
#include <probekit/duration.hpp>
#include <probekit/handlers.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The strategy behind `retry`.
struct Retry {
  AnyStrategy strategy;
  int tries;
  Duration interval;
  Duration try_timeout;

  PROBEKIT_DECL PreparedCheck prepare(const Setup& setup) const;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/combinators/retry.ipp>
#endif
