// A service's last line goes into the message, less the target's secrets.

#include <string>
#include <utility>
#include <vector>

#include <probekit/testing/fakes.hpp>
#include <probekit/testing/service.hpp>

#include "support/catch.hpp"

namespace {

using Writes = std::vector<std::pair<probekit::OutputStream, std::string>>;

/// What the message quotes of a service that writes this and exits.
std::string last_words(const std::string& secret, const Writes& writes) {
  using namespace probekit::testing;
  const FakeRunner runner{[&](const FakeProcess& process) {
    for (const auto& [stream, text] : writes) process.write(text, stream);
    process.exit(1);
  }};
  const Service service{{.command = {"db"},
                         .ready = ScriptedStrategy{probekit::Status::failure},
                         .target = {.env = {{"PW", secret}}, .secrets = {"PW"}}},
                        runner};
  const std::string& message = service.startup().message;
  const std::string preface = "db exited with code 1 before it was ready; its output ends: ";
  REQUIRE_THAT(message, StartsWith(preface));
  return message.substr(preface.size());
}

}  // namespace

TEST_CASE("a service's message holds no piece of a secret", "[threads]") {
  constexpr auto out = probekit::OutputStream::standard_output;
  constexpr auto err = probekit::OutputStream::standard_error;
  CHECK(last_words("open-sesame\n", {{out, "login open-sesame failed\n"}}) == "login $(PW) failed");
  CHECK(last_words("open-sesame", {{out, "login op"}, {out, "en-sesame\n"}}) == "login $(PW)");
  CHECK(last_words("open-sesame", {{out, "login open-ses"}}) == "login $(PW)");
  CHECK(last_words("open-sesame", {{out, "login open-"}, {err, "<oops>"}, {out, "sesame\n"}}) ==
        "login $(PW)<oops>$(PW)");

  const std::string token = "start" + std::string(probekit::max_output_size, 'x') + "end";
  CHECK(last_words(token, {{out, token + " is wrong\n"}}) == "$(PW) is wrong");
}
