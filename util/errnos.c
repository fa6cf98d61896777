// SPDX-License-Identifier: GPL-2.0
/* Names for errnos, the kernel's internal ones included, and for signals. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include "lbrsnap/util/compat.h"
#include "errnos.h"
#include "util/env.h"

/* From the kernel's include/linux/errno.h, which user space never sees. */
#define FIRST_INTERNAL 512
static const char *const internal[] = {
	"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER", "EOPENSTALE", "ENOPARAM", NULL, "EBADHANDLE", "ENOTSYNC", "EBADCOOKIE",
	"ENOTSUPP", "ETOOSMALL", "ESERVERFAULT", "EBADTYPE", "EJUKEBOX", "EIOCBQUEUED",
	"ERECALLCONFLICT", "ENOGRACE",
};

static const struct {
	const char *name;
	int err;
} aliases[] = {
	{ "EWOULDBLOCK", EAGAIN }, { "ENOTSUP", EOPNOTSUPP }, { "EDEADLOCK", EDEADLK },
};

/* NULL if the number has no name. */
const char *lbr_errno__name(int err)
{
	const char *name;

	if (err >= FIRST_INTERNAL && err < FIRST_INTERNAL + (int)ARRAY_SIZE(internal))
		return internal[err - FIRST_INTERNAL];
	name = lbr_perf__errno_name(err);
	return name[0] == 'E' ? name : NULL;
}

/* 0 if there is no such name. Case does not matter. */
int lbr_errno__by_name(const char *name)
{
	for (int err = 1; err < FIRST_INTERNAL + (int)ARRAY_SIZE(internal); err++) {
		const char *known = lbr_errno__name(err);

		if (known && !strcasecmp(name, known))
			return err;
	}
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		if (!strcasecmp(name, aliases[i].name))
			return aliases[i].err;
	}
	return 0;
}

/* The name of a failing return value: "EINVAL", "NULL", "false", or else the number, in @buf. */
const char *lbr_error__name(enum lbr_returns returns, s64 retval, char buf[LBR_ERROR_NAME_LEN])
{
	const char *name = lbr_is_errno(retval) ? lbr_errno__name(-retval) : NULL;

	if (name)
		return name;
	if (!retval && returns == LBR_RETURNS_POINTER)
		return "NULL";
	if (!retval && returns == LBR_RETURNS_BOOL)
		return "false";
	snprintf(buf, LBR_ERROR_NAME_LEN, "%lld", (long long)retval);
	return buf;
}

/* Such as "SIGKILL", or "signal 34". */
const char *lbr_signal__name(int signo, char buf[LBR_ERROR_NAME_LEN])
{
	if (sigabbrev_np(signo))
		snprintf(buf, LBR_ERROR_NAME_LEN, "SIG%s", sigabbrev_np(signo));
	else
		snprintf(buf, LBR_ERROR_NAME_LEN, "signal %d", signo);
	return buf;
}
