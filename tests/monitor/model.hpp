#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rig.hpp"

// A plain model of one target. It looks at every millisecond, as the kubelet's worker looks at
// every tick, and shares no code with the monitor.

namespace monitor_test {

using namespace monitor_rig;

inline constexpr int nobody = -1;
enum Which : std::size_t { startup_probe, liveness_probe, readiness_probe };

struct Plan {
  int delay{};
  int period{};
  int fast{};
  int successes{};
  int failures{};
  std::vector<Step> steps;
};

using Plans = std::array<std::optional<Plan>, 3>;
/// One log a probe, since the order of two probes within an instant is not promised.
using Logs = std::array<std::vector<std::string>, 3>;

class Model {
 public:
  Model(Plans plans, Logs& logs, int now) : plans_{std::move(plans)}, logs_{&logs}, now_{now} {
    for (Prober& prober : probers_) prober.anchor = now;
  }

  void start(pk::Phase phase) {
    enter(pk::Phase::stopped);
    failed_ = false;
    started_at_ = liveness_after_ = now_;
    enter(phase);
  }

  void enter(pk::Phase phase) {
    phase_ = phase;
    if (phase == pk::Phase::stopped) started_ = false;
    settle();
  }

  void trigger(std::size_t which) { probers_.at(which).triggered = probers_.at(which).active; }

  void next_millisecond() {
    ++now_;
    for (std::size_t which = 0; which < 3; ++which) {
      if (probers_.at(which).active && is_tick(which, now_)) probers_.at(which).tick = true;
    }
    run();
  }

  void run() {
    for (std::size_t which = 0; which < 3; ++which) {
      while (finish(which) || begin(which)) settle();
    }
  }

  pk::Phase phase() const { return phase_; }
  std::array<bool, 3> state() const {
    return {started_, !failed_ && phase_ != pk::Phase::stopped, ready_};
  }

 private:
  struct Prober {
    int anchor{};
    bool active{};
    bool tick{};
    bool triggered{};
    int extra_at{nobody};
    int ends_at{nobody};
    bool on_tick{};
    int tries{};
    std::size_t next_step{};
    char letter{};
    char last{};
    int streak{};
  };

  bool is_tick(std::size_t which, int time) const {
    const Plan& plan = *plans_.at(which);
    const int anchor = probers_.at(which).anchor;
    return time > anchor && (time - anchor) % plan.period == 0 &&
           time - started_at_ >= plan.delay && (which != liveness_probe || time > liveness_after_);
  }

  void note(std::size_t which, const std::string& text) {
    logs_->at(which).push_back(std::to_string(now_) + " " + text);
  }

  void set_ready(bool ready) {
    if (ready != ready_) note(readiness_probe, ready ? "ready" : "not_ready");
    ready_ = ready;
  }

  bool passing(std::size_t which) const { return which == readiness_probe ? ready_ : started_; }

  void settle() {
    const bool running = phase_ == pk::Phase::running && !failed_;
    if (running && !started_ && !plans_[startup_probe]) {
      started_ = true;
      note(startup_probe, "started");
    }
    if (!started_ || !plans_[readiness_probe]) set_ready(started_);
    activate(startup_probe, running && !started_);
    activate(liveness_probe, running && started_);
    activate(readiness_probe, started_);
  }

  void activate(std::size_t which, bool active) {
    Prober& prober = probers_.at(which);
    if (!plans_.at(which) || active == prober.active) return;
    prober.active = active;
    prober.tick = prober.triggered = false;
    prober.ends_at = prober.extra_at = nobody;
    if (!active || which == liveness_probe) return;
    prober.extra_at = std::max(now_, started_at_ + plans_.at(which)->delay);
    if (which == readiness_probe) prober.anchor = prober.extra_at;
  }

  bool begin(std::size_t which) {
    Prober& prober = probers_.at(which);
    const bool extra = prober.extra_at != nobody && prober.extra_at <= now_;
    if (prober.ends_at != nobody || !(prober.tick || prober.triggered || extra)) return false;
    prober.on_tick = prober.tick;
    prober.tick = prober.triggered = false;
    if (extra) prober.extra_at = nobody;
    prober.tries = 0;
    try_once(which);
    return true;
  }

  void try_once(std::size_t which) {
    Prober& prober = probers_.at(which);
    const std::vector<Step>& steps = plans_.at(which)->steps;
    const Step& step = steps.at(std::min(prober.next_step++, steps.size() - 1));
    ++prober.tries;
    prober.letter = step.letter;
    prober.ends_at = now_ + static_cast<int>(step.takes / 1ms);
  }

  bool finish(std::size_t which) {
    Prober& prober = probers_.at(which);
    if (prober.ends_at != now_) return false;
    if (prober.letter == 'U' && prober.tries < 3) {
      try_once(which);
      return true;
    }
    prober.ends_at = nobody;
    note(which, std::string{prober.on_tick ? ':' : '+', prober.letter});
    if (prober.letter == 'S' || (prober.letter == 'F' && prober.on_tick)) {
      count(which);
    } else if (prober.letter == 'F' && prober.last == 'S' && !passing(which)) {
      prober.streak = 0;
    }
    const Plan& plan = *plans_.at(which);
    if (passing(which)) {
      prober.extra_at = nobody;
    } else if (plan.fast != 0 && now_ - started_at_ >= plan.delay) {
      prober.extra_at = now_ + plan.fast;
    }
    return true;
  }

  void count(std::size_t which) {
    Prober& prober = probers_.at(which);
    const bool success = prober.letter == 'S';
    prober.streak = prober.letter == prober.last ? prober.streak + 1 : 1;
    prober.last = prober.letter;
    if (prober.streak < (success ? plans_.at(which)->successes : plans_.at(which)->failures))
      return;
    if (which == readiness_probe) {
      set_ready(success);
    } else if (!success) {
      failed_ = true;
      prober.streak = 0;
      note(which, which == startup_probe ? "startup_failed" : "liveness_failed");
    } else if (which == startup_probe) {
      started_ = true;
      prober.streak = 0;
      note(which, "started");
      liveness_after_ = now_;
      const bool kubelet_knows = prober.on_tick || prober.tick;
      while (!kubelet_knows && !is_tick(which, ++liveness_after_)) continue;
    }
  }

  Plans plans_;
  Logs* logs_;
  std::array<Prober, 3> probers_{};
  int now_;
  int started_at_{};
  int liveness_after_{};
  pk::Phase phase_{pk::Phase::stopped};
  bool started_{};
  bool ready_{};
  bool failed_{};
};

}  // namespace monitor_test
