#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/supervisor/launch.hpp>
#include <probekit/detail/workload_group/group_impl.hpp>
#include <probekit/workload_group.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Does something to a member of a group that may not be running. An error names the member.
template <class Step>
Expected<void> with_member(const std::shared_ptr<GroupImpl>& group, std::string_view name,
                           Step step) {
  if (!group) return member_error(name, "the group is not running");
  const auto supervisor = group->find(name);
  const Expected<void> done = supervisor ? step(*group, **supervisor) : supervisor.error();
  return done ? done : member_error(name, done.error().message);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Expected<void> validate(const GroupPlan& plan) {
  if (const auto graph = detail::make_graph(plan); !graph) return graph.error();
  return {};
}

PROBEKIT_DECL WorkloadGroup::WorkloadGroup(const Executor& executor, GroupOptions options)
    : callbacks_(
          std::make_shared<detail::GroupCallbacks>(detail::GroupCallbacks{std::move(options)})),
      impl_(std::make_shared<std::weak_ptr<detail::GroupImpl>>()),
      monitor_(std::make_shared<Monitor>(executor, detail::monitor_options(impl_, callbacks_))) {}

PROBEKIT_DECL WorkloadGroup::~WorkloadGroup() {
  if (!callbacks_) return;
  callbacks_->dismissed = true;
  if (const auto impl = active(); impl && owner_.is_this_process()) impl->abandon();
}

PROBEKIT_DECL GroupStatus WorkloadGroup::status() const { return callbacks_->status; }

PROBEKIT_DECL Expected<void> WorkloadGroup::stop(const StopOptions& options) {
  if (Expected<void> valid = validate(options); !valid) return valid;
  if (const auto impl = active()) impl->stop(options);
  return {};
}

PROBEKIT_DECL void WorkloadGroup::kill() {
  if (const auto impl = active()) impl->kill();
}

PROBEKIT_DECL std::optional<int> WorkloadGroup::pid(std::string_view name) const {
  const auto impl = active();
  if (!impl) return std::nullopt;
  const auto supervisor = impl->find(name);
  return supervisor ? (*supervisor)->pid() : std::nullopt;
}

PROBEKIT_DECL Expected<void> WorkloadGroup::signal(std::string_view name, int number) {
  return detail::with_member(active(), name, [number](auto&, detail::SupervisorImpl& member) {
    return member.signal(number);
  });
}

PROBEKIT_DECL Expected<void> WorkloadGroup::restart(std::string_view name,
                                                    const StopOptions& options) {
  if (Expected<void> valid = validate(options); !valid) return valid;
  return detail::with_member(active(), name, [&](detail::GroupImpl& group, auto&) {
    return group.restart(name, options);
  });
}

PROBEKIT_DECL Expected<void> WorkloadGroup::stop_member(std::string_view name,
                                                        const StopOptions& options) {
  if (Expected<void> valid = validate(options); !valid) return valid;
  return detail::with_member(active(), name, [&](auto&, detail::SupervisorImpl& member) {
    member.stop(options);
    return Expected<void>{};
  });
}

PROBEKIT_DECL std::shared_ptr<detail::GroupImpl> WorkloadGroup::active() const noexcept {
  auto impl = impl_->lock();
  return impl && !impl->finished() ? impl : nullptr;
}

PROBEKIT_DECL Expected<void> WorkloadGroup::launch(GroupPlan plan, detail::AnyRunner runner) {
  if (callbacks_->has_had_plan) return Error{"this group has had a plan already"};
  if (!get_executor()) return Error{"the group's context has been destroyed"};
  Expected<detail::DependencyGraph> graph = detail::make_graph(plan);
  if (!graph) return graph.error();
  std::vector<detail::GroupImpl::Member> members;
  for (GroupMember& planned : plan.members) {
    auto member = detail::GroupImpl::make_member(std::move(planned), callbacks_->options);
    if (!member) return member.error();
    members.push_back(std::move(*member));
  }
  const auto impl = std::make_shared<detail::GroupImpl>(
      monitor_, callbacks_, std::move(members), std::move(*graph),
      plan.active_deadline.value_or(no_deadline), std::move(runner));
  callbacks_->has_had_plan = true;
  *impl_ = impl;
  owner_ = {};
  impl->start();
  return {};
}

PROBEKIT_DECL detail::PendingWait WorkloadGroup::add_exit_handler(detail::Callback<Exit> done) {
  if (const auto impl = active()) return impl->exit_handlers().add(std::move(done));
  detail::complete_late(get_executor(), std::move(done), callbacks_->last_exit);
  return {};
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
