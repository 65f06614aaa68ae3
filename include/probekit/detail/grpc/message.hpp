#pragma once

// The two messages of grpc.health.v1.Health/Check. Each has one field, which is not worth a
// protobuf dependency; the reply is accepted and refused exactly as Go's protobuf does.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace probekit::detail::grpc {

/// A compression flag and a big-endian length come before each message.
inline constexpr std::size_t prefix_size = 5;

/// Unknown groups inside each other. Go's limit.
inline constexpr std::size_t max_group_depth = 10'000;

inline constexpr std::int32_t serving = 1;

/// A HealthCheckRequest, with its prefix.
inline std::string encode_request(std::string_view service) {
  std::string message;
  if (!service.empty()) {
    message += '\x0A';
    std::size_t length = service.size();
    for (; length >= 0x80; length >>= 7U) message += static_cast<char>((length & 0x7FU) | 0x80U);
    message += static_cast<char>(length);
    message += service;
  }
  std::string framed(1, '\0');
  for (const unsigned shift : {24U, 16U, 8U, 0U}) {
    framed += static_cast<char>((message.size() >> shift) & 0xFFU);
  }
  return framed + message;
}

/// The length that a complete prefix declares.
inline std::uint32_t declared_size(std::string_view prefix) {
  std::uint32_t size = 0;
  for (const char c : prefix.substr(1, prefix_size - 1)) {
    size = (size << 8U) | static_cast<unsigned char>(c);
  }
  return size;
}

class ResponseDecoder {
 public:
  explicit ResponseDecoder(std::string_view message) : rest_(message) {}

  std::optional<std::int32_t> decode() {
    while (!rest_.empty()) {
      if (!field()) return std::nullopt;
    }
    if (!groups_.empty()) return std::nullopt;
    return status_;
  }

 private:
  enum WireType : std::uint8_t { varint, fixed64, bytes, group_start, group_end, fixed32 };

  bool field() {
    // Go is laxer about the numbers inside a group that it skips.
    const std::uint64_t largest = groups_.empty() ? (1U << 29U) - 1 : (1U << 31U) - 1;
    const auto tag = read_varint();
    if (!tag) return false;
    const std::uint64_t number = *tag >> 3U;
    if (number == 0 || number > largest) return false;
    switch (*tag & 7U) {
      case varint:
        return varint_field(number);
      case fixed64:
        return skip(8);
      case bytes:
        return skip(read_varint());
      case group_start:
        groups_.push_back(number);
        return groups_.size() <= max_group_depth;
      case group_end:
        if (groups_.empty() || groups_.back() != number) return false;
        groups_.pop_back();
        return true;
      case fixed32:
        return skip(4);
      default:
        return false;
    }
  }

  bool varint_field(std::uint64_t number) {
    const auto value = read_varint();
    if (value && number == 1 && groups_.empty()) status_ = static_cast<std::int32_t>(*value);
    return value.has_value();
  }

  std::optional<std::uint64_t> read_varint() {
    constexpr unsigned last_shift = 63;
    std::uint64_t value = 0;
    for (unsigned shift = 0; !rest_.empty(); shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      if (shift == last_shift && byte > 1) break;
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return value;
    }
    return std::nullopt;
  }

  bool skip(std::optional<std::uint64_t> size) {
    if (!size || *size > rest_.size()) return false;
    rest_.remove_prefix(static_cast<std::size_t>(*size));
    return true;
  }

  std::string_view rest_;
  std::vector<std::uint64_t> groups_;
  std::int32_t status_ = 0;
};

/// The status in a HealthCheckResponse; nothing if it cannot be decoded.
inline std::optional<std::int32_t> decode_response(std::string_view message) {
  return ResponseDecoder{message}.decode();
}

}  // namespace probekit::detail::grpc
