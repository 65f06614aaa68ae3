#pragma once

#include <functional>
#include <utility>

#include <asio/io_context.hpp>
#include <asio/signal_set.hpp>

#include <probekit/runner.hpp>

#include "process.hpp"

namespace agent {

/// The one thread's `io_context`, and the signals that ask it to stop.
class EventLoop {
 public:
  EventLoop() {
    pk::set_child_descriptor_limit(executor(), original_descriptor_limit());
    for (const int signal : stop_signals()) signals_.add(signal);
    await_signal();
  }

  asio::io_context::executor_type executor() { return context_.get_executor(); }

  /// Has one more signal go to `on_signal`.
  void add_signal(int signal) { signals_.add(signal); }

  /// Handles stop signals in place of the default, which is to end `run`.
  void on_signal(std::function<void(int)> handler) { on_signal_ = std::move(handler); }

  /// Runs until `stop`, or until a signal, whose number it returns.
  int run() {
    context_.restart();
    context_.run();
    return signal_;
  }

  void stop() { context_.stop(); }

 private:
  void await_signal() {
    signals_.async_wait([this](asio::error_code error, int signal) {
      if (error) return;
      await_signal();
      if (on_signal_) {
        on_signal_(signal);
      } else {
        signal_ = signal;
        stop();
      }
    });
  }

  asio::io_context context_{1};
  asio::signal_set signals_{context_};
  std::function<void(int)> on_signal_;
  int signal_ = 0;
};

}  // namespace agent
