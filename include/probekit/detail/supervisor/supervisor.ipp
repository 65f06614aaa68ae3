#pragma once

#include <memory>
#include <string>
#include <utility>

#include <probekit/detail/settings/make_command.hpp>
#include <probekit/detail/supervisor/supervisor_impl.hpp>
#include <probekit/supervisor.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Supervisor::Supervisor(const Executor& executor, SupervisorOptions options)
    : callbacks_(std::make_shared<detail::SupervisorCallbacks>(
          detail::SupervisorCallbacks{std::move(options)})),
      impl_(std::make_shared<std::weak_ptr<detail::SupervisorImpl>>()),
      monitor_(std::make_shared<Monitor>(executor, monitor_options())) {}

PROBEKIT_DECL Supervisor::~Supervisor() {
  if (!callbacks_) return;
  callbacks_->dismissed = true;
  if (const auto impl = active(); impl && owner_.is_this_process()) impl->abandon();
}

PROBEKIT_DECL Expected<void> Supervisor::stop(const StopOptions& options) {
  if (Expected<void> valid = validate(options); !valid) return valid;
  if (const auto impl = active()) impl->stop(options);
  return {};
}

PROBEKIT_DECL void Supervisor::kill() {
  if (const auto impl = active()) impl->kill();
}

PROBEKIT_DECL MonitorOptions Supervisor::monitor_options() const {
  return {.on_change =
              [link = impl_](const Transition& transition) {
                if (const auto impl = link->lock()) impl->on_change(transition);
              },
          .on_attempt =
              [link = impl_, callbacks = callbacks_](const AttemptReport& report) {
                if (const auto impl = link->lock()) impl->on_attempt(report);
                if (callbacks->options.on_attempt) callbacks->options.on_attempt(report);
              },
          .slack = Duration::zero(),
          .threads = Threads::one,
          .on_backlog =
              [callbacks = callbacks_](const MonitorStatus& status) {
                const auto& callback = callbacks->options.on_backlog;
                if (callback && !callbacks->dismissed) callback(status);
              },
          .excuse_stalls = callbacks_->options.excuse_stalls};
}

PROBEKIT_DECL std::shared_ptr<detail::SupervisorImpl> Supervisor::active() const noexcept {
  auto impl = impl_->lock();
  return impl && !impl->finished() ? impl : nullptr;
}

PROBEKIT_DECL std::string Supervisor::program_name(const Workload& workload) {
  const std::string path = Substitution{workload.target}.shown(workload.command.front());
  std::string name = path.substr(path.rfind('/') + 1);
  return name.empty() ? "workload" : std::move(name);
}

PROBEKIT_DECL Expected<void> Supervisor::launch(Workload workload, detail::AnyRunner runner) {
  if (monitor_->size() != 0) return Error{"this supervisor has had a workload already"};
  if (!get_executor()) return Error{"the supervisor's context has been destroyed"};
  if (Expected<void> valid = validate(workload); !valid) return valid;
  if (workload.target.name.empty()) workload.target.name = program_name(workload);
  Expected<Command, Result> command = detail::make_command(workload.target, workload.command);
  if (!command) return Error{"command: " + command.error().message};
  command->inherit_env = workload.inherit_env;
  command->output = workload.output;
  command->contain = workload.contain;
  command->inherit_stdin = workload.inherit_stdin;
  const auto impl = std::make_shared<detail::SupervisorImpl>(
      monitor_, callbacks_, workload, std::move(*command), std::move(runner));
  Expected<void> added =
      monitor_->add(workload.target.name, workload.target, workload.probes, Start::held);
  if (!added) return added;
  *impl_ = impl;
  owner_ = {};
  impl->start();
  return {};
}

PROBEKIT_DECL Supervisor::PendingWait Supervisor::add_exit_handler(detail::Callback<Exit> done) {
  if (const auto impl = active()) return impl->exit_handlers().add(std::move(done));
  detail::ExitHandlers late;
  late.add(std::move(done));
  late.complete_all(get_executor(), callbacks_->last_exit);
  return {};
}

PROBEKIT_DECL void Supervisor::cancel_wait(const PendingWait& wait) {
  if (const auto pending = wait.lock()) {
    detail::ExitHandlers::complete(*pending, detail::cancelled_exit());
  }
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
