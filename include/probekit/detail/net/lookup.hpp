#pragma once

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/attempt/call_pool.hpp>
#include <probekit/detail/net/address.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

using Lookup = BlockingCall<LookupResult>;

/// How one context looks up names.
class LookupService : public ContextService<LookupService> {
 public:
  using ContextService::ContextService;

  /// Tests put their own here, before the first lookup.
  CallPool<LookupResult>::Function resolver = resolve_with_system;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
