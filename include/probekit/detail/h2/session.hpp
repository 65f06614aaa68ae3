#pragma once

// Our end of one HTTP/2 connection: bytes in, bytes out.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/h2/nghttp2.hpp>
#include <probekit/detail/h2/reply.hpp>

namespace probekit::detail::h2 {

/// Acknowledgements and window updates that a server can draw from us for one request. They wait in
/// memory while it does not read, so they need a bound.
inline constexpr int max_control_replies = 1000;

/// A request header. Names are sent in lower case.
struct Field {
  std::string_view name{};
  std::string_view value{};
  /// The next request will have another value.
  bool varies = false;
};

/// The name of an HTTP/2 error code, such as `REFUSED_STREAM`.
inline std::string error_name(std::uint32_t code) {
  if (code > NGHTTP2_HTTP_1_1_REQUIRED) return "error code " + std::to_string(code);
  return nghttp2_http2_strerror(code);
}

/// A request, as its session sees it.
struct Request {
  Reply reply;
  /// What is still to be sent.
  std::string_view body{};
  std::int32_t stream = 0;
  /// The code of the server's RST_STREAM.
  std::uint32_t reset_code = 0;
  bool closed = false;
};

class Session {
 public:
  /// `allocator` replaces malloc inside nghttp2.
  explicit Session(nghttp2_mem* allocator = nullptr,
                   std::int32_t last_stream = (std::numeric_limits<std::int32_t>::max)())
      : allocator_(allocator), last_stream_(static_cast<std::uint32_t>(last_stream)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { nghttp2_session_del(session_); }

  /// Queues a request, which must stay where it is until `forget`.
  void submit(Request& request, std::span<const Field> fields) {
    requests_.push_back(&request);
    control_replies_ = 0;
    if (session_ != nullptr || open()) request.stream = queue(fields, !request.body.empty());
    if (request.stream <= 0) fail(State::no_memory, "out of memory");
  }

  /// Cancels its stream, if that is still open.
  void forget(const Request& request) noexcept {
    std::erase(requests_, &request);
    if (request.stream <= 0 || request.closed || !is_usable()) return;
    failed_ =
        nghttp2_submit_rst_stream(session_, NGHTTP2_FLAG_NONE, request.stream, NGHTTP2_CANCEL) != 0;
  }

  void receive(std::string_view bytes) {
    if (!failed_) check(session_mem_recv(session_, as_bytes(bytes), bytes.size()));
  }

  /// What is to be sent, often nothing; valid until the next call.
  [[nodiscard]] std::string_view flush() {
    constexpr std::size_t usual_request = 320;
    output_.clear();
    output_.reserve(usual_request);
    while (!failed_) {
      const std::uint8_t* bytes = nullptr;
      const auto size = session_mem_send(session_, &bytes);
      check(size);
      if (size <= 0) break;
      output_ += as_text(bytes, static_cast<std::size_t>(size));
    }
    return failed_ ? std::string_view{} : std::string_view{output_};
  }

  /// Whether it can take another request: it is sound, has had no GOAWAY, and has stream ids left.
  [[nodiscard]] bool is_usable() const noexcept {
    return session_ != nullptr && !failed_ && goaway_.empty() &&
           nghttp2_session_get_next_stream_id(session_) <= last_stream_;
  }

  /// Whether the server takes a request while another is open. Ask only if it is usable.
  [[nodiscard]] bool multiplexes() const noexcept {
    return nghttp2_session_get_remote_settings(session_, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS) >
           1;
  }

  /// Whether the server's first SETTINGS has arrived, which shows that it speaks HTTP/2.
  [[nodiscard]] bool settings_seen() const { return settings_seen_; }
  /// What a GOAWAY said, to explain a connection that closes early. Empty if there was none.
  [[nodiscard]] const std::string& goaway() const { return goaway_; }

 private:
  // NOLINTBEGIN(*-reinterpret-cast, *-const-cast, *-union-access): nghttp2's C interface.
  static std::uint8_t* as_bytes(std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  }

  static std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
    return {reinterpret_cast<const char*>(bytes), size};
  }

  static Session& self(void* user) { return *static_cast<Session*>(user); }

  /// nghttp2 1.67 hangs up after 1,000 empty or unknown frames, so the verdict would depend
  /// on its version. They take no memory, and the deadline ends them. Distributions backport such
  /// limits, so this asks for the function, not the version.
  static void allow_ignored_frames([[maybe_unused]] auto* option) {
    if constexpr (requires { nghttp2_option_set_glitch_rate_limit(option, 0, 0); }) {
      nghttp2_option_set_glitch_rate_limit(option, UINT64_MAX, 0);
    }
  }

  bool open() {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_option* option = nullptr;
    bool ready = nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&option) == 0;
    if (ready) {
      nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
      nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
      nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_received);
      nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_sent);
      nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
      nghttp2_option_set_no_http_messaging(option, 1);
      nghttp2_option_set_max_send_header_block_length(option, max_header_bytes);
      allow_ignored_frames(option);
      // A failed call leaves a dangling pointer behind.
      nghttp2_session* session = nullptr;
      ready = nghttp2_session_client_new3(&session, callbacks, this, option, allocator_) == 0;
      if (ready) session_ = session;
    }
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    const nghttp2_settings_entry no_push{NGHTTP2_SETTINGS_ENABLE_PUSH, 0};
    return ready && nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, &no_push, 1) == 0;
  }

  /// The new stream's id, or an error.
  std::int32_t queue(std::span<const Field> fields, bool has_body) {
    std::vector<nghttp2_nv> pairs;
    pairs.reserve(fields.size());
    for (const auto& [name, value, varies] : fields) {
      // Most first requests are the last, and would fill the dynamic table in vain. These two are
      // in the static one.
      const bool indexed = settings_seen_ ? !varies : name == ":method" || name == ":scheme";
      pairs.push_back({as_bytes(name), as_bytes(value), name.size(), value.size(),
                       static_cast<std::uint8_t>(indexed ? 0 : NGHTTP2_NV_FLAG_NO_INDEX)});
    }
    const DataProvider provider{{}, read_body};
    return submit_request(session_, nullptr, pairs.data(), pairs.size(),
                          has_body ? &provider : nullptr, nullptr);
  }

  [[nodiscard]] Request* find(std::int32_t stream) const noexcept {
    const auto found = std::ranges::find(requests_, stream, &Request::stream);
    return found != requests_.end() ? *found : nullptr;
  }

  void fail(State state, const std::string& cause) {
    failed_ = true;
    for (Request* request : requests_) request->reply.end(state, cause);
  }

  void check(std::ptrdiff_t outcome) {
    if (outcome >= 0) return;
    if (outcome == NGHTTP2_ERR_NOMEM) return fail(State::no_memory, "out of memory");
    if (outcome == NGHTTP2_ERR_FLOODED) return flooded();
    fail(State::broken, std::string{"http2: "} + nghttp2_strerror(static_cast<int>(outcome)));
  }

  void flooded() { fail(State::broken, "http2: server sent too many control frames"); }

  void received(const nghttp2_frame& frame) {
    if (failed_) return;
    Request* const request = find(frame.hd.stream_id);
    const bool last = (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
    switch (frame.hd.type) {
      case NGHTTP2_SETTINGS:
        settings_seen_ = true;
        break;
      case NGHTTP2_HEADERS:
        if (request != nullptr) request->reply.end_section(last ? Stream::ends : Stream::goes_on);
        break;
      case NGHTTP2_DATA:
        if (request != nullptr && last) request->reply.end_data();
        break;
      case NGHTTP2_RST_STREAM:
        if (request != nullptr) was_reset(*request, frame.rst_stream.error_code);
        break;
      case NGHTTP2_GOAWAY:
        goaway_ = "http2: server sent GOAWAY with " + error_name(frame.goaway.error_code);
        for (Request* each : requests_) {
          if (each->stream > frame.goaway.last_stream_id) each->reply.end(State::refused, goaway_);
        }
        break;
      case NGHTTP2_PUSH_PROMISE:
        fail(State::broken, "http2: server pushed although told not to");
        break;
      default:
        break;
    }
  }

  static void was_reset(Request& request, std::uint32_t code) {
    request.reset_code = code;
    request.reply.end(code == NGHTTP2_REFUSED_STREAM ? State::refused : State::reset,
                      "stream terminated by RST_STREAM with error code: " + error_name(code));
  }

  // nghttp2 reports most violations only by answering them.
  void sent(const nghttp2_frame& frame) {
    if (frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA) return;
    Request* const request = find(frame.hd.stream_id);
    if (frame.hd.type == NGHTTP2_GOAWAY) {
      fail(State::broken, settings_seen_
                              ? "http2: connection error: " + error_name(frame.goaway.error_code)
                              : "http2: the server's first frame is not valid SETTINGS");
    } else if (frame.hd.type == NGHTTP2_RST_STREAM && request != nullptr) {
      request->reply.end(State::malformed,
                         "http2: stream error: " + error_name(frame.rst_stream.error_code));
    } else if (++control_replies_ > max_control_replies) {
      flooded();
    }
  }

  static int on_field(nghttp2_session* /*session*/, const nghttp2_frame* frame,
                      const std::uint8_t* name, std::size_t name_size, const std::uint8_t* value,
                      std::size_t value_size, std::uint8_t /*flags*/, void* user) {
    Request* const request = self(user).find(frame->hd.stream_id);
    if (frame->hd.type == NGHTTP2_HEADERS && request != nullptr) {
      request->reply.field(as_text(name, name_size), as_text(value, value_size));
    }
    return 0;
  }
  // NOLINTEND(*-reinterpret-cast, *-const-cast, *-union-access)

  static int on_data(nghttp2_session* /*session*/, std::uint8_t /*flags*/, std::int32_t stream,
                     const std::uint8_t* bytes, std::size_t size, void* user) {
    if (Request* const request = self(user).find(stream)) request->reply.data(as_text(bytes, size));
    return 0;
  }

  static int on_received(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* user) {
    self(user).received(*frame);
    return 0;
  }

  static int on_sent(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* user) {
    self(user).sent(*frame);
    return 0;
  }

  // Every expected closing has ended the reply by now.
  static int on_stream_closed(nghttp2_session* /*session*/, std::int32_t stream, std::uint32_t code,
                              void* user) {
    Request* const request = self(user).find(stream);
    if (request == nullptr) return 0;
    request->closed = true;
    if (request->reply.open()) {
      request->reply.end(State::broken, "http2: stream closed with " + error_name(code));
    }
    return 0;
  }

  static SignedSize read_body(nghttp2_session* /*session*/, std::int32_t stream,
                              std::uint8_t* buffer, std::size_t room, std::uint32_t* flags,
                              nghttp2_data_source* /*source*/, void* user) {
    Request* const request = self(user).find(stream);
    if (request == nullptr) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    std::string_view& body = request->body;
    const std::size_t size = (std::min)(room, body.size());
    std::copy_n(as_bytes(body), size, buffer);
    body.remove_prefix(size);
    if (body.empty()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<SignedSize>(size);
  }

  nghttp2_mem* allocator_;
  nghttp2_session* session_ = nullptr;
  std::vector<Request*> requests_;
  std::string output_;
  std::string goaway_;
  std::uint32_t last_stream_;
  int control_replies_ = 0;
  bool settings_seen_ = false;
  bool failed_ = false;
};

}  // namespace probekit::detail::h2
