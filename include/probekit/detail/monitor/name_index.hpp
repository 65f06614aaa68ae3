#pragma once

#include <concepts>
#include <cstddef>
#include <map>
#include <memory>
#include <string_view>

#include <probekit/detail/monitor/entry.hpp>

namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE {

/// Entries in order of name. It is a tree, so that a reader can let go of the lock and resume at a
/// name, and because a hash table of 100,000 entries holds up every probe while it rehashes.
class NameIndex {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }

  [[nodiscard]] Entry* find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : found->second.get();
  }

  /// Its name must be new.
  void insert(const std::shared_ptr<Entry>& entry) { entries_.emplace(entry->name, entry); }

  /// This may destroy `entry`, which must be here.
  void erase(const Entry& entry) { entries_.erase(entries_.find(entry.name)); }

  template <std::invocable<Entry&> Visit>
  void for_each(Visit visit) const {
    for (const auto& [name, entry] : entries_) visit(*entry);
  }

  /// Visits at most `count` entries, from the first whose name is not before `from`.
  template <std::invocable<Entry&> Visit>
  void for_page(std::string_view from, std::size_t count, Visit visit) const {
    for (auto at = entries_.lower_bound(from); at != entries_.end() && count > 0; ++at, --count) {
      visit(*at->second);
    }
  }

 private:
  // Each key views the name in its entry.
  std::map<std::string_view, std::shared_ptr<Entry>> entries_;
};

}  // namespace probekit::detail::monitoring::inline PROBEKIT_ASIO_NAMESPACE
