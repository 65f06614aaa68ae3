#pragma once

#include <probekit/detail/async/asio.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// A strand over the plain `io_context` executor fits inside an `Executor`. Over the erased one it
/// does not, and Asio then allocates for every operation, where `bad_alloc` ends the program.
inline Executor strand_over(const Executor& executor) {
  if (const auto* const plain = plain_executor(executor)) return asio::make_strand(*plain);
  return asio::make_strand(executor);
}

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
