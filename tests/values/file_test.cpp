// Reading files, and turning their bytes into text.

#include <unistd.h>

#include <array>
#include <string>
#include <system_error>

#include <probekit/detail/tls/base64.hpp>
#include <probekit/file.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace file_test {
namespace {

namespace pk = probekit;
using namespace std::string_literals;

TEST_CASE("a file is read whole, up to a limit") {
  const support::TempDir dir;
  const std::string bytes = "a\0\r\n"s + std::string(100'000, '\xFF');
  const std::string path = dir.write("file", bytes);
  CHECK(*pk::read_file(path, bytes.size()) == bytes);
  CHECK(*pk::read_file(dir.write("empty", ""), 0) == "");
  CHECK(pk::read_file(path, bytes.size() - 1).error() == std::errc::file_too_large);
  CHECK(pk::read_file("/dev/zero", 100'000).error() == std::errc::file_too_large);
  CHECK(pk::read_file(dir.path(), 9).error() == std::errc::is_a_directory);
  CHECK(pk::read_file(dir / "absent", 9).error() == std::errc::no_such_file_or_directory);
}

TEST_CASE("a pipe is read to its end") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  CHECK(::write(ends[1], "abc", 3) == 3);
  ::close(ends[1]);
  CHECK(*pk::read_file("/dev/fd/" + std::to_string(ends[0]), 3) == "abc");
  ::close(ends[0]);
}

TEST_CASE("the first two bytes choose the encoding") {
  CHECK(*pk::decode_text("a\0\xE9\0\x3D\xD8\0\xDE"s) == "aé😀");
  CHECK(*pk::decode_text("\0a\0\xE9\xD8\x3D\xDE\0"s) == "aé😀");
  CHECK(*pk::decode_text("\xFF\xFE\xAC\x20") == "\uFEFF€");
  CHECK(*pk::decode_text("\xFE\xFF\x20\xAC") == "\uFEFF€");
  CHECK(*pk::decode_text("\xFE\0"s) == "þ");
  for (const std::string& other : {""s, "\0"s, "\0\0"s, "é"s, "caf\xE9"s, "ab\0c\0"s}) {
    CHECK(*pk::decode_text(other) == other);
  }
}

TEST_CASE("half a UTF-16 character is an error on its line") {
  for (const std::string& lines : {"a\0\n\0\n\0"s, "\r\0\n\0\r\0\n\0"s, "\r\0\r\0"s}) {
    for (const std::string& half : {"\0\xD8"s, "\0\xD8x\0"s, "\0\xDCx\0"s, "\0\xD8\0\xD8"s, "x"s}) {
      const auto text = pk::decode_text(lines + half);
      REQUIRE_FALSE(text);
      CHECK(text.error().line == 3);
    }
  }
}

TEST_CASE("base64 is decoded as strictly as by Go") {
  for (const std::string& bytes : {""s, "\0"s, "f\0"s, "foo"s, std::string(1000, '\xFF')}) {
    CHECK(pk::detail::decode_base64(pk::detail::padded_base64(bytes)) == bytes);
  }
  CHECK(pk::detail::padded_base64("f") == "Zg==");
  CHECK(pk::detail::decode_base64("Zm\r\n9vZg=\n=\n") == "foof");
  for (const char* text : {"Zg", "Zg=", "Z===", "====", "Zg==Zg==", "Z=g=", "    Zg==", "Zg-_"}) {
    CHECK_FALSE(pk::detail::decode_base64(text));
  }
}

}  // namespace
}  // namespace file_test
