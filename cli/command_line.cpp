// Turns the table of flags into a parser and its help.

#include <algorithm>
#include <array>
#include <filesystem>

#include <CLI/CLI.hpp>
#include <probekit/version.hpp>

#include "console.hpp"
#include "files.hpp"
#include "reference.hpp"

namespace agent {
namespace {

// clang-format off
constexpr std::array<Subcommand, 8> subcommands{{
  {verb::check, "check", "Give one verdict for each URL, for a command, or for a manifest's probes",
   "[URL...] [--shell CMD] [-f FILE] | -- CMD ARG...", "http://localhost:8080/readyz --expect-body ok"},
  {verb::list, "list", "Show a manifest's probes and hooks, defaults applied; runs nothing",
   "FILE...", "deployment.yaml -o json"},
  {verb::lint, "lint", "Report a manifest's errors, and advise on likely mistakes; runs nothing",
   "FILE...", "manifests/ --strict"},
  {verb::wait, "wait", "Wait until every check passes, then become CMD",
   "[URL...] [--shell CMD] [-f FILE] [-- CMD ARG...]",
   "postgres://db --timeout 1m --verbatim -- ./server"},
  {verb::watch, "watch", "Probe URLs or a manifest's containers on schedule, and show what changes",
   "[URL...] [--shell CMD] [-f FILE]", "-f pods.yaml --listen 127.0.0.1:9090"},
  {verb::run, "run", "Start a container's process or a pod, and supervise it as the kubelet would",
   "-f FILE [-- CMD ARG...]", "-f pod.yaml --verbatim -- nginx -g 'daemon off;'"},
  {0, "completion", "Print the completion script for a shell",
   "bash|zsh", "bash > ~/.local/share/bash-completion/completions/probekit"},
  {0, "manual", "Print the manual page", "", "| man -l -"},
}};
// clang-format on

constexpr std::string_view purpose =
    "Kubernetes-style probes and lifecycle hooks, without Kubernetes";
constexpr std::string_view overview_footer =
    "A URL is http://, https://, grpc://HOST:PORT/SERVICE, tcp://HOST:PORT or just HOST:PORT,\n"
    "unix://PATH, postgres://, mysql://, redis://, rediss://, file://PATH or dns://NAME.\n"
    "Exit status: 0 success or warning, 1 failure, 2 bad usage or manifest, 3 unknown.\n"
    "`probekit SUBCOMMAND --help` lists a subcommand's flags.";

/// CLI11's help, but for the usage line and the way that values are shown.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter(std::string usage, std::size_t width) : usage_(std::move(usage)) {
    column_width(width);
  }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\nUsage: probekit " + usage_ + "\n";
  }
  std::string make_positionals(const CLI::App* /*app*/) const override { return {}; }
  std::string make_group(std::string title, bool positional,
                         std::vector<const CLI::Option*> options) const override {
    // CLI11 puts a blank line after each group as well as before.
    const std::string text = Formatter::make_group(title, positional, std::move(options));
    return title == "Options" ? text : text.substr(1);
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_expected_min() == 0 ? "" : " " + option->get_type_name();
  }

 private:
  std::string usage_;
};

void declare(CLI::App& app, const FlagGroup& group, const Flag& flag, Options& options) {
  const std::size_t space = flag.usage.find(' ');
  const std::string names{flag.usage.substr(0, space)};
  // An empty value is an unset shell variable, and would quietly turn its flag off.
  const bool may_be_empty = space == std::string_view::npos || names == "--body";
  const auto store = [&options, apply = flag.apply, sorts = group.sorts, may_be_empty,
                      name = names.substr(names.find("--"))](const CLI::results_t& values) {
    options.given.push_back({name, sorts});
    try {
      for (const std::string& value : values) {
        if (value.empty() && !may_be_empty) throw UsageError{"it must not be empty"};
        apply(options, value);
      }
    } catch (const UsageError& error) {
      throw UsageError{name + ": " + error.what()};
    }
    return true;
  };
  CLI::Option* option = nullptr;
  if (space == std::string_view::npos) {
    option = app.add_flag_callback(names, [store] { store({""}); }, std::string{flag.help});
  } else {
    option = app.add_option(names, store, std::string{flag.help});
    option->type_name(std::string{flag.usage.substr(space + 1)});
    if (flag.usage.ends_with("...")) option->take_all();
  }
  option->group(std::string{group.title});
}

void declare(CLI::App& parent, const Subcommand& subcommand, Options& options) {
  const std::string name{subcommand.name};
  CLI::App& app = *parent.add_subcommand(name, std::string{subcommand.summary});
  app.formatter(std::make_shared<HelpFormatter>(name + operands_of(subcommand), 36));
  app.footer("Example: probekit " + name + " " + std::string{subcommand.example});
  app.callback([&options, &subcommand] { options.verb = subcommand.verb; });
  if (takes_urls(subcommand)) app.add_option("URL", options.urls);
  if (takes_files(subcommand)) {
    const auto add_files = [&files = options.manifest.files](const std::vector<std::string>& more) {
      files.insert(files.end(), more.begin(), more.end());
    };
    app.add_option_function<std::vector<std::string>>("FILE", add_files);
  }
  if (name == "completion") app.add_option("SHELL")->required();
  for (const FlagGroup& group : flags_of(subcommand)) {
    for (const Flag& flag : group.flags) declare(app, group, flag, options);
  }
}

/// What `completion` or `manual` prints.
std::string document_for(const CLI::App& chosen) {
  if (chosen.get_name() == "manual") return manual_page(subcommands, purpose, overview_footer);
  const auto script =
      read_choice<decltype(&bash_completion)>(chosen.get_option("SHELL")->results().front(),
                                              {{"bash", bash_completion}, {"zsh", zsh_completion}});
  return script(subcommands);
}

/// Takes `--` and what follows it off `arguments`, so that no word of it is read as a flag.
std::vector<std::string> take_command(std::vector<std::string>& arguments) {
  const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
  if (dashes == arguments.end()) return {};
  std::vector<std::string> command{dashes + 1, arguments.end()};
  if (command.empty()) throw UsageError{"a command must follow --"};
  if (is_url(command.front())) throw UsageError{"a command must follow --; a URL goes before it"};
  arguments.erase(dashes, arguments.end());
  return command;
}

/// Gives its own `-f` to each file that a shell's glob has put after one. A URL may follow them.
void repeat_file_flag(std::vector<std::string>& arguments) {
  std::error_code error;
  for (std::size_t i = 0; i + 2 < arguments.size(); ++i) {
    if (arguments[i] != "-f" && arguments[i] != "--file") continue;
    if (!std::filesystem::exists(path_named(arguments[i + 2]), error)) continue;
    arguments.emplace(arguments.begin() + static_cast<std::ptrdiff_t>(i + 2), "-f");
  }
}

/// Makes `--flag=` two words. CLI11 would take the word after it for the value.
void split_empty_values(std::vector<std::string>& arguments) {
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (!word->starts_with("--") || word->find('=') != word->size() - 1) continue;
    word->pop_back();
    word = arguments.emplace(word + 1);
  }
}

void require_a_source(const Options& options) {
  const bool has_file = !options.manifest.files.empty();
  const bool has_command = !options.command.empty();
  const bool has_checks = has_file || !options.urls.empty() || !options.scripts.empty();
  if (options.verb == verb::check) {
    if (has_checks != has_command) return;
    throw UsageError{
        "check needs exactly one of: -- CMD ARG..., or any mix of URL, --shell CMD and -f FILE"};
  }
  if (options.verb == verb::wait) {
    if (options.healthcheck && has_command) {
      throw UsageError{"--healthcheck cannot go with a command, which gives its own exit status"};
    }
    if (has_checks) return;
    throw UsageError{"wait needs at least one of: URL, --shell CMD, -f FILE"};
  }
  if (options.verb == verb::watch) {
    if (!has_checks) throw UsageError{"watch needs at least one of: URL, --shell CMD, -f FILE"};
  } else if (!has_file) {
    throw UsageError{"a manifest is needed: give -f FILE"};
  }
  if (has_command && options.verb != verb::run) {
    throw UsageError{"only check, wait and run take a command after --"};
  }
}

}  // namespace

std::optional<Options> parse_command_line(std::vector<std::string> arguments) {
  Options options;
  options.command = take_command(arguments);
  split_empty_values(arguments);
  repeat_file_flag(arguments);

  CLI::App app{std::string{purpose}, "probekit"};
  app.formatter(std::make_shared<HelpFormatter>("SUBCOMMAND [FLAGS]", 18));
  app.set_version_flag("--version", "probekit " + std::string{pk::version});
  app.require_subcommand(0, 1);
  for (const Subcommand& subcommand : subcommands) declare(app, subcommand, options);
  app.footer(std::string{overview_footer});

  try {
    app.parse(std::vector<std::string>{arguments.rbegin(), arguments.rend()});
  } catch (const CLI::CallForVersion& version) {
    Console::output().write(std::string{version.what()} + '\n');
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    Console::output().write(app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw UsageError{std::string{error.what()} + "; see probekit " +
                     (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help"};
  }
  if (app.get_subcommands().empty()) {
    Console::errors().write(app.help());
    throw UsageError{"a subcommand is needed"};
  }
  if (options.verb == 0) {
    Console::output().write(document_for(*app.get_subcommands().front()));
    return std::nullopt;
  }
  require_a_source(options);
  if (options.fail_stale && !options.listen) throw UsageError{"--fail-stale needs --listen"};
  return options;
}

}  // namespace agent
