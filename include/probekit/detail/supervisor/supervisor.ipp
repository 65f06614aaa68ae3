#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <probekit/detail/supervisor/launch.hpp>
#include <probekit/detail/supervisor/supervisor_impl.hpp>
#include <probekit/supervisor.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Supervisor::Supervisor(const Executor& executor, SupervisorOptions options)
    : callbacks_(std::make_shared<detail::SupervisorCallbacks>(
          detail::SupervisorCallbacks{std::move(options)})),
      impl_(std::make_shared<std::weak_ptr<detail::SupervisorImpl>>()),
      monitor_(std::make_shared<Monitor>(executor, detail::monitor_options(impl_, callbacks_))) {}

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

PROBEKIT_DECL std::optional<int> Supervisor::pid() const {
  const auto impl = active();
  return impl ? impl->pid() : std::nullopt;
}

PROBEKIT_DECL Expected<void> Supervisor::signal(int number) {
  const auto impl = active();
  return impl ? impl->signal(number) : Error{"the workload is not running"};
}

PROBEKIT_DECL Expected<void> Supervisor::restart(const StopOptions& options) {
  if (Expected<void> valid = validate(options); !valid) return valid;
  const auto impl = active();
  return impl ? impl->restart(options) : Error{"the workload is not running"};
}

PROBEKIT_DECL std::shared_ptr<detail::SupervisorImpl> Supervisor::active() const noexcept {
  auto impl = impl_->lock();
  return impl && !impl->finished() ? impl : nullptr;
}

PROBEKIT_DECL Expected<void> Supervisor::launch(Workload workload, detail::AnyRunner runner) {
  if (monitor_->size() != 0) return Error{"this supervisor has had a workload already"};
  if (!get_executor()) return Error{"the supervisor's context has been destroyed"};
  if (Expected<void> valid = validate(workload); !valid) return valid;
  workload.target.name = detail::name_of(workload);
  Expected<Command> command = detail::command_of(workload);
  if (!command) return command.error();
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

PROBEKIT_DECL detail::PendingWait Supervisor::add_exit_handler(detail::Callback<Exit> done) {
  if (const auto impl = active()) return impl->exit_handlers().add(std::move(done));
  detail::complete_late(get_executor(), std::move(done), callbacks_->last_exit);
  return {};
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
