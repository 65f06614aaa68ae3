#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/monitor/engine.hpp>
#include <probekit/detail/supervisor/launch.hpp>
#include <probekit/detail/supervisor/supervisor_impl.hpp>
#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/detail/workload_group/callbacks.hpp>
#include <probekit/detail/workload_group/ordering.hpp>
#include <probekit/monitor.hpp>
#include <probekit/timer.hpp>
#include <probekit/workload_group_types.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Carries out the steps of an `Ordering`, with a `SupervisorImpl` for each member. Whatever
/// happens only asks for a `sync`, which looks at them all. Like them, it is owned by a pending
/// wait from `start` to the end, and posts every event on its own.
class GroupImpl : public std::enable_shared_from_this<GroupImpl> {
 public:
  struct Member {
    Workload workload{};
    Command command{};
    /// The latest; null before the first start.
    std::shared_ptr<SupervisorImpl> supervisor{};
  };

  /// What being a member changes about a workload.
  static Expected<Member> make_member(GroupMember plan, const GroupOptions& options) {
    Workload& workload = plan.workload;
    workload.target.name = name_of(workload);
    workload.contain = true;
    if (options.on_line) workload.output = OutputMode::capture;
    if (plan.kind == MemberKind::sidecar) workload.restart_policy = RestartPolicy::always;
    Expected<Command> command = command_of(workload);
    if (!command) return member_error(workload.target.name, command.error().message);
    return Member{.workload = std::move(workload), .command = std::move(*command)};
  }

  GroupImpl(std::shared_ptr<Monitor> monitor, std::shared_ptr<GroupCallbacks> callbacks,
            std::vector<Member> members, DependencyGraph graph, Duration deadline, AnyRunner runner)
      : executor_(monitor->get_executor()),
        monitor_(std::move(monitor)),
        callbacks_(std::move(callbacks)),
        runner_(member_runner(std::make_shared<AnyRunner>(std::move(runner)), callbacks_)),
        members_(std::move(members)),
        keep_alive_(executor_),
        timer_(executor_),
        ordering_(std::move(graph), later(now(), deadline)) {
    for (const Member& member : members_) {
      usual_grace_ = (std::max)(usual_grace_, member.workload.termination_grace);
    }
  }

  void start() {
    publish();
    hold_all();
    keep_alive_.expires_after(no_deadline);
    keep_alive_.async_wait([owner = shared_from_this()](AsioErrorCode) {});
    request_sync();
  }

  void stop(const StopOptions& options) {
    const Duration grace = options.grace.value_or(usual_grace_);
    stop_.grace = (std::min)(grace, stop_.grace.value_or(grace));
    if (options.signal) stop_.signal = options.signal;
    ordering_.stop();
    request_sync();
  }

  void kill() {
    ordering_.kill();
    request_sync();
  }

  /// The member's supervisor, which may have finished; an error while it awaits its start.
  Expected<std::shared_ptr<SupervisorImpl>> find(std::string_view member) const {
    const auto found = ordering_.graph().positions.find(member);
    if (found == ordering_.graph().positions.end()) return Error{"there is no such member"};
    const std::size_t i = found->second;
    if (ordering_.is_waiting(i) || !members_[i].supervisor) return Error{"it has not started yet"};
    return members_[i].supervisor;
  }

  Expected<void> restart(std::string_view member, const StopOptions& options) {
    const auto supervisor = find(member);
    if (!supervisor) return supervisor.error();
    const std::size_t i = ordering_.graph().positions.find(member)->second;
    observe();
    if (!ordering_.is_steady()) return Error{"the group is stopping"};
    if (ordering_.is_supervised(i)) return (*supervisor)->restart(options);
    ordering_.revive(i);
    request_sync();
    return {};
  }

  /// The group is going.
  void abandon() {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const std::shared_ptr<SupervisorImpl>& supervisor = members_[i].supervisor;
      if (supervisor && !supervisor->finished()) supervisor->abandon();
      monitor_->remove(name(i));
    }
    finish(cancelled_exit());
  }

  bool finished() const noexcept { return finished_; }
  ExitHandlers& exit_handlers() noexcept { return exit_handlers_; }

  void on_attempt(const AttemptReport& report) const {
    if (const auto supervisor = find(report.name)) (*supervisor)->on_attempt(report);
  }

  void on_change(const Transition& transition) const {
    if (const auto supervisor = find(transition.name)) (*supervisor)->on_change(transition);
  }

 private:
  using Action = GroupStep::Action;

  TimePoint now() const noexcept { return timer_.now(); }
  const std::string& name(std::size_t i) const noexcept { return ordering_.graph().nodes[i].name; }
  bool is_init(std::size_t i) const noexcept {
    return ordering_.graph().nodes[i].kind == MemberKind::init;
  }

  void request_sync() {
    if (sync_requested_) return;
    asio::post(executor_, [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->sync();
    });
    sync_requested_ = true;
  }

  /// One step at a time, so that after an exception from the user's code the rest are still to
  /// come.
  void sync() {
    sync_requested_ = false;
    on_unwind(
        [this] {
          while (!finished_) {
            observe();
            const std::optional<GroupStep> step = ordering_.next(now());
            if (!step) return rest();
            perform(step->action, step->member);
          }
        },
        [this] { request_sync(); });
  }

  void observe() {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (!ordering_.is_supervised(i)) continue;
      const SupervisorImpl& supervisor = *members_[i].supervisor;
      if (!supervisor.finished()) {
        ordering_.observe(i, supervisor.member_state());
      } else if (supervisor.supervision().restarts_group()) {
        ordering_.restart_all(i, supervisor.last_exit(), now());
      } else {
        ordering_.ended(i, supervisor.last_exit());
        // It has done its work, and must not count as a target that is down.
        if (is_init(i) && ordering_.has_completed(i)) monitor_->remove(name(i));
      }
    }
  }

  void perform(Action action, std::size_t i) {
    const Member& member = members_[i];
    switch (action) {
      case Action::start:
        return start_member(i);
      case Action::give_up:
        monitor_->mark_stopped(name(i));
        return tell(Wording{member.workload.target}.exited(ordering_.exit_of(i)), i);
      case Action::stop:
        return member.supervisor->stop({stop_.signal, stop_.grace.value_or(usual_grace_)},
                                       SignalTurn::when_told);
      case Action::signal:
        return member.supervisor->take_turn();
      case Action::kill:
        return member.supervisor->kill();
      case Action::back_off:
        return tell(Wording{member.workload.target}.backing_off(ordering_.delay()), i);
      case Action::reset:
        return hold_all();
      case Action::finish:
        publish();
        return finish(ordering_.exit());
    }
  }

  void start_member(std::size_t i) {
    Member& member = members_[i];
    const Membership membership{
        .in_group = true, .init = is_init(i), .restarts = member.supervisor ? restarts(i) + 1 : 0};
    on_unwind(
        [&] {
          hold(i);
          member.supervisor = std::make_shared<SupervisorImpl>(
              monitor_, member_callbacks(), member.workload, member.command, runner_, membership);
        },
        [&] { ordering_.refused(i, start_error("exception", Reason::agent_error)); });
    member.supervisor->start();
  }

  std::shared_ptr<SupervisorCallbacks> member_callbacks() {
    auto member = std::make_shared<SupervisorCallbacks>();
    member->options.on_event = [group = callbacks_](const Event& event) { group->tell(event); };
    member->on_progress = [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->request_sync();
    };
    return member;
  }

  /// A member that awaits its start is a target that is live, but not ready.
  void hold(std::size_t i) {
    if (monitor_->mark_restarted(name(i), Start::held)) return;
    const Workload& workload = members_[i].workload;
    // It cannot fail: the plan has been validated.
    monitor_->add(name(i), workload.target, workload.probes, Start::held);
  }

  void hold_all() {
    for (std::size_t i = 0; i < members_.size(); ++i) hold(i);
  }

  std::uint64_t restarts(std::size_t i) const noexcept {
    return members_[i].supervisor ? members_[i].supervisor->supervision().restarts() : 0;
  }

  void tell(Event event, std::size_t i) {
    event.restarts = restarts(i);
    asio::post(executor_, [group = callbacks_, told = std::move(event)] { group->tell(told); });
  }

  /// There are no more steps for now.
  void rest() {
    publish();
    timer_.expires_at(ordering_.wake());
    if (ordering_.wake() == (TimePoint::max)()) return;
    timer_.async_wait([weak = weak_from_this()](AsioErrorCode error) {
      const auto self = weak.lock();
      if (self && !error) self->request_sync();
    });
  }

  void publish() {
    GroupStatus status = ordering_.status();
    MonitorAccess::engine(*monitor_)->set_group({status.phase, status.ready});
    if (status.phase == callbacks_->status.phase && status.ready == callbacks_->status.ready)
      return;
    asio::post(executor_, [group = callbacks_, status] {
      if (!group->dismissed && group->options.on_change) group->options.on_change(status);
    });
    callbacks_->status = std::move(status);
  }

  void finish(Exit exit) {
    finished_ = true;
    timer_.cancel();
    keep_alive_.cancel();
    callbacks_->last_exit = std::move(exit);
    exit_handlers_.complete_all(executor_, callbacks_->last_exit);
  }

  Executor executor_;
  std::shared_ptr<Monitor> monitor_;
  std::shared_ptr<GroupCallbacks> callbacks_;
  AnyRunner runner_;
  std::vector<Member> members_;
  Timer keep_alive_;
  Timer timer_;
  Ordering ordering_;
  ExitHandlers exit_handlers_;
  StopOptions stop_;
  Duration usual_grace_{};
  bool sync_requested_ = false;
  bool finished_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
