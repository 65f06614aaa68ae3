// Which files are read, how namesakes are told apart, and the forms of lint's findings.

#include <filesystem>

#include "driver.hpp"

using namespace driver;

namespace {

std::string named_pod(const std::string& metadata, const std::string& program = "true") {
  return "---\n{apiVersion: v1, kind: Pod, metadata: {" + metadata +
         "}, spec: {containers: [{name: app, readinessProbe: {timeoutSeconds: 10, exec: {command: "
         "['" +
         program + "']}}}]}}\n";
}

const std::string namesakes = named_pod("name: shop, namespace: staging") +
                              named_pod("name: shop, namespace: live", "false") +
                              named_pod("name: db");

}  // namespace

TEST_CASE("-f takes folders and several files, and list and lint need no -f") {
  const support::TempDir dir;
  std::filesystem::create_directory(dir / "more");
  const std::string b = dir.write("b.yml", named_pod("name: b"));
  const std::string a = dir.write("a.yaml", named_pod("name: a"));
  dir.write("empty.yaml", "# switched off\n");
  dir.write("README.md", "Words.\n");
  dir.write("more/c.yaml", named_pod("name: c"));
  const std::string joined = a + ',' + b;
  const Words both{"Pod/a", "Pod/b"};
  for (const Words& files : {Words{"-f", dir.path()}, Words{dir.path()}, Words{"-f", a, b},
                             Words{a, b}, Words{"-f", joined}, Words{"-f", dir / "?.y*"}}) {
    CAPTURE(files);
    CHECK(column(probekit(Words{"list"} + files + Words{"-o", "json"}).output, "workload") == both);
    CHECK(probekit(Words{"lint", "--strict"} + files).status == 0);
  }
  CHECK(column(check({"-f", a, b}).output, "workload") == both);
  CHECK(check({"-R", "-f", dir.path()})["workload"] == "Pod/c");
  CHECK_THAT(probekit({"list", dir.path()}).errors, ContainsSubstring("--recursive"));
  CHECK(probekit({"lint", support::TempDir{}.path()}).status == 2);
}

TEST_CASE("lint --strict does not pass when nothing was checked") {
  const std::string compose = "services: {db: {image: a}}\n";
  CHECK(probekit({"lint", "-"}, compose).status == 0);
  const support::TempDir dir;
  CHECK(probekit({"lint", "--strict", "-", dir.write("a", named_pod("name: a"))}, compose).status ==
        0);
  CHECK(probekit({"lint", "-o", "json", "-"}, compose + named_pod("name: a"))
            .output.find("kubectl-refuses") != std::string::npos);
  for (const std::string& text : {compose, std::string{"Error: no chart\n"}, std::string{"\n"},
                                  std::string{"{apiVersion: v1, kind: List, items: []}"}}) {
    const Outcome outcome = probekit({"lint", "--strict", "-"}, text);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, ContainsSubstring("nothing was checked"));
  }
}

TEST_CASE("workloads of one name are told apart by namespace") {
  CHECK_THAT(probekit({"list", "-"}, namesakes).output,
             ContainsSubstring("\nstaging/Pod/shop ") && ContainsSubstring("\nPod/db "));
  const auto results = json_lines(check({"-f", "-"}, namesakes).output);
  CHECK(results.at(1).at("namespace") == "live");
  CHECK_FALSE(results.at(2).contains("namespace"));
  CHECK(check({"-f", "-", "--namespace", "staging"}, namesakes).status == 0);
  CHECK(check({"-f", "-", "-n", "default"}, namesakes)["workload"] == "Pod/db");
  CHECK(check({"-f", "-", "-w", "live/pod/shop"}, namesakes).status == 1);
  CHECK_THAT(check({"-f", "-", "-n", "test"}, namesakes).errors,
             ContainsSubstring("found: staging, live, default"));
}

TEST_CASE("watch serves namesakes by namespace, and by number") {
  const Agent agent{"watch", namesakes, {"--listen", ":0"}};
  agent.await("Ready", 2);
  CHECK(agent.get("/readyz/staging/Pod/shop/app")["code"] == "200");
  CHECK(agent.get("/readyz/live/Pod/shop/app")["code"] == "500");
  CHECK(agent.get("/readyz/Pod/shop/app")["code"] == "200");
  CHECK(agent.get("/readyz/Pod/shop/app%232")["code"] == "500");
  CHECK(agent.get("/readyz?exclude=Pod/shop/app%232")["code"] == "200");
}

TEST_CASE("lint gives each finding's name, workload and template") {
  const std::string text =
      "# Source: c/templates/a.yaml\n" + pod("livenessProbe: {tcpSocket: {port: web}}");
  const Outcome json = probekit({"lint", "-o", "json", "-"}, text);
  CHECK(json["name"] == "unknown-port");
  CHECK(json["workload"] == "Pod/web");
  CHECK(json["source"] == "c/templates/a.yaml");
  CHECK_THAT(probekit({"lint", "-"}, text).output,
             EndsWith(" (Pod/web, from c/templates/a.yaml) [unknown-port]\n"));
  CHECK(probekit({"lint", "--strict", "--ignore", "no-shell,unknown-port", "-"}, text).status == 0);
  CHECK(probekit({"lint", "--ignore", "port", "-"}, text).status == 2);

  CHECK_THAT(probekit({"lint", "-o", "github", "-"}, text).output,
             StartsWith("::warning file=c/templates/a.yaml,title=unknown-port::<stdin>:2: spec."));
  const support::TempDir dir;
  const std::string file = dir.write("a,b.yaml", pod(R"(livenessProbe: {grpc: {port: "%\n::a"}})"));
  const std::string annotation = probekit({"lint", "-o", "github", file}).output;
  CHECK_THAT(annotation, StartsWith("::error file=" + dir.path() + "/a%2Cb.yaml,line=1,title=") &&
                             ContainsSubstring(R"("%25\n::a")"));
  CHECK(probekit({"list", "-o", "github", file}).status == 2);
}
