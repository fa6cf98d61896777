// SPDX-License-Identifier: GPL-2.0
/*
 * Slows the clock of an idle guest under -icount. That clock leaps from timer to timer, by seconds
 * in all while a command waits for files from the host.
 *
 * So have a timer every 2 ms, and then let the host's time pass with "pause", which is slow to
 * emulate. To spin instead would make each grace period of Tasks RCU longer, and a tracer waits
 * for many of those.
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
	int fd = open("/proc/loadavg", O_RDONLY);

	for (;;) {
		char text[128] = "";

		usleep(2000);
		if (pread(fd, text, sizeof(text) - 1, 0) <= 0)
			err(1, "/proc/loadavg");
		/* This is the number of tasks that can run. */
		if (!strstr(text, " 1/"))
			continue;
		for (int i = 0; i < 20000; i++)
			__builtin_ia32_pause();
	}
}
