#pragma once

#include <concepts>
#include <functional>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/asio.hpp>
#include <probekit/detail/io/child_process.hpp>

namespace probekit {

/// A way to start commands: on this machine, in a container, over SSH, or only in a test.
/// `spawn` must not block. It calls `events` on `executor`, `on_exit` once and last.
template <class R>
concept Runner =
    requires(R& runner, const Executor& executor, const Command& command, ProcessEvents events) {
      { runner.spawn(executor, command, events) } -> std::convertible_to<SendSignal>;
    } && std::copy_constructible<R>;

/// Starts commands as children of this process, without a shell. Each leads a session of its own,
/// reads from /dev/null, and inherits no other descriptor, no signal mask and no ignored signal.
struct DefaultRunner {
  /// See `Runner`. A program without a slash is sought in the command's own `PATH`. `SIGKILL` goes
  /// to the whole process group; any other signal to the leader alone, as in a container. If the
  /// context is destroyed first, the group is killed.
  SendSignal spawn(const Executor& executor, const Command& command, ProcessEvents events) const {
    return detail::ChildProcess::start(executor, command, std::move(events));
  }
};

namespace detail {

/// Any runner, with its type erased.
using AnyRunner = std::function<SendSignal(const Executor&, const Command&, ProcessEvents)>;

template <Runner R>
AnyRunner erase_runner(R runner) {
  return [held = std::move(runner)](const Executor& executor, const Command& command,
                                    ProcessEvents events) mutable -> SendSignal {
    return held.spawn(executor, command, std::move(events));
  };
}

}  // namespace detail
}  // namespace probekit
