#pragma once

// The definitions of the core component. With PROBEKIT_SEPARATE_COMPILATION, include this in one
// source file of the program.

#include <probekit/detail/attempt/prober.ipp>
#include <probekit/detail/attempt/sleep.ipp>
#include <probekit/detail/combinators/blocking_function.ipp>
#include <probekit/detail/combinators/group.ipp>
#include <probekit/detail/combinators/retry.ipp>
#include <probekit/detail/database/mysql.ipp>
#include <probekit/detail/database/postgres.ipp>
#include <probekit/detail/database/redis.ipp>
#include <probekit/detail/dns/dns_lookup.ipp>
#include <probekit/detail/exec/exec.ipp>
#include <probekit/detail/exec/namespaces.ipp>
#include <probekit/detail/file/file_check.ipp>
#include <probekit/detail/metrics/metrics.ipp>
#include <probekit/detail/monitor/monitor.ipp>
#include <probekit/detail/monitor/monitor_thread.ipp>
#include <probekit/detail/net/any_dialer.ipp>
#include <probekit/detail/net/network_plan.ipp>
#include <probekit/detail/net/route.ipp>
#include <probekit/detail/process/runner.ipp>
#include <probekit/detail/supervisor/supervisor.ipp>
#include <probekit/detail/tcp/tcp_socket.ipp>
#include <probekit/detail/testing/service.ipp>
#include <probekit/detail/testing/stack.ipp>
#include <probekit/detail/wait/wait_for.ipp>
#include <probekit/detail/workload_group/workload_group.ipp>
