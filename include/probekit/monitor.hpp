#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/error.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/probe.hpp>
#include <probekit/target.hpp>
#include <probekit/target_handle.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

class Engine;
struct Entry;
struct Settings;

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct MonitorAccess;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Runs the startup, liveness and readiness probes of any number of targets on schedule, as the
/// kubelet does, and tells what changes. It acts on nothing: restarting is for the callbacks.
///
/// Every member is safe from any thread and from inside a callback. One that throws (for lack of
/// memory, or from a strategy's `prepare`) has changed nothing. An exception from a callback
/// propagates from the context's `run()`, and the monitor carries on when that is called again.
/// The context has work for as long as an attempt is in flight or scheduled; see also
/// `MonitorOptions::keep_running`. The monitor and its context may be destroyed in either order.
class Monitor {
 public:
  /// A monitor with no targets, which runs on `executor`.
  PROBEKIT_DECL explicit Monitor(const Executor& executor, MonitorOptions options = {});

  /// The same, on the executor of `context`, such as an `io_context`.
  template <detail::ExecutionContext Context>
  explicit Monitor(Context& context, MonitorOptions options = {})
      : Monitor(context.get_executor(), std::move(options)) {}

  /// Takes over the targets of `other`, which may then only be destroyed.
  Monitor(Monitor&& other) noexcept = default;
  Monitor& operator=(Monitor&&) = delete;

  /// Removes every target, with the promises of `remove`.
  PROBEKIT_DECL ~Monitor();

  /// Where attempts and callbacks run: the monitor's strand, or with `Threads::one` the executor
  /// that it was given.
  [[nodiscard]] PROBEKIT_DECL const Executor& get_executor() const noexcept;

  /// Begins to watch a target, whose `Target::name` becomes `name`. The strategies are prepared
  /// here, on the calling thread. It is an error if the name is empty or taken, or if `validate`
  /// refuses the probes. A probe that can never work is no error, as in the kubelet: see
  /// `ProbeSnapshot::setup_error`.
  PROBEKIT_DECL Expected<void> add(
      std::string_view name, Target target,
      const Probes& probes,  // write .readiness = Probe{...}, and 500ms rather than 0.5s
      Start start = Start::now);

  /// Gives a target new settings, as when configuration is reloaded. It keeps its state, streaks
  /// and tick phases, and an attempt in flight still counts. On an error (no such target, or
  /// `validate` refuses the probes) the old settings go on running.
  PROBEKIT_DECL Expected<void> replace(
      std::string_view name, Target target,
      const Probes& probes);  // write .readiness = Probe{...}, and 500ms rather than 0.5s

  /// Forgets a target and cancels its attempts; false if there is none of that name. Once this
  /// returns, no callback for it comes. So if one is running on another thread, this waits for it:
  /// do not call it while holding a lock that the callbacks take.
  PROBEKIT_DECL bool remove(std::string_view name);

  /// Lets probing begin after `Start::held`; in any other phase it does nothing. False if there is
  /// no such target.
  PROBEKIT_DECL bool release(std::string_view name);

  /// Says that the target's process is being stopped. Startup and liveness stop, so that it is not
  /// killed twice; readiness goes on. False if there is no such target.
  PROBEKIT_DECL bool mark_terminating(std::string_view name);

  /// Says that the target's process has ended. It is not ready, its attempts are cancelled, and
  /// nothing is probed until `mark_restarted`. False if there is no such target.
  PROBEKIT_DECL bool mark_stopped(std::string_view name);

  /// Says that the target has a new process, whether or not it was marked stopped. Attempts at the
  /// old one are cancelled, the state is that of a new target, and initial delays begin again.
  /// Streaks and tick phases stay, as in the kubelet. False if there is no such target.
  PROBEKIT_DECL bool mark_restarted(std::string_view name, Start start = Start::now);

  /// Makes an extra attempt now, or when the one in flight ends. Like any extra attempt it can
  /// pass the probe but not fail it, and it moves no tick. False if there is no such target or
  /// probe, or if the target's state does not let that probe run.
  PROBEKIT_DECL bool trigger(std::string_view name, ProbeKind kind);

  /// Makes a target not ready, and pauses its readiness probe for `length`. Then the probe runs at
  /// once, and the target is ready when it passes. A later call replaces the time, and a restart
  /// ends it. It is an error if there is no such target, if it has no readiness probe, or if
  /// `length` is negative or over `max_probe_duration`.
  PROBEKIT_DECL Expected<void> eject(std::string_view name, Duration length);

  /// A handle to keep, for asking and reporting at each request; none if there is no such target.
  [[nodiscard]] PROBEKIT_DECL std::optional<TargetHandle> handle(std::string_view name);

  /// The state of one target, if there is one of that name. It may be ahead of the callbacks.
  [[nodiscard]] PROBEKIT_DECL std::optional<TargetSnapshot> snapshot(std::string_view name) const;

  /// The state of every target at one moment, in order of name.
  [[nodiscard]] PROBEKIT_DECL std::vector<TargetSnapshot> snapshot() const;

  /// The number of targets.
  [[nodiscard]] PROBEKIT_DECL std::size_t size() const;

  /// Whether the monitor keeps up. It needs no help from the event loop.
  [[nodiscard]] PROBEKIT_DECL MonitorStatus status() const;

 private:
  friend struct detail::MonitorAccess;

  using Engine = detail::monitoring::Engine;
  using Entry = detail::monitoring::Entry;
  using Settings = detail::monitoring::Settings;

  PROBEKIT_DECL static Error refuse(std::string_view name, const std::string& cause);
  [[nodiscard]] PROBEKIT_DECL Expected<Settings> prepare(std::string_view name, Target target,
                                                         const Probes& probes) const;
  template <class Step>
  bool change(std::string_view name, Step step);

  std::shared_ptr<Engine> engine_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct MonitorAccess {
  static const std::shared_ptr<monitoring::Engine>& engine(const Monitor& monitor) noexcept {
    return monitor.engine_;
  }
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/monitor/monitor.ipp>
#endif
