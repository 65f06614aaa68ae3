#pragma once

#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/thread.hpp>
#include <probekit/error.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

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

/// A context with a thread, for a program that has none. It may be destroyed from that thread.
class ContextThread {
 public:
  using OnException = std::function<void(const Error&)>;

  ContextThread() = default;
  ContextThread(const ContextThread&) = delete;
  ContextThread& operator=(const ContextThread&) = delete;

  ~ContextThread() { stop(); }

  /// Waits for the handler that is running, unless that is the caller. No other runs.
  void stop() {
    context_->stop();
    if (thread_.get_id() == std::this_thread::get_id()) thread_.detach();
    if (thread_.joinable()) thread_.join();
  }

  [[nodiscard]] Executor executor() const { return context_->get_executor(); }
  [[nodiscard]] const std::shared_ptr<asio::io_context>& context() const noexcept {
    return context_;
  }

  /// Runs the context until its work ends, whatever its handlers throw. The thread takes none of
  /// the host program's signals.
  Expected<void> start(OnException on_exception = {}) {
    [[maybe_unused]] const BlockedSignals blocked;
    return catching([&] { thread_ = std::thread{run, context_, std::move(on_exception)}; });
  }

 private:
  static void run(const std::shared_ptr<asio::io_context>& context,
                  const OnException& on_exception) noexcept {
    while (!context->stopped()) {
#if defined(__cpp_exceptions)
      try {
        const Expected<void> ran = catching([&] { context->run(); });
        if (!ran && on_exception && !context->stopped()) on_exception(ran.error());
      } catch (...) {  // NOLINT(bugprone-empty-catch): telling of the first one has failed too
      }
#else
      static_cast<void>(on_exception);
      context->run();
#endif
    }
  }

  std::shared_ptr<asio::io_context> context_ = std::make_shared<asio::io_context>(1);
  std::thread thread_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
