#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/expand.hpp>
#include <probekit/result.hpp>
#include <probekit/target.hpp>

namespace probekit::detail {

struct Containment;

}  // namespace probekit::detail

namespace probekit {

/// Where a command's standard output and standard error go.
enum class OutputMode : std::uint8_t {
  capture,         ///< To `ProcessEvents::on_output`.
  inherit,         ///< To the agent's own two.
  standard_error,  ///< Both to the agent's standard error.
};

/// Which of a command's outputs some text came from.
enum class OutputStream : std::uint8_t {
  standard_output,  ///< Descriptor 1.
  standard_error,   ///< Descriptor 2.
};

/// What a `Runner` is asked to start. `$(VAR)` has been expanded already.
struct Command {
  /// The program and its arguments.
  std::vector<std::string> argv{};
  /// The target's variables.
  Variables env{};
  /// Lay `env` over the agent's environment. If false, the command gets `env` alone.
  bool inherit_env = true;
  /// Where it runs. Default: where the agent does.
  std::string working_directory{};
  /// Where its output goes.
  OutputMode output = OutputMode::capture;
  /// Let what it started live on after its exit, as a hook's daemon must. Default: kill them.
  bool keep_descendants = false;
  /// `Target::name`, by which a runner can find a container.
  std::string target_name{};
  /// `Target::labels`.
  Labels labels{};
  /// End all that it started when it ends, even in other sessions, and end it when this program
  /// does, even by `SIGKILL`. It overrides `keep_descendants`. Default: neither.
  bool contain = false;
  /// `Target::user`.
  std::optional<ProcessUser> user{};
  /// Let it read the agent's standard input. Default: it reads /dev/null.
  bool inherit_stdin = false;
  /// An opaque link to the `testing::Service` that asks, if one does. With it `DefaultRunner` lets
  /// the service find and pause all that the command starts, so a runner that wraps it should
  /// change a copy of the `Command` rather than build a new one. A copy may outlive the service.
  std::weak_ptr<detail::Containment> containment{};
};

/// How a command ended, or why there is no telling.
struct Exit {
  /// Its exit code: 128 + N if signal N killed it, as container runtimes say.
  int code = 0;
  /// The signal that killed it; 0 if none did.
  int signal = 0;
  /// `Reason::none` if the command ran and `code` is its own. Otherwise the runner failed:
  /// `cannot_start` if the command is at fault, else `out_of_resources` or `agent_error`.
  Reason error = Reason::none;
  /// The cause of `error`, for people. It leaves out the arguments, which may hold secrets.
  std::string message{};
};

/// What a `Runner` tells of a running command.
struct ProcessEvents {
  /// Takes captured output, piece by piece; the view lasts only for the call. May be empty.
  std::function<void(OutputStream, std::string_view)> on_output{};
  /// Called once, after the output written before the exit. May be empty.
  std::function<void(Exit)> on_exit{};
  /// Takes the command's process id, perhaps from inside `spawn`. A runner need not call it. May be
  /// empty.
  std::function<void(int pid)> on_start{};
};

/// Sends a signal to a running command, from its executor. Harmless after the exit.
using SendSignal = std::function<void(int signal)>;

}  // namespace probekit
