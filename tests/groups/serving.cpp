// What a health server says of a group.

#include <probekit/health_server.hpp>
#include <probekit/http_get.hpp>
#include <probekit/prober.hpp>

#include "rig.hpp"

namespace {

struct ServedRig : GroupRig {
  pk::Result get(const std::string& path) const {
    return pk::check(pk::HttpGet{.port = server->port(), .path = path}, 1min);
  }

  bool passes(const std::string& path) const { return get(path).code == 200; }
  bool shows(const std::string& path, const std::string& line) const {
    return get(path).output.find(line + '\n') != std::string::npos;
  }

  /// All three must agree.
  void expect(const std::string& phase_name, bool is_ready) const {
    CHECK(to_string(phase()) == phase_name);
    CHECK(shows("/metrics", R"(probekit_group_phase{monitor="0",phase=")" + phase_name + "\"} 1"));
    CHECK(ready() == is_ready);
    CHECK(shows("/metrics", R"(probekit_group_ready{monitor="0"} )" + std::to_string(is_ready)));
    CHECK(passes("/readyz") == is_ready);
  }

  pk::Metrics metrics{};
  pk::Expected<pk::HealthServer> server = pk::HealthServer::start(
      {.port = 0, .monitors = {&group->monitor()}, .probe_metrics = &metrics});
};

}  // namespace

TEST_CASE_METHOD(ServedRig, "the endpoint serves a pod's one readiness and phase", "[threads]") {
  policy = Policy::never;
  plan.active_deadline = 1min;
  sidecar("proxy");
  init("setup");
  container("app").probes.readiness = passing_after(5s);
  start();
  expect("Pending", false);
  CHECK(passes("/livez"));
  CHECK(shows("/readyz", "[-]group-phase failed: the group's phase is Pending"));
  CHECK(shows("/readyz", "[-]app failed: reason withheld"));

  exit("setup", 0);
  expect("Running", false);
  CHECK(passes("/readyz?exclude=app"));
  advance(5s);
  expect("Running", true);
  CHECK(passes("/livez"));
  CHECK(passes("/readyz/group-phase"));

  advance(55s);  // Both still run, and are ready.
  expect("Failed", false);
  CHECK_FALSE(passes("/readyz/group-phase"));
  CHECK(passes("/readyz?exclude=group-phase"));
}

TEST_CASE_METHOD(ServedRig, "a group that has no target left is not ready", "[threads]") {
  init("only");
  start();
  exit("only", 0);
  expect("Succeeded", false);
}

TEST_CASE_METHOD(ServedRig, "a monitor that is no group's has no group metrics", "[threads]") {
  const pk::Monitor plain{io.get_executor()};
  server->add(plain);
  group.reset();
  CHECK(get("/metrics").output.find("probekit_group") == std::string::npos);
  CHECK(passes("/readyz"));
}
