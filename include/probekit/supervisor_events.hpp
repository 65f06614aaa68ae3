#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include <probekit/command.hpp>
#include <probekit/duration.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/probe.hpp>
#include <probekit/result.hpp>

// The values that a Supervisor gives. Include supervisor.hpp for the Supervisor itself.

namespace probekit {

/// What an `Event` tells. Later releases may add kinds.
enum class EventKind : std::uint8_t {
  started,                 ///< The process has started, for the first time or again.
  startup_succeeded,       ///< The startup probe passed. Not told if there is none.
  ready,                   ///< It has started, and readiness passes or is absent.
  not_ready,               ///< It was ready, and readiness failed or the process ended.
  unhealthy,               ///< A scheduled attempt failed or had no verdict, threshold or not.
  probe_warning,           ///< An attempt, or a hook, passed with a warning.
  killing,                 ///< Its termination begins.
  failed_post_start_hook,  ///< postStart failed or had no verdict.
  failed_pre_stop_hook,    ///< preStop failed, had no verdict or outlasted the grace period.
  exited,                  ///< The process has ended, or could not be started.
  back_off,                ///< The restart is delayed.
};

/// The name in Kubernetes' style, such as `FailedPreStopHook`.
constexpr std::string_view to_string(EventKind kind) noexcept {
  switch (kind) {
      // clang-format off
    case EventKind::started: return "Started";
    case EventKind::startup_succeeded: return "StartupSucceeded";
    case EventKind::ready: return "Ready";
    case EventKind::not_ready: return "NotReady";
    case EventKind::unhealthy: return "Unhealthy";
    case EventKind::probe_warning: return "ProbeWarning";
    case EventKind::killing: return "Killing";
    case EventKind::failed_post_start_hook: return "FailedPostStartHook";
    case EventKind::failed_pre_stop_hook: return "FailedPreStopHook";
    case EventKind::exited: return "Exited";
    case EventKind::back_off: return "BackOff";
      // clang-format on
  }
  return "Invalid";
}

/// Something that happened to a supervised workload. It owns its members, so it can be kept.
struct Event {
  /// What happened.
  EventKind kind{};
  /// The name of the workload's target.
  std::string name{};
  /// For people, in the kubelet's words where it has some. It may quote the target, so pass it
  /// through `printable` on its way to a terminal or a log.
  std::string message{};
  /// The probe behind it, if one is.
  std::optional<ProbeKind> probe{};
  /// The attempt or hook behind it, if one is.
  std::optional<Result> result{};
  /// For `exited`: how. If the runner failed, the code is 128, as for a container's start error.
  std::optional<Exit> exit{};
  /// For `back_off`: the time until the restart.
  Duration delay{};
  /// How many times the workload has been restarted so far.
  std::uint64_t restarts{0};
  /// For `unhealthy`: the failures so far and the failure threshold, as in "2 of 3". Zeros if the
  /// attempt had no verdict, and so did not count.
  Progress progress{};
};

/// Prints `to_string(kind)`.
inline std::ostream& operator<<(std::ostream& out, EventKind kind) {
  return out << to_string(kind);
}

/// Prints one printable line, such as `Killing: Stopping container db`.
inline std::ostream& operator<<(std::ostream& out, const Event& event) {
  return out << event.kind << ": " << printable(event.message);
}

/// The settings of a `Supervisor`. The callbacks run on its executor, never inside a call to it,
/// and may stop or destroy it. Each may be empty.
struct SupervisorOptions {
  /// Called for each event, in order.
  std::function<void(const Event&)> on_event{};
  /// Called for each attempt of a probe, before the events it causes: the feed for metrics.
  std::function<void(const AttemptReport&)> on_attempt{};
  /// Takes the process's output with `OutputMode::capture`. The view lasts only for the call.
  std::function<void(OutputStream, std::string_view)> on_output{};
  /// As `MonitorOptions::on_backlog`.
  std::function<void(const MonitorStatus&)> on_backlog{};
  /// As `MonitorOptions::excuse_stalls`.
  bool excuse_stalls{true};
};

}  // namespace probekit
