#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/yaml/report.hpp>
#include <probekit/detail/yaml/scalar.hpp>
#include <probekit/detail/yaml/syntax_error.hpp>
#include <probekit/detail/yaml/tree.hpp>

namespace probekit::detail::manifest {

/// A string from the input, and its line.
struct Text {
  std::string value{};
  std::size_t line = 0;
};

/// A node with its path. Reading it as the wrong type reports an error, as Kubernetes' decoder
/// does, and gives nothing. Null is the zero value of every type.
class Field {
 public:
  Field(Node node, Where where, Report& report)
      : node_(node), where_(std::move(where)), report_(&report) {}

  const Node& node() const noexcept { return node_; }
  const Where& where() const noexcept { return where_; }
  std::size_t line() const noexcept { return where_.line; }
  Report& report() const noexcept { return *report_; }
  bool present() const { return !node_.is_null(); }

  /// An absent member has its parent's line.
  Field operator[](std::string_view name) const {
    const std::size_t i = node_.find(name);
    return i < node_.entries() ? entry(i) : Field{{}, member(where_, name, line()), *report_};
  }

  Field entry(std::size_t i) const {
    const Node key = node_.key(i);
    return {node_.value(i), member(where_, key.text(), key.line()), *report_};
  }

  Field item(std::size_t i) const {
    const Node child = node_.item(i);
    return {child, {child.line(), indexed(where_.field, i)}, *report_};
  }

  /// The same field, for a value that may be a password: errors give its type in its place.
  Field confidential() const {
    Field field = *this;
    field.confidential_ = true;
    return field;
  }

  /// Reports `message` or, if the value is a template's placeholder, that.
  void error(std::string message) const {
    report_->error(where_, looks_unrendered() ? std::string{unrendered} : std::move(message));
  }

  /// Reports that this value breaks `rule`.
  void invalid(std::string_view rule) const {
    error("invalid value " + shown() + ": " + std::string{rule});
  }

  /// False, with an error, if it is neither a map nor null.
  bool expect_map() const { return expect(Type::map, "a map"); }

  /// Calls `visit(Field)` for each item of a list, but for the directives of a kustomize patch.
  template <class Visit>
  void for_each_item(Visit visit) const {
    if (!expect(Type::list, "a list")) return;
    for (std::size_t i = 0; i < node_.items() && !report_->stopped(); ++i) {
      if (!node_.item(i).has("$patch")) visit(item(i));
    }
  }

  std::optional<std::string_view> string() const {
    if (!expect(Type::string, "a string")) return std::nullopt;
    return node_.str();
  }

  /// A string that must not be empty.
  std::optional<std::string_view> required_string() const {
    const auto value = string();
    if (!value || !value->empty()) return value;
    error("is required");
    return std::nullopt;
  }

  /// A string that is one of `choices`, or empty.
  std::string_view choice(Words choices) const {
    const std::string_view value = string().value_or("");
    if (value.empty() || is_one_of(value, choices)) return value;
    std::string rule = "must be one of";
    for (const std::string_view word : choices) rule.append(" ").append(quote(word)).append(",");
    rule.pop_back();
    invalid(rule);
    return {};
  }

  /// A copy of `value`, counted against the limit on memory.
  std::string keep(std::string_view value) const {
    return report_->keep(value, line()) ? std::string{value} : std::string{};
  }

  Text text() const { return {keep(string().value_or("")), line()}; }

  /// Any scalar as it is written: for fields whose validation is not our business.
  std::string_view loose_string() const {
    if (!node_.is_scalar()) mismatch("a string");
    return node_.str();
  }

  bool boolean() const {
    return expect(Type::boolean, "true or false") && means_true(node_.text());
  }

  std::optional<std::int32_t> int32() const {
    const auto value = whole_number((std::numeric_limits<std::int32_t>::max)(), "32");
    return value ? std::optional{static_cast<std::int32_t>(*value)} : std::nullopt;
  }

  /// A 64-bit count of seconds. More than 68 years, which no `Duration` needs, reads as that.
  std::optional<std::int32_t> seconds() const {
    constexpr double most = (std::numeric_limits<std::int32_t>::max)();
    const auto value = whole_number(std::ldexp(1.0, 63), "64");
    if (!value) return std::nullopt;
    return static_cast<std::int32_t>(std::fmax(-most, std::fmin(*value, most)));
  }

  /// The value as messages show it.
  std::string shown() const {
    if (!node_.is_scalar()) return node_.is_map() ? "a map" : "a list";
    if (confidential_ && node_.type() == Type::string) return "a string";
    if (confidential_) return node_.type() == Type::number ? "a number" : "a boolean";
    return node_.type() == Type::string ? cite(node_.text()) : shorten(node_.text());
  }

  bool looks_unrendered() const {
    const std::string_view text = node_.text();
    return node_.is_template() || contains(text, "{{") || text.starts_with("${");
  }

 private:
  bool expect(Type wanted, std::string_view description) const {
    const Type type = node_.type();
    if (type == Type::null || (type == wanted && !node_.is_template())) return true;
    std::string_view hint;
    if (wanted == Type::string && node_.is_scalar()) hint = "; put it in quotes";
    if (type == Type::string && plain_type(node_.text()) == wanted) hint = "; remove the quotes";
    mismatch(description, hint);
    return false;
  }

  void mismatch(std::string_view description, std::string_view hint = {}) const {
    error("must be " + std::string{description} + ", not " + shown() + std::string{hint});
  }

  std::optional<double> whole_number(double most, std::string_view bits) const {
    if (!expect(Type::number, "a whole number")) return std::nullopt;
    const double value = number_value(node_.text()).value_or(0);
    if (std::trunc(value) < value || std::trunc(value) > value) {
      mismatch("a whole number");
    } else if (value > most || value < -most - 1) {
      invalid("must fit in " + std::string{bits} + " bits");
    } else {
      advise_on_octal(value);
      return value;
    }
    return std::nullopt;
  }

  void advise_on_octal(double value) const {
    const auto decimal = parse_number<std::int64_t>(node_.text());
    if (!decimal || !node_.text().starts_with('0') || value >= static_cast<double>(*decimal))
      return;
    report_->advise(Rule::octal_number, where_,
                    "the leading zero makes it octal, so it means " +
                        std::to_string(static_cast<std::int64_t>(value)));
  }

  Node node_;
  Where where_;
  Report* report_;
  bool confidential_ = false;
};

}  // namespace probekit::detail::manifest
