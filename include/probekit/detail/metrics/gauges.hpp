#pragma once

// The gauges of monitors and their targets, in Prometheus' text format.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <probekit/detail/metrics/series.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/workload_group_events.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

struct MonitorGauge {
  Heading heading;
  std::size_t (*value)(const MonitorStatus&);
};

inline constexpr std::array<MonitorGauge, 4> monitor_gauges{
    {{{"probekit_monitor_backlog", "Attempts that are due and have not started."},
      [](const MonitorStatus& status) { return status.backlog; }},
     {{"probekit_monitor_behind", "Whether the monitor has fallen behind its schedule."},
      [](const MonitorStatus& status) { return static_cast<std::size_t>(status.behind); }},
     {{"probekit_monitor_in_flight", "Attempts that are running."},
      [](const MonitorStatus& status) { return status.in_flight; }},
     {{"probekit_monitor_loop_stopped", "Whether the monitor's loop has stopped."},
      [](const MonitorStatus& status) { return static_cast<std::size_t>(status.loop_stopped); }}}};

struct TargetGauge {
  Heading heading;
  bool TargetSnapshot::* flag;  // Null for the age, which has a sample for each probe.
};

inline constexpr std::array<TargetGauge, 5> target_gauges{
    {{{"probekit_target_live", "Whether the target is live."}, &TargetSnapshot::live},
     {{"probekit_target_ready", "Whether the target is ready."}, &TargetSnapshot::ready},
     {{"probekit_target_stale", "Whether a probe has had no verdict for several periods."},
      &TargetSnapshot::stale},
     {{"probekit_target_started", "Whether the target has started."}, &TargetSnapshot::started},
     {{"probekit_verdict_age_seconds", "Time since a probe that should run last had a verdict."},
      nullptr}}};

inline constexpr Heading group_phase_gauge{"probekit_group_phase",
                                           "Whether the group of workloads is in this phase."};
inline constexpr Heading group_ready_gauge{"probekit_group_ready",
                                           "Whether the group of workloads is ready."};

/// Keeps apart the namesakes of different monitors, which would spoil a scrape.
inline std::string monitor_label(std::uint64_t monitor) {
  return label("monitor", std::to_string(monitor));
}

inline void append_gauge(std::string& text, const MonitorGauge& gauge, std::uint64_t monitor,
                         const MonitorStatus& status) {
  append_sample(text, gauge.heading.name, monitor_label(monitor), {}, gauge.value(status));
}

/// A sample for each phase, as kube-state-metrics gives a pod's.
inline void append_group_phase(std::string& text, std::uint64_t monitor, GroupPhase current) {
  using enum GroupPhase;
  for (const GroupPhase phase : {pending, running, succeeded, failed}) {
    append_sample(text, group_phase_gauge.name, monitor_label(monitor),
                  label("phase", to_string(phase)), phase == current ? 1 : 0);
  }
}

inline void append_gauge(std::string& text, const TargetGauge& gauge, std::uint64_t monitor,
                         const TargetSnapshot& target) {
  const Identity<std::string_view> identity = identity_of(target.name, target.labels);
  const std::string labels = join({label("container", identity.container), monitor_label(monitor),
                                   label("namespace", identity.namespace_name),
                                   label("pod", identity.pod), label("target", identity.target)},
                                  ",");
  if (gauge.flag != nullptr) {
    return append_sample(text, gauge.heading.name, labels, {}, target.*gauge.flag ? 1 : 0);
  }
  for (const ProbeKind kind : probe_kinds) {
    if (!target[kind]) continue;
    append_sample(text, gauge.heading.name, labels, label("probe_type", probe_type(kind)),
                  std::chrono::duration<double>{target[kind]->verdict_age}.count());
  }
}

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
