#pragma once

// The one header that names Asio's, so that their version is dealt with in one place.

// Asio 1.22 uses std::exchange without including it.
#include <utility>

#include <asio/any_io_executor.hpp>
#include <asio/associated_allocator.hpp>
#include <asio/associated_cancellation_slot.hpp>
#include <asio/associated_executor.hpp>
#include <asio/associator.hpp>
#include <asio/async_result.hpp>
#include <asio/bind_allocator.hpp>
#include <asio/bind_cancellation_slot.hpp>
#include <asio/bind_executor.hpp>
#include <asio/cancellation_signal.hpp>
#include <asio/dispatch.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/version.hpp>

static_assert(ASIO_VERSION >= 102200, "probekit needs Asio 1.22 or later");

#if ASIO_VERSION >= 102400
#include <asio/deferred.hpp>
#endif

namespace probekit {

/// Where handlers run. Under several threads it must be a strand, except for `Monitor`.
using Executor = asio::any_io_executor;

namespace detail {

/// The completion token of a call that gives none. With `void`, a call must give one.
#if ASIO_VERSION >= 102400
using DefaultToken = asio::deferred_t;
#else
using DefaultToken = void;
#endif

/// The instance of `Service` that belongs to the executor's context.
template <class Service>
Service& service_of(const Executor& executor) {
  return asio::use_service<Service>(asio::query(executor, asio::execution::context));
}

/// A base for our services. Its key is the type, so one program has one key, however many
/// translation units see it.
template <class Derived>
class ContextService : public asio::execution_context::service {
 public:
  using key_type = Derived;
  static inline asio::execution_context::id id;

  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): inherited, and called by Asio
  explicit ContextService(asio::execution_context& context) : service(context) {}

 private:
  void shutdown() override {}
};

}  // namespace detail
}  // namespace probekit
