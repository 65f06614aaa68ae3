#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/monitor/entry.hpp>
#include <probekit/duration.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// The start of `message` that a snapshot keeps, not ending in the middle of a character.
inline std::string_view snapshot_message(std::string_view message) noexcept {
  if (message.size() <= max_snapshot_message) return message;
  constexpr std::size_t longest_tail = 3;
  std::size_t size = max_snapshot_message;
  while (size > max_snapshot_message - longest_tail &&
         (static_cast<unsigned char>(message[size]) & 0xC0U) == 0x80U) {
    --size;
  }
  return message.substr(0, size);
}

inline void record(LastAttempt& last, const Result& result, TimePoint now) {
  if (const std::string_view message = snapshot_message(result.message); message != last.message) {
    std::string{message}.swap(last.message);  // Assigning would keep an old failure's buffer.
  }
  ++last.attempts;
  last.status = result.status;
  last.reason = result.reason;
  last.latency = result.timings.total;
  if (result.status != Status::unknown) last.verdict_at = now;
}

inline ProbeSnapshot take_snapshot(const ScheduledProbe& probe, TimePoint now) {
  const LastAttempt& last = probe.last;
  ProbeSnapshot snapshot{.attempts = last.attempts,
                         .status = last.status,
                         .reason = last.reason,
                         .latency = last.latency,
                         .message = last.message,
                         .progress = last.progress};
  if (last.verdict_at != (TimePoint::min)()) snapshot.last_verdict = last.verdict_at;
  if (probe.setup_error) snapshot.setup_error = *probe.setup_error;
  const TimePoint since = (std::max)(last.verdict_at, probe.worker.open_since());
  if (now > since) snapshot.verdict_age = now - since;
  const Duration timeout = probe.options.timeout;
  snapshot.stale = snapshot.verdict_age > 3 * (std::max)(probe.worker.period(), timeout) + timeout;
  return snapshot;
}

inline TargetSnapshot take_snapshot(const Entry& entry, TimePoint now) {
  TargetSnapshot snapshot;
  const auto of_kind = [&](ProbeKind kind) -> std::optional<ProbeSnapshot> {
    const std::unique_ptr<ScheduledProbe>& probe = entry.settings.probes.at(index_of(kind));
    if (!probe) return std::nullopt;
    ProbeSnapshot taken = take_snapshot(*probe, now);
    snapshot.stale = snapshot.stale || taken.stale;
    return taken;
  };
  snapshot.name = entry.name;
  if (entry.settings.labels) snapshot.labels = *entry.settings.labels;
  snapshot.phase = entry.state.phase();
  snapshot.started = entry.state.started();
  snapshot.live = entry.state.live();
  snapshot.ready = entry.state.ready();
  snapshot.ejected = entry.state.is_ejected(now);
  snapshot.startup = of_kind(ProbeKind::startup);
  snapshot.liveness = of_kind(ProbeKind::liveness);
  snapshot.readiness = of_kind(ProbeKind::readiness);
  return snapshot;
}

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
