#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/os/signals.hpp>
#include <probekit/duration.hpp>
#include <probekit/error.hpp>
#include <probekit/lifecycle.hpp>
#include <probekit/probe.hpp>
#include <probekit/target.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A process and the rules for keeping it running: what a pod says of one container.
struct Workload {
  /// The program and its arguments, with `$(VAR)` expanded from `target.env`. No shell. Required.
  std::vector<std::string> command{};
  /// The process's name, environment and working directory, and what its probes and hooks reach.
  /// Without a name, it gets the program's.
  Target target{};
  /// Default: none, so that it is ready while it runs.
  Probes probes{};
  /// Its hooks and stop signal.
  Lifecycle lifecycle{};
  /// Default: always.
  RestartPolicy restart_policy{RestartPolicy::always};
  /// The time for preStop and the stop signal together; default 30 s. With zero, a probe's kill
  /// skips preStop.
  Duration termination_grace{std::chrono::seconds{30}};
  /// The delays between restarts.
  BackOff back_off{};
  /// Where its output goes; default, where the agent's does. For `capture`, see
  /// `SupervisorOptions::on_output`.
  OutputMode output{OutputMode::inherit};
  /// Lay `target.env` over the agent's environment, the default. If false it gets that alone.
  bool inherit_env{true};
  /// The least time between the stop signal and `SIGKILL`, however little of the grace period is
  /// left; default the kubelet's 2 s. Zero sets no minimum.
  Duration min_termination_grace{std::chrono::seconds{2}};
  /// As in a container: all that the process started ends with it, even after `setsid`, and it ends
  /// when this program does, even by `SIGKILL`. Default: only its session ends with it.
  bool contain{false};
  /// At an exit, the first of these that matches its code decides in place of `restart_policy`. At
  /// most 20; default none.
  std::vector<RestartRule> restart_rules{};
  /// Let the process read the agent's standard input. Default: it reads /dev/null, as its probes
  /// and hooks always do.
  bool inherit_stdin{false};
};

/// How to stop a process this once.
struct StopOptions {
  /// Sent in place of the usual stop signal. Default: the usual one.
  std::optional<int> signal{};
  /// Used in place of the usual grace period. Default: the usual one.
  std::optional<Duration> grace{};
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

inline std::string signal_fault(std::string_view field, int signal) {
  if (signal > 0 && signal < signal_limit) return {};
  return std::string{field} + " must be a signal from 1 to " + std::to_string(signal_limit - 1) +
         ", not " + std::to_string(signal);
}

inline std::string floor_fault(std::string_view field, Duration value, Duration least) {
  if (value >= least) return {};
  return std::string{field} + " must be at least " + format_duration(least) + ", not " +
         format_duration(value);
}

/// The limits are Kubernetes'.
inline std::string restart_rules_fault(const std::vector<RestartRule>& rules) {
  if (rules.size() > 20) return "restart_rules must have at most 20 rules";
  for (const RestartRule& rule : rules) {
    if (rule.values.size() > 255) return "restart_rules must have at most 255 values in a rule";
  }
  return {};
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Checks the rules that `Workload` and its parts state. The error names the first member at fault.
[[nodiscard]] inline Expected<void> validate(const Workload& workload) {
  if (workload.command.empty()) return Error{"command must not be empty"};
  const BackOff& back_off = workload.back_off;
  for (const std::string& fault : {
           detail::signal_fault("lifecycle.stop_signal", workload.lifecycle.stop_signal),
           detail::floor_fault("termination_grace", workload.termination_grace, {}),
           detail::floor_fault("min_termination_grace", workload.min_termination_grace, {}),
           detail::floor_fault("back_off.initial", back_off.initial, min_probe_duration),
           detail::floor_fault("back_off.max", back_off.max, min_probe_duration),
           detail::floor_fault("back_off.reset_after", back_off.reset_after, min_probe_duration),
           detail::restart_rules_fault(workload.restart_rules),
       }) {
    if (!fault.empty()) return Error{fault};
  }
  const Expected<void> probes = validate(workload.probes);
  if (!probes) return Error{"probes." + probes.error().message};
  return {};
}

/// Checks that the signal is one, and that the grace period is not negative.
[[nodiscard]] inline Expected<void> validate(const StopOptions& options) {
  std::string fault = detail::signal_fault("signal", options.signal.value_or(SIGTERM));
  if (fault.empty()) fault = detail::floor_fault("grace", options.grace.value_or(Duration{}), {});
  if (!fault.empty()) return Error{std::move(fault)};
  return {};
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
