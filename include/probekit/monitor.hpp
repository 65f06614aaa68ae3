#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/monitor/engine_service.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/probe.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct MonitorAccess;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Runs the startup, liveness and readiness probes of any number of targets on schedule, as the
/// kubelet does, and tells what changes. It acts on nothing: restarting is for the callbacks.
///
/// Every member is safe from any thread and from inside a callback. One that throws (for lack of
/// memory, or from a strategy's `prepare`) has changed nothing. An exception from a callback
/// propagates from the context's `run()`, and the monitor carries on when that is called again.
/// The context has work for as long as an attempt is in flight or scheduled. The monitor and its
/// context may be destroyed in either order.
class Monitor {
  using Changes = detail::monitoring::Changes;
  using Engine = detail::monitoring::Engine;
  using Entry = detail::monitoring::Entry;
  using Lock = detail::monitoring::Lock;
  using TargetTable = detail::monitoring::TargetTable;
  using Settings = detail::monitoring::Settings;
  using ScheduledProbe = detail::monitoring::ScheduledProbe;

 public:
  /// A monitor with no targets, which runs on `executor`.
  explicit Monitor(const Executor& executor, MonitorOptions options = {})
      : engine_{detail::monitoring::make_engine(executor, std::move(options))} {}

  /// Takes over the targets of `other`, which may then only be destroyed.
  Monitor(Monitor&& other) noexcept = default;
  Monitor& operator=(Monitor&&) = delete;

  /// Removes every target, with the promises of `remove`.
  ~Monitor() {
    if (engine_) engine_->close();
  }

  /// Where attempts and callbacks run: the monitor's strand, or with `Threads::one` the executor
  /// that it was given.
  [[nodiscard]] const Executor& get_executor() const noexcept { return engine_->executor(); }

  /// Begins to watch a target, whose `Target::name` becomes `name`. The strategies are prepared
  /// here, on the calling thread. It is an error if the name is empty or taken, or if `validate`
  /// refuses the probes. A probe that can never work is no error, as in the kubelet: see
  /// `ProbeSnapshot::setup_error`.
  Expected<void> add(std::string_view name, Target target, const Probes& probes,
                     Start start = Start::now) {
    Expected<Settings> settings = prepare(name, std::move(target), probes);
    if (!settings) return settings.error();
    const Lock lock = engine_->lock();
    TargetTable& targets = engine_->targets();
    if (targets.find(name) != nullptr) return refuse(name, "it has been added already");
    engine_->begin_change();
    const TimePoint now = engine_->now();
    Entry& entry = targets.insert(name, *settings, now);
    engine_->end_change(entry, targets.start(entry, start, now));
    return {};
  }

  /// Gives a target new settings, as when configuration is reloaded. It keeps its state, streaks
  /// and tick phases, and an attempt in flight still counts. On an error (no such target, or
  /// `validate` refuses the probes) the old settings go on running.
  Expected<void> replace(std::string_view name, Target target, const Probes& probes) {
    Expected<Settings> settings = prepare(name, std::move(target), probes);
    if (!settings) return settings.error();
    const bool found = change(name, [&](Entry& entry, TimePoint now) {
      return engine_->targets().replace(entry, *settings, now);
    });
    if (!found) return refuse(name, "there is no such target");
    return {};
  }

  /// Forgets a target and cancels its attempts; false if there is none of that name. Once this
  /// returns, no callback for it comes. So if one is running on another thread, this waits for it:
  /// do not call it while holding a lock that the callbacks take.
  bool remove(std::string_view name) {
    // The callback that this waits for may destroy the monitor.
    const std::shared_ptr<Engine> engine = engine_;
    Settings removed;
    Lock lock = engine->lock();
    const std::string own_name{name};  // `name` may view the target's own.
    Entry* const entry = engine->targets().find(name);
    if (entry != nullptr) {
      engine->begin_change();
      removed = engine->targets().erase(*entry);
    }
    engine->events().await_silence(lock, own_name);
    return entry != nullptr;
  }

  /// Lets probing begin after `Start::held`; in any other phase it does nothing. False if there is
  /// no such target.
  bool release(std::string_view name) {
    return change(name, [](Entry& entry, TimePoint now) { return entry.state.release(now); });
  }

  /// Says that the target's process is being stopped. Startup and liveness stop, so that it is not
  /// killed twice; readiness goes on. False if there is no such target.
  bool mark_terminating(std::string_view name) {
    return change(name, [](Entry& entry, TimePoint now) { return entry.state.terminate(now); });
  }

  /// Says that the target's process has ended. It is not ready, its attempts are cancelled, and
  /// nothing is probed until `mark_restarted`. False if there is no such target.
  bool mark_stopped(std::string_view name) {
    return change(name, [](Entry& entry, TimePoint now) { return entry.state.stop(now); });
  }

  /// Says that the target has a new process, whether or not it was marked stopped. Attempts at the
  /// old one are cancelled, the state is that of a new target, and initial delays begin again.
  /// Streaks and tick phases stay, as in the kubelet. False if there is no such target.
  bool mark_restarted(std::string_view name, Start start = Start::now) {
    return change(name, [&](Entry& entry, TimePoint now) {
      return engine_->targets().start(entry, start, now);
    });
  }

  /// Makes an extra attempt now, or when the one in flight ends. Like any extra attempt it can
  /// pass the probe but not fail it, and it moves no tick. False if there is no such target or
  /// probe, or if the target's state does not let that probe run.
  bool trigger(std::string_view name, ProbeKind kind) {
    bool triggered = false;
    change(name, [&](Entry& entry, TimePoint now) {
      const std::unique_ptr<ScheduledProbe>& probe =
          entry.settings.probes.at(detail::monitoring::index_of(kind));
      triggered = probe && probe->worker.is_open();
      if (triggered) probe->worker.trigger(now);
      return Changes{};
    });
    return triggered;
  }

  /// The state of one target, if there is one of that name. It may be ahead of the callbacks.
  [[nodiscard]] std::optional<TargetSnapshot> snapshot(std::string_view name) const {
    const Lock lock = engine_->lock();
    const Entry* const entry = engine_->targets().find(name);
    if (entry == nullptr) return std::nullopt;
    return detail::monitoring::take_snapshot(*entry, engine_->now());
  }

  /// The state of every target at one moment, in order of name.
  [[nodiscard]] std::vector<TargetSnapshot> snapshot() const {
    Lock lock = engine_->lock();
    std::vector<TargetSnapshot> targets = engine_->targets().snapshot(engine_->now());
    lock.unlock();
    std::sort(targets.begin(), targets.end(),
              [](const TargetSnapshot& a, const TargetSnapshot& b) { return a.name < b.name; });
    return targets;
  }

  /// The number of targets.
  [[nodiscard]] std::size_t size() const {
    const Lock lock = engine_->lock();
    return engine_->targets().size();
  }

  /// Whether the monitor keeps up. It needs no help from the event loop.
  [[nodiscard]] MonitorStatus status() const { return engine_->status(); }

 private:
  friend struct detail::MonitorAccess;

  static Error refuse(std::string_view name, const std::string& cause) {
    return Error{"target " + detail::quote(name) + ": " + cause};
  }

  [[nodiscard]] Expected<Settings> prepare(std::string_view name, Target target,
                                           const Probes& probes) const {
    if (name.empty()) return refuse(name, "the name must not be empty");
    if (!get_executor()) return refuse(name, "the monitor's context has been destroyed");
    if (const Expected<void> valid = validate(probes); !valid) {
      return refuse(name, valid.error().message);
    }
    target.name = name;
    return detail::monitoring::prepare_settings(get_executor(), std::move(target), probes);
  }

  template <class Step>
  bool change(std::string_view name, Step step) {
    const Lock lock = engine_->lock();
    Entry* const entry = engine_->targets().find(name);
    if (entry == nullptr) return false;
    engine_->begin_change();
    engine_->end_change(*entry, step(*entry, engine_->now()));
    return true;
  }

  std::shared_ptr<Engine> engine_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct MonitorAccess {
  static const std::shared_ptr<monitoring::Engine>& engine(const Monitor& monitor) noexcept {
    return monitor.engine_;
  }
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
