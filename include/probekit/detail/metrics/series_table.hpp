#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/metrics/series.hpp>
#include <probekit/monitor_events.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

/// The table's lock is held for at most this many copies at a time.
inline constexpr std::size_t series_per_page = 32;

/// The counts of a `Metrics`, in order of target name. Safe from any thread.
class SeriesTable {
 public:
  void record(const AttemptReport& report) {
    const auto identity = identity_of(report.name, report.labels);
    const std::lock_guard lock{mutex_};
    auto found = series_.find(report.name);
    if (found == series_.end() || found->second.identity->as<std::string_view>() != identity) {
      auto kept = std::make_shared<const Identity<std::string>>(identity.as<std::string>());
      found = series_.insert_or_assign(report.name, Series{.identity = std::move(kept)}).first;
    }
    found->second[report.kind].add(report.result);
  }

  bool remove(std::string_view name) {
    const std::lock_guard lock{mutex_};
    const auto found = series_.find(name);
    if (found == series_.end()) return false;
    series_.erase(found);
    return true;
  }

  /// Visits the next page from the name in `cursor`, without the lock, for as long as `visit`
  /// gives true. False once the last series has been visited.
  template <std::predicate<const Series&> Visit>
  bool walk(std::string& cursor, Visit visit) const {
    const std::vector<Series> copies = page(cursor);
    for (const Series& series : copies) {
      move_past(cursor, series.identity->target);
      if (!visit(series)) return true;
    }
    return copies.size() == series_per_page;
  }

 private:
  std::vector<Series> page(std::string_view from) const {
    std::vector<Series> copies;
    copies.reserve(series_per_page);
    const std::lock_guard lock{mutex_};
    for (auto at = series_.lower_bound(from);
         at != series_.end() && copies.size() < series_per_page; ++at) {
      copies.push_back(at->second);
    }
    return copies;
  }

  mutable std::mutex mutex_;
  std::map<std::string, Series, std::less<>> series_;
};

/// The whole text. It works on one copy, so that a target's histogram agrees with its counters.
inline std::string render(const SeriesTable& table) {
  std::vector<Series> all;
  const auto keep = [&all](const Series& series) {
    all.push_back(series);
    return true;
  };
  std::string cursor;
  for (bool more = true; more;) more = table.walk(cursor, keep);
  std::string text;
  for (const SeriesFamily& family : series_families) {
    append_heading(text, family.heading);
    for (const Series& series : all) append_series(text, family, series);
  }
  return text;
}

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
