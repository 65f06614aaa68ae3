#include <array>
#include <cstddef>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "model.hpp"
#include "rig.hpp"
#include "support/catch.hpp"

namespace monitor_test {

using namespace monitor_rig;

namespace {

/// Does the same random things to a monitor and to the model.
class Trial {
 public:
  explicit Trial(unsigned seed) : random_{seed} {
    rig_.on_change = [this](const pk::Transition& transition) {
      note(transition.kind, std::string{to_string(transition.change)});
    };
    rig_.on_attempt = [this](const pk::AttemptReport& report) {
      note(report.kind, rig_.log.substr(rig_.log.size() - 2));
    };
    add();
    rig_.clock.advance(0s);
    model_->run();
  }

  void run(int milliseconds) {
    for (int i = 0; i < milliseconds; ++i) {
      if (below(20) == 0) act();
      rig_.clock.advance(0s);
      model_->run();
      rig_.clock.advance(1ms);
      model_->next_millisecond();
      const pk::TargetSnapshot app = rig_.app();
      if (model_->state() != std::array{app.started, app.live, app.ready}) break;
    }
    REQUIRE(actual_ == expected_);
    REQUIRE(now() == milliseconds);
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  int now() const { return static_cast<int>(rig_.clock.elapsed() / 1ms); }

  void note(pk::ProbeKind kind, const std::string& text) {
    actual_.at(static_cast<std::size_t>(kind)).push_back(std::to_string(now()) + " " + text);
  }

  Plan random_plan(pk::ProbeKind kind) {
    Plan plan{.delay = below(2) * below(15),
              .period = 1 + below(8),
              .fast = kind == pk::ProbeKind::liveness ? 0 : below(2) * below(4),
              .successes = kind == pk::ProbeKind::readiness ? 1 + below(3) : 1,
              .failures = 1 + below(4),
              .steps = std::vector<Step>(150)};
    for (Step& step : plan.steps) {
      step = {std::string{"SSSFFFUU"}.at(random_() % 8), 1ms * below(2) * below(6)};
    }
    return plan;
  }

  void add() {
    Plans plans;
    probes_ = {};
    for (const pk::ProbeKind kind : pk::probe_kinds) {
      if (below(4) == 0) continue;
      const Plan& plan = plans.at(static_cast<std::size_t>(kind)).emplace(random_plan(kind));
      probes_[kind] = pk::Probe{.handler = Script{plan.steps},
                                .initial_delay = 1ms * plan.delay,
                                .period = 1ms * plan.period,
                                .success_threshold = plan.successes,
                                .failure_threshold = plan.failures,
                                .fast_period = 1ms * plan.fast};
    }
    REQUIRE(rig_.add(probes_));
    model_.emplace(std::move(plans), expected_, now()).start(pk::Phase::running);
  }

  void act() {
    using enum pk::Phase;
    pk::Monitor& monitor = *rig_.monitor;
    const int choice = below(16);
    if (choice < 5) {
      monitor.mark_restarted("app", choice == 0 ? pk::Start::held : pk::Start::now);
      model_->start(choice == 0 ? held : running);
    } else if (choice < 7) {
      monitor.release("app");
      if (model_->phase() == held) model_->enter(running);
    } else if (choice < 10) {
      const std::size_t which = random_() % 3;
      monitor.trigger("app", pk::probe_kinds.at(which));
      model_->trigger(which);
    } else if (choice < 13) {
      REQUIRE(rig_.replace(probes_));  // A reload that changes nothing must change nothing.
    } else if (choice == 13) {
      monitor.mark_terminating("app");
      if (model_->phase() != stopped) model_->enter(terminating);
    } else if (choice == 14) {
      monitor.mark_stopped("app");
      model_->enter(stopped);
    } else {
      monitor.remove("app");
      add();
    }
  }

  std::mt19937 random_;
  Logs actual_;
  Logs expected_;
  Rig rig_{{.slack = 0s}};
  pk::Probes probes_;
  std::optional<Model> model_;
};

}  // namespace

TEST_CASE("The monitor agrees with a plain model over random results, restarts and removals") {
  for (unsigned seed = 1; seed <= 100; ++seed) {
    CAPTURE(seed);
    Trial{seed}.run(400);
  }
}

}  // namespace monitor_test
