#include "../process.hpp"

#include <fcntl.h>
#include <io.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <probekit/runner.hpp>

#include "../console.hpp"
#include "../event_loop.hpp"
#include "text.hpp"

namespace agent {

std::uint64_t original_descriptor_limit() { return UINT64_MAX; }

void prepare_process() { ::_setmode(::_fileno(stdin), _O_BINARY); }

// The C library raises these for Ctrl-C and Ctrl-Break.
std::vector<int> stop_signals() { return {SIGINT, SIGBREAK}; }

void ignore_signals(const std::set<int>& signals) {
  for (const int signal : signals) std::signal(signal, SIG_IGN);
}

std::optional<int> serve_as_init(const std::set<int>& /*more_signals*/) { return std::nullopt; }

void die_of(int /*signal*/) { std::_Exit(static_cast<int>(STATUS_CONTROL_C_EXIT)); }

// Windows cannot replace a process, so we stay, pass on Ctrl-C, and end as the command does.
int become(std::vector<std::string> command, const pk::Variables& variables) {
  const std::string name = command.front();
  EventLoop loop;
  pk::Exit end;
  const auto on_exit = [&](const pk::Exit& exit) {
    end = exit;
    loop.stop();
  };
  loop.on_signal(pk::DefaultRunner{}.spawn(loop.executor(),
                                           {.argv = std::move(command),
                                            .env = variables,
                                            .output = pk::OutputMode::inherit,
                                            .keep_descendants = true,
                                            .inherit_stdin = true},
                                           {.on_exit = on_exit}));
  loop.run();
  if (end.signal != 0) die_of(end.signal);
  if (end.error == pk::Reason::none) return end.code;
  say("cannot run " + name + ": " + end.message);
  const bool is_missing =
      end.message.starts_with("no such file") || end.message.starts_with("executable file not");
  return is_missing ? 127 : 126;
}

}  // namespace agent
