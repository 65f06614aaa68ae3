#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/testing/stack_host.hpp>
#include <probekit/testing/service.hpp>

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Service::Service(std::in_place_t /*tag*/, ServiceOptions options,
                               detail::AnyRunner runner)
    : host_(detail::StackHost::start({{std::move(options)}, std::move(runner), false})),
      state_(&host_->states().front()) {}

PROBEKIT_DECL const Result& Service::startup() const { return state_->await_startup(); }

PROBEKIT_DECL const Target& Service::target() const noexcept { return state_->target(); }

PROBEKIT_DECL std::uint16_t Service::port(std::string_view name) const {
  const auto& ports = target().ports;
  const auto found = ports.find(name);
  return found == ports.end() ? std::uint16_t{0} : found->second;
}

PROBEKIT_DECL std::string Service::output() const { return state_->output(); }

PROBEKIT_DECL std::optional<int> Service::pid() const {
  const auto process = state_->process();
  return process ? process->pid : std::nullopt;
}

PROBEKIT_DECL Expected<void> Service::signal(int number) {
  if (std::string fault = detail::signal_fault("the number", number); !fault.empty()) {
    return Error{std::move(fault)};
  }
  return host_->send(*state_, number);
}

PROBEKIT_DECL Expected<void> Service::pause() { return host_->pause(*state_); }

PROBEKIT_DECL Expected<void> Service::resume() { return host_->resume(*state_); }

PROBEKIT_DECL Result Service::restart(const StopOptions& options) {
  if (!state_->has_run()) return startup();
  if (const Expected<void> stopping = stop(options); !stopping) {
    return Result::unknown(Reason::invalid_setup, stopping.error().message);
  }
  wait();
  state_->expect_restart();
  const auto refuse = [state = state_](const std::string& why) {
    state->cancel_restart(Result::unknown(Reason::cancelled, why));
  };
  const bool posted = host_->post([state = state_, refuse](WorkloadGroup& group) {
    if (const auto begun = group.restart(state->name()); !begun) {
      refuse(begun.error().message);
    }
  });
  if (!posted) refuse("the stack has ended");
  return state_->await_ready();
}

PROBEKIT_DECL Expected<void> Service::stop(const StopOptions& options) {
  if (Expected<void> valid = validate(options); !valid) return valid;
  if (state_ == &host_->no_such_service()) return Error{startup().message};
  state_->cancel_restart(Result::unknown(Reason::cancelled, state_->name() + " was stopped"));
  host_->undo_pause(*state_);
  host_->post([state = state_, options](WorkloadGroup& group) {
    group.stop_member(state->name(), options);
  });
  return {};
}

PROBEKIT_DECL std::optional<Exit> Service::wait(Duration timeout) const {
  return state_->await_exit(timeout);
}

PROBEKIT_DECL Result Service::wait_for(const ProbeHandler& check, Duration timeout,
                                       const WaitOptions& options) const {
  return state_->await_check(check, timeout, options);
}

PROBEKIT_DECL Result Service::wait_for_line(const Match& line, Duration timeout) const {
  return state_->await_line(line, timeout);
}

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE
