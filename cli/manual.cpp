// The manual page.

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <probekit/version.hpp>

#include "reference.hpp"

namespace agent {
namespace {

/// Text that roff shows as written, so that it can be pasted into a shell.
std::string roff(std::string_view text) {
  constexpr std::string_view specials = "\\-'`\"";
  constexpr std::array<std::string_view, 5> escapes{"\\e", "\\-", "\\(aq", "\\(ga", "\\(dq"};
  std::string escaped;
  for (const char c : text) {
    if (c == '.' && (escaped.empty() || escaped.ends_with('\n'))) escaped += "\\&";
    const std::size_t special = specials.find(c);
    escaped += special == std::string_view::npos ? std::string_view{&c, 1} : escapes.at(special);
  }
  return escaped;
}

std::string flag_entry(const Flag& flag) {
  const FlagSyntax syntax = syntax_of(flag);
  std::string entry;
  for (const std::string& name : syntax.names) {
    entry += (entry.empty() ? ".TP\n\\fB" : ", \\fB") + roff(name) + "\\fR";
  }
  if (!syntax.value.empty()) entry += " \\fI" + roff(syntax.value) + "\\fR";
  return entry + (syntax.repeats ? "...\n" : "\n") + roff(flag.help) + '\n';
}

std::string synopsis_of(const Subcommand& subcommand) {
  return "\\fBprobekit " + roff(subcommand.name) + "\\fR" + roff(operands_of(subcommand)) + '\n';
}

std::string section_of(const Subcommand& subcommand) {
  std::string title = "probekit " + std::string{subcommand.name};
  std::string text = ".PP\n" + roff(subcommand.summary) + ". For example:\n.IP\n" +
                     roff(title + ' ' + std::string{subcommand.example}) + '\n';
  std::string_view heading;
  for (const FlagGroup& group : flags_of(subcommand)) {
    if (std::exchange(heading, group.title) != group.title) text += ".SS " + roff(heading) + '\n';
    for (const Flag& flag : group.flags) text += flag_entry(flag);
  }
  std::transform(title.begin(), title.end(), title.begin(),
                 [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return ".SH " + title + '\n' + text;
}

}  // namespace

std::string manual_page(std::span<const Subcommand> subcommands, std::string_view summary,
                        std::string_view overview) {
  std::string page = R"(.TH PROBEKIT 1 "" "probekit )" + std::string{probekit::version} +
                     "\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\nprobekit \\- " + roff(summary) +
                     "\n.SH SYNOPSIS\n";
  for (const Subcommand& subcommand : subcommands) page += synopsis_of(subcommand) + ".br\n";
  page += ".SH DESCRIPTION\n" + roff(overview) + "\n.PP\n" +
          "A DURATION is a number of seconds, or has units: 500ms, 30s, 1m30s.\n"
          "A flag shown with ... can be repeated.\n";
  for (const Subcommand& subcommand : subcommands) page += section_of(subcommand);
  return page + ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nIf it is set, text is not coloured.\n";
}

}  // namespace agent
