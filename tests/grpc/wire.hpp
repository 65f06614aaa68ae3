#pragma once

// HTTP/2 frames written by hand, so that the tests share no code with what they test.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wire {

using Fields = std::vector<std::pair<std::string, std::string>>;

inline constexpr int end_stream = 1;
inline constexpr int end_headers = 4;

inline std::string hex(std::string_view digits) {
  std::string bytes;
  for (std::size_t i = 0; i < digits.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(std::string{digits.substr(i, 2)}, nullptr, 16));
  }
  return bytes;
}

inline std::string big_endian(std::size_t number, unsigned size = 4) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>((number >> (8 * size)) & 0xFFU);
  return bytes;
}

inline std::string frame(int type, int flags, std::size_t stream, const std::string& payload = {}) {
  return big_endian(payload.size(), 3) + static_cast<char>(type) + static_cast<char>(flags) +
         big_endian(stream) + payload;
}

inline std::string literal(const std::string& text) {
  if (text.size() < 127) return static_cast<char>(text.size()) + text;
  std::string length = "\x7F";
  std::size_t rest = text.size() - 127;
  for (; rest >= 128; rest /= 128) length += static_cast<char>((rest % 128) + 128);
  return length + static_cast<char>(rest) + text;
}

inline std::string block(const Fields& fields) {
  std::string bytes;
  for (const auto& [name, value] : fields) bytes += '\0' + literal(name) + literal(value);
  return bytes;
}

inline std::string data(const std::string& bytes, int flags = 0) {
  return frame(0, flags, 1, bytes);
}
inline std::string headers(const Fields& fields) { return frame(1, end_headers, 1, block(fields)); }
inline std::string trailers(const Fields& fields) {
  return frame(1, end_headers + end_stream, 1, block(fields));
}
inline std::string reset(std::size_t code) { return frame(3, 0, 1, big_endian(code)); }
inline std::string settings() { return frame(4, 0, 0); }
inline std::string ping() { return frame(6, 0, 0, "12345678"); }
inline std::string goaway(std::size_t last_stream, std::size_t code = 0) {
  return frame(7, 0, 0, big_endian(last_stream) + big_endian(code));
}

inline std::string message(const std::string& protobuf, char format = 0) {
  return format + big_endian(protobuf.size()) + protobuf;
}
inline std::string head() {
  return headers({{":status", "200"}, {"content-type", "application/grpc"}});
}
inline std::string status(const std::string& code) { return trailers({{"grpc-status", code}}); }
inline std::string serving() { return data(message(hex("0801"))); }
inline std::string good_reply() { return settings() + head() + serving() + status("0"); }

inline std::string repeated(const std::string& bytes, int times) {
  std::string all;
  while (times-- > 0) all += bytes;
  return all;
}

}  // namespace wire
