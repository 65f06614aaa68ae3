#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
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
  not_ready,        ///< Was ready, and readiness failed or the process stopped or restarted.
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
  /// was stopped or restarted.
  std::optional<Result> result{};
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

/// The latest attempt of one probe. Until there is one, only `attempts` means anything.
struct ProbeSnapshot {
  std::uint64_t attempts{0};       ///< Attempts reported since the probe was added.
  Status status{Status::unknown};  ///< Its status.
  Reason reason{};                 ///< Its reason.
  Duration latency{};              ///< How long its last try took.
  std::string message{};           ///< Its message, cut to `max_snapshot_message`.
  Progress progress{};             ///< As in its `AttemptReport`.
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

  /// The member for `kind`.
  [[nodiscard]] const std::optional<ProbeSnapshot>& operator[](ProbeKind kind) const noexcept {
    if (kind == ProbeKind::startup) {
      return startup;
    }
    return kind == ProbeKind::liveness ? liveness : readiness;
  }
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
  /// The most attempts in flight; default 256. Others wait in the order they became due, and
  /// their timeouts start when they do. Zero means no cap.
  std::size_t max_in_flight{256};
  /// An attempt may start this much late, and at most a tenth of its period, to share a wake-up
  /// with others. It never starts early. Default 6 ms; zero wakes for each on time.
  Duration slack{std::chrono::milliseconds{6}};
  /// Whether the monitor needs a strand; by default it makes one.
  Threads threads{Threads::many};
};

}  // namespace probekit
