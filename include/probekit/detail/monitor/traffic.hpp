#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <probekit/detail/monitor/engine.hpp>
#include <probekit/detail/monitor/engine_ref.hpp>
#include <probekit/detail/monitor/entry.hpp>
#include <probekit/detail/monitor/handle_state.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// Takes the results of one target's real traffic to its readiness probe.
class Traffic final : public HandleState {
 public:
  Traffic(EngineRef engine, Entry& entry)
      : engine_{std::move(engine)}, entry_{entry.weak_from_this()} {}

  bool report(const Result& result) override {
    bool has_probe = false;
    engine_.use([&](Engine& engine, const Lock& /*held*/) {
      const std::shared_ptr<Entry> entry = entry_.lock();
      ScheduledProbe* const probe = entry && !entry->removed ? readiness_of(*entry) : nullptr;
      has_probe = probe != nullptr;
      if (has_probe) count(engine, *probe, result);
    });
    return has_probe;
  }

 private:
  static void count(Engine& engine, ScheduledProbe& probe, const Result& result) {
    const TimePoint now = engine.now();
    const std::optional<Outcome> outcome = outcome_of(result.status);
    if (!outcome || now < probe.worker.open_since()) return;

    // What can fail comes first, so that no change goes untold.
    JudgedAttempt judged{.kind = probe.kind, .result = result};
    engine.events().reserve();
    const TimePoint due = probe.worker.due();
    collect_successes(probe);
    judged.judgement = probe.worker.report(*outcome, result, now);
    const Changes changes = probe.entry->state.apply(probe.kind, judged.judgement, now);
    if (changes.size() == 0 && probe.worker.due() == due) return;  // No need to wake the engine.
    engine.events().push(*probe.entry, changes, std::move(judged));
    engine.end_change(*probe.entry, {});
    engine.begin_change();
  }

  EngineRef engine_;
  std::weak_ptr<Entry> entry_;
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
