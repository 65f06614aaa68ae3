#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/attempt_driver.hpp>
#include <probekit/detail/state/agenda.hpp>
#include <probekit/detail/state/stall_meter.hpp>
#include <probekit/detail/state/worker.hpp>
#include <probekit/detail/state/worker_set.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/probe.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::monitoring {

struct Entry;
struct Slot;

/// An attempt in flight, its retries included.
struct Flight {
  Slot* slot{nullptr};  // Null once its probe has been removed.
  AttemptHandle handle{};
  StallMeter stalls{};
  int tries{0};
};

/// All that the monitor keeps for one probe.
struct Slot : AgendaItem {
  Slot(ProbeKind probe_kind, const Probe& probe, PreparedCheck prepared)
      : worker{probe},
        check{std::make_shared<const PreparedCheck>(std::move(prepared))},
        options{.timeout = probe.timeout, .errors_as_failures = probe.errors_as_failures},
        kind{probe_kind} {}

  Worker worker;
  // Shared, because it is called outside the lock, where a `replace` may overtake it.
  std::shared_ptr<const PreparedCheck> check;
  AttemptOptions options;
  ProbeSnapshot last{};
  Entry* entry{nullptr};
  Flight* flight{nullptr};
  ProbeKind kind;
};

/// The part of a target that `add` and `replace` make, outside the lock.
struct Settings {
  std::array<std::unique_ptr<Slot>, probe_kinds.size()> slots{};
  std::shared_ptr<const Labels> labels{};  // Null if there are none.
};

/// All that the monitor keeps for one target. Undelivered events share it, for its name.
struct Entry : std::enable_shared_from_this<Entry> {
  std::string name{};
  Settings settings{};
  WorkerSet state{};
  bool removed{false};
};

/// Whether the attempt's result is no longer wanted.
inline bool is_stale(const Flight& flight) noexcept {
  return flight.slot == nullptr || flight.slot->worker.is_stale();
}

inline Settings prepare_settings(const Executor& executor, Target target, const Probes& probes) {
  Settings settings;
  for (const ProbeKind kind : probe_kinds) {
    if (const std::optional<Probe>& probe = probes[kind]) {
      settings.slots.at(index_of(kind)) =
          std::make_unique<Slot>(kind, *probe, probe->handler.prepare({executor, target}));
    }
  }
  if (!target.labels.empty()) {
    settings.labels = std::make_shared<const Labels>(std::move(target.labels));
  }
  return settings;
}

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

inline void record(ProbeSnapshot& last, const Result& result) {
  if (const std::string_view message = snapshot_message(result.message); message != last.message) {
    std::string{message}.swap(last.message);  // Assigning would keep an old failure's buffer.
  }
  ++last.attempts;
  last.status = result.status;
  last.reason = result.reason;
  last.latency = result.timings.total;
}

inline TargetSnapshot take_snapshot(const Entry& entry) {
  const auto probe = [&entry](ProbeKind kind) -> std::optional<ProbeSnapshot> {
    const std::unique_ptr<Slot>& slot = entry.settings.slots.at(index_of(kind));
    if (!slot) return std::nullopt;
    return slot->last;
  };
  TargetSnapshot snapshot;
  snapshot.name = entry.name;
  if (entry.settings.labels) snapshot.labels = *entry.settings.labels;
  snapshot.phase = entry.state.phase();
  snapshot.started = entry.state.started();
  snapshot.live = entry.state.live();
  snapshot.ready = entry.state.ready();
  snapshot.startup = probe(ProbeKind::startup);
  snapshot.liveness = probe(ProbeKind::liveness);
  snapshot.readiness = probe(ProbeKind::readiness);
  return snapshot;
}

}  // namespace probekit::detail::monitoring
