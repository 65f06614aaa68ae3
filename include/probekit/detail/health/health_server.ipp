#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <probekit/detail/health/listener.hpp>
#include <probekit/detail/os/context_thread.hpp>
#include <probekit/health_server.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

Expected<HealthServer> HealthServer::start(const Executor& executor, HealthServerOptions options) {
  namespace impl = detail::health;
  if (std::string fault = impl::options_fault(options); !fault.empty()) {
    return Error{std::move(fault)};
  }
  auto bound = impl::bind_and_listen(options.address, options.port);
  if (!bound) return bound.error();
  HealthServer server{bound->port};
  // Asio throws if it finds no descriptors for its reactor.
  const Expected<void> opened = detail::catching([&] {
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

Expected<HealthServer> HealthServer::start(HealthServerOptions options) {
  auto thread = std::make_unique<detail::ContextThread>();
  Expected<HealthServer> server = start(thread->executor(), std::move(options));
  if (!server) return server;
  server->thread_ = std::move(thread);
  const Expected<void> running = server->thread_->start();
  if (!running) return Error{"cannot start a thread: " + running.error().message};
  return server;
}

HealthServer::HealthServer(std::uint16_t port) noexcept : port_(port) {}

HealthServer::HealthServer(HealthServer&& other) noexcept = default;

HealthServer::~HealthServer() {
  if (const auto listener = listener_.lock()) listener->close();
}

bool HealthServer::add(const Monitor& monitor) { return monitors_->add(monitor); }

bool HealthServer::remove(const Monitor& monitor) { return monitors_->remove(monitor); }

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
