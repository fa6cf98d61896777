// SPDX-License-Identifier: GPL-2.0
/*
 * Saves the environment and the signal mask that perf was started with, for the traced command.
 *
 * Before any subcommand runs, perf's main() sets PREFIX and PERF_BUILDID_DIR, adds to PATH and
 * blocks SIGWINCH. Only a constructor runs earlier. /proc/self/environ would give the environment
 * but not the mask, and a perf with file capabilities may not read it.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/string.h>
#include "given.h"

static char **environment;
static sigset_t signal_mask;

/* A shallow copy will do: setenv() replaces pointers in the array, and leaves the strings alone. */
static void __attribute__((constructor)) remember(void)
{
	size_t nr = 0;

	while (environ[nr])
		nr++;
	environment = memdup(environ, (nr + 1) * sizeof(*environ));
	sigprocmask(SIG_SETMASK, NULL, &signal_mask);
}

/* NULL if there was no memory. */
char **lbr_given__environment(void)
{
	return environment;
}

/* As getenv(), in the saved environment. */
const char *lbr_given__variable(const char *name)
{
	for (char **entry = environment; entry && *entry; entry++) {
		if (strstarts(*entry, name) && (*entry)[strlen(name)] == '=')
			return *entry + strlen(name) + 1;
	}
	return NULL;
}

const sigset_t *lbr_given__signal_mask(void)
{
	return &signal_mask;
}
