// usage: on_boost PORT

#include <chrono>
#include <iostream>
#include <string>

#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>

#include <probekit/tcp_socket.hpp>

int main(int argc, char** argv) {
  namespace pk = probekit;
  if (argc != 2) return 2;
  boost::asio::io_context io;
  pk::Prober prober{io.get_executor(), pk::TcpSocket{.port = std::stoi(argv[1])}};
  auto future = prober.async_check(std::chrono::seconds{20}, boost::asio::use_future);
  io.run();
  const pk::Result result = future.get();
  std::cout << "Boost " << BOOST_LIB_VERSION << ": " << result << '\n';
  return result ? 0 : 1;
}
