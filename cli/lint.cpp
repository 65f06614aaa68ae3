// probekit lint, which reads manifests and runs nothing.

#include <algorithm>

#include <probekit/lint.hpp>
#include <probekit/result.hpp>

#include "console.hpp"
#include "files.hpp"
#include "flags.hpp"
#include "json.hpp"
#include "selection.hpp"

namespace agent {
namespace {

using pk::manifest::Diagnostic;

struct Severity {
  std::string name;
  Colour colour;
  std::string_view github_command;
};

std::string json_finding(const Diagnostic& finding, const Severity& severity) {
  JsonObject object{{"severity", severity.name},
                    {"file", finding.file},
                    {"line", static_cast<std::int64_t>(finding.line)},
                    {"field", finding.field},
                    {"message", finding.message}};
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) object.emplace_back(key, value);
  };
  add("name", finding.name);
  add("workload", finding.workload);
  add("namespace", finding.namespace_name);
  add("source", finding.source);
  return json_line(object);
}

/// `text` on one line, with `special` percent-encoded, so that it cannot end a workflow command.
std::string github_text(const std::string& text, std::string_view special) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string escaped;
  for (const char c : pk::printable(text)) {
    const auto byte = static_cast<unsigned char>(c);
    if (special.find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += {'%', digits[byte >> 4U], digits[byte & 0xFU]};
    }
  }
  return escaped;
}

std::string github_finding(const Diagnostic& finding, const Severity& severity) {
  // What was piped in is no file of the repository, and its lines are not the template's.
  const bool piped = finding.file == "<stdin>";
  const std::string& file = piped ? finding.source : finding.file;
  std::string line = "::" + std::string{severity.github_command} + ' ';
  if (!file.empty()) line += "file=" + github_text(file, "%:,") + ',';
  if (!piped && finding.line != 0) line += "line=" + std::to_string(finding.line) + ',';
  line += "title=" + (finding.name.empty() ? "probekit" : finding.name) + "::";
  const Diagnostic body{.file = piped ? finding.file : "",
                        .line = piped ? finding.line : 0,
                        .field = finding.field,
                        .message = finding.message};
  return line + github_text(to_string(body) + context_of(finding), "%") + '\n';
}

void report_findings(Format format, const std::vector<Diagnostic>& findings,
                     const Severity& severity) {
  Console& console = Console::output();
  for (const Diagnostic& finding : findings) {
    if (format == Format::json) {
      console.write(json_finding(finding, severity));
    } else if (format == Format::github) {
      console.write(github_finding(finding, severity));
    } else {
      const std::string line = finding.line == 0 ? "" : ':' + std::to_string(finding.line);
      console.write_line({{finding.file + line + ':', Colour::bold},
                          {severity.name + ':', severity.colour},
                          {finding.field.empty() ? "" : finding.field + ':'},
                          {finding.message + context_of(finding)},
                          {finding.name.empty() ? "" : '[' + finding.name + ']', Colour::faint}});
    }
  }
}

}  // namespace

std::string read_advice_name(std::string_view text) {
  const std::vector<std::string_view> names = pk::manifest::advice_names();
  if (std::find(names.begin(), names.end(), text) != names.end()) return std::string{text};
  throw NotAChoice{text, {names.begin(), names.end()}};
}

int lint(const Options& options) {
  const auto findings =
      pk::manifest::lint_files(manifest_paths(options.manifest), manifest_options(options));
  report_findings(options.format, findings.errors, {"error", Colour::red, "error"});
  report_findings(options.format, findings.advice, {"advice", Colour::yellow, "warning"});
  report_findings(options.format, findings.notes, {"note", Colour::faint, "notice"});
  if (options.format == Format::text && Console::output().is_terminal()) {
    Console::output().write("errors: " + std::to_string(findings.errors.size()) +
                            ", advice: " + std::to_string(findings.advice.size()) + '\n');
  }
  if (findings.objects == 0) say("nothing was checked: no input held a Kubernetes object");
  if (!findings.errors.empty() || (options.strict && findings.objects == 0)) return exit_usage;
  return options.strict && !findings.advice.empty() ? exit_failure : exit_success;
}

}  // namespace agent
