#pragma once

// The whole library, except what is under testing/. It needs every dependency.

#include <probekit/command.hpp>
#include <probekit/dialer.hpp>
#include <probekit/duration.hpp>
#include <probekit/error.hpp>
#include <probekit/expand.hpp>
#include <probekit/handlers.hpp>
#include <probekit/header.hpp>
#include <probekit/http_get.hpp>
#include <probekit/http_options.hpp>
#include <probekit/lint.hpp>
#include <probekit/manifest.hpp>
#include <probekit/manifest_container.hpp>
#include <probekit/manifest_types.hpp>
#include <probekit/match.hpp>
#include <probekit/monitor.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/probe.hpp>
#include <probekit/prober.hpp>
#include <probekit/result.hpp>
#include <probekit/runner.hpp>
#include <probekit/sleep.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/strategy.hpp>
#include <probekit/target.hpp>
#include <probekit/threshold.hpp>
#include <probekit/timer.hpp>
#include <probekit/tls.hpp>
#include <probekit/tls_options.hpp>
#include <probekit/version.hpp>
