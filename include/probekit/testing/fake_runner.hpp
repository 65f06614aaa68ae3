#pragma once

#include <csignal>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/signals.hpp>
#include <probekit/duration.hpp>
#include <probekit/timer.hpp>

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

/// A process that exists only in a test. It runs until the test ends it or it gets `SIGKILL`;
/// other signals are only recorded. Copies refer to the same one. Use it on its executor.
class FakeProcess {
 public:
  /// What it was started with.
  const Command& command() const noexcept { return state_->command; }

  /// True until it has been told to exit, or killed.
  bool running() const noexcept { return !state_->ended; }

  /// The signals it got while running, in order.
  const std::vector<int>& signals() const noexcept { return state_->signals; }

  /// Has it write `text`.
  void write(std::string text, OutputStream stream = OutputStream::standard_output) const {
    tell([text = std::move(text), stream](Link& link) {
      if (link.events.on_output) link.events.on_output(stream, text);
    });
  }

  /// Has it exit with `code`.
  void exit(int code) const { end({.code = code}); }

  /// Ends it in any way, such as with a runner's error.
  void end(Exit how) const {
    tell([how = std::move(how)](Link& link) {
      link.lifetime.cancel();
      const ProcessEvents events = std::exchange(link.events, {});
      if (events.on_exit) events.on_exit(how);
    });
    state_->ended = true;
  }

 private:
  friend class FakeRunner;

  /// What belongs to the context. An endless wait owns it, which keeps `run` from returning, as a
  /// real child does, and lets this handle outlive the context.
  struct Link {
    Link(const Executor& where, ProcessEvents told)
        : executor(where), events(std::move(told)), lifetime(where) {}
    Executor executor;
    ProcessEvents events;
    Timer lifetime;
  };

  struct State {
    Command command;
    std::weak_ptr<Link> link;
    std::vector<int> signals;
    bool ended = false;
  };

  FakeProcess(const Executor& executor, const Command& command, ProcessEvents events) {
    const auto link = std::make_shared<Link>(executor, std::move(events));
    link->lifetime.expires_after(no_deadline);
    link->lifetime.async_wait([link](AsioErrorCode) {});
    state_ = std::make_shared<State>(State{command, link, {}, false});
  }

  void tell(std::function<void(Link&)> news) const {
    const auto link = state_->link.lock();
    if (link && running())
      asio::post(link->executor, [link, news = std::move(news)] { news(*link); });
  }

  void receive(int signal) const {
    if (!running()) return;
    state_->signals.push_back(signal);
    if (signal == detail::kill_signal) end({.code = 128 + signal, .signal = signal});
  }

  std::shared_ptr<State> state_;
};

/// A `Runner` that starts nothing, and hands the test a `FakeProcess` for each command. Copies
/// share one record. Use it from one thread.
class FakeRunner {
 public:
  /// Its processes run until the test ends them.
  FakeRunner() = default;

  /// Calls `on_spawn` with each new process, to script it.
  explicit FakeRunner(std::function<void(const FakeProcess&)> on_spawn)
      : on_spawn_(std::move(on_spawn)) {}

  /// All that were started, in order.
  const std::vector<FakeProcess>& processes() const noexcept { return *processes_; }

  /// See `Runner`.
  SendSignal spawn(const Executor& executor, const Command& command, ProcessEvents events) const {
    const FakeProcess process{executor, command, std::move(events)};
    processes_->push_back(process);
    if (on_spawn_) on_spawn_(process);
    return [process](int signal) { process.receive(signal); };
  }

 private:
  std::function<void(const FakeProcess&)> on_spawn_;
  std::shared_ptr<std::vector<FakeProcess>> processes_ =
      std::make_shared<std::vector<FakeProcess>>();
};

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE
