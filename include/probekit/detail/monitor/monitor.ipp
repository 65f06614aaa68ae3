#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/monitor/engine_service.hpp>
#include <probekit/detail/monitor/traffic.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/monitor.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Error Monitor::refuse(std::string_view name, const std::string& cause) {
  return Error{"target " + detail::quote(name) + ": " + cause};
}

PROBEKIT_DECL Expected<Monitor::Settings> Monitor::prepare(std::string_view name, Target target,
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
bool Monitor::change(std::string_view name, Step step) {
  const auto lock = engine_->lock();
  Entry* const entry = engine_->targets().find(name);
  if (entry == nullptr) return false;
  engine_->begin_change();
  engine_->end_change(*entry, step(*entry, engine_->now()));
  return true;
}

PROBEKIT_DECL Monitor::Monitor(const Executor& executor, MonitorOptions options)
    : engine_{detail::monitoring::make_engine(executor, std::move(options))} {}

PROBEKIT_DECL Monitor::~Monitor() {
  if (engine_) engine_->close();
}

PROBEKIT_DECL const Executor& Monitor::get_executor() const noexcept { return engine_->executor(); }

// Compilers quote the line of `probes` when they refuse that argument, so it carries the usual
// fixes, here and in the declaration.
PROBEKIT_DECL Expected<void> Monitor::add(
    std::string_view name, Target target,
    const Probes& probes,  // write .readiness = Probe{...}, and 500ms rather than 0.5s
    Start start) {
  Expected<Settings> settings = prepare(name, std::move(target), probes);
  if (!settings) return settings.error();
  const auto lock = engine_->lock();
  detail::monitoring::TargetTable& targets = engine_->targets();
  if (targets.find(name) != nullptr) return refuse(name, "it has been added already");
  engine_->begin_change();
  const TimePoint now = engine_->now();
  Entry& entry = targets.insert(name, *settings, now);
  engine_->end_change(entry, targets.start(entry, start, now));
  return {};
}

PROBEKIT_DECL Expected<void> Monitor::replace(
    std::string_view name, Target target,
    const Probes& probes) {  // write .readiness = Probe{...}, and 500ms rather than 0.5s
  Expected<Settings> settings = prepare(name, std::move(target), probes);
  if (!settings) return settings.error();
  const bool found = change(name, [&](Entry& entry, TimePoint now) {
    return engine_->targets().replace(entry, *settings, now);
  });
  if (!found) return refuse(name, "there is no such target");
  return {};
}

PROBEKIT_DECL bool Monitor::remove(std::string_view name) {
  // The callback that this waits for may destroy the monitor.
  const std::shared_ptr<Engine> engine = engine_;
  Settings removed;
  auto lock = engine->lock();
  const std::string own_name{name};  // `name` may view the target's own.
  Entry* const entry = engine->targets().find(name);
  if (entry != nullptr) {
    engine->begin_change();
    removed = engine->targets().erase(*entry);
  }
  engine->events().await_silence(lock, own_name);
  return entry != nullptr;
}

PROBEKIT_DECL bool Monitor::release(std::string_view name) {
  return change(name, [](Entry& entry, TimePoint now) { return entry.state.release(now); });
}

PROBEKIT_DECL bool Monitor::mark_terminating(std::string_view name) {
  return change(name, [](Entry& entry, TimePoint now) { return entry.state.terminate(now); });
}

PROBEKIT_DECL bool Monitor::mark_stopped(std::string_view name) {
  return change(name, [](Entry& entry, TimePoint now) { return entry.state.stop(now); });
}

PROBEKIT_DECL bool Monitor::mark_restarted(std::string_view name, Start start) {
  return change(name, [&](Entry& entry, TimePoint now) {
    return engine_->targets().start(entry, start, now);
  });
}

PROBEKIT_DECL bool Monitor::trigger(std::string_view name, ProbeKind kind) {
  bool triggered = false;
  change(name, [&](Entry& entry, TimePoint now) {
    const auto& probe = entry.settings.probes.at(detail::monitoring::index_of(kind));
    triggered = probe && probe->worker.is_open();
    if (triggered) probe->worker.trigger(now);
    return detail::monitoring::Changes{};
  });
  return triggered;
}

PROBEKIT_DECL Expected<void> Monitor::eject(std::string_view name, Duration length) {
  const std::string fault = detail::duration_fault("an ejection", length, Duration::zero());
  if (!fault.empty()) return refuse(name, fault);
  bool has_probe = false;
  const bool found = change(name, [&](Entry& entry, TimePoint now) {
    has_probe = readiness_of(entry) != nullptr;
    if (!has_probe) return detail::monitoring::Changes{};
    return engine_->targets().eject(entry, now, now + length);
  });
  if (!found) return refuse(name, "there is no such target");
  if (!has_probe) return refuse(name, "it has no readiness probe to bring it back");
  return {};
}

PROBEKIT_DECL std::optional<TargetHandle> Monitor::handle(std::string_view name) {
  detail::monitoring::EngineRef engine{engine_};
  const auto lock = engine_->lock();
  Entry* const entry = engine_->targets().find(name);
  if (entry == nullptr) return std::nullopt;
  if (!entry->handles) {
    entry->handles = std::make_shared<detail::monitoring::Traffic>(std::move(engine), *entry);
    publish(*entry);
  }
  return TargetHandle{entry->handles};
}

PROBEKIT_DECL std::optional<TargetSnapshot> Monitor::snapshot(std::string_view name) const {
  const auto lock = engine_->lock();
  const Entry* const entry = engine_->targets().find(name);
  if (entry == nullptr) return std::nullopt;
  return detail::monitoring::take_snapshot(*entry, engine_->now());
}

PROBEKIT_DECL std::vector<TargetSnapshot> Monitor::snapshot() const {
  auto lock = engine_->lock();
  std::vector<TargetSnapshot> targets = engine_->targets().snapshot(engine_->now());
  lock.unlock();
  std::sort(targets.begin(), targets.end(),
            [](const TargetSnapshot& a, const TargetSnapshot& b) { return a.name < b.name; });
  return targets;
}

PROBEKIT_DECL std::size_t Monitor::size() const {
  const auto lock = engine_->lock();
  return engine_->targets().size();
}

PROBEKIT_DECL MonitorStatus Monitor::status() const { return engine_->status(); }

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
