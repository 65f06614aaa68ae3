#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <probekit/detail/exec/exec_attempt.hpp>
#include <probekit/detail/settings/make_command.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/match.hpp>
#include <probekit/prober.hpp>
#include <probekit/runner.hpp>
#include <probekit/strategy.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// A probe or hook that runs a command, without a shell, and judges it at its exit. A probe's
/// session is killed then, or at the deadline; what a hook started lives on.
template <Runner R = DefaultRunner>
struct BasicExec {
  /// How to start it.
  R runner{};
  /// The program and its arguments. `$(VAR)` is expanded within each, and never splits one.
  std::vector<std::string> command{};
  /// Where it runs; `$(VAR)` is expanded. Default: the target's working directory.
  std::string working_directory{};
  /// Lay the target's variables over the agent's environment. If false, give them alone.
  bool inherit_env = true;
  /// The exit codes that pass. Default: 0 alone.
  std::vector<int> expect_exit_codes{};
  /// What the output must match too: standard output, then standard error, up to
  /// `max_output_size` in all. Default: anything.
  Match expect_output{};

  /// See `Strategy`.
  PreparedCheck prepare(const Setup& setup) const {
    auto made = detail::make_command(setup.target, command, working_directory);
    if (!made) return detail::unworkable(setup, made.error());
    if (setup.notes != nullptr) setup.notes->starts_processes = true;
    made->inherit_env = inherit_env;
    made->keep_descendants = setup.role == Role::hook;
    auto plan = std::make_shared<const detail::ExecPlan>(
        detail::ExecPlan{detail::erase_runner(runner), std::move(*made),
                         detail::shown_command(setup.target, command), expect_exit_codes,
                         expect_output, setup.role, detail::secrets_of(setup.target)});
    return [plan = std::move(plan)](const Attempt& attempt) {
      detail::ExecAttempt::launch(attempt, plan);
    };
  }
};

/// The command probe or hook that runs on this machine.
using Exec = BasicExec<>;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
