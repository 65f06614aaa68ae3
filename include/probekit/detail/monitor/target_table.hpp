#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/monitor/due_queue.hpp>
#include <probekit/detail/monitor/entry.hpp>
#include <probekit/detail/monitor/name_index.hpp>
#include <probekit/detail/monitor/snapshot.hpp>
#include <probekit/detail/monitor/wait_queue.hpp>
#include <probekit/detail/monitor/worker_set.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// The monitor's targets by name, and their probes by time. It does no I/O and no locking.
/// A member that throws has changed nothing.
class TargetTable {
 public:
  explicit TargetTable(const MonitorOptions& options) noexcept
      : slack_{(std::max)(options.slack, Duration::zero())},
        probe_after_failure_{options.probe_after_failure},
        report_initial_failure_{options.report_initial_failure} {}

  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  [[nodiscard]] DueQueue& due_queue() noexcept { return due_queue_; }
  [[nodiscard]] WaitQueue& wait_queue() noexcept { return wait_queue_; }
  [[nodiscard]] ReleasedConnections& released() noexcept { return released_; }
  [[nodiscard]] const NameIndex& entries() const noexcept { return entries_; }

  [[nodiscard]] Entry* find(std::string_view name) const { return entries_.find(name); }

  /// Moves the probes whose time has come from the due queue to the wait queue.
  void enqueue_due(TimePoint now) noexcept {
    if (!due_queue_.is_time(now)) return;
    for (int moved = 0; moved < most_moved_at_once && due_queue_.first_due() <= now; ++moved) {
      auto& probe =
          static_cast<ScheduledProbe&>(due_queue_.first());  // NOLINT(*-static-cast-downcast)
      probe.due = due_queue_.first_due();
      due_queue_.set(probe, never);
      wait_queue_.push(probe);
    }
  }

  /// Adds a target that is stopped, taking what is in `settings`.
  Entry& insert(std::string_view name, Settings& settings, TimePoint now) {
    const auto entry = std::make_shared<Entry>();
    entry->name = name;
    entry->state.probe_after_failure(probe_after_failure_);
    entry->state.report_initial_failure(report_initial_failure_);
    make_room();
    entries_.insert(entry);
    exchange(*entry, settings, now);
    return *entry;
  }

  /// Gives a target new settings, and leaves the old ones in `settings`.
  Changes replace(Entry& entry, Settings& settings, TimePoint now) {
    make_room();
    for (const std::unique_ptr<ScheduledProbe>& fresh : settings.probes) {
      if (!fresh) continue;
      if (const std::unique_ptr<ScheduledProbe>& old =
              entry.settings.probes.at(index_of(fresh->kind))) {
        fresh->worker.inherit_streak(old->worker);
      }
    }
    exchange(entry, settings, now);
    return entry.state.reconfigured(now);
  }

  /// Removes a target, and returns its settings so that they can be destroyed outside the lock.
  Settings erase(Entry& entry) {
    Settings old;
    exchange(entry, old, {});
    entry.removed = true;
    publish(entry);
    entries_.erase(entry);
    return old;
  }

  /// Removes every target, and returns them for the same reason.
  NameIndex clear() noexcept {
    entries_.for_each([this](Entry& entry) {
      entry.removed = true;
      publish(entry);
      for (const std::unique_ptr<ScheduledProbe>& probe : entry.settings.probes) {
        if (probe) retire(*probe);
      }
    });
    return std::exchange(entries_, {});
  }

  Changes start(Entry& entry, Start how, TimePoint now) noexcept {
    for (const std::unique_ptr<ScheduledProbe>& probe : entry.settings.probes) {
      if (!probe) continue;
      probe->excuse.reset();
      released_.add(probe->connections);
    }
    return entry.state.start(how, now, how == Start::already_running ? next_spread() : 1.0);
  }

  /// The target must have a readiness probe. A connection that it kept would sit unused, or have
  /// its `Watch` start attempts.
  Changes eject(Entry& entry, TimePoint now, TimePoint until) noexcept {
    released_.add(readiness_of(entry)->connections);
    return entry.state.eject(now, until);
  }

  /// Brings the due queue, and the target's handles, up to date with its state.
  void reschedule(const Entry& entry) noexcept {
    publish(entry);
    for (const std::unique_ptr<ScheduledProbe>& probe : entry.settings.probes) {
      if (probe) reschedule(*probe);
    }
  }

  void reschedule(ScheduledProbe& probe) noexcept {
    if (!probe.worker.is_open()) released_.add(probe.connections);
    if (probe.is_linked() && probe.worker.due() <= probe.due) return;  // It keeps its place.
    wait_queue_.erase(probe);
    const Duration slack = (std::min)(slack_, probe.worker.finest_period() / slack_fraction);
    due_queue_.set(probe, probe.worker.due(), slack);
    if (probe.worker.is_stale()) has_stale_attempts_ = true;
  }

  /// Puts a probe in line at once, with no slack: its watch has told of a change, or is lost.
  void announce(ScheduledProbe& probe, TimePoint now) noexcept {
    probe.worker.announce(now);
    if (probe.is_linked() || probe.worker.due() > now) return;
    probe.due = probe.worker.due();
    due_queue_.set(probe, never);
    wait_queue_.push(probe);
  }

  /// Whether an attempt in flight has lost its purpose since the last call.
  bool take_stale_attempts() noexcept { return std::exchange(has_stale_attempts_, false); }
  [[nodiscard]] bool has_stale_attempts() const noexcept { return has_stale_attempts_; }

  [[nodiscard]] std::vector<TargetSnapshot> snapshot(TimePoint now) const {
    std::vector<TargetSnapshot> targets;
    targets.reserve(entries_.size());
    entries_.for_each([&](const Entry& entry) { targets.push_back(take_snapshot(entry, now)); });
    return targets;
  }

 private:
  static constexpr int slack_fraction = 10;
  static constexpr int most_moved_at_once = 4096;

  void make_room() { due_queue_.reserve(probes_ + probe_kinds.size()); }

  void exchange(Entry& entry, Settings& other, TimePoint now) noexcept {
    entry.settings.labels.swap(other.labels);
    for (const ProbeKind kind : probe_kinds) {
      std::unique_ptr<ScheduledProbe>& kept = entry.settings.probes.at(index_of(kind));
      std::unique_ptr<ScheduledProbe>& fresh = other.probes.at(index_of(kind));
      if (fresh) fresh->worker.seed_jitter(std::hash<std::string>{}(entry.name) + index_of(kind));
      if (kept && fresh) {
        kept->worker.adopt(std::move(fresh->worker), now);
        kept->check.swap(fresh->check);
        released_.add(kept->connections);
        kept->keeps_connections = fresh->keeps_connections;
        kept->options = fresh->options;
        kept->setup_error.swap(fresh->setup_error);
        if (kept->demand.command != fresh->demand.command) wait_queue_.erase(*kept);
        kept->demand.command = fresh->demand.command;
        continue;
      }
      if (kept) retire(*kept);
      kept.swap(fresh);
      if (kept) {
        kept->entry = &entry;
        kept->worker.tick_at(now);
        ++probes_;
      }
      entry.state.attach(kind, kept ? &kept->worker : nullptr);
    }
  }

  void retire(ScheduledProbe& probe) noexcept {
    due_queue_.set(probe, never);
    wait_queue_.erase(probe);
    released_.add(probe.connections);
    --probes_;
    if (probe.attempt != nullptr) {
      probe.attempt->probe = nullptr;
      has_stale_attempts_ = true;
    }
  }

  /// The multiples of the golden ratio, which cover (0, 1] evenly however many are taken. Random
  /// offsets would clump.
  double next_spread() noexcept {
    constexpr std::uint32_t golden_ratio = 0x9E3779B9;
    spread_ += golden_ratio;
    return std::ldexp(spread_ + 1.0, -std::numeric_limits<std::uint32_t>::digits);
  }

  NameIndex entries_;
  DueQueue due_queue_;
  WaitQueue wait_queue_;
  ReleasedConnections released_;
  Duration slack_;
  std::size_t probes_{0};
  std::uint32_t spread_{0};
  bool has_stale_attempts_{false};
  bool probe_after_failure_;
  bool report_initial_failure_;
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
