#include "report.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>

#include "system.hpp"

namespace agent {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

double in_milliseconds(pk::Duration duration) {
  return static_cast<double>(duration / microseconds{1}) / 1000;
}

/// RFC 3339, in UTC.
std::string timestamp() {
  const auto now = std::chrono::system_clock::now().time_since_epoch() / milliseconds{1};
  const std::tm parts = utc_parts(now / 1000);
  std::array<char, 32> text{};
  const std::size_t size = std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S.", &parts);
  return std::string{text.data(), size} + std::to_string(1000 + now % 1000).substr(1) + 'Z';
}

JsonObject json_of(const Options& options, const Origin& origin, const pk::Result& result) {
  JsonObject object{{"result", std::string{to_string(result.status)}},
                    {"reason", std::string{to_string(result.reason)}},
                    {"message", result.message},
                    {"duration_ms", in_milliseconds(result.timings.total)}};
  if (result.code) object.emplace_back("code", *result.code);
  if (const auto address = result.address.text(); !address.empty()) {
    object.emplace_back("address", std::string{address});
  }
  object.insert(object.end(), origin.fields.begin(), origin.fields.end());
  if (options.verbose) {
    object.insert(object.end(), {{"output", result.output},
                                 {"output_truncated", result.output_truncated},
                                 {"lookup_ms", in_milliseconds(result.timings.lookup)},
                                 {"connect_ms", in_milliseconds(result.timings.connect)},
                                 {"tls_ms", in_milliseconds(result.timings.tls)},
                                 {"first_byte_ms", in_milliseconds(result.timings.first_byte)}});
  }
  return object;
}

void write_details(Console& console, const pk::Result& result) {
  std::string facts = "  reason " + std::string{to_string(result.reason)};
  if (result.code) facts += ", code " + std::to_string(*result.code);
  if (!result.address.text().empty()) facts.append(", from ").append(result.address.text());
  const auto add_phase = [&](std::string_view name, pk::Duration time) {
    if (time != pk::Duration::zero()) facts.append(", ").append(name).append(format_latency(time));
  };
  add_phase("lookup ", result.timings.lookup);
  add_phase("connect ", result.timings.connect);
  add_phase("TLS ", result.timings.tls);
  add_phase("first byte ", result.timings.first_byte);
  console.write_line({{facts, Colour::faint}});
  for (std::size_t begin = 0; begin < result.output.size();) {
    const std::size_t end = std::min(result.output.find('\n', begin), result.output.size());
    std::string line = result.output.substr(begin, end - begin);
    if (line.ends_with('\r')) line.pop_back();
    console.write_line({{"  |", Colour::faint}, {line}});
    begin = end + 1;
  }
  if (result.output_truncated) console.write_line({{"  the output is cut here", Colour::faint}});
}

}  // namespace

std::string without_final_line_break(const std::string& text) {
  return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

Colour colour_of(pk::Status status) {
  if (status == pk::Status::success) return Colour::green;
  if (status == pk::Status::warning) return Colour::yellow;
  return status == pk::Status::failure ? Colour::red : Colour::magenta;
}

std::string format_latency(pk::Duration duration) {
  const bool brief = duration < std::chrono::seconds{1};
  const auto tenths = duration / (brief ? microseconds{100} : milliseconds{100});
  return std::to_string(tenths / 10) + '.' + std::to_string(tenths % 10) + (brief ? " ms" : " s");
}

std::string describe_load(const pk::MonitorStatus& status) {
  return "up to " + format_latency(status.lateness) + " late, " + std::to_string(status.backlog) +
         " waiting, " + std::to_string(status.in_flight) + " in flight";
}

int worse_exit(int so_far, pk::Status status) {
  if (so_far == exit_failure || status == pk::Status::failure) return exit_failure;
  return status == pk::Status::unknown ? exit_unknown : so_far;
}

void report_result(Console& console, const Options& options, const Origin& origin,
                   const pk::Result& result) {
  if (options.quiet && result) return;
  if (options.format == Format::json) {
    console.write(json_line(json_of(options, origin, result)));
    return;
  }
  const std::string message = without_final_line_break(result.message);
  console.write_line({{std::string{to_string(result.status)}, colour_of(result.status)},
                      {origin.name + (message.empty() ? "" : ":"), Colour::bold},
                      {message},
                      {'(' + format_latency(result.timings.total) + ')', Colour::faint}});
  if (options.verbose) write_details(console, result);
}

void report_event(Format format, const EventLine& line) {
  if (format == Format::json) {
    JsonObject object{{"time", timestamp()},
                      {"container", line.container},
                      {"event", line.event},
                      {"message", line.message},
                      {"workload", line.workload}};
    if (!line.target.empty()) object.emplace_back("target", line.target);
    object.insert(object.end(), line.details.begin(), line.details.end());
    Console::output().write(json_line(object));
    return;
  }
  std::string subject = line.workload.empty() ? "probekit" : line.workload;
  if (!line.workload.empty() && !line.container.empty()) subject += '/' + line.container;
  if (!line.target.empty()) subject = line.target;
  Console::output().write_line({{timestamp(), Colour::faint},
                                {subject, Colour::bold},
                                {line.event + ':', line.colour},
                                {without_final_line_break(line.message)}});
}

}  // namespace agent
