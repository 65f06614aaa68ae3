#pragma once

// Reads the body of an HTTP/1 reply. llhttp does the framing: it reads chunk sizes, counts data and
// finds the end. Where it differs from Go (the head, chunk extensions and trailers), the text is
// checked by Go's rules, and llhttp gets it in normal form.

#include <llhttp.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <probekit/detail/http/head_reader.hpp>
#include <probekit/detail/http/syntax.hpp>

namespace probekit::detail::http {

// Go's limits: a chunk's size line or the trailers, and framing that carries too little data.
inline constexpr std::size_t max_chunk_line_bytes = 4096;
inline constexpr std::size_t max_chunk_overhead_bytes = 16384;

inline bool are_valid_trailers(std::string_view text) {
  for (bool first = true;; first = false) {
    std::string_view line = take_until(text, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) return true;
    const bool folded = !first && is_blank(line[0]);
    if (folded ? !is_field_value(line) : !header_name(line)) return false;
  }
}

class BodyReader {
 public:
  // The first `limit` bytes of a body that is not known to be empty go to `body`.
  BodyReader(const Head& head, std::string& body, std::size_t limit)
      : body_{&body}, limit_{limit}, next_{head.chunked ? Part::size_line : Part::unchunked} {
    llhttp_init(&parser_, HTTP_RESPONSE, &settings());
    if (head.content_length) {
      parse("HTTP/1.1 200 \r\nContent-Length: ");
      parse(std::to_string(*head.content_length));
      parse("\r\n\r\n");
    } else {
      parse(head.chunked ? "HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n"
                         : "HTTP/1.1 200 \r\n\r\n");
    }
  }

  // Done at the end of the body or at the limit, which is as far as it consumes `input`.
  Progress feed(std::string_view& input) {
    while (progress_ == Progress::more && !input.empty()) {
      const bool is_data = next_ == Part::unchunked || parser_.content_length > 0;
      input.remove_prefix(is_data ? read_data(input) : read_line(input));
    }
    return progress_;
  }

  // Tells llhttp that the connection has closed. True if that is how this body ends.
  bool finish() { return llhttp_finish(&parser_) == HPE_PAUSED; }
  // Whether its framing has ended it, and not the limit or a close.
  [[nodiscard]] bool is_whole() const { return whole_; }
  [[nodiscard]] std::string_view error() const { return error_; }

 private:
  // What llhttp expects next, as its callbacks have told.
  enum class Part : std::uint8_t { unchunked, size_line, chunk, trailers };

  static const llhttp_settings_t& settings() {
    static constexpr llhttp_settings_t instance = [] {
      llhttp_settings_t callbacks{};
      callbacks.on_chunk_header = [](llhttp_t* parser) {
        return expect(parser, parser->content_length > 0 ? Part::chunk : Part::trailers);
      };
      callbacks.on_chunk_complete = [](llhttp_t* parser) {
        return expect(parser, Part::size_line);
      };
      // Pausing keeps llhttp from reading what follows as another reply.
      callbacks.on_message_complete = [](llhttp_t* /*parser*/) -> int { return HPE_PAUSED; };
      return callbacks;
    }();
    return instance;
  }

  static int expect(llhttp_t* parser, Part part) {
    *static_cast<Part*>(parser->data) = part;
    return HPE_OK;
  }

  void parse(std::string_view bytes) {
    parser_.data = &next_;
    const llhttp_errno_t status = llhttp_execute(&parser_, bytes.data(), bytes.size());
    if (status == HPE_PAUSED) {
      whole_ = true;
      progress_ = Progress::done;
    } else if (status != HPE_OK) {
      fail("malformed chunked encoding");
    }
  }

  void fail(std::string_view why) {
    error_ = why;
    progress_ = Progress::failed;
  }

  // llhttp's `content_length` is the data that it still awaits, or 0 if the close ends the body.
  // The data is copied here, so that no bad_alloc has to pass through llhttp's C frames.
  std::size_t read_data(std::string_view input) {
    if (parser_.content_length > 0) input = input.substr(0, awaited_data());
    parse(input);
    append_capped(*body_, input, limit_);
    if (body_->size() == limit_) progress_ = Progress::done;
    return input.size();
  }

  [[nodiscard]] std::size_t awaited_data() const {
    return static_cast<std::size_t>(std::min<std::uint64_t>(parser_.content_length, limit_ + 1));
  }

  // Text is copied only if it must wait for its rest.
  std::size_t read_line(std::string_view input) {
    const std::size_t size = (std::min)(input.find('\n'), input.size() - 1) + 1;
    std::string_view text = input.substr(0, (std::min)(size, max_chunk_line_bytes + 1));
    if (!held_.empty()) text = held_.append(text);
    if (next_ == Part::chunk && text != "\r" && text != "\r\n") {
      fail("malformed chunked encoding");  // llhttp 8.1 takes any two bytes, unless built strict
    } else if (text.size() > max_chunk_line_bytes) {
      fail("chunk line or trailers too long");
    } else if (next_ == Part::size_line && text.ends_with('\n')) {
      parse_size_line(text);
    } else if (text == "\r\n" || (text.ends_with("\r\n\r\n") && are_valid_trailers(text))) {
      parse("\r\n");
    } else if (text.ends_with("\r\n\r\n")) {
      fail("malformed trailer");
    } else {
      if (held_.empty()) held_ = text;
      return size;
    }
    held_.clear();
    return size;
  }

  // Go ignores blanks at the end, and then all from the first semicolon.
  void parse_size_line(std::string_view line) {
    if (line.size() < 2 || line.find('\r') != line.size() - 2) {
      return fail("chunk line does not end in CRLF");
    }
    std::string_view size = line.substr(0, line.size() - 2);
    while (!size.empty() && is_blank(size.back())) size.remove_suffix(1);
    size = size.substr(0, size.find(';'));
    if (size.empty() || size.size() > 16) return fail("invalid chunk length");
    const bool is_normal = size.size() + 2 == line.size();
    parse(is_normal ? line : size);
    if (!is_normal) parse("\r\n");
    overhead_ += line.size();
    overhead_ -= (std::min)(overhead_, 16 + 2 * awaited_data());
    if (next_ == Part::chunk && overhead_ > max_chunk_overhead_bytes) {
      fail("too much chunk overhead");
    }
  }

  llhttp_t parser_{};
  std::string* body_;
  std::string held_;
  std::string_view error_;
  std::size_t limit_;
  std::size_t overhead_ = 0;
  Part next_;
  Progress progress_ = Progress::more;
  bool whole_ = false;
};

}  // namespace probekit::detail::http
