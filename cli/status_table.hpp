#pragma once

#include <cstddef>
#include <vector>

#include <probekit/monitor_events.hpp>

#include "console.hpp"

namespace agent {

/// The live table of `watch`, in at most `capacity` rows. If not all fit, the worst come first.
std::vector<Row> status_table(std::vector<probekit::TargetSnapshot> targets,
                              const pk::MonitorStatus& status, std::size_t capacity);

}  // namespace agent
