#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/owner_process.hpp>
#include <probekit/detail/util/config.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A way to start commands: on this machine, in a container, over SSH, or only in a test.
/// `spawn` must not block. It calls `events` on `executor`, `on_exit` once and last.
template <class R>
concept Runner =
    requires(R& runner, const Executor& executor, const Command& command, ProcessEvents events) {
      { runner.spawn(executor, command, events) } -> std::convertible_to<SendSignal>;
    } && std::copy_constructible<R>;

/// Starts commands as children of this process, without a shell. Each leads a session of its own,
/// and inherits no descriptor but the standard ones that it asks for, no signal mask and no ignored
/// signal.
struct DefaultRunner {
  /// See `Runner`. A program without a slash is sought in the command's own `PATH`. `SIGKILL` goes
  /// to the whole session; any other signal to the leader alone, as in a container. If the
  /// context is destroyed first, the session is killed.
  PROBEKIT_DECL SendSignal spawn(const Executor& executor, const Command& command,
                                 ProcessEvents events) const;
};

/// Sets the soft `RLIMIT_NOFILE` of the commands that `DefaultRunner` starts from now on in the
/// executor's context; the hard limit caps it. A program that raises its own limit passes the
/// original here, since `select` fails on high descriptors. Default: they inherit the program's.
PROBEKIT_DECL void set_child_descriptor_limit(const Executor& executor, std::uint64_t limit);

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Any runner, with its type erased. A forked copy of the host sends no signal through it.
using AnyRunner = std::function<SendSignal(const Executor&, const Command&, ProcessEvents)>;

template <Runner R>
AnyRunner erase_runner(R runner) {
  return [held = std::move(runner)](const Executor& executor, const Command& command,
                                    ProcessEvents&& events) mutable -> SendSignal {
    // Made first, so that nothing can fail once the command runs.
    const auto send = std::make_shared<SendSignal>();
    SendSignal guarded = [send, owner = OwnerProcess{}](int signal) {
      if (*send && owner.is_this_process()) (*send)(signal);
    };
    *send = held.spawn(executor, command, std::move(events));
    return guarded;
  };
}

/// The same for the usual runner, compiled once.
PROBEKIT_DECL AnyRunner erase_runner(DefaultRunner runner);

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/process/runner.ipp>
#endif
