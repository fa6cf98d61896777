// SPDX-License-Identifier: GPL-2.0
/* Asks a yes-or-no question on the terminal, such as whether to run the command again. */
#include <poll.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/time64.h>
#include "prompt.h"
#include "util/debug.h"

/* The BPF programs stay attached while we wait, so no answer within this time means no. */
#define PATIENCE_MS (20 * MSEC_PER_SEC)

/* Only in the foreground of a terminal: a background job that reads gets SIGTTIN. */
bool lbr_prompt__is_possible(void)
{
	return !quiet && isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/*
 * True only for a "y" that is typed after the question. If input is already waiting, it was typed
 * ahead for the shell, so leave it there and do not ask.
 */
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
