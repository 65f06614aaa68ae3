// The probekit command. It uses only the library's public headers.

#include <cerrno>
#include <exception>
#include <system_error>

#include "console.hpp"
#include "options.hpp"
#include "process.hpp"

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
  if (const auto status = serve_as_init()) return *status;
  return options.verb == verb::watch ? unless_output_was_lost(watch(options)) : run(options);
}

}  // namespace
}  // namespace agent

int main(int argc, char** argv) {
  try {
    agent::prepare_process();
    const auto options = agent::parse_command_line({argv + (argc > 0 ? 1 : 0), argv + argc});
    return options ? agent::dispatch(*options) : agent::exit_success;
  } catch (const agent::Interrupted& interrupted) {
    agent::die_of(interrupted.signal);
  } catch (const agent::UsageError& error) {
    agent::say(error.what());
    return agent::exit_usage;
  } catch (const std::exception& error) {
    agent::say(error.what());
    return agent::exit_unknown;
  }
}
