#include <cstdlib>
#include <future>
#include <iostream>

#include "agent.hpp"
#include "support/server.hpp"

int main() {
  const support::Server server{"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"};
  const probekit::Target target{.name = "web"};
  auto standalone = std::async(std::launch::async, agent_on_standalone, target, server.port());
  auto boost = std::async(std::launch::async, agent_on_boost, target, server.port());
  for (const probekit::Transition& ready : {standalone.get(), boost.get()}) {
    if (!ready.result || ready.result->output != "ok") {
      std::cerr << "a monitor did not see its target become ready\n";
      return EXIT_FAILURE;
    }
  }
}
