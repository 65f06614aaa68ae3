// Bad usage, odd surroundings, and what output looks like.

#include "driver.hpp"
#include "support/ports.hpp"

using namespace driver;

TEST_CASE("help and the version go to standard output") {
  CHECK(probekit({"--version"}).output == "probekit " PROBEKIT_VERSION "\n");
  for (const std::string name : {"check", "list", "lint", "wait", "watch", "run"}) {
    CHECK_THAT(probekit({"--help"}).output, ContainsSubstring("\n  " + name + ' '));
    const Outcome help = probekit({name, "--help"});
    CHECK(help.status == 0);
    CHECK_THAT(help.output, ContainsSubstring("Usage: probekit " + name));
  }
}

TEST_CASE("bad usage exits with 2, and names the cause") {
  const support::RefusingPort closed;
  const std::string web = url("http", closed.port());
  const std::string tcp = url("tcp", closed.port());
  const support::TempDir dir;
  const std::string nowhere = dir / "socket";  // Keeps a URL off the scheme's own port.
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "a subcommand is needed"},
      {{"chek"}, "chek"},
      {{"check"}, "exactly one of"},
      {{"check", web, "--", "true"}, "exactly one of"},
      {{"check", "--"}, "a command must follow"},
      {{"wait", "--", "true"}, "at least one of"},
      {{"list"}, "-f FILE"},
      {{"list", "-f", "-", "--", "true"}, "only check, wait and run"},
      {{"list", "-f", "/no/such.yaml"}, "/no/such.yaml"},
      {{"check", web, "--bogus"}, "--bogus"},
      {{"check", web.substr(sizeof "http://" - 1) + "/readyz"}, "a URL begins with"},
      {{"check", "tcp://127.0.0.1"}, "needs a port"},
      {{"check", "tcp://127.0.0.1:70000"}, "1 to 65535"},
      {{"check", tcp + "/path"}, "takes no path"},
      {{"check", web, "-o", "xml"}, "text, json"},
      {{"check", web, "--timeout", "5x"}, "--timeout: invalid duration"},
      {{"check", web, "--timeout", "0"}, "at least 1ms"},
      {{"check", web, "-X", "GET", "-X", "PUT"}, "--method"},
      {{"check", web, "-H", "nocolon"}, "Name: value"},
      {{"check", web, "--expect-status", "299-200"}, "from 299 to 999"},
      {{"check", tcp, "--send", R"(\q)"}, "backslash"},
      {{"check", tcp, "--tls-ca", "/no/such.pem"}, "/no/such.pem"},
      {{"check", tcp, "--expect-body", "ok"}, "--expect-body does not apply"},
      {{"check", web, "--send", "x"}, "--send does not apply"},
      {{"check", web, "--tls-verify"}, "--tls-verify does not apply"},
      {{"check", web, "--container", "app"}, "--container does not apply"},
      {{"check", "-H", "A: b", "--", "true"}, "--header does not apply"},
      {{"check", "-f", "-", "--tls"}, "--tls does not apply"},
      {{"check", "http://127.0.0.1:/a", "--unix-socket", nowhere}, "the port is empty"},
      {{"wait", "tcp://127.0.0.1:$(P)", "-e", "P="}, R"(the port "" is not a number)"},
      {{"check", "http://127.0.0.1:$(NO_SUCH)", "--unix-socket", nowhere}, "is not a number"},
      {{"check", web, "--negate", "-H", "A b: c"}, "--header: a name takes only"},
      {{"check", web, "-H", "A: $(B)", "-e", "B=c\r\nD: e"}, "has a control character"},
      {{"check", web, "-H", "A: $(NO_SUCH)", "--strict-variables"}, "NO_SUCH"},
      {{"check", tcp, "--send", "$(NO_SUCH)", "--strict-variables"}, "--send: "},
      {{"check", web, "-X", "G T"}, "--method: a name takes only"},
      {{"check", web, "--expect-body", ""}, "--expect-body: it must not be empty"},
      {{"check", web, "--expect-body=", "-q"}, "--expect-body: it must not be empty"},
      {{"check", web, "--expect-json", "/status"}, "POINTER=VALUE"},
      {{"check", web, "--expect-json", "/status="}, "POINTER=VALUE"},
      {{"check", web, "--expect-json", "status=UP"}, "begin it with /"},
      {{"check", web, "--expect-regex", "a("}, "missing closing parenthesis, at offset 2"},
      {{"check", web, "--max-body-size", "17Mi"}, "at most 16Mi"},
      {{"wait", tcp, "--expect-output", "a", "--", "true"}, "--expect-output does not apply"},
      {{"list", "-f", "-", "--max-size", "1MB"}, "such as 512Mi"},
      {{"list", "-f", "-", "--max-size", "0"}, "such as 512Mi"},
      {{"watch", "-f", "-", "--listen", "[::1]"}, "needs a port"},
      {{"watch", "-f", "-", "--listen", "::1:0"}, "brackets"},
      {{"watch", "-f", "-", "--fail-stale"}, "needs --listen"},
      {{"run", "-f", "-", "--port", "80"}, "FROM=TO"},
  };
  for (const auto& [arguments, cause] : cases) {
    CAPTURE(arguments);
    const Outcome outcome = probekit(arguments);
    CHECK(outcome.status == 2);
    CHECK(outcome.output == "");
    CHECK_THAT(outcome.errors, ContainsSubstring(cause));
  }
}

TEST_CASE("a target's awkward output stays text") {
  const Words command{"--", "sh", "-c", R"(printf 'a\033[2J\n\377"\302\233z'; exit 1)"};
  const auto is_plain = [](const std::string& text) {
    return std::all_of(text.begin(), text.end(),
                       [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
  };
  const Outcome json = check(command);
  CHECK_THAT(json["message"], ContainsSubstring("a\x1b[2J\n\uFFFD\"\u009Bz"));
  CHECK(is_plain(json.output));

  const Outcome text = probekit(Words{"check", "-t", "30s"} + command);
  CHECK_THAT(text.output, StartsWith("failure sh: ") && ContainsSubstring(R"(a\x1b[2J\n\xff")"));
  CHECK(is_plain(text.output));
  CHECK(is_plain(probekit(Words{"check", "-t", "30s", "-v"} + command).output));
  CHECK(is_plain(probekit({"check", "\x1b[2J"}).errors));
}

TEST_CASE("output is coloured only on a terminal, and not under NO_COLOR") {
  const std::string arguments = "check -t 30s -- true";
  CHECK_THAT(outcome_of(on_terminal(arguments)).output, StartsWith("\x1b[32msuccess\x1b[0m"));
  CHECK_THAT(outcome_of(on_terminal(arguments, "NO_COLOR=1")).output, StartsWith("success true ("));
  CHECK_THAT(outcome_of(on_terminal(arguments, "TERM=dumb")).output, StartsWith("success true ("));
  CHECK_THAT(probekit({"check", "-t", "30s", "--", "true"}).output, StartsWith("success true ("));
}

TEST_CASE("the verdict survives closed descriptors, a full disk and an ignored SIGCHLD") {
  CHECK(outcome_of(in_shell(R"("$0" check -t 30s -- true <&- >&- 2>&-)")).status == 0);
  CHECK(outcome_of(in_shell(R"("$0" check -t 30s -- false <&- >&- 2>&-)")).status == 1);
  CHECK(outcome_of(in_shell(R"("$0" check -t 30s -- true >/dev/full)")).status == 0);
  CHECK(outcome_of(in_shell(R"(env --ignore-signal=CHLD "$0" check -t 30s -- true)")).status == 0);
  CHECK(outcome_of(in_shell(R"("$0" check -f - <&-)")).status == 2);

  const Outcome lost = outcome_of(in_shell(R"("$0" list -f - >/dev/full)"),
                                  pod("livenessProbe: {tcpSocket: {port: 1}}"));
  CHECK(lost.status == 3);
  CHECK_THAT(lost.errors, ContainsSubstring("cannot write to standard output"));
}

TEST_CASE("--env-file reads the ordinary spellings") {
  using namespace std::string_literals;
  const support::TempDir dir;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"A=b c", "b c"},
      {"\xEF\xBB\xBF"
       "A=b\r\n",
       "b"},
      {"X=1\rA=b\r", "b"},
      {"\xFF\xFE"
       "A\0=\0\xE9\0\x3D\xD8\x00\xDE\r\0\n\0"s,
       "\u00E9\U0001F600"},
      {"\xFE\xFF\0A\0=\0b"s, "b"},
      {"A\0=\0b\0"s, "b"},
      {"X=caf\xE9\nA=b", "b"},
      {"# A=no\n\n  export A = b  # note\n", "b"},
      {"A=b#c=d$(E)\n", "b#c=d$(E)"},
      {R"(A="b \"c\" # \n\d" # note)", "b \"c\" # \n\\d"},
      {R"(A='C:\new "x"')", R"(C:\new "x")"},
      {"A=\"one\r\ntwo\"\r\n", "one\ntwo"},
      {"A=first\nA=\n", ""},
      {R"(A='chef\'s \'special\'' # note)", "chef's 'special'"},
      {R"(A='C:\dir\')", R"(C:\dir\)"},
      {R"(A='two\\')", R"(two\\)"},
      {"X=1\nA: b=c\n", "b=c"},
      {"A:'b c'", "b c"},
      {"A:http://h/?q=1", "http://h/?q=1"},
      {"A=b\nA:B=c\nGR\u00D6SSE=1\nx.y-z[0]=2", "b"},
      {"X=1\nA=$X${X}$$", "$X${X}$$"},
  };
  for (const auto& [text, value] : cases) {
    CAPTURE(text);
    CHECK(check({"-v", "--env-file", dir.write("env", text), "--", "printenv", "A"})["output"] ==
          value + '\n');
  }
  CHECK(check({"-v", "-e", "A=flag", "--env-file", dir / "env", "--", "printenv", "A"})["output"] ==
        "flag\n");
}

TEST_CASE("--env-format compose expands variables as Compose does") {
  const support::TempDir dir;
  const auto with = [&](const std::string& line) {
    return check({"-v", "--env-file", dir.write("env", "PK_X=x\nPK_E=\n" + line), "--env-format",
                  "compose", "--", "printenv", "A"});
  };
  for (const auto& [line, value] : std::vector<std::pair<std::string, std::string>>{
           {"A=$PK_X-${PK_X}y$PK_NONE $$ $ $(B)", "x-xy $ $ $(B)"},
           {"A='${PK_X}'", "${PK_X}"},
           {R"(A="\${PK_X}\v${PK_X}")", "${PK_X}\vx"},
           {"A=${PK_E:-a}${PK_E-b}${PK_NONE-c}${PK_E:+d}${PK_E+e}", "ace"},
           {"A=${PK_NONE:-${PK_X:-${PK_NONE?}}}}", "x}"}}) {
    CHECK(with(line)["output"] == value + '\n');
  }
  for (const std::string line : {"A=${PK_E:?sesame}", "A=${PK_X:-sesame", "A=${}", "A=${PK_X/a}"}) {
    CHECK_THAT(with(line).errors, ContainsSubstring("env:3: ") && !ContainsSubstring("sesame"));
  }
  CHECK_THAT(check({"--env-file", dir.write("env", "A=${B}"), "--", "true"}).errors,
             ContainsSubstring("env:1: ${...} stays as written"));
}

TEST_CASE("--env-file names the line that is not text") {
  using namespace std::string_literals;
  const support::TempDir dir;
  for (const std::string& broken : {"\0\xD8\n\0C\0=\0"s, "\0\xDC"s, "\0\xD8"s, "x"s, "\0\0"s}) {
    const std::string text = "\xFF\xFE#\0\n\0B\0=\0"s + broken;
    const Outcome outcome = check({"--env-file", dir.write("env", text), "--", "true"});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, ContainsSubstring("env:2: ") && ContainsSubstring("as UTF-8"));
  }
}

TEST_CASE("--env-file refuses what it cannot read, by line and without the value") {
  const support::TempDir dir;
  for (const std::string line :
       {"B sesame", "B=\"sesame", "B='sesame'x", "=sesame", "B=\"sesame\\"}) {
    CAPTURE(line);
    const Outcome outcome = check({"--env-file", dir.write("env", "A=1\n" + line), "--", "true"});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, ContainsSubstring("env:2: ") && !ContainsSubstring("sesame"));
  }
  CHECK_THAT(check({"--env-file", dir.path(), "--", "true"}).errors,
             ContainsSubstring("directory"));
  CHECK_THAT(check({"--env-file", "/dev/zero", "--", "true"}).errors, ContainsSubstring("16 MiB"));
}
