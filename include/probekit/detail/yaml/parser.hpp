#pragma once

#include <yaml.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/tls/base64.hpp>
#include <probekit/detail/yaml/limits.hpp>
#include <probekit/detail/yaml/report.hpp>
#include <probekit/detail/yaml/source.hpp>
#include <probekit/detail/yaml/syntax_error.hpp>
#include <probekit/detail/yaml/tree_builder.hpp>

namespace probekit::detail::manifest {

inline constexpr const char* undecodable = "not valid UTF-8 or UTF-16 text; save it as UTF-8";

/// Feeds libyaml's events to a `TreeBuilder`. The only code that calls libyaml.
class Parser {
 public:
  Parser(std::string_view bytes, Report& report, TreeBuilder& builder)
      : bytes_(bytes), source_(bytes), report_(&report), builder_(&builder) {}
  Parser(const Parser&) = delete;
  Parser(Parser&&) = delete;
  Parser& operator=(const Parser&) = delete;
  Parser& operator=(Parser&&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  void run() {
    if (yaml_parser_initialize(&parser_) == 0) return fail();
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input(&parser_, &Parser::read, this);
    while (!report_->stopped() && event_.type != YAML_STREAM_END_EVENT) {
      yaml_event_delete(&event_);
      read_since_event_ = 0;
      if (yaml_parser_parse(&parser_, &event_) == 0) return fail();
      dispatch();
    }
  }

 private:
  static std::string_view view(const yaml_char_t* text) {
    return text == nullptr ? "" : reinterpret_cast<const char*>(text);
  }

  static int read(void* self, unsigned char* buffer, std::size_t size, std::size_t* count) {
    auto& parser = *static_cast<Parser*>(self);
    const std::string_view piece = parser.source_.read(size);
    std::copy(piece.begin(), piece.end(), reinterpret_cast<char*>(buffer));
    *count = piece.size();
    parser.read_since_event_ += piece.size();
    return parser.too_long() || parser.too_many_directives() ? 0 : 1;
  }

  bool too_long() const noexcept { return read_since_event_ > max_scalar_size; }
  bool too_many_directives() const noexcept { return source_.directives() > max_directives; }

  /// The `---` lines put between JSON values so far. They all come before any of the user's.
  std::size_t added_lines() const noexcept {
    return (std::min)(source_.separators(), std::max<std::size_t>(documents_, 1) - 1);
  }

  void dispatch() {
    if (event_.type == YAML_DOCUMENT_START_EVENT) ++documents_;
    line_ = event_.start_mark.line + 1 - added_lines();
    builder_->at(line_);
    switch (event_.type) {
      case YAML_SCALAR_EVENT:
        return scalar();
      case YAML_ALIAS_EVENT:
        return builder_->alias(view(event_.data.alias.anchor));
      case YAML_SEQUENCE_START_EVENT:
        enter(event_.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE);
        return builder_->open(Tree::Shape::list, view(event_.data.sequence_start.anchor));
      case YAML_MAPPING_START_EVENT:
        enter(event_.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE);
        return builder_->open(Tree::Shape::map, view(event_.data.mapping_start.anchor));
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        if (flow_depth_ > 0) --flow_depth_;
        return builder_->close();
      default:
        return;
    }
  }

  void enter(bool flow) noexcept { flow_depth_ += flow ? 1U : 0U; }

  /// A scalar's text, with what `Source` put in taken out again.
  std::string restore(std::string_view text, bool has_escapes) {
    std::string restored;
    while (!text.empty() && !report_->stopped()) {
      const std::string_view c = take_character(text);
      if (c == stand_in::bad_byte) {
        report_->stop({line_of_bad_byte()}, undecodable);
      } else if (c != stand_in::backslash) {
        restored += c == stand_in::colon ? ":" : c;
      } else if (!has_escapes) {
        restored += '\\';
      } else if (text.starts_with('/') && !contains(text, concat({c, "/"}))) {
        builder_->refused_by_kubectl("the escape \\/ in YAML; write /");
      }
    }
    return restored;
  }

  std::size_t line_of_bad_byte() const {
    std::size_t found = event_.start_mark.line + 1;
    for_each_line(bytes_, [&](std::size_t number, std::string_view line, std::size_t) {
      if (number < found || !contains(line, stand_in::bad_byte)) return true;
      found = number;
      return false;
    });
    return found - added_lines();
  }

  void advise_on_scalar(std::string_view text, std::string_view tag, bool plain) {
    if (plain && flow_depth_ > 0 && contains(text, "?")) {
      builder_->refused_by_kubectl("an unquoted ? within { } or [ ]; put the value in quotes");
    }
    if ((is_one_of(tag, {YAML_INT_TAG, YAML_FLOAT_TAG}) && plain_type(text) != Type::number) ||
        (tag == YAML_BOOL_TAG && plain_type(text) != Type::boolean) ||
        (tag == YAML_NULL_TAG && plain_type(text) != Type::null)) {
      builder_->refused_by_kubectl("a value that is not of its tag's type");
    }
  }

  void scalar() {
    const auto& data = event_.data.scalar;
    std::string_view text{reinterpret_cast<const char*>(data.value), data.length};
    std::string restored;
    if (source_.has_stand_ins() && contains(text, stand_in::prefix)) {
      restored = restore(text, data.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE);
      text = restored;
    }
    const std::string_view tag = view(data.tag);
    if (report_->wants_advice()) advise_on_scalar(text, tag, data.style == YAML_PLAIN_SCALAR_STYLE);
    if (tag == "tag:yaml.org,2002:binary") {
      const auto decoded = decode_base64(text);
      if (!decoded) return report_->stop({line_}, "a !!binary value is not valid base64");
      return builder_->scalar(*decoded, Tree::Shape::quoted, view(data.anchor));
    }
    const bool typed = tag.empty() ? data.style == YAML_PLAIN_SCALAR_STYLE
                                   : is_one_of(tag, {YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG,
                                                     YAML_NULL_TAG, "tag:yaml.org,2002:merge"});
    builder_->scalar(text, typed ? Tree::Shape::plain : Tree::Shape::quoted, view(data.anchor));
  }

  void fail() {
    if (too_long()) {
      return report_->stop(
          {line_}, "too large: one value or run of comments is over " + size_text(max_scalar_size));
    }
    if (too_many_directives()) {
      return report_->stop({}, "more than " + std::to_string(max_directives) + " %TAG directives");
    }
    if (parser_.problem == nullptr) return report_->stop({line_}, "out of memory");
    if (parser_.error == YAML_READER_ERROR) {
      const bool control = contains(parser_.problem, "control");
      return report_->stop({line_at_offset(bytes_, parser_.problem_offset) - added_lines()},
                           control ? "not text: it holds a control character" : undecodable);
    }
    SyntaxError error{.problem = parser_.problem, .line = parser_.problem_mark.line + 1};
    if (parser_.context != nullptr) {
      error.problem.append(" ").append(parser_.context);
      error.context_line = parser_.context_mark.line + 1;
    }
    explain(error, bytes_, added_lines(), *report_);
  }

  std::string_view bytes_;
  Source source_;
  Report* report_;
  TreeBuilder* builder_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::size_t read_since_event_ = 0;
  std::size_t documents_ = 0;
  std::size_t flow_depth_ = 0;
  std::size_t line_ = 0;
};

}  // namespace probekit::detail::manifest
