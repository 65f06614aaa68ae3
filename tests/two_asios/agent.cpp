#include "agent.hpp"

#include <chrono>
#include <type_traits>

#include <probekit/probekit.hpp>

// Programs do this, and `asio` must stay unambiguous.
using namespace probekit;
#if defined(PROBEKIT_USE_BOOST_ASIO)
namespace asio = boost::asio;
static_assert(std::is_same_v<Executor, boost::asio::any_io_executor>);
#else
static_assert(std::is_same_v<Executor, ::asio::any_io_executor>);
#endif

Transition AGENT(const Target& target, std::uint16_t port) {
  using namespace std::chrono_literals;
  asio::io_context io;
  Transition ready;
  Monitor monitor{io.get_executor(), {.on_change = [&](const Transition& transition) {
                    if (transition.change != Change::ready) return;
                    ready = transition;
                    io.stop();
                  }}};
  const Probe probe{.handler = HttpGet{.port = port}, .period = 10ms, .timeout = 20s};
  if (monitor.add(target.name, target, {.readiness = probe})) io.run_for(60s);
  return ready;
}
