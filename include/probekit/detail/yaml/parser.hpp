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
    return std::min(source_.separators(), std::max<std::size_t>(documents_, 1) - 1);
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
        return builder_->open(Tree::Shape::list, view(event_.data.sequence_start.anchor));
      case YAML_MAPPING_START_EVENT:
        return builder_->open(Tree::Shape::map, view(event_.data.mapping_start.anchor));
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        return builder_->close();
      default:
        return;
    }
  }

  void scalar() {
    const auto& data = event_.data.scalar;
    const std::string_view text{reinterpret_cast<const char*>(data.value), data.length};
    const std::string_view tag = view(data.tag);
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
  std::size_t line_ = 0;
};

}  // namespace probekit::detail::manifest
