// What a failed command printed goes into the message, less the target's secrets.

#include <csignal>
#include <cstddef>
#include <string>

#include <probekit/exec.hpp>
#include <probekit/testing/fakes.hpp>

#include "common.hpp"

namespace {

struct Printed {
  std::string output{};
  std::string errors{};
  int signal = 0;
};

/// What the message quotes of a command that prints this and fails. Every variable is a secret.
std::string quoted_with(const pk::Variables& secrets, const Printed& printed) {
  const pk::testing::FakeRunner runner{[&](const pk::testing::FakeProcess& process) {
    process.write(printed.errors, pk::OutputStream::standard_error);
    process.write(printed.output);
    process.end({.code = 1, .signal = printed.signal});
  }};
  pk::Target target{.env = secrets};
  for (const auto& secret : secrets) target.secrets.insert(secret.first);
  const pk::Result result =
      pk::check(pk::BasicExec<pk::testing::FakeRunner>{.runner = runner, .command = {"login"}},
                target, ample);
  CHECK(result.output == (printed.output + printed.errors).substr(0, pk::max_output_size));
  const std::string preface = "command exited with 1: ";
  REQUIRE(result.message.starts_with(preface));
  return result.message.substr(preface.size());
}

std::string quoted_from(const std::string& secret, const Printed& printed) {
  return quoted_with({{"PW", secret}}, printed);
}

}  // namespace

TEST_CASE("a secret is hidden whatever white space surrounds it") {
  const std::string secret =
      GENERATE("open-sesame\n", "open-sesame\r\n", "  open-sesame\t", "\nopen-sesame\n\n");
  const pk::Exec login{.command = {"sh", "-c", "echo login $PW failed | tr -d '\\r'; exit 1"}};
  CHECK(pk::check(login, {.env = {{"PW", secret}}, .secrets = {"PW"}}, ample).message ==
        "command exited with 1: login $(PW) failed\n");
}

TEST_CASE("a secret of several words or lines is hidden however they are spaced") {
  CHECK(quoted_from("correct  horse\tbattery", {"[correct horse battery]"}) == "[$(PW)]");
  CHECK(quoted_from("correct horse", {"the horse is correct"}) == "the horse is correct");

  const std::string file = "{\r\n  user: admin\r\n  key: hunter2\r\n}\r\n";
  CHECK(quoted_from(file, {"bad " + file}) == "bad $(PW)\r\n");
  CHECK(quoted_from(file, {"bad { user: admin key: hunter2 }."}) == "bad $(PW).");
  CHECK(quoted_from(file, {"line 3: key: hunter2\n{ }"}) == "line 3: $(PW)\n{ }");
}

TEST_CASE("a secret that straddles the output's cut is hidden") {
  const std::string secret = "open sesame\nplease";
  for (std::size_t kept = 1; kept <= secret.size(); ++kept) {
    CAPTURE(kept);
    const std::string filler(pk::max_output_size - kept, '.');
    const std::string blank = secret[kept - 1] <= ' ' ? secret.substr(kept - 1, 1) : "";
    for (const Printed& printed : {Printed{filler + secret}, Printed{filler, secret},
                                   Printed{"", filler + secret + " failed"}}) {
      CHECK(quoted_from(secret, printed).substr(filler.size() - 1) == ".$(PW)" + blank);
    }
  }
  const std::string flood(pk::max_output_size, '.');
  CHECK(quoted_from(secret, {flood + secret}) == flood);
}

TEST_CASE("a secret is hidden where standard output meets standard error") {
  CHECK(quoted_from("open-sesame", {"login op", "en-sesame failed"}) == "login $(PW) failed");
  CHECK(quoted_from("open-sesame", {"login open-ses", "Aborted"}) == "login $(PW)Aborted");
  CHECK(quoted_from("42", {"pin 42", "refused"}) == "pin $(PW)refused");
  CHECK(quoted_from("open-sesame", {"hello", "error"}) == "helloerror");
}

TEST_CASE("the start of a secret is hidden at the end of the output only if that was cut short") {
  CHECK(quoted_from("password1", {"bad password", "", SIGKILL}) == "bad $(PW)");
  CHECK(quoted_from("password1", {"bad password"}) == "bad password");
}

TEST_CASE("a very short secret is hidden only where it stands alone") {
  CHECK(quoted_from("e", {"the server refused"}) == "the server refused");
  CHECK(quoted_from("1", {"pin=1, error 1045"}) == "pin=$(PW), error 1045");
  CHECK(quoted_from("-", {"bad --dry-run"}) == "bad --dry-run");
  CHECK(quoted_from("on\n", {"connection: on"}) == "connection: $(PW)");
  CHECK(quoted_from("éé", {"crééé créée"}) == "crééé créée");
  CHECK(quoted_from(" \n", {"a b \n"}) == "a b \n");
  CHECK(quoted_from("1234", {"mysql -p1234"}) == "mysql -p$(PW)");
}

TEST_CASE("secrets that overlap are both hidden") {
  CHECK(quoted_with({{"A", "abcdef"}, {"B", "defghi"}}, {"<abcdefghi>"}) == "<$(A)$(B)>");
  CHECK(quoted_from("abab", {"<ababab> <abababab>"}) == "<$(PW)> <$(PW)>");
}
