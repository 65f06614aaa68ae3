// Completion in real shells, and the manual page through groff.

#include "terminal.hpp"

using namespace driver;

TEST_CASE("bash and zsh complete subcommands, flags, choices and files") {
  const std::string shell = GENERATE("bash", "zsh");
  const bool is_bash = shell == "bash";
  const Terminal terminal{100, 40, is_bash ? Words{"bash", "--norc"} : Words{"zsh", "-f"}};
  terminal.dir().write("my pod.yaml", "");
  if (!is_bash) terminal.type({"autoload compinit; compinit -u -D", "Enter"});
  terminal.type({"source <(probekit completion " + shell + "); echo lo''aded", "Enter"});
  terminal.await("loaded");
  for (const auto& [typed, completed] : std::vector<std::pair<std::string, std::string>>{
           {"wat", "watch"},
           {"watch --alr", "watch --already-running"},
           {"run --restart OnF", "run --restart OnFailure"},
           {"check --output=j", "check --output=json"},
           {"check --redirects any", "check --redirects any-host"},
           {"lint --ignore loop", "lint --ignore loopback-host"},
           {"watch -f my", R"(watch -f my\ pod.yaml)"},
           {"wait db:1 -- printen", "wait db:1 -- printenv"},
           {"completion z", "completion zsh"}}) {
    terminal.type({"C-u", "probekit " + typed, "Tab"});
    CHECK_THAT(terminal.await("$ probekit " + completed), !ContainsSubstring("_arguments"));
  }
}

TEST_CASE("the manual page and the completion scripts have every flag that the help has") {
  const Outcome page =
      outcome_of(in_shell(R"("$0" manual | groff -man -ww -Tascii -P-cbou -rLL=200n)"));
  CHECK(page.errors == "");
  CHECK_THAT(page.output, ContainsSubstring(R"(\r, \n, \t, \\ and \xHH)") &&
                              ContainsSubstring("-H, --header 'NAME: VALUE'..."));
  const Words documents{page.output, probekit({"completion", "bash"}).output,
                        probekit({"completion", "zsh"}).output};
  for (const char* subcommand : {"check", "list", "lint", "wait", "watch", "run"}) {
    std::istringstream help{probekit({subcommand, "--help"}).output};
    for (std::string line; std::getline(help, line);) {
      if (!line.starts_with("  -")) continue;
      const std::size_t begin = line.find("--");
      const std::string flag = line.substr(begin, line.find(' ', begin) - begin);
      for (const std::string& text : documents) CHECK_THAT(text, ContainsSubstring(flag));
    }
  }
  CHECK_THAT(probekit({"completion", "fish"}).errors, ContainsSubstring("not one of bash, zsh"));
  CHECK(outcome_of(in_shell(R"("$0" manual >/dev/full)")).status == 3);
}
