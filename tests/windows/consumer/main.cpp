// A user's program, built on the installed headers alone with the flags that pkg-config gives.
// usage: consumer CHILD.EXE     that is tests/windows_processes/child

#include <windows.h>

#include <chrono>
#include <iostream>

#include <probekit/tcp_socket.hpp>
#include <probekit/testing/service.hpp>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const probekit::testing::Service service{{.command = {argv[1], "listen", "$(PORT)", "sleep"},
                                            .free_ports = {"PORT"},
                                            .ready = probekit::TcpSocket{.port = "PORT"},
                                            .termination_grace = std::chrono::seconds{0}}};
  std::cout << service.startup() << '\n';
  return service.startup() ? 0 : 1;
}
