#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>

#include <probekit/command.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/result.hpp>
#include <probekit/supervisor_events.hpp>

// The values that a WorkloadGroup gives. Include workload_group.hpp for the group itself.

namespace probekit {

/// Where a group is in its life, as a pod's phase tells it. The last two are final.
enum class GroupPhase : std::uint8_t {
  pending,    ///< An init member has not completed, or a member's first start is not over.
  running,    ///< Something runs, or will be restarted.
  succeeded,  ///< All have ended, and each but the sidecars with exit code 0.
  failed,     ///< See `GroupStatus::reason`. Members may still be stopping.
};

/// Kubernetes' name for the phase, such as `Pending`.
constexpr std::string_view to_string(GroupPhase phase) noexcept {
  if (phase == GroupPhase::pending) return "Pending";
  if (phase == GroupPhase::running) return "Running";
  return phase == GroupPhase::succeeded ? "Succeeded" : "Failed";
}

/// Prints `to_string(phase)`.
inline std::ostream& operator<<(std::ostream& out, GroupPhase phase) {
  return out << to_string(phase);
}

/// The state of a group as a whole.
struct GroupStatus {
  /// Its phase.
  GroupPhase phase{GroupPhase::pending};
  /// True while it is running, and every regular member and sidecar is ready.
  bool ready{false};
  /// Why it failed: `exit_code`, a member's `Exit::error`, `timeout` for the active deadline, or
  /// `cancelled` if it was stopped before every member had run. Otherwise `none`.
  Reason reason{Reason::none};
  /// The member at fault, if one is.
  std::string member{};
  /// Why it failed, for people, such as `migrate exited with code 1`. Pass it through `printable`
  /// on its way to a terminal or a log.
  std::string message{};
};

/// The most bytes in one `OutputLine`.
inline constexpr std::size_t max_output_line = 16'384;

/// A line that a member wrote. The views last only for the callback.
struct OutputLine {
  /// The member's name.
  std::string_view name{};
  /// Where it wrote it.
  OutputStream stream{};
  /// The line as written, without its `\n` or `\r\n`. A last line that lacks one comes at the exit.
  std::string_view text{};
  /// True if the line is longer than `max_output_line`, and goes on in the next from this stream.
  bool partial{false};
};

/// The settings of a `WorkloadGroup`. The callbacks run on its executor, never inside a call to it,
/// and may stop or destroy it. Each may be empty.
struct GroupOptions {
  /// Called for each event of each member, in order. A member whose dependency has failed gets an
  /// `exited` event with `Reason::cannot_start`, which names the dependency.
  std::function<void(const Event&)> on_event{};
  /// Called when the phase or the readiness has changed, after the events that caused it.
  std::function<void(const GroupStatus&)> on_change{};
  /// Takes every member's output, whatever its `Workload::output`. If empty, that member decides.
  std::function<void(const OutputLine&)> on_line{};
  /// As `SupervisorOptions::on_attempt`.
  std::function<void(const AttemptReport&)> on_attempt{};
  /// As `MonitorOptions::on_backlog`.
  std::function<void(const MonitorStatus&)> on_backlog{};
  /// As `MonitorOptions::excuse_stalls`.
  bool excuse_stalls{true};
};

}  // namespace probekit
