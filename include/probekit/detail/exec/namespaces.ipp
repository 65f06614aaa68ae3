#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/async/post.hpp>
#include <probekit/detail/os/asio_sockets.hpp>
#include <probekit/detail/os/commands.hpp>
#include <probekit/detail/os/processes.hpp>
#include <probekit/namespaces.hpp>

namespace probekit::detail {

/// `command`, with the environment of `process` in place of ours.
inline Expected<Command, Exit> command_inside(NativeSocket process, Command command) {
  if (command.contain) return cannot_start("a command in other namespaces cannot be contained");
  if (!std::exchange(command.inherit_env, false)) return command;
  std::string entries;
  if (const int error = read_environment(process, entries)) return cannot_enter(error);
  const bool has_home = command.user && !command.user->home.empty();
  for (std::string_view rest = entries; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find('\0'));
    rest.remove_prefix((std::min)(entry.size() + 1, rest.size()));
    // A server that sets its title leaves other text here.
    const std::size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    if (has_home && entry.starts_with("HOME=")) continue;
    command.env.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  return command;
}

}  // namespace probekit::detail

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Expected<Namespaces> Namespaces::of(int pid) {
  if (!detail::has_namespaces) return Error{"namespaces need Linux"};
  detail::Descriptor process;
  if (const int error = detail::open_process_directory(pid, process)) {
    return Error{"process " + std::to_string(pid) + ": " + detail::error_text(error)};
  }
  Namespaces namespaces;
  namespaces.process_ = std::make_shared<const detail::Descriptor>(std::move(process));
  return namespaces;
}

PROBEKIT_DECL void Namespaces::connect(Socket& socket, const Endpoint& endpoint,
                                       ConnectHandler done) const {
  detail::Descriptor opened;
  AsioErrorCode error = detail::errno_code(
      detail::open_socket_in(process_->get(), endpoint.protocol().family(), opened));
  if (!error) socket.assign(endpoint.protocol(), opened.get(), error);
  if (error) return done(dialer_error(error));
  opened.release();
  socket.async_connect(endpoint, std::move(done));
}

PROBEKIT_DECL SendSignal Namespaces::spawn(const Executor& executor, const Command& command,
                                           ProcessEvents events) const {
  // A container's end kills the commands in it, and that says nothing of its health.
  events.on_exit = [process = process_, on_exit = std::move(events.on_exit)](Exit exit) {
    if ((exit.code != 0 || exit.error != Reason::none) && detail::has_ended(process->get())) {
      exit = {.error = Reason::agent_error, .message = "the container's process has ended"};
    }
    if (on_exit) on_exit(std::move(exit));
  };
  const Expected<Command, Exit> inside = detail::command_inside(process_->get(), command);
  if (inside) {
    return detail::ChildProcess::start(executor, *inside, std::move(events), process_->get());
  }
  detail::post_to(executor,
                  [on_exit = std::move(events.on_exit), exit = inside.error()] { on_exit(exit); });
  return [](int /*signal*/) {};
}

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
