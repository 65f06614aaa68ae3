#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/supervisor/launch.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/workload_group_types.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

inline Error member_error(std::string_view name, std::string_view cause) {
  return Error{concat({"member ", quote(name), ": ", cause})};
}

/// Who waits for whom, by position in the plan.
struct DependencyGraph {
  struct Edge {
    std::size_t member;
    Until until;
  };

  struct Node {
    std::string name{};
    MemberKind kind{};
    BackOff back_off{};
    std::vector<Edge> depends_on{};
  };

  std::vector<Node> nodes{};
  std::map<std::string, std::size_t, std::less<>> positions{};
  /// Every member, each after all that it waits for.
  std::vector<std::size_t> sorted{};
};

inline Expected<void> validate_member(const Workload& workload, MemberKind kind) {
  const Probes& probes = workload.probes;
  if (kind == MemberKind::init && (probes.startup || probes.liveness || probes.readiness)) {
    return Error{"an init member must have no probes"};
  }
  return validate(workload);
}

inline bool can_complete(const GroupMember& member) noexcept {
  if (member.kind != MemberKind::regular) return member.kind == MemberKind::init;
  return member.workload.restart_policy != RestartPolicy::always;
}

inline Expected<void> add_nodes(const GroupPlan& plan, DependencyGraph& graph) {
  for (const GroupMember& member : plan.members) {
    const std::string name = name_of(member.workload);
    const Expected<void> valid = validate_member(member.workload, member.kind);
    if (!valid) return member_error(name, valid.error().message);
    if (!graph.positions.emplace(name, graph.nodes.size()).second) {
      return member_error(name, "another member has the same name");
    }
    graph.nodes.push_back({name, member.kind, member.workload.back_off, {}});
  }
  return {};
}

inline Expected<void> add_edges(const GroupPlan& plan, DependencyGraph& graph) {
  for (std::size_t i = 0; i < plan.members.size(); ++i) {
    DependencyGraph::Node& node = graph.nodes[i];
    for (const GroupDependency& dependency : plan.members[i].depends_on) {
      const auto found = graph.positions.find(dependency.name);
      const std::string waits = "it waits for " + quote(dependency.name);
      if (found == graph.positions.end()) {
        return member_error(node.name, waits + ", which is not a member");
      }
      if (dependency.until == Until::completed && !can_complete(plan.members[found->second])) {
        return member_error(node.name, waits + " to complete, but that is always restarted");
      }
      node.depends_on.push_back({found->second, dependency.until});
    }
  }
  return {};
}

/// A depth-first search, which meets a cycle as a member that is on its path already.
inline Expected<void> sort_from(std::size_t member, std::vector<std::size_t>& path,
                                std::vector<bool>& done, DependencyGraph& graph) {
  if (done[member]) return {};
  if (auto step = std::find(path.begin(), path.end(), member); step != path.end()) {
    std::string cycle = "members wait for each other in a cycle: ";
    for (; step != path.end(); ++step) cycle.append(quote(graph.nodes[*step].name)).append(" -> ");
    return Error{cycle + quote(graph.nodes[member].name)};
  }
  path.push_back(member);
  for (const DependencyGraph::Edge& edge : graph.nodes[member].depends_on) {
    if (Expected<void> sorted = sort_from(edge.member, path, done, graph); !sorted) return sorted;
  }
  path.pop_back();
  done[member] = true;
  graph.sorted.push_back(member);
  return {};
}

/// The graph of a plan, or why the plan is refused.
inline Expected<DependencyGraph> make_graph(const GroupPlan& plan) {
  const std::vector<GroupMember>& members = plan.members;
  if (members.size() > max_group_members) {
    return Error{"a group must have at most " + std::to_string(max_group_members) + " members"};
  }
  const auto is_sidecar = [](const GroupMember& one) { return one.kind == MemberKind::sidecar; };
  if (std::all_of(members.begin(), members.end(), is_sidecar)) {
    return Error{"a group must have a member that is not a sidecar"};
  }
  std::string fault = floor_fault("active_deadline", plan.active_deadline.value_or(no_deadline),
                                  min_probe_duration);
  if (!fault.empty()) return Error{std::move(fault)};

  DependencyGraph graph;
  Expected<void> valid = add_nodes(plan, graph);
  if (valid) valid = add_edges(plan, graph);
  std::vector<std::size_t> path;
  std::vector<bool> done(members.size());
  for (std::size_t i = 0; valid && i < members.size(); ++i) valid = sort_from(i, path, done, graph);
  if (!valid) return valid.error();
  return graph;
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
