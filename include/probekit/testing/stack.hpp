#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/util/config.hpp>
#include <probekit/result.hpp>
#include <probekit/runner.hpp>
#include <probekit/testing/service.hpp>

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

/// Several services for the length of a scope: a `WorkloadGroup` with a thread of its own. Each is
/// named by its `target.name`, or else by its program. Every service sees the named ports of all as
/// variables: port `PORT` of service `my-db` is `MY_DB_PORT`. Its members are safe from any thread.
class Stack {
 public:
  /// Starts each service as soon as those in its `depends_on` are ready, and returns when all are
  /// ready or one has failed. `startup` says which.
  template <Runner R = DefaultRunner>
  explicit Stack(std::vector<ServiceOptions> services, R runner = {})
      : Stack(std::in_place, std::move(services), detail::erase_runner(std::move(runner))) {}

  /// Takes over the services of `other`, which may then only be destroyed.
  Stack(Stack&& other) noexcept = default;
  Stack& operator=(Stack&&) = delete;

  /// Stops each service after those that waited for it, all within the longest of their grace
  /// periods. Otherwise as for a `Service`.
  ~Stack() = default;

  /// A pass if all became ready. Otherwise the result of the first that failed or exited, which
  /// names it and has the end of its output; or unknown, if the options are refused.
  PROBEKIT_DECL const Result& startup() const;

  /// The service of that name. If there is none, one that never ran, whose results say so.
  PROBEKIT_DECL const Service& operator[](std::string_view name) const;
  /// The same, to pause, signal, stop or restart it.
  PROBEKIT_DECL Service& operator[](std::string_view name);

 private:
  PROBEKIT_DECL Stack(std::in_place_t /*tag*/, std::vector<ServiceOptions> services,
                      detail::AnyRunner runner);

  std::shared_ptr<detail::StackHost> host_;
  // The last one stands for every unknown name.
  std::vector<Service> services_;
};

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/testing/stack.ipp>
#endif
