// SPDX-License-Identifier: GPL-2.0
/* Follows a NULL pointer, or asserts that a file opens. */
#include <assert.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>

struct header {
	long magic, version, length;
};

static __attribute__((noinline)) int parse_header(const volatile struct header *header)
{
	return header->length;
}

int main(int argc, char **argv)
{
	struct header *volatile none = NULL;
	int fd;

	if (argc < 3 || strcmp(argv[1], "assert"))
		return parse_header(none);
	fd = open(argv[2], O_RDONLY);
	assert(fd >= 0);
	return 0;
}
