#pragma once

// From a server's options to what it serves.

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/health/monitor_set.hpp>
#include <probekit/detail/health/shared_text.hpp>
#include <probekit/detail/metrics/series_table.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/health_options.hpp>
#include <probekit/metrics.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

inline constexpr std::string_view built_in_check = "ping";

inline std::string checks_fault(const std::string& list, const std::vector<HealthCheck>& checks) {
  std::set<std::string_view> names{built_in_check};
  for (const HealthCheck& check : checks) {
    if (check.name.empty()) return list + ": a check has no name";
    if (!check.run) return list + ": check " + quote(check.name) + " has nothing to run";
    if (!names.insert(check.name).second) {
      return list + ": there is already a check named " + quote(check.name);
    }
  }
  return {};
}

/// What is wrong with the options, starting with the member's name; empty if nothing is.
inline std::string options_fault(const HealthServerOptions& options) {
  if (options.max_request_size == 0) return "max_request_size must be at least 1";
  if (options.max_connections == 0) return "max_connections must be at least 1";
  if (options.idle_timeout <= Duration::zero()) return "idle_timeout must be positive";
  if (options.total_timeout <= Duration::zero()) return "total_timeout must be positive";
  for (const Monitor* monitor : options.monitors) {
    if (monitor == nullptr) return "monitors must not hold a null pointer";
  }
  const std::string fault = checks_fault("livez", options.livez);
  return fault.empty() ? checks_fault("readyz", options.readyz) : fault;
}

/// All that is served. It must outlive the replies that are made from it.
struct Site {
  explicit Site(HealthServerOptions given) : options(std::move(given)) {
    const HealthCheck ping{std::string{built_in_check}, [] { return Expected<void>{}; }};
    options.livez.insert(options.livez.begin(), ping);
    options.readyz.insert(options.readyz.begin(), ping);
    // These pointers are good only now.
    for (const Monitor* monitor : std::exchange(options.monitors, {})) monitors->add(*monitor);
    if (const Metrics* metrics = std::exchange(options.probe_metrics, nullptr)) {
      series = MetricsAccess::table(*metrics);
    }
  }

  HealthServerOptions options;
  std::shared_ptr<MonitorSet> monitors = std::make_shared<MonitorSet>();
  std::shared_ptr<const SeriesTable> series;
  SharedText metrics_text;
};

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
