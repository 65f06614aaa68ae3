#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/health/listener.hpp>
#include <probekit/detail/health/serving_thread.hpp>
#include <probekit/error.hpp>
#include <probekit/health_options.hpp>
#include <probekit/metrics.hpp>
#include <probekit/monitor.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// Serves `/livez`, `/readyz` and `/healthz` as Kubernetes' own components do, and `/metrics`,
/// over plain HTTP/1, one request a connection.
///
/// Checks and `metrics` are called one at a time, on the server's executor, so they should be
/// quick. If one throws, that client gets no reply and the server carries on; the exception
/// propagates from the context's `run()`, or is dropped if the server has its own thread.
class HealthServer {
 public:
  /// Listens at once, and serves on `executor`, which any number of threads may run. The context
  /// has work until the server is destroyed; the two may be destroyed in either order. It is an
  /// error if an option is refused or the address cannot be had.
  [[nodiscard]] static Expected<HealthServer> start(const Executor& executor,
                                                    HealthServerOptions options) {
    namespace impl = detail::health;
    if (std::string fault = impl::options_fault(options); !fault.empty()) {
      return Error{std::move(fault)};
    }
    auto bound = impl::bind_and_listen(options.address, options.port);
    if (!bound) return bound.error();
    HealthServer server{bound->port};
    // Asio throws if it finds no descriptors for its reactor.
    const Expected<void> opened = impl::catching([&] {
      impl::Site site{std::move(options)};
      server.monitors_ = site.monitors;
      const auto listener =
          std::make_shared<impl::Listener>(executor, std::move(bound->socket), std::move(site));
      server.listener_ = listener;
      listener->open();
    });
    if (!opened) return Error{"cannot serve: " + opened.error().message};
    return server;
  }

  /// As above, but on a thread of its own, for a program that has no `io_context`. The thread
  /// takes no signals, and is joined by the destructor.
  [[nodiscard]] static Expected<HealthServer> start(HealthServerOptions options) {
    auto thread = std::make_unique<detail::health::ServingThread>();
    Expected<HealthServer> server = start(thread->executor(), std::move(options));
    if (!server) return server;
    server->thread_ = std::move(thread);
    const Expected<void> running = server->thread_->start();
    if (!running) return Error{"cannot start a thread: " + running.error().message};
    return server;
  }

  /// Takes over from `other`, which may then only be destroyed.
  HealthServer(HealthServer&& other) noexcept = default;
  HealthServer& operator=(HealthServer&&) = delete;

  /// Closes the port and every connection. It waits for a check that is running, and none is
  /// called afterwards. Safe from any thread, but not from inside a check or `metrics`, nor while
  /// holding a lock that they take.
  ~HealthServer() {
    if (const auto listener = listener_.lock()) listener->close();
  }

  /// Begins to report a monitor's targets; false if it does already. The server follows a monitor
  /// that is moved, and forgets one that is destroyed. While the monitor's loop has stopped,
  /// `/livez` and `/readyz` fail. Safe from any thread, and from inside a check or a callback.
  bool add(const Monitor& monitor) { return monitors_->add(monitor); }

  /// Leaves a monitor out of later requests; false if it was not reported. As safe as `add`.
  bool remove(const Monitor& monitor) { return monitors_->remove(monitor); }

  /// The port that it listens on.
  [[nodiscard]] std::uint16_t port() const noexcept { return port_; }

 private:
  explicit HealthServer(std::uint16_t port) noexcept : port_(port) {}

  std::unique_ptr<detail::health::ServingThread> thread_;
  std::weak_ptr<detail::health::Listener> listener_;
  std::shared_ptr<detail::health::MonitorSet> monitors_;
  std::uint16_t port_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
