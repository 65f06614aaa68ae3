// A service with no Asio of its own that serves /livez and /readyz from a thread. It is ready once
// it has warmed up. At SIGTERM it turns unready, and drains for ten seconds or until another.
//
// usage: health_endpoint [PORT]

#include <atomic>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <iostream>
#include <string_view>
#include <thread>

#include <probekit/health_server.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;

int main(int argc, char** argv) {
  const std::string_view text = argc > 1 ? argv[1] : "0";
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  if (argc > 2 || error != std::errc{} || end != text.data() + text.size()) {
    std::cerr << "usage: health_endpoint [PORT]\n";
    return 2;
  }

  sigset_t stop_signals{};
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  // Checks run on the server's thread, so what they read is atomic.
  std::atomic<const char*> busy_with = "warming up";
  const auto accepting = [&]() -> pk::Expected<void> {
    if (const char* task = busy_with) return pk::Error{task};
    return {};
  };
  const auto server = pk::HealthServer::start({.port = port, .readyz = {{"accepting", accepting}}});
  if (!server) {
    std::cerr << server.error() << '\n';
    return 1;
  }
  std::cout << "serving on port " << server->port() << '\n' << std::flush;

  std::this_thread::sleep_for(500ms);
  busy_with = nullptr;

  int signal = 0;
  sigwait(&stop_signals, &signal);  // The real work goes here.

  busy_with = "draining";
  const timespec drain_time{.tv_sec = 10, .tv_nsec = 0};
  sigtimedwait(&stop_signals, nullptr, &drain_time);
}
