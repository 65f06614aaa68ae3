// Seeded random groups, judged by what their processes and the monitor show.

#include <map>
#include <random>
#include <set>

#include "rig.hpp"

namespace {

class RandomGroup : public GroupRig {
 public:
  explicit RandomGroup(unsigned seed) : random_(seed) {
    runner = pk::testing::FakeRunner{[this](const auto& spawned) { on_spawn(spawned); }};
    const unsigned size = 1 + below(7);
    for (unsigned i = 0; i < size; ++i) add_member(i == 0);
    for (unsigned i = size; i > 1; --i) std::swap(plan.members[i - 1], plan.members[below(i)]);
    if (one_in(8)) plan.active_deadline = Seconds(1 + below(40));
  }

  void play() {
    start();
    for (unsigned left = below(40); left > 0; --left) disturb();
    stop_and_judge();
  }

  /// How many first starts had something to wait for.
  int waits_judged = 0;

 private:
  using Seconds = std::chrono::seconds;
  static constexpr Seconds grace{10};
  static constexpr Seconds post_start{2};

  // Not a distribution, whose results differ between standard libraries.
  unsigned below(std::size_t bound) { return static_cast<unsigned>(random_() % bound); }
  bool one_in(unsigned odds) { return below(odds) == 0; }

  const pk::GroupMember& member(const std::string& name) const {
    return *std::find_if(plan.members.begin(), plan.members.end(),
                         [&](const auto& one) { return one.workload.target.name == name; });
  }

  std::vector<pk::GroupDependency> some_dependencies() {
    std::vector<pk::GroupDependency> chosen;
    for (const pk::GroupMember& other : plan.members) {
      const auto until = static_cast<pk::Until>(below(4));
      const bool endless = other.kind == pk::MemberKind::sidecar ||
                           (other.kind == pk::MemberKind::regular &&
                            other.workload.restart_policy == Policy::always);
      if (one_in(2) || (until == pk::Until::completed && endless)) continue;
      chosen.push_back({other.workload.target.name, until});
    }
    return chosen;
  }

  void add_member(bool first) {
    const std::string name = "m" + std::to_string(plan.members.size());
    const auto kind = static_cast<pk::MemberKind>(below(first ? 2 : 3));
    policy = static_cast<Policy>(below(3));
    pk::Workload& workload = add(name, some_dependencies(), kind);
    workload.target.name = name;
    workload.termination_grace = grace;
    if (one_in(3)) {
      const pk::Status status = one_in(5) ? pk::Status::failure : pk::Status::success;
      workload.lifecycle.post_start = always(status, post_start);
    }
    if (one_in(3)) workload.lifecycle.pre_stop = pk::Sleep{Seconds{below(15)}};
    if (one_in(4)) {
      workload.restart_rules = {
          {.action = static_cast<pk::RestartAction>(below(2)), .values = {2}}};
    }
    if (kind == pk::MemberKind::init) return;
    if (one_in(3)) workload.probes.startup = passing_after(Seconds{below(5)});
    if (one_in(3)) workload.probes.readiness = passing_after(Seconds{below(8)});
    if (one_in(10)) workload.probes.liveness = fatal_probe();
  }

  void disturb() {
    const std::string name = "m" + std::to_string(below(plan.members.size()));
    if (one_in(20)) {
      group->restart(name);
      advance();
    } else if (one_in(3) && is_running(name)) {
      const int code = one_in(2) ? 0 : static_cast<int>(1 + below(2));
      if (code == 0) succeeded_.insert(name);
      exit(name, code);
    } else {
      advance(std::chrono::milliseconds{below(4000)});
    }
  }

  bool is_running(const std::string& name) const {
    return first_start_.contains(name) && process(name).running();
  }

  bool is_terminating(const std::string& name) const {
    const auto target = group->monitor().snapshot(name);
    return target && target->phase == pk::Phase::terminating;
  }

  bool holds(const pk::GroupDependency& dependency) const {
    const std::string& name = dependency.name;
    if (!first_start_.contains(name)) return false;
    const pk::GroupMember& other = member(name);
    const bool is_init = other.kind == pk::MemberKind::init;
    const bool hook_over =
        !other.workload.lifecycle.post_start || clock.now() >= first_start_.at(name) + post_start;
    if (dependency.until == pk::Until::attempted) {
      return hook_over || !is_running(name) || restarted_.contains(name) || is_terminating(name);
    }
    if (succeeded_.contains(name)) return dependency.until != pk::Until::ready || is_init;
    if (dependency.until == pk::Until::completed || !is_running(name)) return false;
    const pk::TargetSnapshot target = *group->monitor().snapshot(name);
    if (dependency.until == pk::Until::ready) return target.ready;
    return is_init ? hook_over : target.started;
  }

  void on_spawn(const pk::testing::FakeProcess& spawned) {
    const std::string& name = spawned.command().target_name;
    CHECK_FALSE(stopped_);
    succeeded_.erase(name);
    if (!first_start_.emplace(name, clock.now()).second) {
      restarted_.insert(name);
      return;
    }
    for (const pk::GroupDependency& dependency : member(name).depends_on) {
      INFO(name << " waits for " << dependency.name);
      CHECK(holds(dependency));
      ++waits_judged;
    }
  }

  void stop_and_judge() {
    std::set<std::string> unordered;
    for (const auto& [name, time] : first_start_) {
      if (is_terminating(name)) unordered.insert(name);
    }
    stopped_ = true;
    stop();
    for (Seconds passed{}; passed < grace; ++passed) {
      for (const auto& [name, time] : first_start_) {
        if (is_running(name)) judge_signals_before(name, unordered);
      }
      const std::string name = "m" + std::to_string(below(plan.members.size()));
      if (is_running(name) && !process(name).signals().empty()) exit(name, 0);
      advance(1s);
    }
    advance(2s);
    CHECK(end);
    CHECK(phase() >= Phase::succeeded);
    for (const auto& each : runner.processes()) CHECK_FALSE(each.running());
  }

  /// While a member runs, what it waited for has had no signal from the group's stop.
  void judge_signals_before(const std::string& name, const std::set<std::string>& unordered) const {
    for (const pk::GroupDependency& dependency : member(name).depends_on) {
      if (dependency.until == pk::Until::attempted || unordered.contains(dependency.name)) continue;
      INFO(name << " still needs " << dependency.name);
      if (is_running(dependency.name)) CHECK(process(dependency.name).signals().empty());
    }
  }

  std::mt19937 random_;
  std::map<std::string, pk::TimePoint> first_start_;
  std::set<std::string> restarted_;
  std::set<std::string> succeeded_;  // Those whose latest process has exited with 0.
  bool stopped_ = false;
};

}  // namespace

TEST_CASE("in random groups nothing starts before what it waits for, and every stop ends") {
  int waits_judged = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    RandomGroup random{seed};
    random.play();
    waits_judged += random.waits_judged;
  }
  CHECK(waits_judged > 1000);
}
