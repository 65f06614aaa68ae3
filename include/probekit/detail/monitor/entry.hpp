#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <probekit/detail/attempt/driver.hpp>
#include <probekit/detail/attempt/stall_meter.hpp>
#include <probekit/detail/monitor/due_queue.hpp>
#include <probekit/detail/monitor/handle_state.hpp>
#include <probekit/detail/monitor/kept_connections.hpp>
#include <probekit/detail/monitor/stall_excuse.hpp>
#include <probekit/detail/monitor/wait_queue.hpp>
#include <probekit/detail/monitor/worker.hpp>
#include <probekit/detail/monitor/worker_set.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/probe.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

struct Entry;
struct ScheduledProbe;

/// An attempt in flight, its retries included.
struct RunningAttempt {
  ScheduledProbe* probe{nullptr};  // Null once its probe has been removed.
  AttemptHandle handle{};
  TryStalls stalls{};
  Duration timeout{};
  Demand demand{};
  int tries{0};
  std::uint32_t process_cuts_before{0};
};

/// What snapshots tell of a probe's latest attempt.
struct LastAttempt {
  std::uint64_t attempts{0};
  Duration latency{};
  TimePoint verdict_at{(TimePoint::min)()};
  std::string message{};
  Progress progress{};
  Status status{Status::unknown};
  Reason reason{};
};

/// All that the monitor keeps for one probe.
struct ScheduledProbe : DueItem, Queued {
  ScheduledProbe(ProbeKind probe_kind, const Probe& settings, PreparedCheck prepared,
                 const SetupNotes& notes)
      : worker{settings},
        check{std::make_shared<const PreparedCheck>(std::move(prepared))},
        options{.timeout = settings.timeout, .errors_as_failures = settings.errors_as_failures},
        kind{probe_kind},
        keeps_connections{notes.keeps_connections} {
    if (!notes.error.empty()) setup_error = std::make_unique<const std::string>(notes.error);
    demand.command = notes.starts_processes;
  }

  Worker worker;
  // Shared, because it is called outside the lock, where a `replace` may overtake it.
  std::shared_ptr<const PreparedCheck> check;
  AttemptOptions options;
  std::unique_ptr<const std::string> setup_error{};
  LastAttempt last{};
  Entry* entry{nullptr};
  RunningAttempt* attempt{nullptr};
  std::unique_ptr<ProbeConnections> connections{};  // Made by the first attempt.
  ProbeKind kind;
  bool keeps_connections;
  StallExcuse excuse{};
};

// A monitor queues nothing but probes.
// NOLINTBEGIN(*-static-cast-downcast)
inline ScheduledProbe& probe_of(Queued& item) noexcept {
  return static_cast<ScheduledProbe&>(item);
}
inline const ScheduledProbe& probe_of(const Queued& item) noexcept {
  return static_cast<const ScheduledProbe&>(item);
}
// NOLINTEND(*-static-cast-downcast)

/// The part of a target that `add` and `replace` make, outside the lock.
struct Settings {
  std::array<std::unique_ptr<ScheduledProbe>, probe_kinds.size()> probes{};
  std::shared_ptr<const Labels> labels{};  // Null if there are none.
};

/// All that the monitor keeps for one target. Undelivered events share it, for its name.
struct Entry : std::enable_shared_from_this<Entry> {
  std::string name{};
  Settings settings{};
  WorkerSet state{};
  std::shared_ptr<HandleState> handles{};  // Null until one is asked for.
  bool removed{false};
};

/// Null if the target has no readiness probe.
inline ScheduledProbe* readiness_of(const Entry& entry) noexcept {
  return entry.settings.probes[index_of(ProbeKind::readiness)].get();
}

/// Brings the target's handles up to date.
inline void publish(const Entry& entry) noexcept {
  if (!entry.handles) return;
  entry.handles->publish(!entry.removed && entry.state.ready(), readiness_of(entry) != nullptr);
}

/// Gives a probe the successes that handles have deferred, ahead of its next outcome.
inline void collect_successes(ScheduledProbe& probe) noexcept {
  const Entry& entry = *probe.entry;
  if (!entry.handles || probe.kind != ProbeKind::readiness) return;
  const int successes = entry.handles->take_successes();
  if (successes != 0 && entry.state.ready()) probe.worker.report_successes(successes);
}

/// Whether the attempt's result is no longer wanted.
inline bool is_stale(const RunningAttempt& attempt) noexcept {
  return attempt.probe == nullptr || attempt.probe->worker.is_stale();
}

/// Whether the attempt held its room for long, and so may the next.
inline bool went_unanswered(const Result& result, Duration timeout) noexcept {
  return result.reason == Reason::timeout || result.reason == Reason::unreachable ||
         (!result && result.timings.total >= timeout);
}

inline Settings prepare_settings(const Executor& executor, Target target, const Probes& probes) {
  Settings settings;
  for (const ProbeKind kind : probe_kinds) {
    if (const std::optional<Probe>& probe = probes[kind]) {
      SetupNotes notes;
      PreparedCheck check = probe->handler.prepare({executor, target, Role::probe, &notes});
      settings.probes.at(index_of(kind)) =
          std::make_unique<ScheduledProbe>(kind, *probe, std::move(check), notes);
    }
  }
  if (!target.labels.empty()) {
    settings.labels = std::make_shared<const Labels>(std::move(target.labels));
  }
  return settings;
}

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
