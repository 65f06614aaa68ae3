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
    if (is_one_of(first, {"CMD", "CMD-SHELL", "NONE", "HEALTHCHECK"})) {
      return say(Rule::compose_command, 0,
                 cite(first) +
                     " is Docker's spelling, and here it is taken as the program's name; " +
                     (first == "CMD-SHELL" ? "write sh and -c in its place" : "remove it"));
    }
    if (const auto call = find_shell_call(words_)) return on_shell(*call);
    if (std::any_of(words_.begin(), words_.end(), is_shell)) return;
    interpreted_ = std::any_of(words_.begin(), words_.end(), is_interpreter);
    for (std::size_t i = 0; i < words_.size() && report_->wants_advice(); ++i) on_word(i);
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
    if (words_[call.script].starts_with('-') && contains(script, " ")) {
      fault(call.script,
            "the shell takes all of this item as options; make the script its own item");
    } else if (!call.is_inline && reads_as_command_line(script)) {
      fault(call.script,
            "without -c the shell looks for a file of this whole name, spaces and all; put -c "
            "before it");
    } else if (call.is_inline && is_quoted(script) && contains(script, " -")) {
      fault(call.script, "the quotes make all of this one program's name; remove them");
    } else if (call.is_inline && has_unused_arguments(call.script)) {
      fault(call.script + 1,
            "the shell runs only the first item after -c, and that does not use this one or any "
            "after it; join them into one item");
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
    if (contains(word, words_.size() == 1 ? " " : " -") || word != trimmed(word) ||
        (contains(word, " ") && !word.starts_with('/') && !contains(word, "\\"))) {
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
    const bool takes_files = is_one_of(base_name(words_[0]), {"cat", "ls", "test", "stat", "rm"});
    if (word.starts_with("~/") || (takes_files && contains(word, "*"))) {
      return "the ~ or * reaches the program as written";
    }
    return {};
  }

  void on_word(std::size_t i) {
    std::string fault = i == 0 ? program_fault() : "";
    if (fault.empty()) fault = word_fault(words_[i]);
    if (!fault.empty()) {
      say(Rule::no_shell, i, "no shell runs this command, so " + fault + "; run it through sh -c");
    } else if (i > 0 && joins_option_and_value(words_[i])) {
      say(Rule::joined_arguments, i,
          "this item reaches the program as one argument, spaces and all; make each word an item");
    }
  }

  const CheckSpec* check_;
  IsDefined is_defined_;
  Report* report_;
  std::vector<std::string_view> words_;
  bool interpreted_ = false;
};

}  // namespace probekit::detail::manifest
