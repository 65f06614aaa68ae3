#include "driver.hpp"
#include "support/real_servers.hpp"

namespace driver {

TEST_CASE("check takes a database, a file, a name and a bare address") {
  const support::TempDir dir;
  const support::Redis redis{"requirepass hunter2\nunixsocket " + dir / "socket"};
  const std::string address = "127.0.0.1:" + std::to_string(redis.port());
  const std::string file = "file://" + dir.write("ready", "done\n");

  const Outcome all = check({"redis://:hunter2@" + address + "/0?a=b", "$(CACHE)", address, file,
                             "dns://localhost", "-e", "CACHE=redis://:hunter2@" + address});
  CHECK(all.status == 0);
  CHECK(column(all.output, "target") ==
        Words{"redis://" + address + "/0", "$(CACHE)", address, file, "dns://localhost"});
  CHECK(check({"unix://" + dir / "socket", "--send", R"(PING\r\n)", "--expect", "NOAUTH"}).status ==
        0);
  CHECK(check({"redis://cache", "--unix-socket", dir / "socket"})["reason"] == "not_serving");
  CHECK(check({file, "--expect", R"(done\n)", "--max-age", "1h"}).status == 0);
  CHECK(check({file, "--expect", "busy"})["reason"] == "mismatch");
  CHECK(check({"dns://127.0.0.1", "--family", "6"})["reason"] == "name_not_found");
  CHECK(check({address, "--max-age", "1h"}).errors.find("it is for file://") != std::string::npos);
  CHECK(check({"mysql://" + address, "--tls"}).status == 2);
}

TEST_CASE("no output shows the password of a URL") {
  const support::RefusingPort closed;
  const std::string address = "127.0.0.1:" + std::to_string(closed.port());
  for (const std::string& text :
       {"postgres://ann:hunter2@" + address, "jdbc:mysql://" + address + "/a?password=hunter2",
        std::string{"$(BASE)?password=hunter2"}, std::string{"$(BAD)"},
        "amqp://ann:hunter2@" + address}) {
    const Outcome outcome = check({text, "--verbose", "-e", "BASE=redis://" + address, "-e",
                                   "BAD=redis://:hunter2@127.0.0.1:none"});
    CAPTURE(text, outcome.output, outcome.errors);
    CHECK(outcome.status != 0);
    CHECK((outcome.output + outcome.errors).find("hunter2") == std::string::npos);
  }
}

TEST_CASE("a URL in the wrong place is named without its password") {
  const support::RefusingPort closed;
  const std::string cache = "redis://:hunter2@127.0.0.1:" + std::to_string(closed.port());
  for (const Words& words : {Words{cache}, Words{"run", cache}, Words{"wait", "--timeout", cache},
                             Words{"check", "--url=" + cache}, Words{"check", "--", cache},
                             Words{"wait", "--shell", "true", "--", cache},
                             Words{"check", "-f", cache}, Words{"lint", cache + "/a,b"}}) {
    const Outcome outcome = probekit(words);
    CAPTURE(words, outcome.errors);
    CHECK(outcome.status == 2);
    CHECK(outcome.errors.find("hunter2") == std::string::npos);
  }
}

TEST_CASE("what stands in place of a URL is named as it was written") {
  CHECK(check({"$(NO_SUCH_URL)"}).errors == "probekit: $(NO_SUCH_URL): the variable is not set\n");
  CHECK(check({"$(PATH)"}).errors.starts_with("probekit: $(PATH): a URL begins with"));
  CHECK(check({"pod.yaml"}).errors.ends_with("; a command follows -- and a manifest -f\n"));
}

}  // namespace driver
