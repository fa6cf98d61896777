// SPDX-License-Identifier: GPL-2.0
/*
 * A system call's argument, from a word:
 *
 *   123, 0x7f, -1     an integer
 *   s:TEXT            a pointer to that string
 *   b:OFF/LEN=V,...   a pointer to a zeroed page with these fields set; V is an argument too
 *   page, page+N      an address in a freshly mapped page
 *   tcp, udp, unix, epoll, eventfd, memfd, timerfd, pipe
 *                     a descriptor of that kind, the same one each time it is named
 *   checker           likewise, of the BPF program lbrsnap_checker
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "workload.h"

#define PAGE 4096

static char *page(void)
{
	char *at = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (at == MAP_FAILED)
		err(2, "mmap");
	return at;
}

static char *buffer(char *fields)
{
	char *buf = page(), *field;

	while ((field = strsep(&fields, ",")) && *field) {
		char *at;
		unsigned long off = strtoul(field, &at, 0);
		unsigned long len = *at == '/' ? strtoul(at + 1, &at, 0) : 0;
		long value;

		if (*at != '=' || !len || len > sizeof(value) || off > PAGE - len)
			errx(2, "'%s' is not OFF/LEN=VALUE, of up to 8 bytes in a page", field);
		value = lbr_workload__argument(at + 1);
		memcpy(buf + off, &value, len);
	}
	return buf;
}

static int descriptor(const char *name)
{
	static const char *const names[] = {
		"tcp", "udp", "unix", "epoll", "eventfd", "memfd", "timerfd", "pipe",
	};
	static int fds[ARRAY_SIZE(names) + 1], checker;

	if (!strcmp(name, "checker")) {
		checker = checker ?: lbr_workload__load_checker();
		return checker;
	}
	if (!fds[0]) {
		fds[0] = socket(AF_INET, SOCK_STREAM, 0);
		fds[1] = socket(AF_INET, SOCK_DGRAM, 0);
		fds[2] = socket(AF_UNIX, SOCK_STREAM, 0);
		fds[3] = epoll_create1(0);
		fds[4] = eventfd(0, 0);
		fds[5] = memfd_create("poke", 0);
		fds[6] = timerfd_create(CLOCK_MONOTONIC, 0);
		if (pipe(&fds[7]))
			err(2, "pipe");
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]))
			return fds[i];
	}
	errx(2, "unknown argument '%s'", name);
}

long lbr_workload__argument(char *word)
{
	char *pointer = NULL;

	if (strstarts(word, "s:"))
		pointer = word + 2;
	else if (strstarts(word, "b:"))
		pointer = buffer(word + 2);
	else if (strstarts(word, "page"))
		pointer = page() + atol(word + 4);
	if (pointer)
		return (long)pointer;
	if (*word == '-' || (*word >= '0' && *word <= '9'))
		return strtoul(word, NULL, 0);
	return descriptor(word);
}
