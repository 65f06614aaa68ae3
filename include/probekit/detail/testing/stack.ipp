#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/testing/stack_host.hpp>
#include <probekit/testing/stack.hpp>

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

PROBEKIT_DECL Stack::Stack(std::in_place_t tag, std::vector<ServiceOptions> services,
                           detail::AnyRunner runner)
    : host_(detail::StackHost::start({std::move(services), std::move(runner), true})) {
  for (detail::ServiceState& state : host_->states()) services_.push_back({tag, host_, state});
  services_.push_back({tag, host_, host_->no_such_service()});
}

PROBEKIT_DECL const Result& Stack::startup() const { return host_->await_startup(); }

PROBEKIT_DECL const Service& Stack::operator[](std::string_view name) const {
  return *std::find_if(services_.begin(), std::prev(services_.end()),
                       [name](const Service& service) { return service.state_->name() == name; });
}

PROBEKIT_DECL Service& Stack::operator[](std::string_view name) {
  return const_cast<Service&>(std::as_const(*this)[name]);
}

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE
