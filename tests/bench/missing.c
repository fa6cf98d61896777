// SPDX-License-Identifier: GPL-2.0
/*
 * missing COUNT: look for a missing file COUNT times, print "loop MICROSECONDS", and then fail
 * to open another one.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
	double start = now();

	if (argc != 2)
		return 2;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		if (!access("/run/missing.0", F_OK))
			return 2;
	}
	printf("loop %.0f\n", now() - start);
	fflush(stdout);
	if (open("/nowhere", O_RDONLY) < 0)
		err(1, "/nowhere");
	return 0;
}
