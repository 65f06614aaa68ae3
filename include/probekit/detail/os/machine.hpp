#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <probekit/detail/os/machine_facts.hpp>
#include <probekit/detail/util/words.hpp>

namespace probekit::detail::manifest {

/// This machine, which stands in for the node. Each fact is fetched at most once.
class Machine {
 public:
  /// What a kubelet here would call its node; nothing if the system does not say.
  std::optional<std::string> node_name() { return remembered(name_, name); }

  /// How much there is of a resource such as `cpu`, as a quantity.
  std::optional<std::string> capacity(std::string_view resource) {
    if (resource == "cpu") return remembered(cpu_, processor_count);
    if (resource == "memory") return remembered(memory_, memory_size);
    if (resource == "ephemeral-storage") return remembered(storage_, storage);
    // A container gets no huge pages that it did not ask for.
    return "0";
  }

 private:
  /// Empty if the system did not say.
  using Fact = std::optional<std::string>;

  static std::optional<std::string> remembered(Fact& fact, std::string (*fetch)()) {
    if (!fact) fact = fetch();
    return fact->empty() ? std::nullopt : fact;
  }

  static std::string name() { return lower_case(host_name()); }

  static std::string storage() {
    std::error_code error;
    const auto space = std::filesystem::space("/", error);
    return error ? "" : std::to_string(space.capacity);
  }

  Fact name_;
  Fact cpu_;
  Fact memory_;
  Fact storage_;
};

}  // namespace probekit::detail::manifest
