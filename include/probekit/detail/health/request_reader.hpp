#pragma once

// Reads the head of one HTTP/1 request. A body is never needed, so it is not read.

#include <llhttp.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace probekit::detail::health {

enum class Method : std::uint8_t { get, head, other };

class RequestReader {
 public:
  enum class State : std::uint8_t { reading, complete, malformed, too_large };

  explicit RequestReader(std::size_t max_size) noexcept : room_(max_size) {
    llhttp_init(&parser_, HTTP_REQUEST, &settings());
    parser_.data = this;
  }

  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;
  ~RequestReader() = default;

  /// Bytes that come after the state is settled are ignored.
  State feed(std::string_view bytes) {
    if (state_ != State::reading || bytes.empty()) return state_;
    bytes = bytes.substr(0, room_);
    room_ -= bytes.size();
    const llhttp_errno_t status = llhttp_execute(&parser_, bytes.data(), bytes.size());
    target_ += target_piece_;
    target_piece_ = {};
    if (state_ == State::complete) return state_;
    if (status != HPE_OK) {
      state_ = State::malformed;
    } else if (room_ == 0) {
      state_ = State::too_large;
    }
    return state_;
  }

  State state() const noexcept { return state_; }
  std::string_view target() const noexcept { return target_; }

  Method method() const noexcept {
    if (parser_.method == HTTP_GET) return Method::get;
    return parser_.method == HTTP_HEAD ? Method::head : Method::other;
  }

 private:
  static const llhttp_settings_t& settings() noexcept {
    static constexpr llhttp_settings_t instance = [] {
      llhttp_settings_t callbacks{};
      callbacks.on_url = on_url;
      callbacks.on_headers_complete = on_headers_complete;
      return callbacks;
    }();
    return instance;
  }

  // Called at most once for each feed. It copies nothing, so nothing throws through C.
  static int on_url(llhttp_t* parser, const char* data, std::size_t size) {
    static_cast<RequestReader*>(parser->data)->target_piece_ = {data, size};
    return 0;
  }

  static int on_headers_complete(llhttp_t* parser) {
    static_cast<RequestReader*>(parser->data)->state_ = State::complete;
    return -1;  // Stops the parser.
  }

  llhttp_t parser_{};
  std::size_t room_;
  std::string target_;
  std::string_view target_piece_;
  State state_ = State::reading;
};

}  // namespace probekit::detail::health
