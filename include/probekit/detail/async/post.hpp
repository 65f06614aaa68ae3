#pragma once

#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/util/callback.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// `asio::post`, compiled once instead of once for each type of handler.
inline void post_to(const Executor& executor, Callback<> work) {
  asio::post(executor, std::move(work));
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
