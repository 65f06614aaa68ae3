// Which replies pass, which fail, and which give no verdict, however they are cut into pieces.

#include "dialogue.hpp"

namespace http_test {
namespace {

pk::Result hear(const std::string& answer, Then then = Then::close) {
  pk::Result whole = play({.replies = {answer}, .then = then}).result;
  for (const std::size_t piece : {answer.size() / 100'000 * 1000 + 1, std::size_t{4093}}) {
    const pk::Result cut = play({.replies = {answer}, .then = then, .piece = piece}).result;
    CHECK(cut.status == whole.status);
    CHECK(cut.reason == whole.reason);
    CHECK(cut.output == whole.output);
  }
  return whole;
}

std::string with_headers(const std::string& lines) {
  return "HTTP/1.1 200 OK\r\n" + lines + "\r\n";
}

std::string in_chunks(const std::string& chunks) {
  return with_headers("Transfer-Encoding: Chunked\r\n") + chunks;
}

std::string repeat(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST_CASE("every status has the kubelet's verdict") {
  for (int code = 0; code <= 999; ++code) {
    if (http::is_interim(code)) continue;
    const std::string head = "HTTP/1.1 " + std::to_string(1000 + code).substr(1) + "\r\n\r\n";
    const pk::Result result = play({.replies = {head}}).result;
    CHECK(result.code == code);
    if (code / 100 == 2) {
      check_verdict(result, Status::success);
    } else if (code / 100 == 3) {
      check_verdict(result, Status::warning, Reason::redirect);
    } else {
      check_verdict(result, Status::failure, Reason::bad_status);
      CHECK(result.message == "HTTP probe failed with statuscode: " + std::to_string(code));
    }
    check_verdict(play({.role = http::RequestRole::hook, .replies = {head}}).result,
                  Status::success);
  }
  CHECK(hear("HTTP/1.1 +20 X\r\n\r\n").code == 20);
}

TEST_CASE("sloppy heads that Go accepts") {
  for (const std::string& head : {
           std::string{"HTTP/9.7   200\n\n"},
           std::string{"HTTP/1.1 200 \x01\r\r\n\n"},
           std::string{"HTTP/1.0 200 OK\r\nTransfer-Encoding: odd\r\n\r\n"},
           std::string{
               "HTTP/1.1 100 A\r\nContent-Length: 9\r\n\r\nHTTP/1.1 199 B\n\nHTTP/1.1 200 C\n\n"},
           with_headers("A b : \xff\t\r\n\tc\r\n \r\nD:\r\n"),
           with_headers("Content-Length:\r\n 02 \r\ncontent-length: 02\r\n"),
           with_headers("Content-Length : 9\r\n"),
           with_headers("Trailer: Trailer\r\n"),
           with_headers("A: " + std::string(200'000, 'a') + "\r\n"),
       }) {
    INFO(pk::printable(head.substr(0, 100)));
    const pk::Result result = hear(head + "up");
    check_verdict(result, Status::success);
    CHECK(result.output == "up");
  }
}

TEST_CASE("heads that Go refuses") {
  for (const std::string& head : {
           std::string{"\nHTTP/1.1 200 OK\r\n\r\n"},
           std::string{"HTTP/1.1\t200 OK\r\n\r\n"},
           std::string{"HTTP/1.1 200\tOK\r\n\r\n"},
           std::string{"HTTP/1.10 200 OK\r\n\r\n"},
           std::string{"HTTP/1.1 20 OK\r\n\r\n"},
           std::string{"HTTP/1.1 -20 OK\r\n\r\n"},
           std::string{"HTTP/1.1 103 A\r\nContent-Length: a\r\n\r\n"},
           with_headers(" A: b\r\n"),
           with_headers(": b\r\n"),
           with_headers("A\t: b\r\n"),
           with_headers("A\r\n : b\r\n"),
           with_headers("A: b\rc\r\n"),
           with_headers("A: b\r\n \x7f\r\n"),
           with_headers("A: " + std::string(100'000, 'a') + "\x01" + "aaaa\r\n"),
           with_headers("Content-Length: +0\r\n"),
           with_headers("Content-Length: 9223372036854775808\r\n"),
           with_headers("Content-Length: 0\r\nContent-Length: 00\r\n"),
           with_headers("Content-Length: a\r\nTransfer-Encoding: chunked\r\n"),
           with_headers("Transfer-Encoding:\r\n"),
           with_headers(repeat("Transfer-Encoding: chunked\r\n", 2)),
           with_headers("Transfer-Encoding: chunked\r\nTrailer: a, content-length\r\n"),
           redirect(std::string(100'000, 'a')),
       }) {
    INFO(pk::printable(head.substr(0, 100)));
    const pk::Result result = hear(head, Then::stall);
    check_verdict(result, Status::failure, Reason::protocol);
    CHECK_THAT(result.message, StartsWith("Get \"http://app:81/\": "));
    CHECK(result.message.size() < 200);
  }
}

TEST_CASE("all heads together may be 10 MiB") {
  const std::string hint = "HTTP/1.1 103 A\r\nA: " + std::string(1'048'000, 'a') + "\r\n\r\n";
  const auto after = [&](int hints) {
    return play({.replies = {repeat(hint, hints) + reply(200)}}).result;
  };
  check_verdict(after(10), Status::success);
  check_verdict(after(11), Status::failure, Reason::protocol);
}

TEST_CASE("chunks that Go accepts") {
  for (const std::string& chunks : {
           std::string{"1\r\nu\r\n1\r\np\r\n0\r\n\r\njunk"},
           std::string{"0000000000000002 \t\r\nup\r\n00\r\n\r\n"},
           std::string{"2;\"\x01 =;\r\nup\r\n0;a\r\n\r\n"},
           std::string{"2\r\nup\r\n0\r\nA b: 1\n c\r\nContent-Length: 1\r\n\r\n"},
       }) {
    const pk::Result result = hear(in_chunks(chunks), Then::stall);
    check_verdict(result, Status::success);
    CHECK(result.output == "up");
  }
  const std::string both = with_headers("Content-Length: 0\r\nTransfer-Encoding: chunked\r\n");
  CHECK(hear(both + "2\r\nup\r\n0\r\n\r\n").output == "up");
}

TEST_CASE("chunks that Go refuses give no verdict") {
  for (const std::string& chunks : {
           std::string{"2\nup\r\n0\r\n\r\n"},
           std::string{"2\r\nup\n0\r\n\r\n"},
           std::string{"2\r\nupxx0\r\n\r\n"},
           std::string{"2 ;a\r\nup\r\n0\r\n\r\n"},
           std::string{" 2\r\nup\r\n0\r\n\r\n"},
           std::string{"0x2\r\nup\r\n0\r\n\r\n"},
           std::string{"\r\n\r\n"},
           std::string{"00000000000000002\r\nup\r\n0\r\n\r\n"},
           std::string{"0\r\nno colon\r\n\r\n"},
           std::string{"0\r\nA: 1\n\n"},
           "0\r\nA: " + std::string(5000, 'a') + "\r\n\r\n",
           "2;" + std::string(5000, 'a') + "\r\nup\r\n0\r\n\r\n",
           repeat("1;" + std::string(4000, 'a') + "\r\nu\r\n", 5) + "0\r\n\r\n",
       }) {
    INFO(pk::printable(chunks.substr(0, 100)));
    check_verdict(hear(in_chunks(chunks)), Status::unknown, Reason::broken_body);
  }
}

TEST_CASE("junk after a chunk is refused at its first byte") {
  for (const std::string junk : {"x", "\n", "\rx", "x\n", "\n\r", "\r\r"}) {
    INFO(pk::printable(junk));
    for (const std::string rest : {"", "0\r\n\r\n"}) {
      const pk::Result result = hear(in_chunks("2\r\nup").append(junk).append(rest), Then::stall);
      check_verdict(result, Status::unknown, Reason::broken_body);
      CHECK_THAT(result.message, ContainsSubstring("malformed chunked encoding"));
    }
  }
}

TEST_CASE("a chunk's data may look like framing") {
  CHECK(hear(in_chunks("7\r\n\r\n0\r\n\r\n\r\n1\r\n;\r\n0\r\n\r\n")).output == "\r\n0\r\n\r\n;");
}

TEST_CASE("the body is read to its end or to the cap, whatever its declared length") {
  const std::string cap(pk::max_output_size, 'a');
  for (const std::string& head : {with_headers("Content-Length: 9223372036854775807\r\n"),
                                  with_headers(""), in_chunks("ffffffffffffffff\r\n")}) {
    CHECK(hear(head + cap + "more", Then::stall).output == cap);
    check_verdict(hear(head + cap, Then::stall), Status::success);
    check_verdict(hear(head + cap.substr(1), Then::stall), Status::unknown, Reason::broken_body);
  }
  check_verdict(hear("HTTP/1.1 204 A\r\nTransfer-Encoding: chunked\r\n\r\n", Then::stall),
                Status::success);
  check_verdict(play({.settings = {.options = {.method = "HEAD"}},
                      .replies = {with_headers("Content-Length: 5\r\n")}})
                    .result,
                Status::success);
}

TEST_CASE("a hook passes over a broken body, and keeps no compressed one") {
  const auto hook = [](const std::string& answer, Then then) {
    return play({.role = http::RequestRole::hook, .replies = {answer}, .then = then}).result;
  };
  check_verdict(hook(in_chunks("zz\r\n"), Then::close), Status::success);
  check_verdict(hook(with_headers("Content-Length: 5\r\n"), Then::stall), Status::success);
  check_verdict(hook("HTTP/1.1 200 OK\r\n", Then::stall), Status::failure, Reason::timeout);
  CHECK(hook(reply(200, "", "up"), Then::close).output == "up");
  CHECK(hook(reply(200, "Content-Encoding: gzip\r\n", "up"), Then::close).output == "");
}

TEST_CASE("a hook waits for a short body, but not for a long one or for false gzip") {
  const auto plan = http::make_plan({}, {}, {"app", 81}, http::RequestRole::hook);
  const auto waits_after = [&](const std::string& answer) {
    http::Exchange exchange{*plan};
    exchange.on_start({});
    exchange.on_connected({});
    return exchange.on_data({.bytes = answer}).action == pk::NetworkStep::Action::read;
  };
  CHECK(waits_after(with_headers("Content-Length: 10240\r\n")));
  CHECK_FALSE(waits_after(with_headers("Content-Length: 10241\r\n")));
  CHECK(waits_after(with_headers("Content-Encoding: gzip\r\n") + "\x1f\x8b and so on"));
  CHECK_FALSE(waits_after(with_headers("Content-Encoding: gzip\r\n") + "this is not gzip"));
}

TEST_CASE("header matchers see the final head, with repeats joined") {
  const auto expecting = [](pk::HeaderMatch header) {
    return play(
               {.settings = {.options = {.expect_headers = {std::move(header)}}},
                .replies = {"HTTP/1.1 103 A\r\nEarly: 1\r\n\r\n" + reply(200, "A: 1\r\na: 2\r\n")}})
        .result;
  };
  check_verdict(expecting({"a", [](std::string_view text) { return text == "1, 2"; }}),
                Status::success);
  check_verdict(expecting({"Content-Length"}), Status::success);
  check_verdict(expecting({"Early"}), Status::failure, Reason::mismatch);
  CHECK(expecting({"A", "3"}).message == "HTTP header \"A\" does not contain \"3\"");
}

}  // namespace
}  // namespace http_test
