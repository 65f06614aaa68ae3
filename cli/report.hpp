#pragma once

// How results and events are told, in text and in JSON.

#include <string>

#include <probekit/monitor_events.hpp>
#include <probekit/result.hpp>

#include "console.hpp"
#include "json.hpp"
#include "options.hpp"

namespace agent {

/// What a result is about.
struct Origin {
  /// For people: a URL, a program, or a container and slot.
  std::string name{};
  /// For programs.
  JsonObject fields{};
};

Colour colour_of(pk::Status status);

/// For a message that ends in a command's output.
std::string without_final_line_break(const std::string& text);

/// As in `1.2 ms` or `3.4 s`.
std::string format_latency(pk::Duration duration);

/// As in `up to 6.2 s late, 12 waiting, 880 in flight`.
std::string describe_load(const pk::MonitorStatus& status);

/// The exit status once `status` has joined those that gave `so_far`: failure wins, then unknown.
int worse_exit(int so_far, pk::Status status);

void report_result(Console& console, const Options& options, const Origin& origin,
                   const pk::Result& result);

/// One event of `watch` or `run`. One about a whole pod has no container, and one about the agent
/// itself no workload either.
struct EventLine {
  std::string workload{};
  std::string container{};
  std::string event{};
  std::string message{};
  Colour colour = Colour::plain;
  /// For JSON alone.
  JsonObject details{};
  /// A URL or a command line, in place of the workload and container.
  std::string target{};
};

/// Writes to standard output, with the time.
void report_event(Format format, const EventLine& line);

}  // namespace agent
