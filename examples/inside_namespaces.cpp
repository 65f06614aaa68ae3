// Probes inside a container. Here `unshare` makes one, with a host name and a network of its own;
// an agent would get the process id from its container runtime.

#include <chrono>
#include <iostream>
#include <string_view>

#include <asio/io_context.hpp>

#include <probekit/exec.hpp>
#include <probekit/namespaces.hpp>
#include <probekit/tcp_socket.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;

int main() {
  asio::io_context io;  // Its end kills the container.
  int pid = 0;
  bool up = false;
  pk::DefaultRunner{}.spawn(
      io.get_executor(),
      {.argv = {"unshare", "--map-root-user", "--uts", "--net", "sh", "-c",
                "hostname box && echo the container is up && exec sleep 600"}},
      {.on_output =
           [&](pk::OutputStream /*stream*/, std::string_view text) {
             std::cout << text;
             up = text == "the container is up\n";
             io.stop();
           },
       .on_start = [&](int started) { pid = started; }});
  io.run();
  if (!up) return 1;

  const auto inside = pk::Namespaces::of(pid);
  if (!inside) {
    std::cerr << inside.error() << '\n';
    return 1;
  }

  const pk::BasicExec<pk::Namespaces> hostname{.runner = *inside, .command = {"hostname"}};
  const pk::Result name = pk::check(hostname, {}, 30s);
  std::cout << name << ": " << name.output;

  // This container's network is not up, not even its loopback.
  const pk::BasicTcpSocket<pk::Namespaces> port{.dialer = *inside, .port = 8080};
  const pk::Result connected = pk::check(port, {}, 30s);
  std::cout << connected << '\n';

  return name.output == "box\n" && connected.reason == pk::Reason::unreachable ? 0 : 1;
}
