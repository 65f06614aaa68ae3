#pragma once

// Reads the head of an HTTP/1 reply, line by line, accepting and refusing what Go does. No mix of
// llhttp's lenient flags draws that line, so llhttp is given only the framing found here.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/http/syntax.hpp>

namespace probekit::detail::http {

// All the heads of one reply together, 1xx included.
inline constexpr std::size_t max_head_bytes = std::size_t{10} << 20U;
// A longer header is checked and passed over, and is refused only if its value is needed.
inline constexpr std::size_t max_kept_header_bytes = std::size_t{64} << 10U;

enum class Progress : std::uint8_t { more, done, failed };

// Takes the headers of the final head as they arrive, so that none has to be stored.
class HeaderSink {
 public:
  [[nodiscard]] virtual bool wants_header(std::string_view name) const = 0;
  virtual void on_header(std::string_view name, std::string_view value) = 0;

 protected:
  HeaderSink() = default;
  HeaderSink(const HeaderSink&) = default;
  HeaderSink(HeaderSink&&) = default;
  HeaderSink& operator=(const HeaderSink&) = default;
  HeaderSink& operator=(HeaderSink&&) = default;
  ~HeaderSink() = default;
};

struct Head {
  int status = 0;
  bool chunked = false;
  std::optional<std::uint64_t> content_length{};
  // Nothing in it forbids another request on the connection.
  bool persistent = false;
};

constexpr bool is_interim(int status) { return status / 100 == 1 && status != 101; }

// The name in a "name: value" line, or nothing if Go would refuse the line.
inline std::optional<std::string_view> header_name(std::string_view line) {
  const std::string_view name = line.substr(0, line.find(':'));
  const auto fits = [](char c) { return is_token_char(c) || c == ' '; };
  if (name.empty() || name.size() == line.size() || is_blank(name[0]) ||
      !std::all_of(name.begin(), name.end(), fits) || !is_field_value(line)) {
    return std::nullopt;
  }
  return name;
}

// Three characters that Go's Atoi reads as zero or more, which lets a sign in.
inline std::optional<int> parse_status(std::string_view text) {
  if (text.size() != 3) return std::nullopt;
  const auto number =
      parse_number<std::uint64_t>(text[0] == '+' || text == "-00" ? text.substr(1) : text);
  if (!number) return std::nullopt;
  return static_cast<int>(*number);
}

class HeadReader {
 public:
  // Consumes `input` up to the end of the final head.
  Progress feed(std::string_view& input, HeaderSink& sink) {
    while (progress_ == Progress::more && !input.empty()) {
      const std::size_t end = input.find('\n');
      std::string_view line = input.substr(0, end);
      const std::size_t taken = line.size() + (end == npos ? 0 : 1);
      input.remove_prefix(taken);
      total_ += taken;
      if (total_ > max_head_bytes) {
        fail("server response headers exceeded 10 MiB");
      } else if (end != npos && partial_.empty() && line.size() <= max_kept_header_bytes) {
        read_line(line, sink);
      } else if (gather(line) && end != npos) {
        read_line(partial_, sink);
        partial_.clear();
      }
    }
    return progress_;
  }

  [[nodiscard]] const Head& head() const { return head_; }
  [[nodiscard]] std::string_view error() const { return error_; }
  // The front of the server's text that the error is about, if any.
  [[nodiscard]] std::string_view culprit() const { return culprit_; }

 private:
  enum class Expecting : std::uint8_t { status_line, first_header, header };
  enum class Kind : std::uint8_t { ignored, length, encoding, trailer, connection, other };

  void fail(std::string_view why, std::string_view culprit = {}) {
    constexpr std::size_t longest_quote = 80;
    error_ = why;
    culprit_ = culprit.substr(0, longest_quote);
    progress_ = Progress::failed;
  }

  // Joins the pieces of a line. Of an overlong one it keeps the front, and the last byte, which
  // may be the CR of its end.
  bool gather(std::string_view piece) {
    partial_ += piece;
    constexpr std::size_t front = max_kept_header_bytes + 1;
    if (partial_.size() <= front + 1) return true;
    const std::size_t excess = partial_.size() - front - 1;
    const bool valid = expecting_ == Expecting::status_line ||
                       is_field_value(std::string_view{partial_}.substr(front, excess));
    partial_.erase(front, excess);
    if (!valid) fail("malformed header line", partial_);
    return valid;
  }

  void read_line(std::string_view line, HeaderSink& sink) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (expecting_ == Expecting::status_line) return read_status_line(line);
    if (expecting_ == Expecting::header && !line.empty() && is_blank(line[0])) return fold(line);
    end_header(sink);
    if (progress_ == Progress::failed) return;
    if (line.empty()) return end_head();
    begin_header(line, sink);
  }

  void read_status_line(std::string_view line) {
    if (line.find(' ') == npos) return fail("malformed HTTP response", line);
    const std::string_view version = take_until(line, ' ');
    while (line.starts_with(' ')) line.remove_prefix(1);
    const std::string_view code = take_until(line, ' ');
    const auto status = parse_status(code);
    if (!status) return fail("malformed HTTP status code", code);
    if (version.size() != 8 || !version.starts_with("HTTP/") || !is_digit(version[5]) ||
        version[6] != '.' || !is_digit(version[7])) {
      return fail("malformed HTTP version", version);
    }
    const std::string_view number = version.substr(5);
    knows_chunks_ = number >= "1.1" || number == "0.0";  // Go takes 0.0 for unset
    head_ = {.status = *status, .persistent = number == "1.1" && *status != 101};
    announces_bad_trailer_ = false;
    expecting_ = Expecting::first_header;
  }

  void begin_header(std::string_view line, HeaderSink& sink) {
    const auto name = header_name(line);
    if (!name) return fail("malformed header line", line);
    expecting_ = Expecting::header;
    kind_ = framing_kind(*name);
    wanted_ = !is_interim(head_.status) && sink.wants_header(*name);
    if (wanted_) name_ = *name;
    if (wanted_ && kind_ == Kind::ignored) kind_ = Kind::other;
    value_.clear();
    keep(line, trim_blanks(line.substr(name->size() + 1)));
  }

  [[nodiscard]] Kind framing_kind(std::string_view name) const {
    if (equals_ignoring_case(name, "Content-Length")) return Kind::length;
    if (knows_chunks_ && equals_ignoring_case(name, "Transfer-Encoding")) return Kind::encoding;
    if (equals_ignoring_case(name, "Connection")) return Kind::connection;
    return equals_ignoring_case(name, "Trailer") ? Kind::trailer : Kind::ignored;
  }

  void fold(std::string_view line) {
    if (!is_field_value(line)) return fail("malformed header line", line);
    if (!value_.empty()) value_ += ' ';
    keep(line, trim_blanks(line));
  }

  void keep(std::string_view line, std::string_view value) {
    if (kind_ == Kind::ignored) return;
    if (value_.size() + line.size() > max_kept_header_bytes) {
      head_.persistent = false;
      if (kind_ == Kind::connection && !wanted_) return;
      return fail("a needed header exceeded 64 KiB");
    }
    value_ += value;
  }

  void end_header(HeaderSink& sink) {
    if (kind_ == Kind::length) read_length(trim_blanks(value_));
    if (kind_ == Kind::encoding) read_encoding(value_);
    if (kind_ == Kind::trailer) read_trailer_names(value_);
    if (kind_ == Kind::connection && list_has(value_, "close")) head_.persistent = false;
    if (wanted_) sink.on_header(name_, value_);
    kind_ = Kind::ignored;
    wanted_ = false;
  }

  void read_length(std::string_view text) {
    const auto length = parse_number<std::uint64_t>(text);
    if (!length || *length > INT64_MAX) return fail("bad Content-Length", text);
    // Repeats must be spelt alike: "02" is not "2".
    if (head_.content_length && (head_.content_length != length || length_digits_ != text.size())) {
      return fail("conflicting Content-Length headers");
    }
    head_.content_length = length;
    length_digits_ = text.size();
  }

  void read_encoding(std::string_view text) {
    if (head_.chunked) return fail("too many transfer encodings");
    if (!equals_ignoring_case(text, "chunked")) return fail("unsupported transfer encoding", text);
    head_.chunked = true;
  }

  void read_trailer_names(std::string_view names) {
    for (const std::string_view name : {"Content-Length", "Transfer-Encoding", "Trailer"}) {
      if (list_has(names, name)) announces_bad_trailer_ = true;
    }
  }

  void end_head() {
    if (head_.chunked && announces_bad_trailer_) return fail("bad trailer key");
    // With both, whatever is between us and the server may have framed the reply otherwise.
    if (head_.chunked && head_.content_length) head_.persistent = false;
    if (head_.chunked) head_.content_length.reset();
    expecting_ = Expecting::status_line;
    if (!is_interim(head_.status)) progress_ = Progress::done;
  }

  Head head_;
  std::string partial_;
  std::string name_;
  std::string value_;
  std::string_view error_;
  std::string culprit_;
  std::size_t total_ = 0;
  std::size_t length_digits_ = 0;
  Progress progress_ = Progress::more;
  Expecting expecting_ = Expecting::status_line;
  Kind kind_ = Kind::ignored;
  bool wanted_ = false;
  bool knows_chunks_ = true;
  bool announces_bad_trailer_ = false;
};

}  // namespace probekit::detail::http
