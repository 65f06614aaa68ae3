#pragma once

#include <memory>
#include <utility>

#include <probekit/detail/exec/exec_attempt.hpp>
#include <probekit/detail/settings/make_command.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/exec.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL PreparedCheck prepare_exec(const Setup& setup, AnyRunner runner,
                                         const ExecSettings& settings) {
  auto made = make_command(setup.target, settings.command, settings.working_directory);
  if (!made) return unworkable(setup, made.error());
  if (setup.notes != nullptr) setup.notes->starts_processes = true;
  if (setup.notes != nullptr && setup.notes->reach != nullptr) {
    setup.notes->reach->commands += join(made->argv, " ") + " ";
  }
  made->inherit_env = settings.inherit_env;
  made->keep_descendants = setup.role == Role::hook;
  auto plan = std::make_shared<const ExecPlan>(ExecPlan{
      std::move(runner), std::move(*made), shown_command(setup.target, settings.command),
      settings.expect_exit_codes, settings.expect_output, setup.role, secrets_of(setup.target)});
  return [plan = std::move(plan)](const Attempt& attempt) { ExecAttempt::launch(attempt, plan); };
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
