// usage: core PORT

#include <iostream>
#include <string>

#include <probekit/exec.hpp>
#include <probekit/tcp_socket.hpp>

int main(int argc, char** argv) {
  namespace pk = probekit;
  if (argc != 2) return 2;
  const pk::Result tcp = pk::check(pk::TcpSocket{.port = std::stoi(argv[1])});
  const pk::Result exec = pk::check(pk::Exec{.command = {"true"}});
  std::cout << "tcp: " << tcp << "\nexec: " << exec << '\n';
  return tcp && exec ? 0 : 1;
}
