#pragma once

#include <cstdint>
#include <utility>

#include <probekit/detail/os/commands.hpp>
#include <probekit/runner.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL SendSignal DefaultRunner::spawn(const Executor& executor, const Command& command,
                                              ProcessEvents events) const {
  return detail::ChildProcess::start(executor, command, std::move(events));
}

PROBEKIT_DECL void set_child_descriptor_limit(const Executor& executor, std::uint64_t limit) {
  detail::service_of<detail::ProcessService>(executor).set_descriptor_limit(limit);
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL AnyRunner erase_runner(DefaultRunner runner) {
  return erase_runner<DefaultRunner>(runner);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
