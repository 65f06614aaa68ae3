#pragma once

// What `run` is to start: the manifest's containers, with the flags applied.

#include <vector>

#include <probekit/workload.hpp>

#include "selection.hpp"

namespace agent {

/// The one container to run or, with `--pod`, those of the one pod, with `-- CMD` and `--restart`
/// applied. It says what it skips and what it ignores.
std::vector<Container> containers_to_run(const Options& options);

/// Applies the other flags to what was made of one of them.
void apply_run_flags(pk::Workload& workload, const Options& options);

/// `run --pod`. Returns the exit status.
int run_pod(const Options& options);

}  // namespace agent
