#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <probekit/duration.hpp>
#include <probekit/workload.hpp>

// The values that a WorkloadGroup takes. Include workload_group.hpp for the group itself.

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// What a member waits for another to do.
enum class Until : std::uint8_t {
  /// It runs, its postStart has returned, and its startup probe passed or is absent; or it has
  /// completed.
  started,
  /// It has started, and its readiness passes or is absent. An init member is ready once it has
  /// completed.
  ready,
  /// It has exited with 0, and will not be restarted.
  completed,
  /// Its first start is over, well or badly: postStart has ended, or the process has, or there was
  /// none to be had. This orders starts only, as among a pod's regular containers: the other's
  /// failure is not passed on, and the two stop together.
  attempted,
};

/// Something that must hold before a member's first start.
struct GroupDependency {
  /// The other member's name.
  std::string name{};
  /// Default: until it is ready.
  Until until{Until::ready};
};

/// What a member is to its group.
enum class MemberKind : std::uint8_t {
  /// The group's purpose. It must be ready for the group to be, and its exit code counts.
  regular,
  /// Set-up that must complete, or the group fails. Exit code 0 is final, whatever the restart
  /// policy. It may have no probes.
  init,
  /// A helper, restarted whatever its policy and stopped when no other kind is left. It must be
  /// ready for the group to be, but its exit code never counts.
  sidecar,
};

/// One workload of a group. Its name is that of its target, or else its program's.
struct GroupMember {
  /// As for a `Supervisor`, but always contained.
  Workload workload{};
  /// Default: regular.
  MemberKind kind{MemberKind::regular};
  /// It first starts when all of these hold at once; restarts wait for nothing. Default: none.
  std::vector<GroupDependency> depends_on{};
};

/// The most members that a group may have.
inline constexpr std::size_t max_group_members = 1000;

/// All that a `WorkloadGroup` runs: what a pod is to the kubelet.
struct GroupPlan {
  /// At least one that is not a sidecar. Those that can start together do so in this order.
  std::vector<GroupMember> members{};
  /// The time from `start` after which the group is stopped, and has failed. At least 1 ms.
  /// Default: none.
  std::optional<Duration> active_deadline{};
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
