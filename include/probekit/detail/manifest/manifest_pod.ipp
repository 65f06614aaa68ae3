#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/manifest/identity.hpp>
#include <probekit/manifest_pod.hpp>

namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE {

inline MemberKind member_kind(probekit::manifest::ContainerKind kind) noexcept {
  using probekit::manifest::ContainerKind;
  if (kind == ContainerKind::regular) return MemberKind::regular;
  return kind == ContainerKind::init ? MemberKind::init : MemberKind::sidecar;
}

/// The kubelet starts a pod's containers one after another. This is what lets the next one go.
inline GroupDependency wait_on(const GroupMember& previous) {
  GroupDependency dependency{previous.workload.target.name, Until::attempted};
  if (previous.kind == MemberKind::init) dependency.until = Until::completed;
  if (previous.kind == MemberKind::sidecar) dependency.until = Until::started;
  return dependency;
}

}  // namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

Expected<GroupPlan> to_group(std::span<const Container> containers) {
  if (containers.empty()) return Error{"a pod needs a container"};
  GroupPlan plan{.active_deadline = containers.front().active_deadline};
  for (const Container& container : containers) {
    if (!in_same_pod(container, containers.front())) {
      return Error{"the containers are of more than one pod: " + containers.front().workload +
                   " and " + container.workload};
    }
    if (container.name.empty()) return detail::manifest::refusal(container, "needs a name");
    Expected<Workload> workload = to_workload(container);
    if (!workload) return workload.error();
    workload->target.name = container.name;
    GroupMember member{.workload = std::move(*workload),
                       .kind = detail::manifest::member_kind(container.kind)};
    if (!plan.members.empty()) member.depends_on = {detail::manifest::wait_on(plan.members.back())};
    plan.members.push_back(std::move(member));
  }
  return plan;
}

std::vector<Diagnostic> run_notes(std::span<const Container> containers) {
  std::vector<Diagnostic> notes;
  std::set<std::string_view> noted;
  for (const Container& container : containers) {
    const auto note = [&](std::string_view name, std::string_view effect, std::size_t line) {
      if (!noted.insert(name).second) return;
      notes.push_back({container.file, line, std::string{name}, "ignored: " + std::string{effect}});
    };
    const std::optional<ProcessUser> user = detail::manifest::wanted_user(container.security);
    if (user && detail::is_forbidden(*user)) {
      note("securityContext",
           detail::manifest::may_not_become(*user) + ", so runAsUser, runAsGroup and the groups " +
               "are not applied, and commands run as user " +
               std::to_string(detail::own_user().uid),
           container.line);
    }
    for (const auto& field : container.ignored) note(field.name, field.effect, field.line);
  }
  return notes;
}

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE
