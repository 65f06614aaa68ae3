#pragma once

// The one header that names Asio's, so that which Asio it is, and which version, is dealt with in
// one place.

// Asio 1.22 uses std::exchange without including it.
#include <utility>

#include <concepts>
#include <typeinfo>

#if defined(PROBEKIT_USE_BOOST_ASIO)

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/associated_allocator.hpp>
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/associator.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/generic/datagram_protocol.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/version.hpp>
#include <boost/asio/windows/object_handle.hpp>
#include <boost/asio/windows/overlapped_ptr.hpp>
#include <boost/asio/windows/stream_handle.hpp>
#include <boost/system/error_code.hpp>
#include <boost/system/system_error.hpp>
#include <boost/version.hpp>

static_assert(BOOST_VERSION >= 108100, "probekit needs Boost 1.81 or later");

#else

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
#include <asio/generic/datagram_protocol.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/version.hpp>
#include <asio/windows/object_handle.hpp>
#include <asio/windows/overlapped_ptr.hpp>
#include <asio/windows/stream_handle.hpp>

static_assert(ASIO_VERSION >= 102200, "probekit needs Asio 1.22 or later");

#if ASIO_VERSION >= 102400
#include <asio/deferred.hpp>
#endif

#endif

#include <probekit/detail/async/asio_namespace.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

#if defined(PROBEKIT_USE_BOOST_ASIO)
/// The Asio that probekit runs on: `boost::asio` with `PROBEKIT_USE_BOOST_ASIO`, else `::asio`.
namespace asio = ::boost::asio;
using AsioErrorCode = ::boost::system::error_code;
#else
namespace asio = ::asio;
/// Asio's error code: `std::error_code`, or `boost::system::error_code` with
/// `PROBEKIT_USE_BOOST_ASIO`.
using AsioErrorCode = ::asio::error_code;
#endif

/// Where handlers run. Under several threads it must be a strand, except for `Monitor`.
using Executor = asio::any_io_executor;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// An `io_context` or a `thread_pool`, which Asio's own objects take in place of an executor.
template <class Context>
concept ExecutionContext =
    std::derived_from<Context, asio::execution_context> && requires(Context& context) {
      { context.get_executor() } -> std::convertible_to<Executor>;
    };

/// The completion token of a call that gives none. With `void`, a call must give one.
#if defined(PROBEKIT_USE_BOOST_ASIO) || ASIO_VERSION >= 102400
using DefaultToken = asio::deferred_t;
#else
using DefaultToken = void;
#endif

/// What Asio throws.
#if defined(PROBEKIT_USE_BOOST_ASIO)
using AsioSystemError = ::boost::system::system_error;
#else
using AsioSystemError = ::asio::system_error;
#endif

/// The `io_context`'s own executor, if that is what `executor` holds and Asio can tell.
inline const asio::io_context::executor_type* plain_executor(
    [[maybe_unused]] const Executor& executor) noexcept {
#if defined(__cpp_rtti) && !defined(ASIO_NO_TYPEID) && !defined(BOOST_ASIO_NO_TYPEID)
  using Plain = asio::io_context::executor_type;
  if (executor.target_type() == typeid(Plain)) return executor.target<Plain>();
#endif
  return nullptr;
}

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

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
