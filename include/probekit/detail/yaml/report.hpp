#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/util/text.hpp>
#include <probekit/detail/yaml/limits.hpp>
#include <probekit/detail/yaml/rules.hpp>

namespace probekit::detail::manifest {

enum class Purpose : std::uint8_t { load, lint };

/// A place in the input.
struct Where {
  std::size_t line = 0;
  std::string field{};
};

/// `path` and one more step. A path that is too long ends in `...`, and grows no more.
inline std::string extended(std::string_view path, std::string_view before, std::string_view step,
                            std::string_view after = {}) {
  std::string longer;
  longer.reserve(path.size() + before.size() + step.size() + after.size());
  longer += path;
  if (path.size() > max_path_size) return longer;
  longer.append(before).append(step).append(after);
  if (longer.size() > max_path_size) longer += "...";
  return longer;
}

inline Where member(const Where& parent, std::string_view name, std::size_t line) {
  return {line,
          extended(parent.field, parent.field.empty() ? "" : ".", name.substr(0, max_quoted_size))};
}

inline std::string indexed(std::string_view list, std::size_t index) {
  return extended(list, "[", std::to_string(index), "]");
}

inline std::string input_name(const Options& options) {
  return options.name.empty() ? "manifest" : options.name;
}

inline std::string shorten(std::string_view text) {
  std::string start{text.substr(0, max_quoted_size)};
  if (start.size() < text.size()) start += "...";
  return start;
}

inline std::string cite(std::string_view text) { return quote(shorten(text)); }

/// Moves `list` to the end of `sorted`, in line order.
inline void sort_by_line(std::vector<Diagnostic> list, std::vector<Diagnostic>& sorted) {
  // Not std::stable_sort, on which clang warns with libstdc++ 12.
  std::multimap<std::size_t, Diagnostic*> by_line;
  for (Diagnostic& entry : list) by_line.emplace(entry.line, &entry);
  for (const auto& entry : by_line) sorted.push_back(std::move(*entry.second));
}

/// The object that findings are about.
struct Subject {
  std::string workload{};
  std::string namespace_name{};
  RuleSet ignored{};
};

/// Gathers diagnostics, and keeps count of the memory that loading holds on to.
class Report {
 public:
  Report(const Options& options, Purpose purpose)
      : file_(input_name(options)), limit_(Limits{options}.kept), purpose_(purpose) {
    for (const std::string& name : options.ignored_advice) add_rule(ignored_, name);
  }

  void enter(Subject subject) { subject_ = std::move(subject); }

  /// Names the template that the lines from `line` on came from.
  void set_source(std::size_t line, std::string_view name) {
    if (keep(name, line)) sources_.emplace(line, shorten(name));
  }

  Diagnostic describe(const Where& where, std::string message) const {
    return {file_, where.line, where.field, std::move(message)};
  }

  void error(const Where& where, std::string message) {
    if (stopped_) return;
    add(errors, where, std::move(message));
    stopped_ = errors.size() > max_diagnostics;
  }

  void advise(Rule rule, const Where& where, std::string message) {
    const auto index = static_cast<std::size_t>(rule);
    if (!wants_advice() || ignored_[index] || subject_.ignored[index]) return;
    add(advice, where, std::move(message));
    advice.back().name = rule_names.at(index);
  }

  void refused_by_kubectl(const Where& where, std::string_view what) {
    advise(Rule::kubectl_refuses, where, concat({"kubectl refuses ", what}));
  }

  /// Advice from parsing, which waits until it is known what object it is in.
  void defer(Rule rule, Where where, std::string message) {
    if (!wants_advice() || deferred_.size() > max_diagnostics) return;
    deferred_.push_back({rule, std::move(where), std::move(message)});
  }

  void settle_deferred(bool applies) {
    for (Deferred& entry : std::exchange(deferred_, {})) {
      if (applies) advise(entry.rule, entry.where, std::move(entry.message));
    }
  }

  void note(const Where& where, std::string message) { add(notes, where, std::move(message)); }

  /// An error after which nothing more is read.
  void stop(const Where& where, std::string message) {
    error(where, std::move(message));
    stopped_ = true;
  }

  bool stopped() const noexcept { return stopped_; }

  bool wants_advice() const noexcept {
    return purpose_ == Purpose::lint && advice.size() <= max_diagnostics;
  }

  /// Accounts for memory that is about to be kept. False once loading has stopped.
  bool spend(std::size_t bytes, std::size_t line) {
    spent_ += bytes;
    if (spent_ > limit_ && !stopped_) {
      stop({line}, "too large: its containers, variables, ConfigMaps and Secrets come to over " +
                       size_text(limit_));
    }
    return !stopped_;
  }

  /// The same for a string and the list or map entry that holds it.
  bool keep(std::string_view text, std::size_t line) {
    constexpr std::size_t entry_size = 64;
    return spend(text.size() + entry_size, line);
  }

  void refund(std::size_t bytes) noexcept { spent_ -= bytes; }

  std::size_t spent() const noexcept { return spent_; }

  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> advice;
  std::vector<Diagnostic> notes;

 private:
  struct Deferred {
    Rule rule;
    Where where;
    std::string message;
  };

  void add(std::vector<Diagnostic>& list, const Where& where, std::string message) const {
    if (list.size() < max_diagnostics) {
      Diagnostic& entry = list.emplace_back(describe(where, std::move(message)));
      entry.workload = subject_.workload;
      entry.namespace_name = subject_.namespace_name;
      const auto next = sources_.upper_bound(where.line);
      if (next != sources_.begin()) entry.source = std::prev(next)->second;
    } else if (list.size() == max_diagnostics) {
      list.push_back(describe({where.line}, "only the first " + std::to_string(max_diagnostics) +
                                                " findings of this sort are listed"));
    }
  }

  std::string file_;
  Subject subject_;
  RuleSet ignored_;
  std::map<std::size_t, std::string> sources_;
  std::vector<Deferred> deferred_;
  std::size_t limit_;
  std::size_t spent_ = 0;
  Purpose purpose_;
  bool stopped_ = false;
};

}  // namespace probekit::detail::manifest
