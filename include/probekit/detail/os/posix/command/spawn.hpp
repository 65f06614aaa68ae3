#pragma once

#include <cerrno>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/os/command_faults.hpp>
#include <probekit/detail/os/posix/command/interpreter.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/programs.hpp>
#include <probekit/detail/os/posix/spawn.hpp>
#include <probekit/detail/os/posix/subreaper.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

/// Whose fault an errno from starting a command is.
inline Exit start_fault(int error) {
  return {.error = is_shortage(error) ? Reason::out_of_resources : Reason::cannot_start,
          .message = error_text(error)};
}

/// Failing to enter another process's namespaces is never the command's fault.
inline Exit cannot_enter(int error) {
  return {.error = is_shortage(error) ? Reason::out_of_resources : Reason::agent_error,
          .message = "cannot enter the container: " + error_text(error)};
}

/// A command's environment in the form that `exec` takes. The agent's entries are not copied.
class Environment {
 public:
  explicit Environment(const Command& command) {
    own_.reserve(command.env.size() + 1);
    const bool sets_home =
        command.user && !command.user->home.empty() && !command.env.contains("HOME");
    if (sets_home) entries_.push_back(own_.emplace_back("HOME=" + command.user->home).data());
    for (const auto& [name, value] : command.env) {
      entries_.push_back(own_.emplace_back(name).append("=").append(value).data());
    }
    for (char** entry = own_environment();
         command.inherit_env && entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view text{*entry};
      const std::string_view name = text.substr(0, text.find('='));
      if (command.env.contains(name) || (sets_home && name == "HOME")) continue;
      entries_.push_back(*entry);
    }
    entries_.push_back(nullptr);
  }

  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

  char* const* entries() const noexcept { return entries_.data(); }

  /// `PATH`, or what container runtimes use when an image has none.
  std::string_view search_path() const noexcept {
    constexpr std::string_view prefix = "PATH=";
    for (const char* entry : std::span{entries_}.first(entries_.size() - 1)) {
      const std::string_view text{entry};
      if (text.starts_with(prefix)) return text.substr(prefix.size());
    }
    return "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  }

 private:
  std::vector<std::string> own_;
  std::vector<char*> entries_;
};

/// A path of the command's, as seen from our own working directory.
inline std::string seen_from_here(const Command& command, const std::string& path) {
  const bool as_it_is = path.starts_with('/') || command.working_directory.empty();
  return as_it_is ? path : command.working_directory + '/' + path;
}

inline constexpr std::string_view not_in_path = "executable file not found in $PATH";

/// Where `path` says to look for a program whose name has no slash.
inline std::vector<std::string> candidates_for(const std::string& name, std::string_view path) {
  std::vector<std::string> candidates;
  for (bool more = !name.empty(); more;) {
    const std::string_view directory = path.substr(0, path.find(':'));
    more = directory.size() < path.size();
    if (more) path.remove_prefix(directory.size() + 1);
    candidates.push_back(std::string{directory.empty() ? "." : directory} + '/' + name);
  }
  return candidates;
}

/// `execvp` would search the agent's PATH, not the command's.
inline Expected<std::string, Exit> find_program(const Command& command, std::string_view path) {
  const std::string& name = command.argv.front();
  if (name.find('/') != std::string::npos) return name;
  for (const std::string& program : candidates_for(name, path)) {
    const std::string from_here = seen_from_here(command, program);
    const int error = executable_error(from_here.c_str());
    if (error == 0) return program;
    if (is_shortage(error)) return start_fault(error);
  }
  return cannot_start(std::string{not_in_path});
}

/// Starts the command, under `subreaper` if there is one. Gives the id of our child.
inline Expected<ProcessId, Exit> spawn_command(const Command& command,
                                               const SpawnSettings& settings,
                                               Subreaper* subreaper = nullptr) {
  if (const auto valid = check_representable(command); !valid) return valid.error();
  const Environment environment{command};
  // Under another root, symbolic links lead elsewhere, so there the child does the search.
  const bool inside = settings.enters_namespaces();
  const std::string& name = command.argv.front();
  const bool child_searches = inside && name.find('/') == std::string::npos;
  const auto candidates =
      child_searches ? candidates_for(name, environment.search_path()) : std::vector<std::string>{};
  const auto program = inside ? Expected<std::string, Exit>{child_searches ? "" : name}
                              : find_program(command, environment.search_path());
  if (!program) return program.error();
  std::vector<char*> argv;
  argv.reserve(command.argv.size() + 1);
  // NOLINTNEXTLINE(*-const-cast): exec takes char*, and writes nothing
  for (const auto& argument : command.argv) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  const ProcessUser* user =
      command.user && (inside || needs_change(*command.user)) ? &*command.user : nullptr;
  const SpawnPlan plan{.program = program->c_str(),
                       .argv = argv.data(),
                       .environment = environment.entries(),
                       .working_directory = command.working_directory.c_str(),
                       .settings = settings,
                       .user = user,
                       .candidates = candidates};
  const Spawned child = subreaper != nullptr
                            ? subreaper->spawn(plan, command.containment.lock().get())
                            : spawn_process(plan);
  if (child.error == 0) return child.pid;
  if (child.failed_step == SpawnStep::enter_namespaces) return cannot_enter(child.error);
  if (child.failed_step == SpawnStep::change_directory && !is_shortage(child.error)) {
    return cannot_start("working directory: " + error_text(child.error));
  }
  Exit fault = start_fault(child.error);
  if (child.failed_step == SpawnStep::execute && child.error == ENOENT) {
    if (child_searches) fault.message = not_in_path;
    if (inside) return fault;
    fault.message = missing_interpreter(seen_from_here(command, *program)).value_or(fault.message);
  }
  if (user != nullptr && child.failed_step == SpawnStep::change_user) {
    fault.message = "cannot become user " + std::to_string(user->uid) + ", group " +
                    std::to_string(user->gid) + ": " + fault.message;
  }
  return fault;
}

}  // namespace probekit::detail
