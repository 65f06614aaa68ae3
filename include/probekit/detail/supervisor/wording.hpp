#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/settings/redaction.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/detail/supervisor/supervision.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/result.hpp>
#include <probekit/supervisor_events.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// What follows a process's name, such as `exited with code 1`.
inline std::string describe_exit(const Exit& exit) {
  if (exit.error == Reason::cannot_start) return "could not start: " + exit.message;
  if (exit.error != Reason::none) return "could not be run: " + exit.message;
  std::string text = "exited with code " + std::to_string(exit.code);
  if (exit.signal != 0) text += " (signal " + std::to_string(exit.signal) + ")";
  return text;
}

/// Makes one workload's events, in the kubelet's words where it has some.
class Wording {
 public:
  explicit Wording(const Target& target) : name_(target.name), secrets_(secrets_of(target)) {}

  const std::string& name() const noexcept { return name_; }

  Event started() const { return event(EventKind::started, "Started container " + name()); }

  Event changed(EventKind kind, const Transition& transition) const {
    std::string_view state = kind == EventKind::ready ? " is ready" : " is not ready";
    if (kind == EventKind::startup_succeeded) state = " passed startup probe";
    Event told = event(kind, ("Container " + name()).append(state));
    if (transition.result) told.probe = transition.kind;
    told.result = transition.result;
    return told;
  }

  /// None for a success, and for an extra attempt that does not pass: it is held against nobody.
  std::optional<Event> attempted(const AttemptReport& report) const {
    const Result& result = report.result;
    if (result.status == Status::success || (report.extra && !result)) return std::nullopt;
    // As in the kubelet, a command that fails speaks for itself.
    const bool by_output = result.reason == Reason::exit_code && !result.output.empty();
    Event told =
        judged(result ? EventKind::probe_warning : EventKind::unhealthy, title(report.kind), result,
               by_output ? shown_output(result) : result.message);
    told.probe = report.kind;
    if (report.counted && !result) told.progress = report.progress;
    return told;
  }

  /// `failure` is the kind of event for this hook. None for a success.
  std::optional<Event> hook_ended(EventKind failure, const Result& result) const {
    if (result.status == Status::success) return std::nullopt;
    const bool post_start = failure == EventKind::failed_post_start_hook;
    return judged(result ? EventKind::probe_warning : failure,
                  post_start ? "PostStartHook" : "PreStopHook", result, result.message);
  }

  Event killing(const Supervision& supervision) const {
    const KillCause cause = supervision.cause();
    if (cause == KillCause::stop) return event(EventKind::killing, "Stopping container " + name());
    if (cause == KillCause::post_start) return event(EventKind::killing, "FailedPostStartHook");
    const ProbeKind kind = cause == KillCause::startup ? ProbeKind::startup : ProbeKind::liveness;
    Event told = event(EventKind::killing, "Container " + name() + " failed ");
    told.message.append(to_string(kind)).append(" probe");
    if (supervision.restarts_after_probe()) told.message += ", will be restarted";
    told.probe = kind;
    return told;
  }

  Event exited(const Exit& exit) const {
    Event told = event(EventKind::exited, "Container " + name() + " " + describe_exit(exit));
    told.exit = exit;
    return told;
  }

  Event backing_off(Duration delay) const {
    Event told = event(EventKind::back_off, "Back-off restarting failed container " + name());
    told.delay = delay;
    return told;
  }

 private:
  static std::string_view title(ProbeKind kind) noexcept {
    if (kind == ProbeKind::startup) return "Startup probe";
    return kind == ProbeKind::liveness ? "Liveness probe" : "Readiness probe";
  }

  static std::string_view verb(Status status) noexcept {
    if (status == Status::unknown) return " errored and resulted in unknown state: ";
    return status == Status::warning ? " warning: " : " failed: ";
  }

  /// Exec's message has it already, and Exec knew where one stream ended and the other began.
  std::string shown_output(const Result& result) const {
    const std::string preface =
        "command exited with " + std::to_string(result.code.value_or(0)) + ": ";
    const std::size_t at = result.message.find(preface);
    if (secrets_.empty() || at == std::string::npos)
      return without_secrets(result.output, secrets_);
    return result.message.substr(at + preface.size());
  }

  Event event(EventKind kind, std::string message) const {
    return {.kind = kind, .name = name(), .message = std::move(message)};
  }

  Event judged(EventKind kind, std::string_view subject, const Result& result,
               std::string_view cause) const {
    Event told = event(kind, std::string{subject}.append(verb(result.status)));
    told.message += cause;
    told.result = result;
    return told;
  }

  std::string name_;
  Variables secrets_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
