// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/time64.h>
#include "prompt.h"
#include "util/debug.h"

/* The hooks stay attached meanwhile, so a user who has walked away has said no. */
#define PATIENCE_MS (20 * MSEC_PER_SEC)

/* A job in the background would be stopped for reading. */
bool lbr_prompt__is_possible(void)
{
	return !quiet && isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* True only for a "y" that was typed after the question. A line that waits is the shell's. */
bool lbr_prompt__confirm(const char *question)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	char line[64];

	if (!lbr_prompt__is_possible() || poll(&input, 1, 0))
		return false;
	fprintf(stderr, "%s [y/N] ", question);
	if (poll(&input, 1, PATIENCE_MS) <= 0 || read(STDIN_FILENO, line, sizeof(line)) <= 0) {
		fputc('\n', stderr);
		return false;
	}
	return line[0] == 'y' || line[0] == 'Y';
}
