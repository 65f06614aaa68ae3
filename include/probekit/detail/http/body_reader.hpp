#pragma once

// Reads the body of an HTTP/1 reply with llhttp. Go is laxer than llhttp about chunk extensions
// and trailers, so those lines are checked here, and llhttp gets their plain form.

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
inline constexpr std::int64_t max_chunk_overhead_bytes = 16384;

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
      : body_{&body}, limit_{limit}, step_{head.chunked ? Step::size_line : Step::unchunked} {
    llhttp_init(&parser_, HTTP_RESPONSE, &settings());
    if (head.chunked) {
      parse("HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n");
    } else if (head.content_length) {
      parse("HTTP/1.1 200 \r\nContent-Length: ");
      parse(std::to_string(*head.content_length));
      parse("\r\n\r\n");
    } else {
      parse("HTTP/1.1 200 \r\n\r\n");
      step_ = Step::until_close;
    }
  }

  // Done at the end of the body or at the limit, whatever follows.
  Progress feed(std::string_view input) {
    while (progress_ == Progress::more && !input.empty()) {
      switch (step_) {
        case Step::unchunked:
        case Step::until_close:
          parse(input);
          return progress_;
        case Step::size_line:
          if (gather_line(input)) read_size_line();
          break;
        case Step::chunk:
          read_chunk(input);
          break;
        case Step::trailers:
          if (gather_line(input)) read_trailers();
          break;
      }
    }
    return progress_;
  }

  [[nodiscard]] bool ends_at_close() const { return step_ == Step::until_close; }
  [[nodiscard]] std::string_view error() const { return error_; }

 private:
  enum class Step : std::uint8_t { unchunked, until_close, size_line, chunk, trailers };

  static const llhttp_settings_t& settings() {
    static constexpr llhttp_settings_t instance = [] {
      llhttp_settings_t callbacks{};
      callbacks.on_body = on_body;
      callbacks.on_message_complete = on_complete;
      return callbacks;
    }();
    return instance;
  }

  // A call of parse() spans one run of data at most. Copying it afterwards means that no
  // bad_alloc has to pass through llhttp's C frames.
  static int on_body(llhttp_t* parser, const char* data, std::size_t size) {
    if (size > 0) *static_cast<std::string_view*>(parser->data) = {data, size};
    return HPE_OK;
  }

  // Pausing keeps llhttp from reading what follows as another reply.
  static int on_complete(llhttp_t* /*parser*/) { return HPE_PAUSED; }

  void parse(std::string_view bytes) {
    std::string_view data;
    parser_.data = &data;
    const llhttp_errno_t status = llhttp_execute(&parser_, bytes.data(), bytes.size());
    parser_.data = nullptr;
    body_->append(data.substr(0, limit_ - body_->size()));
    if (status == HPE_PAUSED || body_->size() == limit_) {
      progress_ = Progress::done;
    } else if (status != HPE_OK) {
      fail("malformed chunked encoding");
    }
  }

  void fail(std::string_view why) {
    error_ = why;
    progress_ = Progress::failed;
  }

  bool gather_line(std::string_view& input) {
    const std::size_t end = input.find('\n');
    const std::string_view piece = input.substr(0, end == npos ? npos : end + 1);
    input.remove_prefix(piece.size());
    if (line_.size() + piece.size() > max_chunk_line_bytes) {
      fail("chunk line or trailers too long");
      return false;
    }
    line_ += piece;
    return end != npos;
  }

  void read_size_line() {
    std::string_view line = line_;
    if (line.size() < 2 || line.find('\r') != line.size() - 2) {
      return fail("chunk line does not end in CRLF");
    }
    line.remove_suffix(2);
    while (!line.empty() && is_blank(line.back())) line.remove_suffix(1);
    const std::string_view digits = take_until(line, ';');
    const auto size = parse_number<std::uint64_t>(digits, 16);
    if (!size || digits.size() > 16) return fail("invalid chunk length");

    // Nothing past the limit is read, so a larger chunk need not be counted exactly.
    const std::size_t data = std::min<std::uint64_t>(*size, limit_ + 1);
    const auto allowance = static_cast<std::int64_t>(16 + 2 * data);
    overhead_ = std::max<std::int64_t>(overhead_ + std::ssize(line_) - allowance, 0);
    if (data > 0 && overhead_ > max_chunk_overhead_bytes) return fail("too much chunk overhead");

    if (data > 0) {
      parse(digits);
      parse("\r\n");
    }
    chunk_left_ = data + 2;
    step_ = data > 0 ? Step::chunk : Step::trailers;
    line_.clear();
  }

  void read_chunk(std::string_view& input) {
    const std::string_view piece = input.substr(0, chunk_left_);
    input.remove_prefix(piece.size());
    chunk_left_ -= piece.size();
    parse(piece);
    if (chunk_left_ == 0) step_ = Step::size_line;
  }

  void read_trailers() {
    if (line_ != "\r\n" && !line_.ends_with("\r\n\r\n")) return;
    if (!are_valid_trailers(line_)) return fail("malformed trailer");
    parse("0\r\n\r\n");
  }

  llhttp_t parser_{};
  std::string* body_;
  std::string line_;
  std::string_view error_;
  std::size_t limit_;
  std::size_t chunk_left_ = 0;  // data and CRLF
  std::int64_t overhead_ = 0;
  Step step_;
  Progress progress_ = Progress::more;
};

}  // namespace probekit::detail::http
