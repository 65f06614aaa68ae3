// Completion scripts for bash and zsh.

#include "reference.hpp"

namespace agent {
namespace {

constexpr std::string_view shells = "bash zsh";

/// What can be offered for a flag's value.
struct Offer {
  enum class Kind { nothing, files, folders, words };
  Kind kind = Kind::nothing;
  std::string words{};
};

Offer offer_for(const Flag& flag) {
  const std::string value = syntax_of(flag).value;
  if (value == "FILE" || value == "PATH") return {.kind = Offer::Kind::files};
  if (value == "DIR") return {.kind = Offer::Kind::folders};
  // A flag's reader is the one place that lists its choices, and it names them when it refuses.
  try {
    Options scratch;
    flag.apply(scratch, "?");
  } catch (const NotAChoice& refusal) {
    return {Offer::Kind::words, join(refusal.choices(), " ")};
  } catch (const UsageError&) {
    return {};
  }
  return {};
}

std::string bash_action(const Offer& offer) {
  if (offer.kind == Offer::Kind::files) return "offer=(-f)";
  if (offer.kind == Offer::Kind::folders) return "offer=(-d)";
  return "offer=(-W '" + offer.words + "')";
}

std::string bash_case(const Subcommand& subcommand) {
  std::vector<std::string> names{"--help"};
  std::string values;
  for (const FlagGroup& group : flags_of(subcommand)) {
    for (const Flag& flag : group.flags) {
      const FlagSyntax syntax = syntax_of(flag);
      names.push_back(syntax.names.back());
      if (syntax.value.empty()) continue;
      values +=
          "        " + join(syntax.names, " | ") + ") " + bash_action(offer_for(flag)) + " ;;\n";
    }
  }
  Offer operand{.kind = takes_files(subcommand) ? Offer::Kind::files : Offer::Kind::nothing};
  if (subcommand.name == "completion") operand.words = shells;
  return "    " + std::string{subcommand.name} + ")\n      case $previous in\n" + values +
         "        *) flags='" + join(names, " ") + "' " + bash_action(operand) +
         " ;;\n      esac ;;\n";
}

/// For use within single quotes, where zsh's completion gives `specials` a meaning.
std::string zsh_text(std::string_view text, std::string_view specials = "\\[]:$`") {
  std::string escaped;
  for (const char c : text) {
    if (specials.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\'' ? std::string{R"('\'')"} : std::string{c};
  }
  return escaped;
}

std::string zsh_action(const Offer& offer) {
  if (offer.kind == Offer::Kind::files) return "_files";
  if (offer.kind == Offer::Kind::folders) return "_files -/";
  return offer.kind == Offer::Kind::words ? '(' + offer.words + ')' : " ";
}

std::string zsh_specs(const Flag& flag) {
  const FlagSyntax syntax = syntax_of(flag);
  const std::string rule = syntax.repeats ? "*" : '(' + join(syntax.names, " ") + ')';
  std::string specs;
  for (const std::string& name : syntax.names) {
    specs.append(" \\\n        '").append(rule).append(name);
    if (!syntax.value.empty()) specs += name.starts_with("--") ? '=' : '+';
    specs += '[' + zsh_text(flag.help) + ']';
    if (!syntax.value.empty()) {
      specs += ':' + zsh_text(syntax.value) + ':' + zsh_action(offer_for(flag));
    }
    specs += '\'';
  }
  return specs;
}

std::string zsh_case(const Subcommand& subcommand) {
  std::string text = "    " + std::string{subcommand.name} + ")\n";
  if (takes_command(subcommand)) text += "      _probekit_command && return\n";
  text += "      _arguments '(- *)--help[Show the flags]'";
  for (const FlagGroup& group : flags_of(subcommand)) {
    for (const Flag& flag : group.flags) text += zsh_specs(flag);
  }
  if (subcommand.name == "completion") text += " ':SHELL:(" + std::string{shells} + ")'";
  if (takes_files(subcommand)) text += " '*:FILE:_files'";
  // With a blank for its action, zsh would list a flag that it could have inserted.
  if (takes_urls(subcommand)) text += " '*:URL:()'";
  return text + " ;;\n";
}

}  // namespace

std::string bash_completion(std::span<const Subcommand> subcommands) {
  std::vector<std::string> names;
  std::string cases;
  for (const Subcommand& subcommand : subcommands) {
    names.emplace_back(subcommand.name);
    cases += bash_case(subcommand);
  }
  return R"(# Made by `probekit completion bash`.
_probekit() {
  local current=$2 previous=$3 subcommand=${COMP_WORDS[1]} flags='' offer=(-W '') i
  # Bash splits --flag=value into three words.
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  ((COMP_CWORD == 1)) && subcommand=''
  case $subcommand in
    '') flags='--help --version' offer=(-W ')" +
         join(names, " ") + "') ;;\n" + cases + R"(  esac
  [[ $flags && $current == -* ]] && offer=(-W "$flags")
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == -- ]] || continue
    if ((i + 1 == COMP_CWORD)); then offer=(-c); else offer=(-f); fi
    break
  done
  [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null
  COMPREPLY=()
  while IFS= read -r i; do COMPREPLY+=("$i"); done < <(compgen "${offer[@]}" -- "$current")
}
complete -F _probekit probekit
)";
}

std::string zsh_completion(std::span<const Subcommand> subcommands) {
  std::string names;
  std::string cases;
  for (const Subcommand& subcommand : subcommands) {
    names.append("\n    '").append(subcommand.name);
    names += ':' + zsh_text(subcommand.summary, "\\:") + '\'';
    cases += zsh_case(subcommand);
  }
  return R"(#compdef probekit
# Made by `probekit completion zsh`.

# What follows -- is a command line of its own.
_probekit_command() {
  local -i dashes=${words[(i)--]}
  ((dashes < CURRENT)) || return 1
  shift $dashes words
  ((CURRENT -= dashes))
  _normal
  return 0
}

_probekit() {
  local -a subcommands=()" +
         names + R"()
  if ((CURRENT == 2)); then
    [[ $PREFIX == -* ]] && subcommands=('--help:Show the subcommands' '--version:Show the version')
    _describe subcommand subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
)" + cases +
         R"(  esac
}

if [[ $funcstack[1] == _probekit ]]; then _probekit "$@"; else compdef _probekit probekit; fi
)";
}

}  // namespace agent
