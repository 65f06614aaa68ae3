#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <probekit/detail/metrics/series_table.hpp>
#include <probekit/metrics.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Metrics::Metrics() : table_(std::make_shared<detail::health::SeriesTable>()) {}

PROBEKIT_DECL void Metrics::record(const AttemptReport& report) { table_->record(report); }

PROBEKIT_DECL bool Metrics::remove(std::string_view name) { return table_->remove(name); }

PROBEKIT_DECL std::string Metrics::render() const { return detail::health::render(*table_); }

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
