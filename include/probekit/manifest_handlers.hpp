#pragma once

#include <utility>
#include <variant>

#include <probekit/dialer.hpp>
#include <probekit/error.hpp>
#include <probekit/lifecycle.hpp>
#include <probekit/manifest.hpp>
#include <probekit/probe.hpp>
#include <probekit/runner.hpp>

// Each of these names every member, so that a strategy cannot gain one that is then left behind.
namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE {

template <Runner R>
BasicExec<R> through(const R& runner, const Exec& exec) {
  const auto& [own, command, directory, inherit_env, codes, output] = exec;
  return {runner, command, directory, inherit_env, codes, output};
}

template <Dialer D>
BasicHttpGet<D> through(const D& dialer, const HttpGet& get) {
  const auto& [own, host, port, path, scheme, headers, method, body, auth, fresh, status, text,
               fields, redirects, protocol, tls, socket, max_body] = get;
  return {dialer, host,   port, path,   scheme,    headers,  method, body,   auth,
          fresh,  status, text, fields, redirects, protocol, tls,    socket, max_body};
}

template <Dialer D>
BasicTcpSocket<D> through(const D& dialer, const TcpSocket& tcp) {
  const auto& [own, host, port, send, expect, tls, socket] = tcp;
  return {dialer, host, port, send, expect, tls, socket};
}

template <Dialer D>
BasicGrpc<D> through(const D& dialer, const Grpc& grpc) {
  const auto& [own, host, port, service, metadata, tls, socket, watch] = grpc;
  return {dialer, host, port, service, metadata, tls, socket, watch};
}

/// Has `handler` do `action` through `dialer` or `runner`, if it needs either.
template <class Handler, Dialer D, Runner R>
void reroute(Handler& handler, const probekit::manifest::Action& action, const D& dialer,
             const R& runner) {
  if (const auto* exec = std::get_if<Exec>(&action)) handler = through(runner, *exec);
  if (const auto* http = std::get_if<HttpGet>(&action)) handler = through(dialer, *http);
  if constexpr (Handler::role == Role::probe) {
    if (const auto* tcp = std::get_if<TcpSocket>(&action)) handler = through(dialer, *tcp);
    if (const auto* grpc = std::get_if<Grpc>(&action)) handler = through(dialer, *grpc);
  }
}

}  // namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

/// A container's probes and hooks.
struct Handlers {
  Probes probes{};        ///< As from `to_probes`.
  Lifecycle lifecycle{};  ///< As from `to_lifecycle`.
};

/// As `to_probes` and `to_lifecycle` together, but every connection is made through `dialer` and
/// every command is started through `runner`.
template <Dialer D, Runner R>
[[nodiscard]] Expected<Handlers> to_handlers(const Container& container, const D& dialer,
                                             const R& runner) {
  Expected<Probes> probes = to_probes(container);
  if (!probes) return probes.error();
  Expected<Lifecycle> lifecycle = to_lifecycle(container);
  if (!lifecycle) return lifecycle.error();
  for (const Check& check : container.checks) {
    const auto set = [&](auto& handler) {
      detail::manifest::reroute(handler, check.action, dialer, runner);
    };
    if (check.slot == Slot::startup) set(probes->startup->handler);
    if (check.slot == Slot::liveness) set(probes->liveness->handler);
    if (check.slot == Slot::readiness) set(probes->readiness->handler);
    if (check.slot == Slot::post_start) set(lifecycle->post_start);
    if (check.slot == Slot::pre_stop) set(lifecycle->pre_stop);
  }
  return Handlers{std::move(*probes), std::move(*lifecycle)};
}

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE
