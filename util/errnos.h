/* SPDX-License-Identifier: GPL-2.0 */
/* Names for error returns, the kernel's internal ones included, and for signals. */
#ifndef __LBRSNAP_ERRNOS_H
#define __LBRSNAP_ERRNOS_H

#include <errno.h>
#include "snapshot.h"

#define LBR_MAX_ERRNO		4095
#define LBR_LAST_USER_ERRNO	EHWPOISON
#define LBR_ERROR_NAME_LEN	24

static inline bool lbr_is_errno(s64 retval)
{
	return retval < 0 && retval >= -LBR_MAX_ERRNO;
}

/*
 * Is @retval, from a function deep in a call that failed with @delivered, an errno? Many kernel
 * functions return -1 for "not found", so -1 only counts as EPERM if the call was refused.
 */
static inline bool lbr_is_inner_errno(s64 retval, s64 delivered)
{
	return lbr_is_errno(retval) &&
	       (retval != -EPERM || delivered == -EPERM || delivered == -EACCES);
}

const char *lbr_errno__name(int err);
int lbr_errno__by_name(const char *name);
const char *lbr_signal__name(int signo, char buf[LBR_ERROR_NAME_LEN]);
const char *lbr_error__name(enum lbr_returns returns, s64 retval, char buf[LBR_ERROR_NAME_LEN]);

#endif /* __LBRSNAP_ERRNOS_H */
