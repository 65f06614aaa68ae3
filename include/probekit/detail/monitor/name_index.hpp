#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>

#include <probekit/detail/monitor/entry.hpp>

namespace probekit::detail::monitoring {

/// Entries by name. It is many hash tables, which grow one at a time: a single one with 100,000
/// entries would hold up every probe for 20 ms while it rehashed.
class NameIndex {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  [[nodiscard]] Entry* find(std::string_view name) const {
    const Shard& shard = shards_.at(shard_of(name));
    const auto found = shard.find(name);
    return found == shard.end() ? nullptr : found->second.get();
  }

  /// Its name must be new.
  void insert(const std::shared_ptr<Entry>& entry) {
    shards_.at(shard_of(entry->name)).emplace(entry->name, entry);
    ++size_;
  }

  /// This may destroy `entry`, which must be here.
  void erase(const Entry& entry) {
    Shard& shard = shards_.at(shard_of(entry.name));
    shard.erase(shard.find(entry.name));
    --size_;
  }

  template <std::invocable<Entry&> Visit>
  void for_each(Visit visit) const {
    for (const Shard& shard : shards_) {
      for (const auto& [name, entry] : shard) visit(*entry);
    }
  }

 private:
  // Each key views the name in its entry.
  using Shard = std::unordered_map<std::string_view, std::shared_ptr<Entry>>;
  static constexpr std::size_t shard_count = 64;

  static std::size_t shard_of(std::string_view name) noexcept {
    return std::hash<std::string_view>{}(name) % shard_count;
  }

  std::array<Shard, shard_count> shards_;
  std::size_t size_{0};
};

}  // namespace probekit::detail::monitoring
