// One TCP check with a timeout, in bare Asio. See with_probekit.cpp.

#include <chrono>
#include <utility>

#include <asio.hpp>

int main() {
  using asio::ip::tcp;
  asio::io_context io;
  tcp::resolver resolver{io};
  tcp::socket socket{io};
  asio::steady_timer deadline{io, std::chrono::seconds{1}};
  bool passed = false;

  deadline.async_wait([&](asio::error_code error) {
    if (error) return;
    resolver.cancel();
    socket.close();
  });
  const auto on_connected = [&](asio::error_code error, const tcp::endpoint&) {
    passed = !error;
    deadline.cancel();
  };
  resolver.async_resolve("localhost", "8080",
                         [&](asio::error_code error, const tcp::resolver::results_type& found) {
                           if (error) return on_connected(error, {});
                           asio::async_connect(socket, found, on_connected);
                         });
  io.run();
  return passed ? 0 : 1;
}
