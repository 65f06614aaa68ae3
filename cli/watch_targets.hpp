#pragma once

// What `watch` probes, whether it comes from manifests, URLs or command lines.

#include <string>
#include <vector>

#include <probekit/probe.hpp>
#include <probekit/target.hpp>

#include "endpoint.hpp"
#include "options.hpp"
#include "report.hpp"

namespace agent {

struct WatchTarget {
  /// Its name is unique.
  pk::Target target{};
  /// They are valid.
  pk::Probes probes{};
  /// What each of its events begins with.
  EventLine source{};
  /// What messages call it: `container app`, or `target`.
  std::string noun{};
  /// The manifest that it is in, if any.
  std::string file{};
};

struct WatchPlan {
  std::vector<WatchTarget> targets{};
  Endpoint::Aliases aliases{};
};

/// Reads all that the command line names. It throws a `UsageError` if any of it is bad.
WatchPlan plan_watch(const Options& options);

}  // namespace agent
