#pragma once

#include <concepts>
#include <exception>
#include <thread>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/posix/blocked_signals.hpp>
#include <probekit/error.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

/// Calls `body`, and gives an error in place of any exception.
template <std::invocable Body>
Expected<void> catching(Body body) {
#if defined(__cpp_exceptions)
  try {
    body();
  } catch (const std::exception& error) {
    return Error{error.what()};
  } catch (...) {
    return Error{"exception"};
  }
#else
  body();
#endif
  return {};
}

/// A context with a thread, for a program that has none.
class ServingThread {
 public:
  ServingThread() = default;
  ServingThread(const ServingThread&) = delete;
  ServingThread& operator=(const ServingThread&) = delete;

  ~ServingThread() {
    context_.stop();
    if (thread_.joinable()) thread_.join();
  }

  Executor executor() { return context_.get_executor(); }

  /// Runs the context until its work ends. The thread takes none of the host program's signals.
  Expected<void> start() {
    const BlockedSignals blocked;
    return catching([this] { thread_ = std::thread{[this] { run(); }}; });
  }

 private:
  void run() noexcept {
    while (!context_.stopped()) {
#if defined(__cpp_exceptions)
      try {
        context_.run();
      } catch (...) {  // NOLINT(bugprone-empty-catch): it cost a connection; nobody can be told
      }
#else
      context_.run();
#endif
    }
  }

  asio::io_context context_{1};
  std::thread thread_;
};

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
