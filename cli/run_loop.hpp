#pragma once

// What `run` does alike for one container and for a pod.

#include <csignal>
#include <functional>
#include <system_error>
#include <utility>

#include <probekit/command.hpp>

#include "endpoint.hpp"
#include "event_loop.hpp"
#include "events.hpp"
#include "spool.hpp"

namespace agent {

/// The event loop of a `Supervisor` or `WorkloadGroup`, with its signals and its exit status.
class RunLoop {
 public:
  explicit RunLoop(const Options& options) : options_(options) {
    for (const int signal : options.run.forwarded) loop_.add_signal(signal);
  }

  pk::Executor executor() { return loop_.executor(); }

  /// Runs until `subject` has ended for good, and gives its exit.
  template <class Subject>
  pk::Exit run(Subject& subject, const std::function<void(int)>& forward) {
    loop_.on_signal([&](int signal) {
      if (options_.run.forwarded.contains(signal)) return forward(signal);
      // A second Ctrl-C is impatience. A second SIGTERM is not: some senders signal both a process
      // and its group.
      if (is_quit(signal) || (signal == SIGINT && stopping_)) {
        subject.kill();
      } else if (!stopping_) {
        subject.stop();
      }
      stopping_ = true;
    });
    pk::Exit last;
    subject.async_wait([&](const pk::Exit& exit) {
      last = exit;
      loop_.stop();
    });
    loop_.run();
    loop_.on_signal({});
    // Nobody is in a hurry, until a stop signal comes.
    ignore_signals(options_.run.forwarded);
    if (!stopping_ && Console::output().flush(-1)) Console::errors().flush(-1);
    check_output();
    return last;
  }

  /// Says so, once, if standard output has failed. The processes outlive it.
  void check_output() {
    const int error = Console::output().error();
    if (error == 0 || std::exchange(output_lost_, true)) return;
    say("cannot write to standard output: " + std::generic_category().message(error));
  }

  int status_after(const pk::Exit& exit, bool failed) const {
    if (stopping_ && !options_.run.exit_code) return exit_success;
    if (exit.error != pk::Reason::none && exit.error != pk::Reason::cannot_start) {
      return exit_unknown;
    }
    if (options_.run.exit_code && exit.code != 0) return exit.code;
    return failed && !stopping_ ? exit_failure : exit_success;
  }

 private:
  const Options& options_;
  EventLoop loop_;
  // Last to go, since the other tells it of what was dropped.
  Spool errors_{loop_.executor(), Console::errors()};
  Spool output_{loop_.executor()};
  bool stopping_ = false;
  bool output_lost_ = false;
};

}  // namespace agent
