#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/os/posix/command/session_killer.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// What the commands of one context share.
class ProcessService : public ContextService<ProcessService> {
 public:
  using ContextService::ContextService;

  /// The commands own it, so that a context with none holds no descriptor for it.
  std::shared_ptr<SessionKiller> session_killer() {
    const std::lock_guard lock{mutex_};
    auto killer = killer_.lock();
    if (!killer || !killer->belongs_to_this_process()) {
      killer = std::make_shared<SessionKiller>();
      killer_ = killer;
    }
    return killer;
  }

  std::optional<std::uint64_t> descriptor_limit() const {
    const std::lock_guard lock{mutex_};
    return descriptor_limit_;
  }

  void set_descriptor_limit(std::uint64_t limit) {
    const std::lock_guard lock{mutex_};
    descriptor_limit_ = limit;
  }

  /// Only for the end of the context, when no other thread uses it.
  void kill_all_groups() {
    const auto killer = killer_.lock();
    if (killer && killer->belongs_to_this_process()) killer->kill_all_groups();
  }

 private:
  /// For commands that have not been waited for yet.
  void shutdown() override { kill_all_groups(); }

  mutable std::mutex mutex_;
  std::weak_ptr<SessionKiller> killer_;
  std::optional<std::uint64_t> descriptor_limit_;
};

/// Lets the commands that end with a context share one scan. Make it after the first wait for a
/// command: services shut down newest first, and the reactor's shutdown destroys the commands.
class ProcessShutdown : public ContextService<ProcessShutdown> {
 public:
  explicit ProcessShutdown(asio::execution_context& context)
      : ContextService(context), processes_(&asio::use_service<ProcessService>(context)) {}

 private:
  void shutdown() override { processes_->kill_all_groups(); }

  ProcessService* processes_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
