#include "service.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <fstream>
#include <iostream>
#include <string_view>
#include <thread>

#include <probekit/health_server.hpp>

namespace demo {
namespace {

constexpr int drain_signal = SIGUSR2;

void say(std::string_view line) { std::cout << line << '\n' << std::flush; }

}  // namespace

bool drain(const std::filesystem::path& pid_file) {
  pid_t pid = 0;
  std::ifstream{pid_file} >> pid;
  return pid > 1 && ::kill(pid, drain_signal) == 0;
}

int serve(std::uint16_t port, const std::filesystem::path& pid_file) {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int signal : {hang_signal, drain_signal, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::ofstream{pid_file} << ::getpid();

  say("loading, which takes a while");
  std::this_thread::sleep_for(std::chrono::milliseconds{2200});

  std::atomic<bool> stuck = false;
  const probekit::HealthCheck worker{"worker", [&stuck] {
                                       stuck.wait(true);
                                       return probekit::Expected<void>{};
                                     }};
  const auto server =
      probekit::HealthServer::start({.port = port, .livez = {worker}, .readyz = {worker}});
  if (!server) {
    say(server.error().message);
    return 1;
  }
  say("listening");

  for (int signal = 0; sigwait(&signals, &signal) == 0;) {
    if (signal == hang_signal) {
      say("deadlocked: the port is open, but nothing answers");
      stuck = true;
    } else if (signal == drain_signal) {
      say(drain_notice);
    } else if (stuck) {
      say("SIGTERM received, but too stuck to exit");
    } else {
      say("SIGTERM received: exiting");
      return 0;
    }
  }
  return 1;
}

}  // namespace demo
