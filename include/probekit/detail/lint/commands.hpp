#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/lint/shell_words.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/yaml/lines.hpp>
#include <probekit/detail/yaml/report.hpp>

namespace probekit::detail::manifest {

/// Advises on the command of one probe or hook, which is a list of arguments and not a script.
class CommandAdviser {
 public:
  using IsDefined = std::function<bool(std::string_view variable)>;

  CommandAdviser(const CheckSpec& check, IsDefined is_defined, Report& report)
      : check_(&check), is_defined_(std::move(is_defined)), report_(&report) {
    for (const Text& word : check.command) words_.emplace_back(word.value);
  }

  void advise() {
    if (words_.empty()) return;
    const std::string_view first = words_[0].substr(0, words_[0].find(' '));
    const bool asks_for_shell = is_one_of(lower_case(first), {"cmd-shell", "cmd_shell"});
    if (asks_for_shell || is_one_of(first, {"CMD", "NONE", "HEALTHCHECK"})) {
      return say(Rule::compose_command, 0,
                 cite(first) +
                     " is Docker's spelling, and here it is taken as the program's name; " +
                     (asks_for_shell ? "write sh and -c in its place" : "remove it"));
    }
    if (const auto call = find_shell_call(words_)) return on_shell(*call);
    // What follows a shell that is called in some other way may be its script.
    const auto shell = std::find_if(words_.begin(), words_.end(), is_shell);
    const auto plain = static_cast<std::size_t>(shell - words_.begin());
    interpreted_ = std::any_of(words_.begin(), words_.end(), is_interpreter);
    for (std::size_t i = 0; i < plain && report_->wants_advice(); ++i) on_word(i);
  }

 private:
  void say(Rule rule, std::size_t i, std::string message) {
    report_->advise(rule,
                    member(check_->where, indexed("exec.command", i), check_->command[i].line),
                    std::move(message));
  }

  void on_shell(const ShellCall& call) {
    const auto fault = [this](std::size_t i, const char* message) {
      say(Rule::shell_arguments, i, message);
    };
    if (call.script == words_.size()) {
      if (words_.back().starts_with("--")) return;  // such as --version
      return fault(call.script - 1, "the shell is given no script, so it runs nothing");
    }
    const std::string_view script = trimmed(words_[call.script]);
    if (script.empty()) {
      fault(call.script, "the shell is given no script, so it runs nothing");
    } else if (words_[call.script].starts_with('-') && contains(words_[call.script], " ")) {
      fault(call.script,
            "the shell takes all of this item as options, spaces and all; make the options and the "
            "script an item each");
    } else if (!call.is_inline) {
      on_script_file(call.script);
    } else if (is_quoted(script) && quotes_several_words(script.substr(1))) {
      fault(call.script, "the quotes make all of this one program's name; remove them");
    } else if (has_unused_arguments(call.script)) {
      fault(call.script + 1,
            "the shell runs only the first item after -c, and that does not use this one or any "
            "after it; join them into one item");
    }
  }

  /// A path may have a space in it, and so may what a variable holds.
  static bool quotes_several_words(std::string_view text) {
    return contains(text, " -") || contains(text, " /") ||
           (contains(text, " ") && is_made_of(text.substr(0, text.find(' ')), "_-"));
  }

  /// For a shell with no `-c`, whose first operand is at `script`.
  void on_script_file(std::size_t script) {
    const std::string_view file = trimmed(words_[script]);
    const bool has_arguments = script + 1 < words_.size();
    if (reads_as_command_line(file)) {
      return say(Rule::shell_arguments, script,
                 "without -c the shell looks for a file of this whole name, spaces and all; put -c "
                 "before it");
    }
    // The hyphen of -c is lost, or a word processor has made it a dash.
    if (is_one_of(file, {"c", "\xE2\x80\x93\x63", "\xE2\x80\x94\x63"})) {
      return say(Rule::shell_arguments, script,
                 "the shell looks for a file of this name; write -c, with a plain hyphen");
    }
    if (is_common_program(file) || (file == "test" && has_arguments)) {
      return say(
          Rule::shell_arguments, script,
          "without -c the shell reads " + cite(file) +
              " as a file that holds a script; put -c before it, and make the command one item");
    }
    for (std::size_t i = script; i < words_.size(); ++i) {
      if (!is_shell_operator(words_[i]) && shell_variable(words_[i], is_defined_).empty()) continue;
      return say(Rule::shell_arguments, i,
                 "without -c the shell takes this item as written; put -c before the script, and "
                 "make the command one item");
    }
  }

  bool has_unused_arguments(std::size_t script) const {
    const std::size_t count = words_.size() - script - 1;
    if (count == 0 || uses_parameters(words_[script])) return false;
    // One word may be there to name the shell, as $0.
    return count > 1 ||
           !(is_one_of(words_.back(), {"", "-", "--", "_"}) || is_shell(words_.back()));
  }

  std::string program_fault() const {
    const std::string_view word = words_[0];
    if (word.empty()) return "an empty item is taken as the program's name";
    // The name of a folder may have a space in it.
    const std::string_view name = word.starts_with('/') ? base_name(word) : word;
    if (contains(word, words_.size() == 1 ? " " : " -") || word != trimmed(word) ||
        contains(word, " /") || (contains(name, " ") && !contains(word, "\\"))) {
      return "this item, spaces and all, is taken as the program's name";
    }
    const std::size_t equals = word.find('=');
    const bool assigns =
        equals != std::string_view::npos && is_made_of(word.substr(0, equals), "_");
    if (assigns) return "this assignment is taken as the program's name";
    return is_shell_builtin(word) ? cite(word) + " is looked for as a program" : "";
  }

  std::string word_fault(std::string_view word) const {
    const auto variable = shell_variable(word, is_defined_);
    if (is_shell_operator(word) || (word == ";" && base_name(words_[0]) != "find")) {
      return cite(word) + " reaches the program as an argument";
    }
    if (!interpreted_ &&
        (contains(word, " | ") || contains(word, " && ") || contains(word, " || "))) {
      return "the pipe or && reaches the program as text";
    }
    if (!variable.empty() && (!interpreted_ || is_defined_(variable))) {
      return "$" + shorten(variable) + " reaches the program as written";
    }
    if (interpreted_) return {};
    if (substitutes_command(word)) return "the command substitution reaches the program as written";
    if (is_quoted(word)) return "the quotes reach the program as a part of the argument";
    const bool takes_files = takes_only_files(words_[0]);
    if (takes_files && word.ends_with(';')) return "the ; reaches the program as written";
    if (word.starts_with("~/") || (takes_files && contains(word, "*"))) {
      return "the ~ or * reaches the program as written";
    }
    return {};
  }

  /// Whether an argument holds several. An option's value or a pattern may well have spaces.
  bool is_joined(std::size_t i) const {
    const std::string_view word = words_[i];
    const std::string_view before = words_[i - 1];
    if (joins_option_and_value(word)) return true;
    if (before.starts_with('-') && !contains(before, "=")) return false;
    const std::string_view first = word.substr(0, word.find(' '));
    if (interpreted_) return i == 1 && is_script_file(first) && joins_arguments(word);
    if (is_script_file(words_[0]) ||
        is_one_of(base_name(words_[0]), {"echo", "printf", "logger", "pgrep", "pkill"})) {
      return false;
    }
    // A wrapper's command comes first, or after one operand such as a duration.
    const bool is_command = is_wrapper(words_[0]) && is_made_of(first, "_-") &&
                            (i == 1 || (i == 2 && is_common_program(first)));
    return joins_arguments(word) || (is_command && first != trimmed(word));
  }

  void on_word(std::size_t i) {
    const std::string_view word = words_[i];
    std::string fault = i == 0 ? program_fault() : "";
    if (fault.empty()) fault = word_fault(word);
    if (!fault.empty()) {
      say(Rule::no_shell, i, "no shell runs this command, so " + fault + "; run it through sh -c");
    } else if (i == 0 && contains(word, ",")) {
      say(Rule::joined_arguments, i,
          "the comma is taken as a part of the program's name; make each word an item, without it");
    } else if (i > 0 && is_joined(i)) {
      say(Rule::joined_arguments, i,
          "this item reaches the program as one argument, spaces and all; make each word an item");
    } else if ((word.starts_with('/') || word.starts_with("http")) && !interpreted_ &&
               (word.ends_with(' ') || word.ends_with('\n'))) {
      say(Rule::joined_arguments, i,
          "the blank or line break at the end reaches the program as a part of the argument");
    }
  }

  const CheckSpec* check_;
  IsDefined is_defined_;
  Report* report_;
  std::vector<std::string_view> words_;
  bool interpreted_ = false;
};

}  // namespace probekit::detail::manifest
