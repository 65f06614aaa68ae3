// probekit list, which reads manifests and runs nothing.

#include <chrono>

#include "console.hpp"
#include "json.hpp"
#include "selection.hpp"

namespace agent {
namespace {

JsonObject json_entry(const Container& container, const Check& check) {
  const auto port = pk::manifest::port_number(check.action, container.target);
  JsonObject entry = identify(container, check);
  entry.insert(entry.end(), {{"action", std::string{pk::manifest::action_name(check.action)}},
                             {"port", port ? JsonValue{*port} : JsonValue{nullptr}}});
  if (is_hook(check.slot)) return entry;
  constexpr std::chrono::seconds second{1};
  entry.insert(entry.end(), {{"initialDelaySeconds", check.initial_delay / second},
                             {"periodSeconds", check.period / second},
                             {"timeoutSeconds", check.timeout / second},
                             {"successThreshold", check.success_threshold},
                             {"failureThreshold", check.failure_threshold}});
  return entry;
}

Cell port_cell(const Container& container, const Check& check) {
  const auto written = pk::manifest::port_of(check.action);
  if (!written) return {"-"};
  const auto number = pk::manifest::port_number(check.action, container.target);
  return number ? Cell{std::to_string(*number)} : Cell{written->name() + '?', Colour::red};
}

Row text_entry(const Container& container, const Check& check) {
  Row row{{workload_name(container)},
          {container.name},
          {std::string{to_string(check.slot)}},
          {std::string{pk::manifest::action_name(check.action)}},
          port_cell(container, check)};
  if (is_hook(check.slot)) return row;
  row.insert(row.end(), {{pk::format_duration(check.initial_delay)},
                         {pk::format_duration(check.period)},
                         {pk::format_duration(check.timeout)},
                         {std::to_string(check.success_threshold)},
                         {std::to_string(check.failure_threshold)}});
  return row;
}

}  // namespace

int list(const Options& options) {
  Console& console = Console::output();
  std::vector<Row> rows(1);
  for (const char* title : {"WORKLOAD", "CONTAINER", "SLOT", "ACTION", "PORT", "DELAY", "PERIOD",
                            "TIMEOUT", "PASS", "FAIL"}) {
    rows.front().push_back({title, Colour::bold});
  }
  for (const Container& container : select_checks(options)) {
    for (const Check& check : container.checks) {
      if (options.format == Format::json) {
        console.write(json_line(json_entry(container, check)));
      } else {
        rows.push_back(text_entry(container, check));
      }
    }
  }
  if (rows.size() == 1) return exit_success;
  for (const std::string& line : console.tabulate(std::move(rows))) console.write(line + '\n');
  return exit_success;
}

}  // namespace agent
