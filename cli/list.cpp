// probekit list and probekit lint, which read manifests and run nothing.

#include <chrono>
#include <iostream>

#include <probekit/lint.hpp>

#include "console.hpp"
#include "json.hpp"
#include "selection.hpp"

namespace agent {
namespace {

JsonObject json_entry(const Container& container, const Check& check) {
  const auto port = pk::manifest::port_number(check.action, container.target);
  JsonObject entry{{"workload", container.workload},
                   {"container", container.name},
                   {"slot", std::string{to_string(check.slot)}},
                   {"action", std::string{pk::manifest::action_name(check.action)}},
                   {"port", port ? JsonValue{*port} : JsonValue{nullptr}}};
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
  Row row{{container.workload},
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

void report_findings(Format format, const std::vector<pk::manifest::Diagnostic>& findings,
                     const Cell& severity) {
  for (const auto& [file, line, field, message] : findings) {
    if (format == Format::json) {
      Console::output().write(json_line({{"severity", severity.text},
                                         {"file", file},
                                         {"line", static_cast<std::int64_t>(line)},
                                         {"field", field},
                                         {"message", message}}));
    } else {
      Console::output().write_line(
          {{file + (line == 0 ? "" : ':' + std::to_string(line)) + ':', Colour::bold},
           {severity.text + ':', severity.colour},
           {field.empty() ? "" : field + ':'},
           {message}});
    }
  }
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

int lint(const Options& options) {
  std::size_t errors = 0;
  std::size_t advice = 0;
  for (const std::string& file : options.manifest.files) {
    const pk::manifest::Options how = manifest_options(options, file);
    const auto findings =
        file == "-" ? pk::manifest::lint(std::cin, how) : pk::manifest::lint_file(file, how);
    report_findings(options.format, findings.errors, {"error", Colour::red});
    report_findings(options.format, findings.advice, {"advice", Colour::yellow});
    report_findings(options.format, findings.notes, {"note", Colour::faint});
    errors += findings.errors.size();
    advice += findings.advice.size();
  }
  if (options.format == Format::text && Console::output().is_terminal()) {
    Console::output().write("errors: " + std::to_string(errors) +
                            ", advice: " + std::to_string(advice) + '\n');
  }
  if (errors != 0) return exit_usage;
  return options.strict && advice != 0 ? exit_failure : exit_success;
}

}  // namespace agent
