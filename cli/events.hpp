#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include <probekit/monitor.hpp>
#include <probekit/supervisor_events.hpp>

#include "report.hpp"
#include "selection.hpp"

namespace agent {

inline Colour colour_of(pk::EventKind kind) {
  using enum pk::EventKind;
  if (kind == started || kind == exited) return Colour::plain;
  if (kind == startup_succeeded || kind == ready) return Colour::green;
  if (kind == unhealthy || kind == probe_warning || kind == back_off) return Colour::yellow;
  return Colour::red;
}

/// The part of an event that says which container it is about.
inline EventLine source_of(Format format, const Container& container) {
  // JSON has the namespace in a field of its own.
  EventLine line{.workload = format == Format::json ? container.workload : workload_name(container),
                 .container = container.name};
  const auto space = container.target.labels.find("namespace");
  if (space != container.target.labels.end()) line.details.emplace_back("namespace", space->second);
  return line;
}

/// Completes a `line` that has its source.
inline EventLine describe_event(Format format, EventLine line, const pk::Event& event) {
  line.event = to_string(event.kind);
  line.message = event.message;
  line.colour = colour_of(event.kind);
  JsonObject& details = line.details;
  if (event.probe) details.emplace_back("probe", std::string{to_string(*event.probe)});
  if (event.result) {
    details.emplace_back("result", std::string{to_string(event.result->status)});
    details.emplace_back("reason", std::string{to_string(event.result->reason)});
  }
  if (const auto [count, threshold] = event.progress; threshold != 0) {
    const std::string progress = std::to_string(count) + " of " + std::to_string(threshold);
    details.insert(details.end(),
                   {{"progress", progress}, {"count", count}, {"threshold", threshold}});
    if (format == Format::text) {
      line.message = without_final_line_break(line.message) + " (" + progress + ')';
    }
  }
  if (event.exit) details.emplace_back("exit_code", event.exit->code);
  if (event.kind == pk::EventKind::back_off) {
    details.emplace_back("delay_ms", event.delay / std::chrono::milliseconds{1});
    if (format == Format::text) line.message += " (" + pk::format_duration(event.delay) + ')';
  }
  return line;
}

/// Tells one event of `run` on standard output.
inline void report_event(Format format, const Container& container, const pk::Event& event) {
  report_event(format, describe_event(format, source_of(format, container), event));
}

/// Tells that the agent has fallen behind, or caught up.
inline void report_backlog(Format format, const pk::MonitorStatus& status) {
  EventLine line{
      .event = "CaughtUp", .message = "Probes start on time again", .colour = Colour::green};
  if (status.behind) {
    line = {.event = "FallingBehind",
            .message = "Probes cannot start on time: " + describe_load(status),
            .colour = Colour::red};
  }
  line.details = {{"backlog", static_cast<std::int64_t>(status.backlog)},
                  {"in_flight", static_cast<std::int64_t>(status.in_flight)}};
  report_event(format, line);
}

/// Says which of a target's probes can never work, which their first attempts may not for long.
inline void warn_of_setup_errors(const pk::Monitor& monitor, const std::string& name) {
  const std::optional<pk::TargetSnapshot> target = monitor.snapshot(name);
  if (!target) return;
  for (const pk::ProbeKind kind : pk::probe_kinds) {
    const std::optional<pk::ProbeSnapshot>& probe = (*target)[kind];
    if (!probe || probe->setup_error.empty()) continue;
    say(name + ": the " + std::string{to_string(kind)} +
        " probe can never work: " + probe->setup_error);
  }
}

}  // namespace agent
