#pragma once

// The signals that tests name and Windows lacks, with the numbers that probekit has for them there.

#include <csignal>

#if defined(_WIN32)
#define SIGHUP 1
#define SIGQUIT 3
#define SIGKILL 9
#define SIGUSR1 10
#define SIGCONT 18
#define SIGSTOP 19
#endif
