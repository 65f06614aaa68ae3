#pragma once

// The reply of /metrics.

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/health/monitor_set.hpp>
#include <probekit/detail/health/reply.hpp>
#include <probekit/detail/health/site.hpp>
#include <probekit/detail/metrics/gauges.hpp>
#include <probekit/detail/metrics/series.hpp>
#include <probekit/detail/metrics/series_table.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

/// Writes the next few lines of one part of the text, and gives false after its last. The format
/// wants all samples of a metric together, so each metric is a walk of its own over the targets.
using Section = std::function<bool(Reply&)>;

inline Section section(const Heading& heading) {
  return [&heading](Reply& reply) {
    append_heading(reply.body, heading);
    return false;
  };
}

inline Section section(const MonitorGauge& gauge, const MonitorSet& monitors) {
  return [&gauge, &monitors, next = MonitorSet::Number{0}](Reply& reply) mutable {
    const std::optional<MonitorSet::Member> member = monitors.first_from(next);
    if (!member) return false;
    next = member->number + 1;
    if (const std::optional<MonitorStatus> status = member->view.status()) {
      append_gauge(reply.body, gauge, member->number, *status);
    }
    return true;
  };
}

inline Section section(const TargetGauge& gauge, const MonitorSet& monitors) {
  return [&gauge, &monitors, cursor = MonitorSet::Cursor{}](Reply& reply) mutable {
    return monitors.walk(cursor, [&](const TargetSnapshot& target) {
      append_gauge(reply.body, gauge, cursor.monitor, target);
      return reply.has_room();
    });
  };
}

/// Nothing, not even a heading, unless a monitor is a group's.
inline Section group_section(const MonitorSet& monitors) {
  return [&monitors](Reply& reply) {
    std::string phases;
    std::string readiness;
    for (auto member = monitors.first_from(0); member;
         member = monitors.first_from(member->number + 1)) {
      const std::optional<monitoring::GroupState> group = member->view.group();
      if (!group) continue;
      append_group_phase(phases, member->number, group->phase);
      append_sample(readiness, group_ready_gauge.name, monitor_label(member->number), {},
                    group->ready ? 1 : 0);
    }
    if (phases.empty()) return false;
    append_heading(reply.body, group_phase_gauge);
    reply.body += phases;
    append_heading(reply.body, group_ready_gauge);
    reply.body += readiness;
    return false;
  };
}

inline Section section(const SeriesFamily& family, const SeriesTable& table) {
  return [&family, &table, cursor = std::string{}](Reply& reply) mutable {
    return table.walk(cursor, [&](const Series& series) {
      append_series(reply.body, family, series);
      return reply.has_room();
    });
  };
}

inline Section section(SharedText::Text text) {
  return [text = std::move(text), written = std::size_t{0}](Reply& reply) mutable {
    const std::string_view piece = std::string_view{*text}.substr(written, piece_size);
    reply.body += piece;
    written += piece.size();
    return written < text->size();
  };
}

inline Reply scrape(Site& site) {
  if (!site.series && !site.options.metrics) return not_found();
  Reply reply{.content_type = "text/plain; version=0.0.4; charset=utf-8"};
  std::vector<Section> sections;
  const auto add = [&sections](const auto& metrics, const auto& source) {
    for (const auto& metric : metrics) {
      sections.push_back(section(metric.heading));
      sections.push_back(section(metric, source));
    }
  };
  if (site.series) {
    sections.push_back(group_section(*site.monitors));
    add(monitor_gauges, *site.monitors);
    add(target_gauges, *site.monitors);
    add(series_families, *site.series);
  }
  if (site.options.metrics) {
    SharedText::Text text = site.metrics_text.get(site.options.metrics);
    if (!site.series) reply.length = text->size();
    sections.push_back(section(std::move(text)));
  }
  reply.step = [sections = std::move(sections), at = std::size_t{0}](Reply& written) mutable {
    if (!sections.at(at)(written)) ++at;
    return at < sections.size() ? Stage::writing : Stage::complete;
  };
  return reply;
}

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
