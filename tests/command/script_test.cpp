// What scripts and entry points use: body matches, --shell, --healthcheck and --verbatim.

#include <filesystem>

#include "driver.hpp"
#include "support/ports.hpp"
#include "support/server.hpp"

using namespace driver;

namespace {

Outcome check_body(const std::string& body, const Words& flags) {
  const support::Server server{"HTTP/1.0 200 OK\r\n\r\n" + body};
  return check(Words{url("http", server.port())} + flags);
}

}  // namespace

TEST_CASE("every body flag must hold, and the first that does not is named") {
  const std::string body = R"({"status":"DEGRADED","db":{"status":"UP","n":3,"v":"3","on":true}})";
  const Words good{"--expect-body", "db",          "--expect-body",  "DEG",
                   "--reject-body", "DOWN",        "--reject-body",  "OUT",
                   "--expect-json", "/db/n=3",     "--expect-json",  "/db/v=3",
                   "--expect-json", "/db/on=true", "--expect-regex", R"("n":\d)"};
  CHECK(check_body(body, good).status == 0);
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--expect-json", "/status=UP"}, R"(does not have "UP" at "/status": found "DEGRADED")"},
      {{"--expect-json", R"(/db/n="3")"}, R"(does not have "3" at "/db/n": found 3)"},
      {{"--expect-body", "DOWN"}, R"(does not contain "DOWN")"},
      {{"--reject-body", "DEG"}, R"(does contain "DEG", but must not)"},
      {{"--expect-regex", "^UP"}, "does not match /^UP/"}};
  for (const auto& [flags, message] : cases) {
    const Outcome outcome = check_body(body, flags + good);
    CHECK(outcome.status == 1);
    CHECK(outcome["message"] == "HTTP body " + message);
  }
  const support::RefusingPort dead;
  CHECK(check({url("http", dead.port()), "--reject-body", "DOWN"})["reason"] == "refused");
}

TEST_CASE("a cut body passes only what its start proves") {
  const std::string body = "start" + std::string(20'000, 'x') + "ERROR";
  CHECK(check_body(body, {"--expect-regex", "^sta.t"}).status == 0);
  for (const Words& flags : {Words{"--reject-body", "ERROR"}, Words{"--expect-regex", "x$"},
                             Words{"--expect-regex", "^(?!.*ERROR)"}}) {
    CHECK_THAT(check_body(body, flags)["message"], ContainsSubstring("first 10240 bytes"));
  }
  const Outcome whole = check_body(body, {"-v", "--max-body-size", "1Mi", "--expect-regex", "R$"});
  CHECK(whole.status == 0);
  CHECK(whole["output_truncated"] == "true");
  CHECK("http://" + whole["address"] == whole["target"]);
}

TEST_CASE("a regular expression that runs away is stopped") {
  CHECK_THAT(check_body(std::string(5000, 'a') + '!', {"--expect-regex", "^(a+)+$"})["message"],
             ContainsSubstring("match limit"));
  // Each place where this may start takes little, but there are many.
  CHECK_THAT(check_body(std::string(1'000'000, 'a'),
                        {"--max-body-size", "1Mi", "--expect-regex", "[ab]*[cd]"})["message"],
             ContainsSubstring("match limit"));
}

TEST_CASE("wait polls shell commands beside URLs and manifests") {
  const support::TempDir dir;
  const support::Server server{[](support::Connection&) {}};
  const Outcome outcome = probekit(
      {"wait", "-t", "60", "--attempt-timeout", "29.5", "-o", "json", url("tcp", server.port()),
       "-f", "-", "--working-directory", dir.path(), "-e", "N=3", "--shell",
       "echo >> tries; test $(wc -l < tries) = $N", "--shell", "test $$ -gt 1"},
      pod("readinessProbe: {exec: {command: ['true']}}"));
  CHECK(outcome.status == 0);
  CHECK(column(outcome.output, "result") == Words(4, "success"));
  CHECK(support::read_file(dir / "tries") == "\n\n\n");

  const Outcome late = probekit({"wait", "-t", "0.2", "--shell", "false", "--", "echo", "ran"});
  CHECK(late.status == 1);
  CHECK(late.output == "");
  CHECK_THAT(late.errors, ContainsSubstring("gave up after 200ms"));
}

TEST_CASE("--healthcheck exits only with 0 or 1") {
  CHECK(check({"--healthcheck", "--", "true"}).status == 0);
  for (const Words& rest : {Words{"--", "false"}, Words{"--", "/no/such"}, Words{"--bogus"},
                            Words{"-f", "/no/such"}, Words{"--shell", "kill $PPID; sleep 60"}}) {
    CAPTURE(rest);
    CHECK(check(Words{"--healthcheck"} + rest).status == 1);
  }
  CHECK(probekit({"wait", "--healthcheck", "--shell", "true", "--", "true"}).status == 1);
  CHECK(check({"--", "/no/such", "--healthcheck"}).status == 3);
}

TEST_CASE("--verbatim keeps a command's dollars, and their loss is told") {
  const support::TempDir dir;
  const Words command{"--", dir.script("save", "echo \"$@\" > " + dir / "got"), "pa$$word", "$(A)"};
  const std::string manifest = pod("", "restartPolicy: Never");
  for (const Words& verb : {Words{"check", "-t", "30"}, Words{"run", "-f", "-"},
                            Words{"wait", "--shell", "true", "--attempt-timeout", "30"}}) {
    CAPTURE(verb);
    const Outcome changed = probekit(verb + Words{"-e", "A=b"} + command, manifest);
    CHECK(support::read_file(dir / "got") == "pa$word b\n");
    CHECK_THAT(changed.errors, ContainsSubstring("$$ became $ in argument 1") &&
                                   ContainsSubstring("--verbatim") && !ContainsSubstring("word"));
    const Outcome kept = probekit(verb + Words{"-e", "A=b", "--verbatim"} + command, manifest);
    CHECK(support::read_file(dir / "got") == "pa$$word $(A)\n");
    CHECK_THAT(kept.errors, !ContainsSubstring("$$"));
  }
  CHECK_THAT(check_body("", {"-H", "A: pa$$word"}).errors,
             ContainsSubstring("$$ became $ in --header") && !ContainsSubstring("word"));
}

TEST_CASE("wait says why a script that exists cannot be run") {
  const support::TempDir dir;
  std::filesystem::permissions(dir.write("start", "#!/bin/sh\r\n"),
                               std::filesystem::perms::owner_all);
  const auto starting = [&](const std::string& program) {
    const Outcome outcome = probekit({"wait", "--shell", ":", "--attempt-timeout", "30", "-e",
                                      "PATH=/no:" + dir.path(), "--", program});
    CHECK(outcome.status == 127);
    return outcome.errors;
  };
  CHECK_THAT(starting(dir / "start"), ContainsSubstring("CRLF"));
  CHECK_THAT(starting("start"), ContainsSubstring("CRLF"));
  CHECK_THAT(starting("absent"), ContainsSubstring("No such file"));
}
