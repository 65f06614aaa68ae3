#pragma once

#include <concepts>
#include <exception>
#include <new>
#include <string>
#include <system_error>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/asio_sockets.hpp>
#include <probekit/detail/os/socket.hpp>
#include <probekit/detail/settings/faults.hpp>
#include <probekit/detail/util/callback.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Runs a context until `done` is set. Work that lingers does not hold the caller.
inline void run_until(asio::io_context& context, const bool& done) {
  while (!done && context.run_one() != 0) {
  }
}

/// Gives `start` a completion handler, and runs the context until that has been called.
template <std::invocable<Callback<Result>> Start>
Result await_result(asio::io_context& context, Start start) {
  Result result;
  bool done = false;
  start(Callback<Result>{[&](Result&& outcome) {
    result = std::move(outcome);
    done = true;
  }});
  run_until(context, done);
  return result;
}

#if defined(__cpp_exceptions)
/// The verdict on the exception that is being handled.
inline Result current_exception_result() noexcept {
  const auto from_system = [](const auto& error) {
    const bool shortage = is_shortage(errno_in(error.code()));
    return no_verdict(shortage ? Reason::out_of_resources : Reason::agent_error, {error.what()});
  };
  try {
    try {
      throw;
    } catch (const AsioSystemError& error) {  // Boost's is no std::system_error.
      return from_system(error);
    }
  } catch (const std::bad_alloc&) {
    return no_verdict(Reason::out_of_resources, {"out of memory"});
  } catch (const std::system_error& error) {
    return from_system(error);
  } catch (const std::exception& error) {
    return no_verdict(Reason::agent_error, {error.what()});
  } catch (...) {
    return no_verdict(Reason::agent_error, {"exception"});
  }
}
#endif

/// What `body` returns, or unknown if it throws.
template <std::invocable Body>
Result unknown_if_thrown(const Body& body) noexcept {
#if defined(__cpp_exceptions)
  try {
    return body();
  } catch (...) {
    return current_exception_result();
  }
#else
  return body();
#endif
}

/// Calls `body` with a private context. What goes wrong on our side is unknown, not an exception.
template <std::invocable<asio::io_context&> Body>
Result run_blocking(Body body) noexcept {
#if !defined(__cpp_exceptions)
  // Asio could only abort if its reactor found no descriptors.
  if (const int error = spare_descriptors_error()) {
    return no_verdict(Reason::out_of_resources, {error_text(error)});
  }
#endif
  return unknown_if_thrown([&body] {
    asio::io_context context{1};
    return body(context);
  });
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
