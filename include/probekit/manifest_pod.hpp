#pragma once

#include <span>
#include <vector>

#include <probekit/detail/util/config.hpp>
#include <probekit/error.hpp>
#include <probekit/manifest.hpp>
#include <probekit/workload_group_types.hpp>

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

/// True if both are containers of one pod, as `load` gave them.
inline bool in_same_pod(const Container& one, const Container& other) noexcept {
  return one.pod_index == other.pod_index && one.file == other.file;
}

/// All that `WorkloadGroup::start` needs to run a pod as the kubelet does. Give it the pod's
/// containers, or some of them, in the order in which they were loaded. Each member has its
/// container's name. It fails if `to_workload` does, or if they are not of one pod.
[[nodiscard]] PROBEKIT_DECL Expected<GroupPlan> to_group(std::span<const Container> containers);

/// What to tell whoever runs these containers: one note for each field that they set and that is
/// ignored, and one if this program may not become the user that they ask for.
[[nodiscard]] PROBEKIT_DECL std::vector<Diagnostic> run_notes(
    std::span<const Container> containers);

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/manifest/manifest_pod.ipp>
#endif
