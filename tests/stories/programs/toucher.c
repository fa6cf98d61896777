// SPDX-License-Identifier: GPL-2.0
/* Makes a file of 1 MiB, and fills it through a shared mapping. */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIZE (1 << 20)

int main(int argc, char **argv)
{
	int fd = open(argv[argc - 1], O_RDWR | O_CREAT, 0600);

	if (fd < 0 || ftruncate(fd, SIZE))
		err(2, "set-up");
	memset(mmap(NULL, SIZE, PROT_WRITE, MAP_SHARED, fd, 0), 1, SIZE);
	return 0;
}
