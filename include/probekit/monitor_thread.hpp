#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include <probekit/detail/util/config.hpp>
#include <probekit/error.hpp>
#include <probekit/monitor.hpp>

namespace probekit {

/// Where the callbacks of a `MonitorThread` run.
struct MonitorThreadOptions {
  /// Keep events until `dispatch` is called, for a program with a loop of its own. By default the
  /// callbacks run at once, on the monitor's thread.
  bool queue_events{false};
  /// The most events that wait for `dispatch`; default 65,536. Later ones are dropped, and counted.
  /// Attempts that change nothing get only half of the room. Zero is refused.
  std::size_t max_events{65'536};
  /// Told, on the monitor's thread, of an exception there: from a callback, a strategy or a policy,
  /// or `bad_alloc`. Probing goes on either way. May be empty.
  std::function<void(const Error&)> on_exception{};
};

}  // namespace probekit

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A `Monitor` on a thread of its own, for a program that has no `io_context`. The thread takes no
/// signals, and runs with or without targets. A forked copy of the program may destroy this, which
/// leaves the original alone, but may not use it.
class MonitorThread {
 public:
  /// It is an error if an option is refused, or if no thread or descriptor can be had.
  /// `MonitorOptions::threads` and `keep_running` are set for you.
  [[nodiscard]] PROBEKIT_DECL static Expected<MonitorThread> start(
      MonitorOptions options = {}, MonitorThreadOptions thread_options = {});

  /// Takes over from `other`, which may then only be destroyed.
  PROBEKIT_DECL MonitorThread(MonitorThread&& other) noexcept;
  MonitorThread& operator=(MonitorThread&&) = delete;

  /// Destroys the monitor, with the promises of its destructor, and joins the thread. It is safe
  /// inside a callback too; on the monitor's thread, that thread ends after the callback.
  PROBEKIT_DECL ~MonitorThread();

  /// The monitor, which is safe from any thread.
  [[nodiscard]] PROBEKIT_DECL Monitor& monitor() const noexcept;

  /// With `queue_events`, a descriptor that is readable while events wait; otherwise -1. Watch it
  /// with `poll`, epoll or libuv, but do not read or close it.
  [[nodiscard]] PROBEKIT_DECL int descriptor() const noexcept;

  /// Calls the callbacks, on this thread, for the events that wait now. It never waits for one.
  /// Returns how many were dropped since the last call; `Monitor::snapshot` makes up for those.
  /// An exception from a callback propagates, and the next call carries on. Without
  /// `queue_events`, or while another call is under way, it does nothing.
  PROBEKIT_DECL std::size_t dispatch();

 private:
  struct State;

  PROBEKIT_DECL explicit MonitorThread(std::unique_ptr<State> state) noexcept;

  std::unique_ptr<State> state_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/monitor/monitor_thread.ipp>
#endif
