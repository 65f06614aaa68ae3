// `--listen` and `--fail-stale`.

#include <string>

#include "driver.hpp"

using namespace driver;

TEST_CASE("watch and run serve gauges, and on request fail a probe that gives no verdict") {
  const std::string verb = GENERATE("watch", "run");
  const Agent agent{verb,
                    pod("command: [sleep, '300'], "
                        "livenessProbe: {exec: {command: [/no/such/program]}, periodSeconds: 1}"),
                    {"--listen", "127.0.0.1:0", "--fail-stale"}};
  agent.wait_until([&] { return agent.get("/livez")["code"] == "500"; });
  CHECK_THAT(agent.get("/livez")["output"], ContainsSubstring("(no verdict for "));
  CHECK_THAT(agent.get("/metrics")["output"], ContainsSubstring("probekit_target_stale{"));
  agent.signal(SIGTERM);
  CHECK(agent.wait() == 0);
}
