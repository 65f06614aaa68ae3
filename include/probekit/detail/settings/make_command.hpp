#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/error.hpp>
#include <probekit/result.hpp>
#include <probekit/substitution.hpp>
#include <probekit/target.hpp>

namespace probekit::detail {

/// The command that `argv` means for a target, with `$(VAR)` expanded. An empty directory means
/// the target's.
inline Expected<Command, Result> make_command(const Target& target,
                                              const std::vector<std::string>& argv,
                                              std::string_view working_directory = {}) {
  if (argv.empty()) return Result::unknown(Reason::invalid_setup, "the command is empty");
  Substitution substitution{target};
  Command command{.env = target.env,
                  .working_directory = substitution.value(working_directory),
                  .target_name = target.name,
                  .labels = target.labels,
                  .user = target.user};
  if (command.working_directory.empty()) command.working_directory = target.working_directory;
  command.argv.reserve(argv.size());
  for (const std::string& argument : argv) command.argv.push_back(substitution.value(argument));
  if (const auto& error = substitution.error()) return *error;
  return command;
}

/// The command line as messages quote it, without secrets.
inline std::string shown_command(const Target& target, const std::vector<std::string>& argv) {
  const Substitution substitution{target};
  std::vector<std::string> shown;
  shown.reserve(argv.size());
  for (const std::string& argument : argv) shown.push_back(substitution.shown(argument));
  return join(shown, " ");
}

}  // namespace probekit::detail
