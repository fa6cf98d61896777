// SPDX-License-Identifier: GPL-2.0
/*
 * A follow-up is what a program did after a failure: it made the same call with success, or wrote
 * to standard error. For example:
 *
 *	openat("/etc/app.conf") = -ENOENT
 *	write(2, "app: /etc/app.conf: No such file or directory")
 *
 * Here the complaint names both the path and the errno, so this failure mattered. Paths and
 * complaints can be private, so the recording gets only such conclusions, as LBR_EVIDENCE_* bits,
 * and not the text.
 */
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "followups.h"

#define for_each_recent(f, failure)							\
	for (size_t age = 1;								\
	     age <= min_t(size_t, (f)->nr, LBR_RECENT_FAILURES) &&			\
	     (failure = &(f)->failures[((f)->nr - age) % LBR_RECENT_FAILURES]); age++)

static void add(struct lbr_followups *f, struct lbr_recent_failure *failure, u32 evidence)
{
	if (!(evidence & ~failure->evidence))
		return;
	failure->evidence |= evidence;
	lbr_writer__evidence(f->writer, failure->sample, evidence);
}

static bool continues_path(char c)
{
	return isalnum(c) || (c && strchr("/._-", c));
}

/* Does @text name @path, and not merely a longer or a shorter one? */
static bool names(const char *text, const char *path)
{
	if (!*path)
		return false;
	for (const char *at = text; (at = strstr(at, path)); at++) {
		if ((at == text || !continues_path(at[-1])) && !continues_path(at[strlen(path)]))
			return true;
	}
	return false;
}

/* Call it just after @snap has been written. @path may be any bytes, or NULL. */
void lbr_followups__failure(struct lbr_followups *f, const struct lbr_snapshot *snap,
			    const char *path)
{
	struct lbr_recent_failure *failure = &f->failures[f->nr++ % LBR_RECENT_FAILURES];

	/* A program may close a thousand descriptors between its failure and its complaint. */
	if (f->nr > LBR_RECENT_FAILURES && failure->error <= LBR_LAST_USER_ERRNO)
		f->older[failure->error] = *failure;
	*failure = (struct lbr_recent_failure){
		.sample = f->writer->nr_samples - 1, .time = snap->time,
		.pid = snap->pid, .tid = snap->tid, .calls = snap->calls,
		.error = lbr_is_errno(snap->retval) ? -snap->retval : 0,
		.is_syscall = snap->target->channel == LBR_CHANNEL_RETURN,
		.opens = strstarts(snap->target->syscall ?: "", "open"),
	};
	/* A program begins its complaints with its own name, whatever they are about. */
	if (path && strncmp(path, snap->comm, sizeof(snap->comm)))
		scnprintf(failure->path, sizeof(failure->path), "%s", path);
	for (const char *const *word = f->command; word && *word; word++) {
		if (names(*word, failure->path))
			add(f, failure, LBR_EVIDENCE_ASKED);
	}
}

/* For a new file, whose samples count from 0. */
void lbr_followups__forget(struct lbr_followups *f)
{
	f->nr = 0;
	memset(f->older, 0, sizeof(f->older));
}

/*
 * Is the success on @path a second try at what failed? After ENOENT a program searches on under any
 * name. But after another error from open(), only the same file name is a retry, as in another
 * mode.
 */
static bool is_second_try(const struct lbr_recent_failure *failure, const char *path)
{
	return !failure->opens || failure->error == ENOENT || failure->error == ENOTDIR ||
	       !strcmp(basename(failure->path), basename(path));
}

/* The same system call has now succeeded. @path is as for lbr_followups__failure(). */
void lbr_followups__recovery(struct lbr_followups *f, const struct lbrsnap_raw_event *raw,
			     const char *path)
{
	struct lbr_recent_failure *failure;

	for_each_recent(f, failure) {
		if (failure->tid != raw->tid || !failure->is_syscall)
			continue;
		if (is_second_try(failure, path))
			add(f, failure, LBR_EVIDENCE_RECOVERED);
		return;
	}
}

/* Does @text have strerror()'s English words, or the errno's name? Else only timing counts. */
static bool names_error(const char *text, int error)
{
	const char *name = lbr_errno__name(error);

	return error && (strcasestr(text, strerror(error)) || (name && names(text, name)));
}

static void weigh(struct lbr_followups *f, struct lbr_recent_failure *failure,
		  const struct lbrsnap_raw_event *raw, const char *said)
{
	bool soon = failure->tid == raw->tid && raw->calls - failure->calls <= LBR_SOON_SYSCALLS;
	u32 evidence = soon ? LBR_EVIDENCE_COMPLAINT : 0;

	/*
	 * A process can report another's failure, as a shell does a child's. But only within one
	 * traced command, and only a failure from after its own start.
	 */
	if (failure->pid != raw->pid && (!f->command || failure->time < raw->since))
		return;
	if (names_error(said, failure->error))
		evidence |= failure->pid == raw->pid ? LBR_EVIDENCE_ERRNO : LBR_EVIDENCE_RELAYED;
	if (names(said, failure->path))
		evidence |= LBR_EVIDENCE_PATH;
	add(f, failure, evidence);
}

/* @text is what the event's thread wrote to standard error, and need not end with a 0 byte. */
void lbr_followups__complaint(struct lbr_followups *f, const struct lbrsnap_raw_event *raw,
			      const char *text)
{
	bool is_recent[ARRAY_SIZE(f->older)] = {};
	struct lbr_recent_failure *failure;
	char said[LBRSNAP_TEXT + 1];

	scnprintf(said, sizeof(said), "%.*s", min_t(int, raw->request, LBRSNAP_TEXT), text);
	for_each_recent(f, failure) {
		weigh(f, failure, raw, said);
		if (failure->error <= LBR_LAST_USER_ERRNO)
			is_recent[failure->error] = true;
	}
	for (int error = 1; error <= LBR_LAST_USER_ERRNO; error++) {
		if (f->older[error].error && !is_recent[error])
			weigh(f, &f->older[error], raw, said);
	}
}
