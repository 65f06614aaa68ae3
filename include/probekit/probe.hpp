#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include <probekit/duration.hpp>
#include <probekit/error.hpp>
#include <probekit/handlers.hpp>
#include <probekit/threshold.hpp>

namespace probekit {

/// The question that a probe answers.
enum class ProbeKind : std::uint8_t {
  startup,    ///< Has it finished starting? The other two wait for this one.
  liveness,   ///< Should it be restarted?
  readiness,  ///< Should it get traffic?
};

/// Every `ProbeKind`, to loop over.
inline constexpr std::array<ProbeKind, 3> probe_kinds{ProbeKind::startup, ProbeKind::liveness,
                                                      ProbeKind::readiness};

/// "startup", "liveness" or "readiness".
constexpr std::string_view to_string(ProbeKind kind) noexcept {
  if (kind == ProbeKind::startup) return "startup";
  return kind == ProbeKind::liveness ? "liveness" : "readiness";
}

/// Prints `to_string(kind)`.
inline std::ostream& operator<<(std::ostream& out, ProbeKind kind) {
  return out << to_string(kind);
}

/// The shortest period or timeout of a `Probe`.
inline constexpr Duration min_probe_duration = std::chrono::milliseconds{1};

/// The longest duration in a `Probe`: the most that a manifest can say, about 68 years.
inline constexpr Duration max_probe_duration =
    std::chrono::seconds{(std::numeric_limits<std::int32_t>::max)()};

}  // namespace probekit

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A check, when to run it, and how to judge its results. The defaults are Kubernetes'.
struct Probe {
  /// The strategy to run. Required.
  ProbeHandler handler{};
  /// Ticks sooner than this after the target's start are skipped. Zero, the default, skips none.
  Duration initial_delay{};
  /// Time between ticks; default 10 s. Zero is refused.
  Duration period{std::chrono::seconds{10}};
  /// Deadline of each try; default 1 s. It may exceed the period. Zero is refused.
  Duration timeout{std::chrono::seconds{1}};
  /// Successes that pass the probe; default 1, which only readiness may raise. Zero is refused.
  int success_threshold{1};
  /// Failures that fail the probe; default 3. Zero is refused.
  int failure_threshold{3};
  /// The grace period that a `Supervisor` gives when this probe kills the process. Unset, the
  /// default, means the supervisor's own. Zero is refused, and so is any value on readiness.
  std::optional<Duration> termination_grace{};
  /// While a startup or readiness probe does not pass, make an extra attempt this long after
  /// each attempt ends. Zero, the default, makes none. Refused on liveness.
  Duration fast_period{};
  /// Count the kubelet's errors (unknown port name, command cannot start, broken body,
  /// unworkable settings) as failures. By default they are unknown. The agent's own trouble is
  /// unknown either way.
  bool errors_as_failures{false};
  /// Turns outcomes into verdicts; default `Consecutive`. Each target gets its own copy.
  AnyThresholdPolicy policy{};
  /// Each tick's attempt is late by a random time under this, at most `period`. The ticks
  /// themselves do not drift. Zero, the default, delays none.
  Duration jitter{};
  /// Time between ticks from a failure until an attempt succeeds. If it is longer than `period`,
  /// it applies only once the probe has failed. Zero, the default, keeps `period`.
  Duration failing_period{};
};

/// The probes of one target. One that is absent passes. Each is a `std::optional`, so name the
/// type: `{.readiness = Probe{.handler = TcpSocket{.port = 5432}}}`.
struct Probes {
  std::optional<Probe> startup{};    ///< Runs alone until it passes, then not until a restart.
  std::optional<Probe> liveness{};   ///< Once it fails, stays failed until a restart.
  std::optional<Probe> readiness{};  ///< Passes and fails any number of times.

  /// The member for `kind`.
  [[nodiscard]] const std::optional<Probe>& operator[](ProbeKind kind) const noexcept {
    if (kind == ProbeKind::startup) return startup;
    return kind == ProbeKind::liveness ? liveness : readiness;
  }

  /// The member for `kind`.
  [[nodiscard]] std::optional<Probe>& operator[](ProbeKind kind) noexcept {
    if (kind == ProbeKind::startup) return startup;
    return kind == ProbeKind::liveness ? liveness : readiness;
  }
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

inline std::string duration_fault(std::string_view field, Duration value, Duration least,
                                  Duration most = max_probe_duration) {
  if (value >= least && value <= most) return {};
  const bool too_short = value < least;
  return std::string{field} + (too_short ? " must be at least " : " must be at most ") +
         format_duration(too_short ? least : most) + ", not " + format_duration(value);
}

inline std::string timing_fault(const Probe& probe) {
  std::string fault = duration_fault("initial_delay", probe.initial_delay, Duration::zero());
  if (fault.empty()) fault = duration_fault("period", probe.period, min_probe_duration);
  if (fault.empty()) fault = duration_fault("timeout", probe.timeout, min_probe_duration);
  if (fault.empty() && probe.termination_grace) {
    fault = duration_fault("termination_grace", *probe.termination_grace, min_probe_duration);
  }
  if (fault.empty() && probe.fast_period != Duration::zero()) {
    fault = duration_fault("fast_period", probe.fast_period, min_probe_duration);
  }
  if (fault.empty() && probe.failing_period != Duration::zero()) {
    fault = duration_fault("failing_period", probe.failing_period, min_probe_duration);
  }
  if (fault.empty()) fault = duration_fault("jitter", probe.jitter, Duration::zero(), probe.period);
  return fault;
}

/// What is wrong with `probe`, starting with the member's name; empty if nothing is.
inline std::string probe_fault(const Probe& probe, ProbeKind kind) {
  if (!probe.handler) return "handler must be set";
  if (!probe.policy) return "policy must be set";
  if (probe.success_threshold != 1 && kind != ProbeKind::readiness) {
    return "success_threshold must be 1, not " + std::to_string(probe.success_threshold);
  }
  if (probe.success_threshold < 1) {
    return "success_threshold must be at least 1, not " + std::to_string(probe.success_threshold);
  }
  if (probe.failure_threshold < 1) {
    return "failure_threshold must be at least 1, not " + std::to_string(probe.failure_threshold);
  }
  if (probe.termination_grace && kind == ProbeKind::readiness) {
    return "termination_grace must not be set, since readiness never kills";
  }
  if (probe.fast_period != Duration::zero() && kind == ProbeKind::liveness) {
    return "fast_period must not be set, since liveness starts out passing";
  }
  return timing_fault(probe);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Checks the rules that `Probe` states. The error names the first member at fault, as in
/// "liveness.success_threshold must be 1, not 2".
[[nodiscard]] inline Expected<void> validate(const Probes& probes) {
  for (const ProbeKind kind : probe_kinds) {
    const std::optional<Probe>& probe = probes[kind];
    const std::string fault = probe ? detail::probe_fault(*probe, kind) : std::string{};
    if (!fault.empty()) return Error{std::string{to_string(kind)} + "." + fault};
  }
  return {};
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
