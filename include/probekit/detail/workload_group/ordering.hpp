#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/supervisor/crash_loop.hpp>
#include <probekit/detail/supervisor/membership.hpp>
#include <probekit/detail/supervisor/restart_rules.hpp>
#include <probekit/detail/supervisor/wording.hpp>
#include <probekit/detail/workload_group/dependency_graph.hpp>
#include <probekit/duration.hpp>
#include <probekit/workload_group_events.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// One thing that a group must do.
struct GroupStep {
  enum class Action : std::uint8_t {
    start,     // Begin to supervise the member.
    give_up,   // Tell that it can never start.
    stop,      // Begin its termination, but hold back the signal.
    signal,    // Its turn for the signal has come.
    kill,      // SIGKILL, now.
    back_off,  // Tell that the restart of all, which it asked for, is delayed.
    reset,     // All have ended, and await their start again.
    finish,
  };

  Action action{};
  std::size_t member{};
};

/// When a group's members start and stop, and what their states add up to. It reads no clock and
/// does no I/O: it is told how the members stand, and is asked for steps until it has none.
class Ordering {
 public:
  Ordering(DependencyGraph members, TimePoint deadline)
      : graph_(std::move(members)), deadline_(deadline) {
    for (const DependencyGraph::Node& node : graph_.nodes) {
      members_.push_back({.crash_loop = CrashLoop{node.back_off}});
    }
  }

  const DependencyGraph& graph() const noexcept { return graph_; }
  bool is_waiting(std::size_t i) const noexcept { return members_[i].stage < Stage::supervised; }
  bool is_supervised(std::size_t i) const noexcept {
    return members_[i].stage == Stage::supervised;
  }
  bool has_completed(std::size_t i) const noexcept {
    return members_[i].stage == Stage::ended && is_success(members_[i].exit);
  }
  /// Neither stopping nor restarting all.
  bool is_steady() const noexcept { return mode_ == Mode::steady; }
  const Exit& exit_of(std::size_t i) const noexcept { return members_[i].exit; }
  Duration delay() const noexcept { return delay_; }

  /// When there may be a step though nothing has happened.
  TimePoint wake() const noexcept {
    if (mode_ == Mode::restarting && !any_supervised()) return (std::min)(deadline_, resume_at_);
    return mode_ < Mode::stopping ? deadline_ : (TimePoint::max)();
  }

  void observe(std::size_t i, MemberState state) noexcept {
    members_[i].state = state;
    if (state.attempted) members_[i].has_run = true;
  }

  /// The member's supervision is over.
  void ended(std::size_t i, Exit exit) { end(i, Stage::ended, std::move(exit)); }

  /// The step that was to start it has come to nothing.
  void refused(std::size_t i, Exit exit) { end(i, Stage::doomed, std::move(exit)); }

  /// It has ended with a code for which a rule restarts every member.
  void restart_all(std::size_t i, Exit exit, TimePoint now) {
    if (is_steady()) {
      mode_ = Mode::restarting;
      delay_ = members_[i].crash_loop.next_delay(now - members_[i].started_at);
      resume_at_ = later(now, delay_);
      if (delay_ != Duration::zero()) backing_off_ = i;
    }
    ended(i, std::move(exit));
  }

  /// Has a member that has ended start again, waiting for nothing.
  void revive(std::size_t i) noexcept { members_[i].stage = Stage::revived; }

  /// Members that are stopping already are told again, as their grace period may be shorter now.
  void stop() noexcept {
    mode_ = (std::max)(mode_, Mode::stopping);
    for (Member& member : members_) {
      if (member.told != Told::kill) member.told = Told::nothing;
    }
  }

  void kill() noexcept { mode_ = (std::max)(mode_, Mode::killing); }

  std::optional<GroupStep> next(TimePoint now) {
    if (mode_ == Mode::finished) return std::nullopt;
    if (const auto i = first([](const Member& one) { return one.stage == Stage::doomed; })) {
      members_[*i].stage = Stage::never_started;
      return GroupStep{Action::give_up, *i};
    }
    if (mode_ < Mode::stopping && now >= deadline_) {
      fail({.reason = Reason::timeout, .message = "the group was active longer than its deadline"});
    }
    if (is_steady() && only_sidecars_left()) stop();
    if (is_steady()) return next_start(now);
    if (backing_off_) return GroupStep{Action::back_off, *std::exchange(backing_off_, {})};
    if (any_supervised()) return mode_ == Mode::stopping ? next_stop() : next_kill();
    return mode_ == Mode::restarting ? reset(now) : finish();
  }

  GroupStatus status() const {
    if (failure_) return *failure_;
    if (mode_ == Mode::finished) return {.phase = GroupPhase::succeeded};
    bool ready = true;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const bool init = kind(i) == MemberKind::init;
      if (init ? !has_completed(i) : !members_[i].has_run) return {.phase = GroupPhase::pending};
      ready = ready && (init || members_[i].state.ready);
    }
    return {.phase = GroupPhase::running, .ready = ready};
  }

  /// The exit that stands for the whole group's.
  Exit exit() const {
    const std::optional<std::size_t> i = at_fault_ ? at_fault_ : first_unsuccessful();
    if (!i) return {};
    return is_waiting(*i) ? start_error("the group was stopped first") : members_[*i].exit;
  }

 private:
  using Action = GroupStep::Action;
  using Edge = DependencyGraph::Edge;

  // The comparisons rely on the order of each.
  enum class Mode : std::uint8_t { steady, restarting, stopping, killing, finished };
  enum class Stage : std::uint8_t { waiting, revived, supervised, ended, doomed, never_started };
  enum class Told : std::uint8_t { nothing, stop, signal, kill };

  struct Member {
    CrashLoop crash_loop;  // Of the restarts of all that it asks for.
    Stage stage = Stage::waiting;
    Told told = Told::nothing;
    MemberState state{};
    bool has_run = false;  // Its first start is over. Only a restart of all undoes that.
    TimePoint started_at{};
    Exit exit{};
  };

  MemberKind kind(std::size_t i) const noexcept { return graph_.nodes[i].kind; }
  const std::string& name(std::size_t i) const noexcept { return graph_.nodes[i].name; }

  template <class Test>
  std::optional<std::size_t> first(Test test) const noexcept {
    const auto found = std::find_if(members_.begin(), members_.end(), test);
    if (found == members_.end()) return std::nullopt;
    return static_cast<std::size_t>(found - members_.begin());
  }

  bool any_supervised() const noexcept {
    return first([](const Member& one) { return one.stage == Stage::supervised; }).has_value();
  }

  bool only_sidecars_left() const noexcept {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (kind(i) != MemberKind::sidecar && members_[i].stage < Stage::ended) return false;
    }
    return true;
  }

  std::optional<std::size_t> first_unsuccessful() const noexcept {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (kind(i) != MemberKind::sidecar && !has_completed(i)) return i;
    }
    return std::nullopt;
  }

  bool holds(const Edge& edge) const noexcept {
    const Member& other = members_[edge.member];
    if (edge.until == Until::attempted) return other.state.attempted || other.stage == Stage::ended;
    if (has_completed(edge.member)) {
      return edge.until != Until::ready || kind(edge.member) == MemberKind::init;
    }
    if (edge.until == Until::completed) return false;
    return other.state.started && (edge.until == Until::started || other.state.ready);
  }

  void end(std::size_t i, Stage stage, Exit how) {
    Member& member = members_[i];
    member.stage = stage;
    member.state = {};
    member.has_run = true;
    member.exit = std::move(how);
    if (!is_steady()) return;
    const std::optional<std::size_t> dependant = doom_dependants_of(i);
    const bool init_failed = kind(i) == MemberKind::init && !has_completed(i);
    if (!dependant && !init_failed && stage == Stage::ended) return;
    blame(i, dependant ? ", so " + name(*dependant) + " cannot start" : "");
  }

  /// Marks those that can never start now, at any remove. Gives the nearest.
  std::optional<std::size_t> doom_dependants_of(std::size_t cause) {
    const auto is_broken = [this](const Edge& edge) {
      return members_[edge.member].stage >= Stage::ended && !holds(edge);
    };
    std::optional<std::size_t> nearest;
    for (const std::size_t i : graph_.sorted) {
      const std::vector<Edge>& edges = graph_.nodes[i].depends_on;
      if (members_[i].stage != Stage::waiting) continue;
      if (std::none_of(edges.begin(), edges.end(), is_broken)) continue;
      members_[i].stage = Stage::doomed;
      members_[i].exit = start_error(
          concat({"it depends on ", name(cause), ", which ", describe_exit(exit_of(cause))}));
      if (!nearest) nearest = i;
    }
    return nearest;
  }

  void blame(std::size_t i, const std::string& consequence) {
    at_fault_ = i;
    const Exit how = exit();
    const Reason reason = how.error == Reason::none ? Reason::exit_code : how.error;
    fail({.reason = is_waiting(i) ? Reason::cancelled : reason,
          .member = name(i),
          .message = concat({name(i), " ", describe_exit(how), consequence})});
  }

  void fail(GroupStatus failure) noexcept {
    failure.phase = GroupPhase::failed;
    failure_ = std::move(failure);
    stop();
  }

  std::optional<GroupStep> next_start(TimePoint now) {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const std::vector<Edge>& edges = graph_.nodes[i].depends_on;
      const auto is_met = [this](const Edge& edge) { return holds(edge); };
      Member& member = members_[i];
      if (!is_waiting(i)) continue;
      if (member.stage != Stage::revived && !std::all_of(edges.begin(), edges.end(), is_met)) {
        continue;
      }
      member.stage = Stage::supervised;
      member.told = Told::nothing;
      member.started_at = now;
      return GroupStep{Action::start, i};
    }
    return std::nullopt;
  }

  /// Every termination begins before any signal is sent. A member's turn comes when nothing is left
  /// that waited for it, directly or through others.
  std::optional<GroupStep> next_stop() {
    if (const auto i = first_not_told(Told::stop)) return tell(*i, Told::stop, Action::stop);
    std::vector<bool> has_dependants(members_.size());
    std::vector<bool> is_needed(members_.size());
    for (std::size_t rank = graph_.sorted.size(); rank-- > 0;) {
      const std::size_t i = graph_.sorted[rank];
      if (is_supervised(i) && members_[i].told == Told::stop && !is_needed[i]) {
        return tell(i, Told::signal, Action::signal);
      }
      if (!is_supervised(i) && !has_dependants[i]) continue;
      for (const Edge& edge : graph_.nodes[i].depends_on) {
        has_dependants[edge.member] = true;
        if (edge.until != Until::attempted) is_needed[edge.member] = true;
      }
    }
    return std::nullopt;
  }

  std::optional<GroupStep> next_kill() noexcept {
    if (const auto i = first_not_told(Told::kill)) return tell(*i, Told::kill, Action::kill);
    return std::nullopt;
  }

  std::optional<std::size_t> first_not_told(Told told) const noexcept {
    return first(
        [told](const Member& one) { return one.stage == Stage::supervised && one.told < told; });
  }

  GroupStep tell(std::size_t i, Told told, Action action) noexcept {
    members_[i].told = told;
    return {action, i};
  }

  std::optional<GroupStep> reset(TimePoint now) noexcept {
    if (now < resume_at_) return std::nullopt;
    mode_ = Mode::steady;
    for (Member& member : members_) {
      member.stage = Stage::waiting;
      member.has_run = false;
    }
    return GroupStep{Action::reset, 0};
  }

  std::optional<GroupStep> finish() {
    if (const auto i = first_unsuccessful(); i && !failure_) blame(*i, {});
    mode_ = Mode::finished;
    return GroupStep{Action::finish, 0};
  }

  DependencyGraph graph_;
  std::vector<Member> members_;
  std::optional<GroupStatus> failure_;
  std::optional<std::size_t> at_fault_;
  std::optional<std::size_t> backing_off_;  // Until it has been told.
  TimePoint deadline_;
  TimePoint resume_at_{};
  Duration delay_{};
  Mode mode_ = Mode::steady;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
