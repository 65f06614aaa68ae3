#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <probekit/detail/health/series.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit {

/// Counts attempts under the kubelet's names: `prober_probe_total` and
/// `prober_probe_duration_seconds`. Every member is safe from any thread.
///
/// The labels `container`, `namespace`, `pod` and `pod_uid` come from the target's labels of those
/// names, and `container` defaults to its name. One more, `target`, is always its name.
class Metrics {
 public:
  /// Counts one attempt: call it from `on_attempt`. A warning is successful. It allocates only for
  /// a new target, or for one whose labels have changed, which counts from zero again.
  void record(const AttemptReport& report) {
    const auto identity = detail::health::identity_of(report);
    const std::lock_guard lock{mutex_};
    auto found = series_.find(report.name);
    if (found == series_.end() || found->second.identity->as<std::string_view>() != identity) {
      auto kept =
          std::make_shared<const detail::health::Identity<std::string>>(identity.as<std::string>());
      found = series_.insert_or_assign(report.name, Series{.identity = std::move(kept)}).first;
    }
    found->second[report.kind].add(report.result);
  }

  /// Drops a target's series; false if it has none. Call it after `Monitor::remove`, when no more
  /// attempts can come, or they are kept for good.
  bool remove(std::string_view name) {
    const std::string key{name};
    const std::lock_guard lock{mutex_};
    return series_.erase(key) != 0;
  }

  /// Everything counted so far, in Prometheus' text format, in order of target name.
  [[nodiscard]] std::string render() const { return detail::health::render(copy()); }

 private:
  using Series = detail::health::Series;

  std::vector<Series> copy() const {
    std::vector<Series> all;
    const std::lock_guard lock{mutex_};
    all.reserve(series_.size());
    for (const auto& [name, series] : series_) all.push_back(series);
    return all;
  }

  mutable std::mutex mutex_;
  std::unordered_map<std::string, Series> series_;
};

}  // namespace probekit
