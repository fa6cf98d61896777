// SPDX-License-Identifier: GPL-2.0
/*
 * Name the flags and commands of system calls with perf trace's beautifiers. Its table of which
 * argument takes which beautifier is static in builtin-trace.c, so this file has its own.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <linux/kernel.h>
#include "lbrsnap/util/compat.h"
#include "beauty.h"
#include "trace/beauty/beauty.h"
#include "util/string2.h"
#include "util/thread.h"

#define SYSCALL_ARGS 6

typedef size_t beautifier(char *buf, size_t size, struct syscall_arg *arg);

#ifdef LBRSNAP_PERF_7
#pragma GCC diagnostic ignored "-Wredundant-decls"
__weak beautifier syscall_arg__scnprintf_mmap_prot, syscall_arg__scnprintf_mmap_flags,
	syscall_arg__scnprintf_mremap_flags, syscall_arg__scnprintf_madvise_behavior,
	syscall_arg__scnprintf_msg_flags, syscall_arg__scnprintf_signum,
	syscall_arg__scnprintf_socket_type;
#else
/* These are static, and perf trace includes them in the same way. */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "trace/beauty/mmap.c"
#include "trace/beauty/msg_flags.c"
#include "trace/beauty/signum.c"
#include "trace/beauty/socket_type.c"
/* NOLINTEND(bugprone-suspicious-include) */
#endif

static size_t octal(char *buf, size_t size, struct syscall_arg *arg)
{
	return scnprintf(buf, size, "%#o", (u16)arg->val);
}

static size_t open_flags(char *buf, size_t size, struct syscall_arg *arg)
{
	return open__scnprintf_flags((u32)arg->val, buf, size, true);
}

static size_t family(char *buf, size_t size, struct syscall_arg *arg)
{
	return strarray__scnprintf(&strarray__socket_families, buf, size, "%d", true, arg->val);
}

#define NAMED(constant) { constant, #constant }

/* perf trace's beautifier for this needs its static tables, and a thread that it is tracing. */
static size_t fcntl_command(char *buf, size_t size, struct syscall_arg *arg)
{
	static const struct {
		int		number;
		const char	*name;
	} commands[] = {
		NAMED(F_DUPFD), NAMED(F_GETFD), NAMED(F_SETFD), NAMED(F_GETFL), NAMED(F_SETFL),
		NAMED(F_GETLK), NAMED(F_SETLK), NAMED(F_SETLKW), NAMED(F_SETOWN), NAMED(F_GETOWN),
		NAMED(F_SETSIG), NAMED(F_OFD_GETLK), NAMED(F_OFD_SETLK), NAMED(F_OFD_SETLKW),
		NAMED(F_SETLEASE), NAMED(F_GETLEASE), NAMED(F_NOTIFY), NAMED(F_DUPFD_CLOEXEC),
		NAMED(F_SETPIPE_SZ), NAMED(F_GETPIPE_SZ), NAMED(F_ADD_SEALS), NAMED(F_GET_SEALS),
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (commands[i].number == (int)arg->val)
			return scnprintf(buf, size, "%s", commands[i].name);
	}
	return 0;
}

/* The beautifier looks the descriptor up in a thread's files. Give it -1 and an empty thread. */
static size_t ioctl_command(char *buf, size_t size, struct syscall_arg *arg)
{
	unsigned long words[SYSCALL_ARGS] = { -1UL };
	size_t len = 0;

	arg->args = (unsigned char *)words;
	arg->thread = thread__new(0, 0);
	if (arg->thread)
		len = syscall_arg__scnprintf_ioctl_cmd(buf, size, arg);
	thread__zput(arg->thread);
	return len;
}

/* An argument that is in neither table is shown by its type. */
static const struct {
	const char	*syscall, *param;
	beautifier	*print;
} beautifiers[] = {
	{ "clone", "clone_flags", syscall_arg__scnprintf_clone_flags },
	{ "unshare", "unshare_flags", syscall_arg__scnprintf_clone_flags },
	{ "setns", "flags", syscall_arg__scnprintf_clone_flags },
	{ "faccessat2", "flags", syscall_arg__scnprintf_faccessat2_flags },
	{ "flock", "cmd", syscall_arg__scnprintf_flock },
	{ "fcntl", "cmd", fcntl_command },
	{ "fsmount", "attr_flags", syscall_arg__scnprintf_fsmount_attr_flags },
	{ "fspick", "flags", syscall_arg__scnprintf_fspick_flags },
	{ "ioctl", "cmd", ioctl_command },
	{ "*kill", "sig", syscall_arg__scnprintf_signum },
	{ "madvise", "behavior", syscall_arg__scnprintf_madvise_behavior },
	{ "mmap", "flags", syscall_arg__scnprintf_mmap_flags },
	{ "mount", "flags", syscall_arg__scnprintf_mount_flags },
	{ "move_mount", "flags", syscall_arg__scnprintf_move_mount_flags },
	{ "mremap", "flags", syscall_arg__scnprintf_mremap_flags },
	{ "open", "flags", open_flags },
	{ "openat", "flags", open_flags },
	{ "prctl", "option", syscall_arg__scnprintf_prctl_option },
	{ "recv*", "flags", syscall_arg__scnprintf_msg_flags },
	{ "renameat2", "flags", syscall_arg__scnprintf_renameat2_flags },
	{ "send*", "flags", syscall_arg__scnprintf_msg_flags },
	{ "socket*", "family", family },
	{ "socket*", "type", syscall_arg__scnprintf_socket_type },
	{ "socket*", "protocol", syscall_arg__scnprintf_socket_protocol },
	{ "?etsockopt", "level", syscall_arg__scnprintf_socket_level },
	{ "statx", "flags", syscall_arg__scnprintf_fs_at_flags },
	{ "statx", "mask", syscall_arg__scnprintf_statx_mask },
	{ "newfstatat", "flag", syscall_arg__scnprintf_fs_at_flags },
	{ "unlinkat", "flag", syscall_arg__scnprintf_fs_at_flags },
	{ "*", "prot", syscall_arg__scnprintf_mmap_prot },
	{ "open*", "mode", octal },
	{ "*chmod*", "mode", octal },
	{ "mk*", "mode", octal },
};

/* Arguments that are named from the running kernel's BTF, which may be newer than perf. */
static const struct {
	const char *syscall, *param, *enumeration;
} enumerated[] = {
	{ "bpf", "cmd", "bpf_cmd" },
	{ "fsconfig", "cmd", "fsconfig_command" },
};

static bool name_enumerator(const struct btf *btf, const char *enumeration, int value, char *buf,
			    size_t size)
{
	int id = btf__find_by_name_kind(btf, enumeration, BTF_KIND_ENUM);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++) {
		if (btf_enum(type)[i].val == value)
			return scnprintf(buf, size, "%s",
					 btf__name_by_offset(btf, btf_enum(type)[i].name_off));
	}
	return false;
}

/* Write the name of the value of argument @index to @buf. False if only a number can be shown. */
bool lbr_beauty__number(const struct lbr_signature *sig, const char *syscall, int index,
			const u64 *words, char *buf, size_t size)
{
	const char *param = sig->params[index].name;
	struct syscall_arg arg = {
		.val = words[index], .args = (unsigned char *)words, .idx = index,
		.show_string_prefix = true,
	};

	for (size_t i = 0; i < ARRAY_SIZE(enumerated); i++) {
		if (!strcmp(syscall, enumerated[i].syscall) && !strcmp(param, enumerated[i].param))
			return name_enumerator(sig->btf, enumerated[i].enumeration, arg.val, buf,
					       size);
	}
	for (size_t i = 0; i < ARRAY_SIZE(beautifiers); i++) {
		if (!strcmp(param, beautifiers[i].param) && beautifiers[i].print &&
		    strglobmatch(syscall, beautifiers[i].syscall))
			return beautifiers[i].print(buf, size, &arg);
	}
	return false;
}

void lbr_beauty__sockaddr(const void *data, size_t len, char *buf, size_t size)
{
	/* Room for struct augmented_arg, the longest address, and zeros that end a path. */
	u64 room[2 + sizeof(struct sockaddr_storage) / sizeof(u64)] = {};
	struct syscall_arg arg = { .augmented.args = (void *)room, .show_string_prefix = true };

	len = min(len, sizeof(struct sockaddr_storage));
	memcpy(arg.augmented.args->value, data, len);
	arg.augmented.args->size = len;
	arg.augmented.size = sizeof(room);
	syscall_arg__scnprintf_sockaddr(buf, size, &arg);
}
