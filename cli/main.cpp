// The probekit command. It uses only the library's public headers.

#include <algorithm>
#include <cerrno>
#include <exception>
#include <system_error>

#include <probekit/url.hpp>

#include "console.hpp"
#include "options.hpp"
#include "process.hpp"
#include "system.hpp"

namespace agent {
namespace {

/// For the subcommands whose output is all that they are run for.
int unless_output_was_lost(int status) {
  const int error = Console::output().error();
  if (error == 0 || error == EPIPE) return status;
  say("cannot write to standard output: " + std::generic_category().message(error));
  return status == exit_success ? exit_unknown : status;
}

int dispatch(const Options& options) {
  if (options.verb == verb::check) return check(options);
  if (options.verb == verb::wait) return wait(options);
  if (options.verb == verb::list) return unless_output_was_lost(list(options));
  if (options.verb == verb::lint) return unless_output_was_lost(lint(options));
  const std::set<int> forwarded =
      options.verb == verb::run ? options.run.forwarded : std::set<int>{};
  // Until there is a process to pass them to, they must not end us.
  ignore_signals(forwarded);
  if (const auto status = serve_as_init(forwarded)) return *status;
  return options.verb == verb::watch ? unless_output_was_lost(watch(options)) : run(options);
}

/// For a command line that cannot be parsed.
bool mentions_healthcheck(const std::vector<std::string>& arguments) {
  const auto end = std::find(arguments.begin(), arguments.end(), "--");
  return std::find(arguments.begin(), end, "--healthcheck") != end;
}

/// A usage error may quote any argument, as when `--timeout $UNSET` takes a URL for its value.
std::string without_passwords(std::string message, const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    const std::size_t at = message.find(argument);
    if (at == std::string::npos || argument.find("://") == std::string::npos) continue;
    message.replace(at, argument.size(), pk::describe_url(argument).name);
  }
  return message;
}

}  // namespace
}  // namespace agent

int main(int argc, char** argv) {
  bool healthcheck = false;
  int status = agent::exit_unknown;
  std::vector<std::string> arguments;
  try {
    agent::prepare_process();
    arguments = agent::own_arguments(argc, argv);
    healthcheck = agent::mentions_healthcheck(arguments);
    const auto options = agent::parse_command_line(arguments);
    healthcheck = options && options->healthcheck;
    status =
        options ? agent::dispatch(*options) : agent::unless_output_was_lost(agent::exit_success);
  } catch (const agent::Interrupted& interrupted) {
    if (!healthcheck) agent::die_of(interrupted.signal);
  } catch (const agent::UsageError& error) {
    agent::say(agent::without_passwords(error.what(), arguments));
    status = agent::exit_usage;
  } catch (const std::exception& error) {
    agent::say(error.what());
  }
  // Docker reserves 2, and defines nothing above it.
  return healthcheck && status != agent::exit_success ? agent::exit_failure : status;
}
