// One TCP check with a timeout. with_asio.cpp does the same, and the two are timed as they compile.

#include <probekit/tcp_socket.hpp>

int main() {
  return probekit::check(probekit::TcpSocket{.host = "localhost", .port = 8080}) ? 0 : 1;
}
