#pragma once

#include <typeinfo>

#include <probekit/detail/asio.hpp>

namespace probekit::detail::monitoring {

/// The `io_context`'s own executor, if that is what `executor` holds.
inline const asio::io_context::executor_type* plain_executor(
    [[maybe_unused]] const Executor& executor) noexcept {
#if defined(__cpp_rtti) && !defined(ASIO_NO_TYPEID)
  using Plain = asio::io_context::executor_type;
  if (executor.target_type() == typeid(Plain)) return executor.target<Plain>();
#endif
  return nullptr;
}

/// A strand over the plain `io_context` executor fits inside an `Executor`. Over the erased one it
/// does not, and Asio then allocates for every operation, where `bad_alloc` ends the program.
inline Executor strand_over(const Executor& executor) {
  if (const auto* const plain = plain_executor(executor)) return asio::make_strand(*plain);
  return asio::make_strand(executor);
}

}  // namespace probekit::detail::monitoring
