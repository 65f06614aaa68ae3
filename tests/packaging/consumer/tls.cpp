// usage: tls PORT
// The port speaks plain HTTP, which a handshake must find out.

#include <iostream>
#include <string>

#include <probekit/tcp_socket.hpp>
#include <probekit/tls.hpp>

int main(int argc, char** argv) {
  namespace pk = probekit;
  if (argc != 2) return 2;
  const pk::Result result = pk::check(pk::TcpSocket{.port = std::stoi(argv[1]), .tls = pk::Tls{}});
  std::cout << OpenSSL_version(OPENSSL_VERSION) << ": " << result << '\n';
  return result.reason == pk::Reason::plaintext_reply ? 0 : 1;
}
