#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/monitor.hpp>
#include <probekit/testing/scripted_strategy.hpp>
#include <probekit/testing/virtual_clock.hpp>
#include <probekit/timer.hpp>

namespace monitor_rig {

namespace pk = probekit;
using namespace std::chrono_literals;

/// One try: (S)uccess, (W)arning, (F)ailure, (U)nknown, a kubelet's (E)rror, or (H)ang.
struct Step {
  char letter{'S'};
  pk::Duration takes{};
};

inline pk::Result result_for(char letter) {
  if (letter == 'S') return pk::Result::success();
  if (letter == 'W') return pk::Result::warning(pk::Reason::redirect, "moved");
  if (letter == 'F') return pk::Result::failure(pk::Reason::refused, "nobody there");
  if (letter == 'E') return pk::Result::unknown(pk::Reason::unknown_port, "no such port");
  return pk::Result::unknown(pk::Reason::out_of_resources, "no descriptors");
}

/// A `ScriptedStrategy` that is written in letters, and knows who still holds it.
class Script {
 public:
  explicit Script(const std::vector<Step>& steps) { play(steps); }

  explicit Script(const std::string& letters, pk::Duration takes = {}) {
    std::vector<Step> steps;
    steps.reserve(letters.size());
    for (const char letter : letters) steps.push_back({letter, takes});
    play(steps);
  }

  std::vector<pk::TimePoint> starts() const { return strategy_.attempt_times(); }
  std::size_t interruptions() const { return strategy_.interruptions(); }
  /// The copies and prepared checks that exist beside this object.
  long users() const { return token_.use_count() - 1; }

  pk::PreparedCheck prepare(const pk::Setup& setup) const {
    return [check = strategy_.prepare(setup), token = token_](const pk::Attempt& attempt) {
      check(attempt);
    };
  }

 private:
  void play(const std::vector<Step>& steps) const {
    std::vector<pk::testing::ScriptedStrategy::Step> script;
    script.reserve(steps.size());
    for (const auto& [letter, takes] : steps) {
      script.emplace_back(result_for(letter), letter == 'H' ? pk::no_deadline : takes);
    }
    strategy_.play(std::move(script));
  }

  pk::testing::ScriptedStrategy strategy_;
  std::shared_ptr<int> token_ = std::make_shared<int>();
};

/// A strategy that passes at once and keeps nothing, so it is safe on any thread.
struct Passes {
  pk::PreparedCheck prepare(const pk::Setup& /*setup*/) const {
    return [](const pk::Attempt& attempt) { attempt.finish(pk::Result::success()); };
  }
};

/// A probe with a timeout so long that it plays no part.
inline pk::Probe every(pk::Duration period, const Script& script, int failure_threshold = 3) {
  return {
      .handler = script, .period = period, .timeout = 1h, .failure_threshold = failure_threshold};
}

/// Runs on the real clock until `done`, carrying on after `bad_alloc` as an agent would.
template <class Condition>
bool survive_until(asio::io_context& io, Condition done) {
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  while (!done() && !io.stopped() && std::chrono::steady_clock::now() < deadline) {
    try {
      io.run_one_until(deadline);
    } catch (const std::bad_alloc&) {
      continue;
    }
  }
  return done();
}

/// A monitor on the virtual clock, and a log of its callbacks in the style of the kubelet's
/// recorded timelines: "2s liveness:F, 2s [liveness_failed]". A `+` marks an extra attempt.
struct Rig {
  explicit Rig(pk::MonitorOptions options = {}) {
    options.on_change = [this](const pk::Transition& transition) {
      note("[" + std::string{to_string(transition.change)} + "]");
      transitions.push_back(transition);
      if (on_change) on_change(transition);
    };
    options.on_attempt = [this](const pk::AttemptReport& report) {
      const char letter = std::string{"SWFU"}.at(static_cast<std::size_t>(report.result.status));
      note(std::string{to_string(report.kind)} + (report.extra ? '+' : ':') + letter);
      results.push_back(report.result);
      if (on_attempt) on_attempt(report);
    };
    monitor.emplace(io.get_executor(), std::move(options));
  }

  /// Adds the target "app".
  bool add(const pk::Probes& probes, pk::Start start = pk::Start::now) {
    return static_cast<bool>(monitor->add("app", {}, probes, start));
  }

  bool replace(const pk::Probes& probes) {
    return static_cast<bool>(monitor->replace("app", {}, probes));
  }

  pk::TargetSnapshot app() const { return monitor->snapshot("app").value(); }

  /// Runs until `time` after the start, and returns what was logged since the last call.
  std::string run_to(pk::Duration time) {
    clock.advance(time - clock.elapsed());
    return std::exchange(log, {});
  }

  /// When the script's tries began.
  std::string starts(const Script& script) const {
    std::string text;
    for (const pk::TimePoint start : script.starts()) {
      text += text.empty() ? "" : " ";
      text += pk::format_duration(start - (clock.now() - clock.elapsed()));
    }
    return text;
  }

  /// Plays an agent whose restarts take no time.
  void restart_on_failure() {
    on_change = [this](const pk::Transition& transition) {
      if (transition.change == pk::Change::liveness_failed ||
          transition.change == pk::Change::startup_failed) {
        monitor->mark_restarted(transition.name);
      }
    };
  }

  void note(const std::string& event) {
    log += (log.empty() ? "" : ", ") + pk::format_duration(clock.elapsed()) + " " + event;
  }

  asio::io_context io;
  pk::testing::VirtualClock clock{io};
  std::string log;
  std::vector<pk::Transition> transitions;
  std::vector<pk::Result> results;
  std::function<void(const pk::Transition&)> on_change;
  std::function<void(const pk::AttemptReport&)> on_attempt;
  std::optional<pk::Monitor> monitor;
};

}  // namespace monitor_rig
