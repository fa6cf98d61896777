// SPDX-License-Identifier: GPL-2.0
/* Which capability a call of capable() or its like asks for, and in which user namespace. */
#include <linux/capability.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "finder.h"
#include "route.h"

#define NAME(constant) [constant] = #constant

static const char *const capabilities[] = {
	NAME(CAP_CHOWN), NAME(CAP_DAC_OVERRIDE), NAME(CAP_DAC_READ_SEARCH), NAME(CAP_FOWNER),
	NAME(CAP_FSETID), NAME(CAP_KILL), NAME(CAP_SETGID), NAME(CAP_SETUID), NAME(CAP_SETPCAP),
	NAME(CAP_LINUX_IMMUTABLE), NAME(CAP_NET_BIND_SERVICE), NAME(CAP_NET_BROADCAST),
	NAME(CAP_NET_ADMIN), NAME(CAP_NET_RAW), NAME(CAP_IPC_LOCK), NAME(CAP_IPC_OWNER),
	NAME(CAP_SYS_MODULE), NAME(CAP_SYS_RAWIO), NAME(CAP_SYS_CHROOT), NAME(CAP_SYS_PTRACE),
	NAME(CAP_SYS_PACCT), NAME(CAP_SYS_ADMIN), NAME(CAP_SYS_BOOT), NAME(CAP_SYS_NICE),
	NAME(CAP_SYS_RESOURCE), NAME(CAP_SYS_TIME), NAME(CAP_SYS_TTY_CONFIG), NAME(CAP_MKNOD),
	NAME(CAP_LEASE), NAME(CAP_AUDIT_WRITE), NAME(CAP_AUDIT_CONTROL), NAME(CAP_SETFCAP),
	NAME(CAP_MAC_OVERRIDE), NAME(CAP_MAC_ADMIN), NAME(CAP_SYSLOG), NAME(CAP_WAKE_ALARM),
	NAME(CAP_BLOCK_SUSPEND), NAME(CAP_AUDIT_READ), NAME(CAP_PERFMON), NAME(CAP_BPF),
	NAME(CAP_CHECKPOINT_RESTORE),
};

static void name_userns(const struct lbr_finder *f, struct lbr_cfg *cfg, u32 call,
			const struct lbr_capability_test *test, struct lbr_knob *knob)
{
	const struct lbr_inlines *chain = lbr_finder__lines(f, cfg, call);
	const char *passed = NULL;
	char text[LBR_MAX_TEXT];
	size_t len;

	knob->userns = test->userns;
	if (test->userns == LBR_USERNS_PASSED && chain->nr &&
	    lbr_inline__statement(&chain->at[chain->nr - 1], f->c->lines, text))
		passed = lbr_text__argument(text, test->name, test->argument - 1, &len);
	if (passed && strstarts(passed, "&init_user_ns,"))
		knob->userns = LBR_USERNS_INITIAL;
	else if (passed && len < sizeof(knob->passed))
		scnprintf(knob->passed, sizeof(knob->passed), "%.*s", (int)len, passed);
}

/* That call has answered "no". False unless it is a test for a capability. */
bool lbr_finder__add_refusal(const struct lbr_finder *f, struct lbr_cfg *cfg, u32 call)
{
	const struct lbr_capability_test *test =
		lbr_capability_test__of(lbr_case__callee(f->c, cfg, call));
	struct lbr_knob *knob = NULL;
	s64 number;

	if (!test)
		return false;
	number = lbr_check__argument(f->check, f->c, f->snap, cfg, call, test->argument);
	if (number >= 0 && number < (s64)ARRAY_SIZE(capabilities))
		knob = lbr_finder__add(f, LBR_KNOB_CAPABILITY, capabilities[number]);
	if (knob) {
		name_userns(f, cfg, call, test, knob);
		knob->number = number;
	}
	return true;
}
