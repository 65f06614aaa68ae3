#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <probekit/detail/monitor/worker.hpp>
#include <probekit/duration.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/probe.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// The changes that one step made, in order. The most is not ready, started, ready.
class Changes {
 public:
  void add(Change change) noexcept { items_[size_++] = change; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] Change operator[](std::size_t index) const noexcept { return items_[index]; }

 private:
  std::array<Change, 3> items_{};
  std::uint8_t size_{0};
};

constexpr std::size_t index_of(ProbeKind kind) noexcept { return static_cast<std::size_t>(kind); }

/// The state of one target, and the gates between its workers. It reads no clock and does no I/O.
/// It does not own the workers, so that a target pays only for the probes it has.
class WorkerSet {
 public:
  [[nodiscard]] Phase phase() const noexcept { return phase_; }
  [[nodiscard]] bool started() const noexcept { return started_; }
  [[nodiscard]] bool live() const noexcept { return phase_ != Phase::stopped && !failed_; }
  [[nodiscard]] bool ready() const noexcept { return ready_; }
  [[nodiscard]] bool is_ejected(TimePoint now) const noexcept { return now < ejected_until_; }

  /// Whether `kind` is the probe that has failed the target, and so counts for nothing now.
  [[nodiscard]] bool has_failed(ProbeKind kind) const noexcept {
    return failed_ && kind != ProbeKind::readiness;
  }

  /// As `MonitorOptions::probe_after_failure`.
  void probe_after_failure(bool on) noexcept { probe_after_failure_ = on; }

  /// As `MonitorOptions::report_initial_failure`.
  void report_initial_failure(bool on) noexcept { report_initial_failure_ = on; }

  /// Sets or clears a worker. `start` or `reconfigured` must follow.
  void attach(ProbeKind kind, Worker* worker) noexcept { workers_[index_of(kind)] = worker; }

  /// A new process. Streaks and tick phases stay, as they do in the kubelet. `spread`, in
  /// (0, 1], is how far into their periods the workers of an already running one first tick.
  Changes start(Start how, TimePoint now, double spread) noexcept {
    Changes changes = stop(now);
    phase_ = how == Start::held ? Phase::held : Phase::running;
    failed_ = false;
    readiness_untold_ = report_initial_failure_;
    ejected_until_ = (TimePoint::min)();
    started_at_ = how == Start::already_running ? now - max_probe_duration : now;
    liveness_from_ = started_at_;
    if (how == Start::already_running) spread_ticks(now, spread);
    settle(now, changes, how == Start::already_running ? Pace::on_tick : Pace::at_once);
    return changes;
  }

  Changes release(TimePoint now) noexcept {
    return enter(phase_ == Phase::held ? Phase::running : phase_, now);
  }

  Changes terminate(TimePoint now) noexcept {
    return enter(phase_ == Phase::stopped ? phase_ : Phase::terminating, now);
  }

  Changes stop(TimePoint now) noexcept {
    started_ = false;
    return enter(Phase::stopped, now);
  }

  /// Readiness, which must be there, starts over as if its initial delay ended at `until`.
  Changes eject(TimePoint now, TimePoint until) noexcept {
    Changes changes;
    ejected_until_ = until;
    set_ready(false, changes);
    find(ProbeKind::readiness)->close();
    settle(now, changes, Pace::at_once);
    return changes;
  }

  /// Workers were attached, detached or given new settings.
  Changes reconfigured(TimePoint now) noexcept {
    if (find(ProbeKind::readiness) == nullptr) ejected_until_ = (TimePoint::min)();
    for (const ProbeKind kind : probe_kinds) {
      if (Worker* worker = find(kind); worker != nullptr && worker->is_open()) {
        worker->set_earliest(earliest(kind), now);
      }
    }
    return enter(phase_, now);
  }

  /// Acts on what `Worker::finish` or `Worker::report` said.
  Changes apply(ProbeKind kind, const Judgement& judgement, TimePoint now) noexcept {
    Changes changes;
    if (judgement.decision.verdict == Outcome::success) {
      if (kind != ProbeKind::readiness || !is_ejected(now)) pass(kind, judgement, changes);
    } else if (judgement.decision.verdict == Outcome::failure && !judgement.extra) {
      fail(kind, changes);
    }
    settle(now, changes, Pace::at_once);
    // A stream of reports must not keep putting off the next attempt.
    const bool keeps_plan = judgement.passive && changes.size() == 0;
    if (!has_failed(kind) && !keeps_plan) find(kind)->poll_again(now);
    return changes;
  }

 private:
  enum class Pace : std::uint8_t { at_once, on_tick };

  [[nodiscard]] Worker* find(ProbeKind kind) const noexcept { return workers_[index_of(kind)]; }

  [[nodiscard]] bool may_run(ProbeKind kind) const noexcept {
    if (kind == ProbeKind::readiness) return started_;
    return phase_ == Phase::running && (!failed_ || probe_after_failure_) &&
           started_ == (kind == ProbeKind::liveness);
  }

  [[nodiscard]] TimePoint earliest(ProbeKind kind) const noexcept {
    const TimePoint delayed = started_at_ + find(kind)->initial_delay();
    if (kind == ProbeKind::readiness) return (std::max)(delayed, ejected_until_);
    return kind == ProbeKind::liveness ? (std::max)(delayed, liveness_from_) : delayed;
  }

  void pass(ProbeKind kind, const Judgement& judgement, Changes& changes) noexcept {
    if (kind == ProbeKind::startup) {
      if (judgement.extra) {
        // The kubelet would have learnt of this at startup's next tick, and no sooner.
        liveness_from_ = find(kind)->next_tick() + Duration{1};
      }
      find(kind)->forget_streak();
      started_ = true;
      changes.add(Change::started);
    } else if (kind == ProbeKind::readiness) {
      set_ready(true, changes);
    }
  }

  void fail(ProbeKind kind, Changes& changes) noexcept {
    if (kind == ProbeKind::readiness) {
      set_ready(false, changes);
      if (std::exchange(readiness_untold_, false)) changes.add(Change::not_ready);
      return;
    }
    find(kind)->forget_streak();
    failed_ = true;
    changes.add(kind == ProbeKind::startup ? Change::startup_failed : Change::liveness_failed);
  }

  void set_ready(bool ready, Changes& changes) noexcept {
    if (ready_ != ready) {
      ready_ = ready;
      readiness_untold_ = false;
      changes.add(ready ? Change::ready : Change::not_ready);
    }
  }

  Changes enter(Phase phase, TimePoint now) noexcept {
    Changes changes;
    phase_ = phase;
    settle(now, changes, Pace::at_once);
    return changes;
  }

  /// Passes the probes that are absent, then opens and closes the workers to match.
  void settle(TimePoint now, Changes& changes, Pace pace) noexcept {
    if (!started_ && phase_ == Phase::running && !failed_ && find(ProbeKind::startup) == nullptr) {
      started_ = true;
      changes.add(Change::started);
    }
    if (!started_ || find(ProbeKind::readiness) == nullptr) set_ready(started_, changes);
    for (const ProbeKind kind : probe_kinds) {
      if (Worker* worker = find(kind)) gate(kind, *worker, now, pace);
    }
  }

  void gate(ProbeKind kind, Worker& worker, TimePoint now, Pace pace) noexcept {
    const bool passing = kind == ProbeKind::readiness ? ready_ : started_;
    worker.set_passing(passing);
    if (!may_run(kind)) {
      worker.close();
    } else if (!worker.is_open()) {
      worker.open(now, earliest(kind));
      if (!passing && pace == Pace::at_once) {
        worker.hurry(now);
        if (kind == ProbeKind::readiness) worker.tick_from_extra();
      }
    }
  }

  void spread_ticks(TimePoint now, double spread) noexcept {
    for (Worker* worker : workers_) {
      if (worker != nullptr) {
        const auto offset = std::chrono::ceil<Duration>(worker->finest_period() * spread);
        worker->tick_at(now + offset);
      }
    }
  }

  std::array<Worker*, probe_kinds.size()> workers_{};
  TimePoint started_at_{};
  TimePoint liveness_from_{};
  TimePoint ejected_until_{(TimePoint::min)()};
  Phase phase_{Phase::stopped};
  bool started_{false};
  bool ready_{false};
  bool failed_{false};  // Startup, if not started, else liveness. Only a restart clears it.
  bool readiness_untold_{false};  // A failure is to be told although it is no change.
  bool probe_after_failure_{false};
  bool report_initial_failure_{false};
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
