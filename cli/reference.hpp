#pragma once

// What is made from the table of flags besides the parser: shell completion, and the manual page.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "flags.hpp"

namespace agent {

struct Subcommand {
  /// Zero for one that only prints a document, and has no flags.
  unsigned verb;
  std::string_view name;
  std::string_view summary;
  std::string_view usage;
  std::string_view example;
};

inline bool takes_urls(const Subcommand& one) { return one.usage.starts_with("[URL"); }
inline bool takes_files(const Subcommand& one) { return one.usage.starts_with("FILE"); }
inline bool takes_command(const Subcommand& one) {
  return one.usage.find("-- CMD") != std::string_view::npos;
}

/// What follows a subcommand's name in its synopsis.
inline std::string operands_of(const Subcommand& subcommand) {
  return (subcommand.verb == 0 ? " " : " [FLAGS] ") + std::string{subcommand.usage};
}

/// `Flag::usage`, taken apart.
struct FlagSyntax {
  /// The long name is last.
  std::vector<std::string> names{};
  /// Empty if it takes none.
  std::string value{};
  bool repeats = false;
};

inline FlagSyntax syntax_of(const Flag& flag) {
  const std::size_t space = flag.usage.find(' ');
  FlagSyntax syntax{.names = read_list(flag.usage.substr(0, space)),
                    .repeats = flag.usage.ends_with("...")};
  if (space != std::string_view::npos) syntax.value = flag.usage.substr(space + 1);
  if (syntax.repeats) syntax.value.resize(syntax.value.size() - 3);
  return syntax;
}

/// The groups of flags that a subcommand takes.
inline std::vector<FlagGroup> flags_of(const Subcommand& subcommand) {
  std::vector<FlagGroup> groups = general_flags();
  for (const FlagGroup& group : check_flags()) groups.push_back(group);
  std::erase_if(groups, [&](const FlagGroup& one) { return (one.verbs & subcommand.verb) == 0; });
  return groups;
}

std::string bash_completion(std::span<const Subcommand> subcommands);
std::string zsh_completion(std::span<const Subcommand> subcommands);

/// In roff. `overview` is the text that ends `probekit --help`.
std::string manual_page(std::span<const Subcommand> subcommands, std::string_view summary,
                        std::string_view overview);

}  // namespace agent
