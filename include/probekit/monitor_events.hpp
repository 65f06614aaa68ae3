#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include <probekit/duration.hpp>
#include <probekit/probe.hpp>
#include <probekit/result.hpp>
#include <probekit/target.hpp>
#include <probekit/threshold.hpp>

// The values that a Monitor takes and gives. Include monitor.hpp for the Monitor itself.

namespace probekit {

/// How a target's process stands when a `Monitor` is told of it.
enum class Start : std::uint8_t {
  /// It has just started.
  now,
  /// It has just started, so delays and ticks count from now, but nothing is probed and it is
  /// neither started nor ready until `Monitor::release`. For the time of a postStart hook.
  held,
  /// It started long ago. Initial delays are over, and first attempts are spread across the
  /// period, so that an agent which starts on a full node does not probe everything at once.
  already_running,
};

/// Where a target's process is in its life, as far as the `Monitor` has been told.
enum class Phase : std::uint8_t {
  held,         ///< Waiting for `Monitor::release`; nothing is probed.
  running,      ///< Probed as usual.
  terminating,  ///< Only readiness is probed.
  stopped,      ///< Nothing is probed; not started, live or ready.
};

/// What a `Transition` tells.
enum class Change : std::uint8_t {
  started,          ///< Running, and startup passed or is absent.
  ready,            ///< Started, and readiness passed or is absent.
  not_ready,        ///< Was ready, and readiness failed or it stopped, restarted or was ejected.
  startup_failed,   ///< Startup failed. Restart the target.
  liveness_failed,  ///< Liveness failed. Restart the target.
};

/// The enumerator's name.
constexpr std::string_view to_string(Phase phase) noexcept {
  switch (phase) {
    case Phase::held:
      return "held";
    case Phase::running:
      return "running";
    case Phase::terminating:
      return "terminating";
    case Phase::stopped:
      break;
  }
  return "stopped";
}

/// The enumerator's name.
constexpr std::string_view to_string(Change change) noexcept {
  switch (change) {
    case Change::started:
      return "started";
    case Change::ready:
      return "ready";
    case Change::not_ready:
      return "not_ready";
    case Change::startup_failed:
      return "startup_failed";
    case Change::liveness_failed:
      break;
  }
  return "liveness_failed";
}

/// Prints `to_string(phase)`.
inline std::ostream& operator<<(std::ostream& out, Phase phase) { return out << to_string(phase); }

/// Prints `to_string(change)`.
inline std::ostream& operator<<(std::ostream& out, Change change) {
  return out << to_string(change);
}

/// A change in a target's state. It owns its members, so it can be kept.
struct Transition {
  std::string name{};  ///< The target's name.
  Labels labels{};     ///< The target's labels.
  Change change{};     ///< What changed.
  /// The probe that the change concerns: startup for `started`, readiness for `not_ready`.
  ProbeKind kind{};
  /// The threshold that was reached ("3 of 3"); zeros without a `result`.
  Progress progress{};
  /// The result that decided it. None if no attempt did: the target has no such probe, or it
  /// was stopped, restarted or ejected.
  std::optional<Result> result{};
  /// Whether `result` is that of real traffic, from `TargetHandle::report`.
  bool passive{false};
};

/// One finished attempt. Its references are valid only during the callback, which spares every
/// attempt a copy of the labels.
struct AttemptReport {
  const std::string& name;  ///< The target's name.
  const Labels& labels;     ///< The target's labels.
  ProbeKind kind;           ///< The probe that ran.
  const Result& result;     ///< The result; unknown only if all three tries were.
  Progress progress;        ///< Toward the threshold of this result, or as before if not counted.
  bool counted;             ///< False for an unknown result and for an extra attempt's failure.
  bool extra;               ///< Whether it was made off the tick.
};

/// The longest message that a `ProbeSnapshot` keeps, in bytes.
inline constexpr std::size_t max_snapshot_message = 256;

/// The state of one probe. The members from `status` to `progress` are those of its latest
/// attempt, and mean nothing until there is one.
struct ProbeSnapshot {
  std::uint64_t attempts{0};       ///< Attempts reported since the probe was added.
  Status status{Status::unknown};  ///< Its status.
  Reason reason{};                 ///< Its reason.
  Duration latency{};              ///< How long its last try took.
  std::string message{};           ///< Its message, cut to `max_snapshot_message`.
  Progress progress{};             ///< As in its `AttemptReport`.
  /// When it last gave a result other than unknown, on the clock of `Timer`.
  std::optional<TimePoint> last_verdict{};
  /// The time since then, or since it was last allowed to run if that is later. Zero while the
  /// target's state, or the initial delay, keeps it from running.
  Duration verdict_age{};
  /// True if that age is over three periods (or timeouts, if longer) and one timeout, so that the
  /// target's state can no longer be trusted.
  bool stale{false};
  /// Why its strategy, or a part of it, can never work: an unknown port name, say. It is known as
  /// soon as `add` or `replace` returns. Empty if nothing is wrong.
  std::string setup_error{};
};

/// The state of one target at one moment.
struct TargetSnapshot {
  std::string name{};                        ///< The target's name.
  Labels labels{};                           ///< The target's labels.
  Phase phase{Phase::running};               ///< What the monitor was last told.
  bool started{false};                       ///< Startup has passed or is absent.
  bool live{false};                          ///< Not stopped; no startup or liveness failure.
  bool ready{false};                         ///< Started, and readiness passes or is absent.
  std::optional<ProbeSnapshot> startup{};    ///< None if the target has no startup probe.
  std::optional<ProbeSnapshot> liveness{};   ///< None if the target has no liveness probe.
  std::optional<ProbeSnapshot> readiness{};  ///< None if the target has no readiness probe.
  bool stale{false};                         ///< One of its probes is stale.
  bool ejected{false};                       ///< The time given to `Monitor::eject` is not over.

  /// The member for `kind`.
  [[nodiscard]] const std::optional<ProbeSnapshot>& operator[](ProbeKind kind) const noexcept {
    if (kind == ProbeKind::startup) {
      return startup;
    }
    return kind == ProbeKind::liveness ? liveness : readiness;
  }
};

/// How a `Monitor` itself is doing.
struct MonitorStatus {
  /// Attempts that are running.
  std::size_t in_flight{0};
  /// Probes that are due, and wait for room or for the event loop.
  std::size_t backlog{0};
  /// True from when a probe has waited over half its period (and over 250 ms), until none has for
  /// a period.
  bool behind{false};
  /// True if the monitor has work, but its context is stopped or destroyed, or is late with that
  /// work by three of the shortest period (from 1 to 10 s).
  bool loop_stopped{false};
  /// The longest that a probe has waited since the monitor fell behind; otherwise zero.
  Duration lateness{};
  /// Connections that are being kept for a next attempt; see `SocketOptions::keep_alive`.
  std::size_t kept_connections{0};
};

/// How many threads run a `Monitor`'s executor.
enum class Threads : std::uint8_t {
  many,  ///< Any number: the monitor makes a strand.
  one,   ///< The executor never runs two handlers at once (one thread, or a strand), which
         ///< saves the strand's cost. The monitor's members stay safe from any thread.
};

/// The callbacks and limits of a `Monitor`. Callbacks run on its executor, one at a time, in the
/// order of events, and never inside a call to the monitor.
struct MonitorOptions {
  /// Called for each change of state, after the `on_attempt` of its cause. May be empty.
  std::function<void(const Transition&)> on_change{};
  /// Called for each finished attempt. May be empty.
  std::function<void(const AttemptReport&)> on_attempt{};
  /// The most attempts in flight. By default there is no such number, and the bound is what the
  /// process's descriptors and process limit leave room for. Other probes wait, and their timeouts
  /// start when they do. Zero removes that bound too.
  std::size_t max_in_flight{(std::numeric_limits<std::size_t>::max)()};
  /// An attempt may start this much late, and at most a tenth of its period, to share a wake-up
  /// with others. It never starts early. Default 6 ms; zero wakes for each on time.
  Duration slack{std::chrono::milliseconds{6}};
  /// Whether the monitor needs a strand; by default it makes one.
  Threads threads{Threads::many};
  /// Called when the monitor falls behind, and when it has caught up. May be empty.
  std::function<void(const MonitorStatus&)> on_backlog{};
  /// Do not charge a target for time that it spent waiting for our event loop. If false, every
  /// timeout counts, as in the kubelet.
  bool excuse_stalls{true};
  /// Go on running a startup or liveness probe that has failed its target, for an agent that can
  /// only learn of a restart from the probe. The attempts are reported, and not counted.
  bool probe_after_failure{false};
  /// Tell `Change::not_ready` also when readiness fails before it has ever passed, once for each
  /// start. By default a target that is dead from the start causes no transition.
  bool report_initial_failure{false};
  /// Give the context work for as long as the monitor exists, so that `run()` does not return while
  /// there is nothing to probe. By default it does, and later targets wait for the next `run()`.
  bool keep_running{false};
};

}  // namespace probekit
