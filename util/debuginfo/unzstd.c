// SPDX-License-Identifier: GPL-2.0
/* libdw opens gzip, bzip2 and xz files itself, but Debian 12's is built without zstd. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include "unzstd.h"
#include "util/compress.h"

#ifdef HAVE_ZSTD_SUPPORT
/* The largest modules, with their DWARF, are a third of this. A larger file is not read. */
#define MAX_UNPACKED	(2UL << 30)
#define CHUNK		(32 << 10)

static bool unpack(ZSTD_DStream *stream, int from, int to)
{
	char packed[CHUNK], plain[CHUNK];
	size_t written = 0, left = 1;
	ssize_t size;

	while ((size = read(from, packed, sizeof(packed))) > 0) {
		ZSTD_inBuffer in = { .src = packed, .size = size };

		/* zstd holds on to a frame's last byte until all of its output has been taken. */
		while (in.pos < in.size) {
			ZSTD_outBuffer out = { .dst = plain, .size = sizeof(plain) };

			left = ZSTD_decompressStream(stream, &out, &in);
			written += out.pos;
			if (ZSTD_isError(left) || written > MAX_UNPACKED ||
			    writen(to, plain, out.pos) < 0)
				return false;
		}
	}
	return !size && !left;
}

/*
 * If @fd is compressed with zstd, close it and return an unpacked copy in memory, or -1 if it is
 * damaged. Otherwise return @fd.
 */
int lbr_unzstd(int fd)
{
	ZSTD_DStream *stream;
	u32 magic;
	int copy;

	if (pread(fd, &magic, sizeof(magic), 0) != sizeof(magic) || magic != ZSTD_MAGICNUMBER)
		return fd;
	stream = ZSTD_createDStream();
	copy = stream ? memfd_create("debug file", MFD_CLOEXEC) : -1;
	if (copy >= 0 && !unpack(stream, fd, copy)) {
		close(copy);
		copy = -1;
	}
	ZSTD_freeDStream(stream);
	close(fd);
	return copy;
}
#else
int lbr_unzstd(int fd)
{
	return fd;
}
#endif
