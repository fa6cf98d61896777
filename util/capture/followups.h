/* SPDX-License-Identifier: GPL-2.0 */
/* Notes what a command did after each failure, so that a report can tell which one mattered. */
#ifndef __LBRSNAP_FOLLOWUPS_H
#define __LBRSNAP_FOLLOWUPS_H

#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "lbrsnap/util/errnos.h"
#include "lbrsnap/util/recording/writer.h"

/* A program that looks for its translations fails some 20 times before it can complain. */
#define LBR_RECENT_FAILURES 128

struct lbr_recent_failure {
	u64	sample, time;
	u32	pid, tid, calls;
	int	error;		/* 0 if this slot is free */
	u32	evidence;	/* the LBR_EVIDENCE_* bits written so far */
	bool	is_syscall, opens;
	char	path[LBRSNAP_TEXT];
};

struct lbr_followups {
	struct lbr_writer	*writer;
	const char *const	*command;	/* its words; NULL unless it alone is traced */
	struct lbr_recent_failure failures[LBR_RECENT_FAILURES];
	size_t			nr;		/* of all failures so far */
	/* For each errno, the newest failure that has been pushed out of @failures. */
	struct lbr_recent_failure older[LBR_LAST_USER_ERRNO + 1];
};

void lbr_followups__failure(struct lbr_followups *f, const struct lbr_snapshot *snap,
			    const char *path);
void lbr_followups__forget(struct lbr_followups *f);
void lbr_followups__recovery(struct lbr_followups *f, const struct lbrsnap_raw_event *raw,
			     const char *path);
void lbr_followups__complaint(struct lbr_followups *f, const struct lbrsnap_raw_event *raw,
			      const char *text);

#endif /* __LBRSNAP_FOLLOWUPS_H */
