#pragma once

#include <vector>

#include <probekit/monitor_events.hpp>

#include "live_table.hpp"

namespace agent {

/// Draws the table of `watch`. If not all targets fit, the worst come first.
void show_status(LiveTable& table, std::vector<probekit::TargetSnapshot> targets,
                 const probekit::MonitorStatus& status, bool reload_failed);

}  // namespace agent
