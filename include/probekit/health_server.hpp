#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/error.hpp>
#include <probekit/health_options.hpp>
#include <probekit/metrics.hpp>
#include <probekit/monitor.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

class ContextThread;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

class Listener;
class MonitorSet;

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE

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
  [[nodiscard]] PROBEKIT_DECL static Expected<HealthServer> start(const Executor& executor,
                                                                  HealthServerOptions options);

  /// The same, on the executor of `context`, such as an `io_context`.
  template <detail::ExecutionContext Context>
  [[nodiscard]] static Expected<HealthServer> start(Context& context, HealthServerOptions options) {
    return start(context.get_executor(), std::move(options));
  }

  /// As above, but on a thread of its own, for a program that has no `io_context`. The thread
  /// takes no signals, and is joined by the destructor.
  [[nodiscard]] PROBEKIT_DECL static Expected<HealthServer> start(HealthServerOptions options);

  /// Takes over from `other`, which may then only be destroyed.
  PROBEKIT_DECL HealthServer(HealthServer&& other) noexcept;
  HealthServer& operator=(HealthServer&&) = delete;

  /// Closes the port and every connection. It waits for a check that is running, and none is
  /// called afterwards. Safe from any thread, but not from inside a check or `metrics`, nor while
  /// holding a lock that they take.
  PROBEKIT_DECL ~HealthServer();

  /// Begins to report a monitor's targets; false if it does already. The server follows a monitor
  /// that is moved, and forgets one that is destroyed. While the monitor's loop has stopped,
  /// `/livez` and `/readyz` fail. Safe from any thread, and from inside a check or a callback.
  PROBEKIT_DECL bool add(const Monitor& monitor);

  /// Leaves a monitor out of later requests; false if it was not reported. As safe as `add`.
  PROBEKIT_DECL bool remove(const Monitor& monitor);

  /// The port that it listens on.
  [[nodiscard]] std::uint16_t port() const noexcept { return port_; }

 private:
  PROBEKIT_DECL explicit HealthServer(std::uint16_t port) noexcept;

  std::unique_ptr<detail::ContextThread> thread_;
  std::weak_ptr<detail::health::Listener> listener_;
  std::shared_ptr<detail::health::MonitorSet> monitors_;
  std::uint16_t port_;
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/health/health_server.ipp>
#endif
