#pragma once

// Runs the probekit command as a script would.

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace driver {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline Words operator+(Words front, const Words& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

/// The object on each complete line. It throws on a line that is not JSON.
inline std::vector<Json> json_lines(const std::string& text) {
  std::vector<Json> objects;
  std::istringstream lines{text.substr(0, text.rfind('\n') + 1)};
  for (std::string line; std::getline(lines, line);) objects.push_back(Json::parse(line));
  return objects;
}

/// One field of each line, as text.
inline Words column(const std::string& text, const std::string& field) {
  Words values;
  for (const Json& object : json_lines(text)) {
    const Json& value = object.at(field);
    values.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
  return values;
}

struct Outcome {
  int status = 0;
  std::string output{};
  std::string errors{};

  /// A field of the last line.
  std::string operator[](const std::string& field) const {
    const Words values = column(output, field);
    return values.empty() ? "no output; errors: " + errors : values.back();
  }
};

inline Outcome outcome_of(const Words& command, const std::string& input = {}) {
  const support::Process process{command, input};
  const int status = process.wait();
  return {status, process.output(), process.errors()};
}

inline Outcome probekit(const Words& arguments, const std::string& input = {}) {
  return outcome_of(Words{PROBEKIT_COMMAND} + arguments, input);
}

/// `check` in JSON, with time to spare on a busy machine.
inline Outcome check(const Words& arguments, const std::string& input = {}) {
  return probekit(Words{"check", "-o", "json", "--timeout", "30s"} + arguments, input);
}

/// A shell script, in which `$0` is the command.
inline Words in_shell(const std::string& script) { return {"sh", "-c", script, PROBEKIT_COMMAND}; }

/// The command on a terminal, with `settings` in its environment.
inline Words on_terminal(const std::string& arguments, const std::string& settings = {}) {
  return {"env",           "-u",
          "NO_COLOR",      "TERM=xterm",
          "SHELL=/bin/sh", "script",
          "-qefc",         "exec env " + settings + " '" PROBEKIT_COMMAND "' " + arguments,
          "/dev/null"};
}

inline std::string url(const std::string& scheme, std::uint16_t port,
                       const std::string& path = {}) {
  return scheme + "://127.0.0.1:" + std::to_string(port) + path;
}

/// A Pod named web. Both arguments are members of a YAML flow mapping.
inline std::string pod(const std::string& container, const std::string& spec = {}) {
  return "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, " +
         container + "}], " + spec + "}}\n";
}

/// The process id that a script writes to `path`, once it has.
inline pid_t await_pid(const support::Process& process, const std::string& path) {
  process.wait_until([&] { return support::read_file(path).ends_with('\n'); });
  return std::stoi(support::read_file(path));
}

/// True if there is no such process, not even a zombie.
inline bool is_gone(pid_t pid) { return ::kill(pid, 0) != 0; }

/// `watch` or `run` in JSON, with its manifest on standard input.
class Agent : public support::Process {
 public:
  Agent(const std::string& subcommand, const std::string& manifest, const Words& more = {})
      : Process{Words{PROBEKIT_COMMAND, subcommand, "-f", "-", "-o", "json"} + more, manifest} {}
  /// With only these arguments.
  explicit Agent(const Words& arguments)
      : Process{Words{PROBEKIT_COMMAND} + arguments + Words{"-o", "json"}} {}
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  /// What it started has a process group of its own, so it is left to end that.
  ~Agent() {
    signal(SIGQUIT);
    support::eventually([this] { return status().has_value(); });
  }

  Words events() const { return column(output(), "event"); }

  void await(const std::string& event, int times = 1) const {
    wait_until([&] {
      const Words seen = events();
      return std::count(seen.begin(), seen.end(), event) >= times;
    });
  }

  /// The first event of that kind.
  Json first(const std::string& event) const {
    await(event);
    const auto lines = json_lines(output());
    return *std::find_if(lines.begin(), lines.end(),
                         [&](const Json& line) { return line.at("event") == event; });
  }

  /// Asks the server that `--listen` started.
  Outcome get(const std::string& path) const {
    const std::string preface = "listening on ";
    wait_until([&] { return errors().find(preface) != std::string::npos; });
    const std::string rest = errors().substr(errors().find(preface) + preface.size());
    return check({"-v", rest.substr(0, rest.find('\n')) + path});
  }
};

}  // namespace driver
