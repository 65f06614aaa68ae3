#pragma once

// A strand reaches into its context when it is destroyed. So whatever holds an executor, and may
// outlive the context, must let go of it when the context shuts down.

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/util/intrusive_list.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Calls a function when a context shuts down, unless the hook has been destroyed by then. Make it
/// the last member of its owner, so that it is the first to go.
class ShutdownHook : public ListNode {
  struct Hooks {
    std::recursive_mutex mutex;  // What one hook lets go of may own another.
    IntrusiveList<ListNode> list;
    bool shut_down = false;
  };

 public:
  class Service : public ContextService<Service> {
   public:
    using ContextService::ContextService;

   private:
    friend class ShutdownHook;

    void shutdown() override {
      const std::lock_guard lock{hooks_->mutex};
      hooks_->shut_down = true;
      while (!hooks_->list.empty()) {
        // NOLINTNEXTLINE(*-static-cast-downcast): the list holds only hooks.
        auto& hook = static_cast<ShutdownHook&>(hooks_->list.front());
        hook.unlink();
        const std::function<void()> on_shutdown = std::move(hook.on_shutdown_);
        on_shutdown();
      }
    }

    std::shared_ptr<Hooks> hooks_ = std::make_shared<Hooks>();
  };

  ShutdownHook(const Executor& executor, std::function<void()> on_shutdown)
      : ShutdownHook{service_of<Service>(executor), std::move(on_shutdown)} {}

  /// If the context is shutting down already, the function is called at once.
  ShutdownHook(const Service& service, std::function<void()> on_shutdown)
      : on_shutdown_{std::move(on_shutdown)}, hooks_{service.hooks_} {
    const std::lock_guard lock{hooks_->mutex};
    hooks_->shut_down ? on_shutdown_() : hooks_->list.push_back(*this);
  }

  ShutdownHook(const ShutdownHook&) = delete;
  ShutdownHook& operator=(const ShutdownHook&) = delete;

  ~ShutdownHook() {
    const std::lock_guard lock{hooks_->mutex};
    unlink();
  }

 private:
  std::function<void()> on_shutdown_;
  std::shared_ptr<Hooks> hooks_;
};

/// An executor that becomes empty when its context shuts down.
class WeakExecutor {
 public:
  explicit WeakExecutor(Executor executor) : held_{std::make_unique<Held>(std::move(executor))} {}

  [[nodiscard]] const Executor& get() const noexcept { return held_->executor; }

 private:
  struct Held {
    explicit Held(Executor given) : executor{std::move(given)} {}

    Executor executor;
    ShutdownHook hook{executor, [this] { executor = Executor{}; }};
  };

  std::unique_ptr<Held> held_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
