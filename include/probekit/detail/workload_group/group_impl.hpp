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
#include <probekit/detail/util/scope_exit.hpp>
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
  GroupImpl(std::shared_ptr<Monitor> monitor, std::shared_ptr<GroupCallbacks> callbacks,
            GroupPlan plan, DependencyGraph graph, AnyRunner runner)
      : executor_(monitor->get_executor()),
        monitor_(std::move(monitor)),
        callbacks_(std::move(callbacks)),
        runner_(member_runner(std::make_shared<AnyRunner>(std::move(runner)), callbacks_)),
        plans_(std::move(plan.members)),
        supervisors_(plans_.size()),
        keep_alive_(executor_),
        timer_(executor_),
        ordering_(std::move(graph), later(now(), plan.active_deadline.value_or(no_deadline))) {
    for (const GroupMember& member : plans_) {
      usual_grace_ = std::max(usual_grace_, member.workload.termination_grace);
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
    stop_.grace = std::min(grace, stop_.grace.value_or(grace));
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
    if (ordering_.is_waiting(i) || !supervisors_[i]) return Error{"it has not started yet"};
    return supervisors_[i];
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
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      if (supervisors_[i] && !supervisors_[i]->finished()) supervisors_[i]->abandon();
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
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      if (!ordering_.is_supervised(i) || starting_ == i) continue;
      const SupervisorImpl& supervisor = *supervisors_[i];
      if (!supervisor.finished()) {
        ordering_.observe(i, supervisor.member_state());
      } else if (supervisor.supervision().restarts_group()) {
        ordering_.restart_all(i, supervisor.last_exit(), now());
      } else {
        ordering_.ended(i, supervisor.last_exit());
        // It has done its work, and must not count as a target that is down.
        const bool init = plans_[i].kind == MemberKind::init;
        if (init && ordering_.has_completed(i)) monitor_->remove(name(i));
      }
    }
  }

  void perform(Action action, std::size_t i) {
    switch (action) {
      case Action::start:
        return start_member(i);
      case Action::give_up:
        monitor_->mark_stopped(name(i));
        return tell(Wording{plans_[i].workload.target}.exited(ordering_.exit_of(i)), i);
      case Action::stop:
        return supervisors_[i]->stop({stop_.signal, stop_.grace.value_or(usual_grace_)},
                                     SignalTurn::when_told);
      case Action::signal:
        return supervisors_[i]->take_turn();
      case Action::kill:
        return supervisors_[i]->kill();
      case Action::back_off:
        return tell(Wording{plans_[i].workload.target}.backing_off(ordering_.delay()), i);
      case Action::reset:
        return hold_all();
      case Action::finish:
        publish();
        return finish(ordering_.exit());
    }
  }

  void start_member(std::size_t i) {
    Expected<void> made;
    starting_ = i;
    const ScopeExit done{[this] { starting_.reset(); }};
    on_unwind([&] { made = make_supervisor(i); },
              [&] { ordering_.refused(i, start_error("exception", Reason::agent_error)); });
    if (!made) return ordering_.refused(i, start_error(made.error().message));
    supervisors_[i]->start();
  }

  Expected<void> make_supervisor(std::size_t i) {
    const GroupMember& plan = plans_[i];
    Workload workload = plan.workload;
    if (plan.before_start) {
      if (Expected<void> filled = plan.before_start(workload); !filled) return filled;
      if (finished_) return Error{"the group has been destroyed"};
      if (Expected<void> valid = validate_member(workload, plan.kind); !valid) return valid;
      workload.target.name = name(i);
    }
    workload.contain = true;
    if (callbacks_->options.on_line) workload.output = OutputMode::capture;
    if (plan.kind == MemberKind::sidecar) workload.restart_policy = RestartPolicy::always;
    Expected<Command> command = command_of(workload);
    if (!command) return command.error();
    hold(i);
    if (plan.before_start) {
      Expected<void> replaced = monitor_->replace(name(i), workload.target, workload.probes);
      if (!replaced) return replaced;
    }
    const Membership membership{.in_group = true,
                                .init = plan.kind == MemberKind::init,
                                .restarts = supervisors_[i] ? restarts(i) + 1 : 0};
    supervisors_[i] = std::make_shared<SupervisorImpl>(monitor_, member_callbacks(), workload,
                                                       std::move(*command), runner_, membership);
    return {};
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
    const GroupMember& plan = plans_[i];
    // It cannot fail: the plan has been validated.
    monitor_->add(name(i), plan.workload.target,
                  plan.before_start ? Probes{} : plan.workload.probes, Start::held);
  }

  void hold_all() {
    for (std::size_t i = 0; i < plans_.size(); ++i) hold(i);
  }

  std::uint64_t restarts(std::size_t i) const noexcept {
    return supervisors_[i] ? supervisors_[i]->supervision().restarts() : 0;
  }

  void tell(Event event, std::size_t i) {
    event.restarts = restarts(i);
    asio::post(executor_, [group = callbacks_, told = std::move(event)] { group->tell(told); });
  }

  /// There are no more steps for now.
  void rest() {
    publish();
    timer_.expires_at(ordering_.wake());
    if (ordering_.wake() == TimePoint::max()) return;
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
  std::vector<GroupMember> plans_;
  /// The latest of each member; null before its first start.
  std::vector<std::shared_ptr<SupervisorImpl>> supervisors_;
  Timer keep_alive_;
  Timer timer_;
  Ordering ordering_;
  ExitHandlers exit_handlers_;
  StopOptions stop_;
  Duration usual_grace_{};
  /// The member whose `before_start` may be calling us.
  std::optional<std::size_t> starting_;
  bool sync_requested_ = false;
  bool finished_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
