#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <probekit/expand.hpp>

namespace probekit {

/// Names and values that describe a target, for callbacks, runners and metrics.
using Labels = std::map<std::string, std::string, std::less<>>;

/// A port, by number or by name.
class Port {
 public:
  /// No port yet.
  Port() = default;
  /// A number, which an attempt accepts from 1 to 65535.
  Port(int number) noexcept : number_(number) {}
  /// A name. `$(VAR)` is expanded; the result is sought in `Target::ports`, then read as a number.
  Port(std::string name) noexcept : name_(std::move(name)) {}
  /// A name, as above.
  Port(const char* name) : name_(name) {}

  /// The number; 0 if the port has a name instead.
  int number() const noexcept { return number_; }
  /// The name; empty if the port has a number instead.
  const std::string& name() const noexcept { return name_; }

  /// True if both are written alike.
  friend bool operator==(const Port&, const Port&) = default;

 private:
  std::string name_;
  int number_ = 0;
};

/// Who a command runs as. `find_user`, in user.hpp, makes one from a name.
struct ProcessUser {
  /// The user's id. Default: that of `nobody`.
  std::uint32_t uid = 65'534;
  /// The primary group's id. Default: that of `nogroup`.
  std::uint32_t gid = 65'534;
  /// The supplementary groups. They replace the agent's.
  std::vector<std::uint32_t> groups{};
  /// The command's `HOME`, unless the target's variables have one. Default: it is left alone.
  std::string home{};
};

/// What is probed: what the kubelet knows of one container.
struct Target {
  /// What callbacks and runners call it. Default: no name.
  std::string name{};
  /// The address or host name used by a strategy that names no host of its own.
  std::string address = "127.0.0.1";
  /// The numbers of named ports.
  std::map<std::string, std::uint16_t, std::less<>> ports{};
  /// All that `$(VAR)` sees, and what commands get in their environment. Values are taken as
  /// written; `expand_variables` makes them from definitions that refer to each other.
  Variables env{};
  /// Passed on to callbacks and runners.
  Labels labels{};
  /// Where commands run unless they say otherwise. Default: where the agent runs.
  std::string working_directory{};
  /// Names in `env` whose values our messages must not show. They show `$(NAME)` instead.
  std::set<std::string, std::less<>> secrets{};
  /// What strategies do about a `$(VAR)` that `env` lacks. Default: leave it, as the kubelet does.
  /// With `strict`, attempts are unknown, and name the variable.
  ExpandOptions expansion{};
  /// Who its commands run as: a workload's process, exec probes and exec hooks. If the agent may
  /// not become that user, they cannot start. Default: the agent's user.
  std::optional<ProcessUser> user{};
};

}  // namespace probekit
