#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include <probekit/detail/testing/service_host.hpp>
#include <probekit/testing/service.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

inline ServicePlan service_plan(testing::ServiceOptions options, AnyRunner runner) {
  ServicePlan made;
  made.workload.command = std::move(options.command);
  made.workload.target = std::move(options.target);
  made.workload.lifecycle.stop_signal = options.stop_signal;
  made.workload.restart_policy = RestartPolicy::never;
  made.workload.termination_grace = options.termination_grace;
  made.workload.min_termination_grace = Duration::zero();
  made.workload.output = OutputMode::capture;
  made.workload.contain = true;
  made.free_ports = std::move(options.free_ports);
  made.ready = std::move(options.ready);
  made.ready_timeout = options.ready_timeout;
  made.polling = std::move(options.polling);
  made.runner = std::move(runner);
  return made;
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Service::Service(std::in_place_t /*tag*/, ServiceOptions options,
                               detail::AnyRunner runner)
    : host_(std::make_unique<detail::ServiceHost>(
          detail::service_plan(std::move(options), std::move(runner)))),
      thread_(std::make_unique<std::thread>()) {
  start_thread();
  host_->await_startup();
}

PROBEKIT_DECL Service::Service(Service&& other) noexcept = default;

PROBEKIT_DECL Service::~Service() {
  if (!thread_ || !thread_->joinable()) return;
  if (owner_.is_this_process()) {
    host_->stop({});
    thread_->join();
  } else {
    // A copy has no such thread, and the locks stay as the fork found them.
    std::ignore = host_.release();
    std::ignore = thread_.release();
  }
}

PROBEKIT_DECL const Result& Service::startup() const { return host_->await_startup(); }

PROBEKIT_DECL const Target& Service::target() const noexcept { return host_->target(); }

PROBEKIT_DECL std::uint16_t Service::port(std::string_view name) const {
  const auto found = target().ports.find(name);
  return found == target().ports.end() ? std::uint16_t{0} : found->second;
}

PROBEKIT_DECL std::string Service::output() const { return host_->output(); }

PROBEKIT_DECL Expected<void> Service::stop(const StopOptions& options) {
  Expected<void> valid = validate(options);
  if (valid) host_->stop(options);
  return valid;
}

PROBEKIT_DECL std::optional<Exit> Service::wait(Duration timeout) const {
  return host_->await_exit(timeout);
}

PROBEKIT_DECL void Service::start_thread() {
  const auto body = [host = host_.get()] { host->run(); };
#if defined(__cpp_exceptions)
  try {
    *thread_ = std::thread{body};
  } catch (const std::system_error& error) {
    host_->give_up(Result::unknown(Reason::out_of_resources, error.what()));
  }
#else
  *thread_ = std::thread{body};
#endif
}

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE
