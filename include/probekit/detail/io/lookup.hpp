#pragma once

#include <probekit/detail/asio.hpp>
#include <probekit/detail/async/call_pool.hpp>
#include <probekit/detail/io/address.hpp>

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
