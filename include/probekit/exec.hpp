#pragma once

#include <string>
#include <vector>

#include <probekit/detail/util/config.hpp>
#include <probekit/match.hpp>
#include <probekit/prober.hpp>
#include <probekit/runner.hpp>
#include <probekit/strategy.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The fields of a `BasicExec`, whatever its runner.
struct ExecSettings {
  const std::vector<std::string>& command;
  const std::string& working_directory;
  bool inherit_env;
  const std::vector<int>& expect_exit_codes;
  const Match& expect_output;
};

PROBEKIT_DECL PreparedCheck prepare_exec(const Setup& setup, AnyRunner runner,
                                         const ExecSettings& settings);

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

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
    return detail::prepare_exec(
        setup, detail::erase_runner(runner),
        {command, working_directory, inherit_env, expect_exit_codes, expect_output});
  }
};

/// The command probe or hook that runs on this machine.
using Exec = BasicExec<>;

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/exec/exec.ipp>
#endif
