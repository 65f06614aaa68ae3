// The files in examples/deploy. They are only read: their probes name a real node's ports.

#include <string>

#include <probekit/lint.hpp>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/real_servers.hpp"

namespace serving {
namespace {

std::string deployed(const std::string& file) {
  return PROBEKIT_SOURCE_DIR "/examples/deploy/" + file;
}

TEST_CASE("the example manifests draw no error or advice") {
  const auto findings =
      probekit::manifest::lint_file(deployed(GENERATE("daemonset.yaml", "targets.yaml")));
  CAPTURE(findings.errors, findings.advice);
  CHECK(findings.errors.empty());
  CHECK(findings.advice.empty());
}

TEST_CASE("promtool accepts the scrape configuration") {
  const support::Process promtool{
      {support::program_path("promtool"), "check", "config", deployed("prometheus.yml")}};
  const int status = promtool.wait();
  CAPTURE(promtool.output(), promtool.errors());
  CHECK(status == 0);
}

}  // namespace
}  // namespace serving
