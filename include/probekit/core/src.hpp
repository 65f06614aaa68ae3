#pragma once

// The definitions of the core component. With PROBEKIT_SEPARATE_COMPILATION, include this in one
// source file of the program.

#include <probekit/detail/util/config.hpp>
