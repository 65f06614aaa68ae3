// HTTP/1 replies, through redirects to the verdict. How the bytes are cut up must not matter.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <probekit/detail/http/exchange.hpp>
#include <probekit/detail/http/make_plan.hpp>

namespace {

namespace pk = probekit;
namespace http = pk::detail::http;

void require(bool holds) {
  if (!holds) std::abort();
}

// Every connection gets the same answer.
pk::Result run(const http::Plan& plan, std::string_view answer, std::size_t piece_size) {
  http::Exchange exchange{plan};
  using Action = pk::NetworkStep::Action;
  pk::NetworkStep step = exchange.on_start({});
  for (int dials = 1; step.action == Action::dial; ++dials) {
    require(dials <= 10);
    require(exchange.on_connected({}).action == Action::send);
    step = pk::NetworkStep::read();
    for (std::string_view rest = answer; step.action == Action::read && !rest.empty();) {
      const std::string_view piece = rest.substr(0, piece_size);
      rest.remove_prefix(piece.size());
      step = exchange.on_data({.bytes = piece});
    }
    if (step.action == Action::read) step = exchange.on_closed({});
  }
  require(step.action == Action::finish);
  return step.result;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto plan = http::make_plan({}, {}, {"app", 81}, http::RequestRole::probe);
  const std::string answer(data, data + size);
  const pk::Result whole = run(*plan, answer, size);
  require(whole.output.size() <= pk::max_output_size);
  require((whole.status == pk::Status::success) == (whole.reason == pk::Reason::none));
  if (whole) require(whole.code >= 200 && whole.code <= 399);
  if (whole.status == pk::Status::unknown) require(whole.reason == pk::Reason::broken_body);

  const pk::Result cut = run(*plan, answer, size % 7 + 1);
  require(cut.status == whole.status && cut.reason == whole.reason);
  require(cut.code == whole.code && cut.output == whole.output);
  return 0;
}
