#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <probekit/detail/async/asio_namespace.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

class SeriesTable;

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct MetricsAccess;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Counts attempts under the kubelet's names: `prober_probe_total` and
/// `prober_probe_duration_seconds`. Every member is safe from any thread.
///
/// The labels `container`, `namespace`, `pod` and `pod_uid` come from the target's labels of those
/// names, and `container` defaults to its name. One more, `target`, is always its name.
class Metrics {
 public:
  /// Has counted nothing yet.
  PROBEKIT_DECL Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  /// A `HealthServer` that was given these counts goes on serving them as they are.
  ~Metrics() = default;

  /// Counts one attempt: call it from `on_attempt`. A warning is successful. It allocates only for
  /// a new target, or for one whose labels have changed, which counts from zero again.
  PROBEKIT_DECL void record(const AttemptReport& report);

  /// Drops a target's series; false if it has none. Call it after `Monitor::remove`, when no more
  /// attempts can come, or they are kept for good.
  PROBEKIT_DECL bool remove(std::string_view name);

  /// Everything counted so far, in Prometheus' text format, in order of target name. With many
  /// targets that is a long string: `HealthServerOptions::probe_metrics` serves it in pieces.
  [[nodiscard]] PROBEKIT_DECL std::string render() const;

 private:
  friend struct detail::MetricsAccess;

  std::shared_ptr<detail::health::SeriesTable> table_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

struct MetricsAccess {
  static std::shared_ptr<const health::SeriesTable> table(const Metrics& metrics) noexcept {
    return metrics.table_;
  }
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/metrics/metrics.ipp>
#endif
