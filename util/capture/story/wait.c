// SPDX-License-Identifier: GPL-2.0
/* What a call that did not return in time was waiting for, and who could have ended the wait. */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "awaited.h"
#include "flow.h"
#include "story.h"
#include "util/string2.h"

/* One wait, while it is being described. */
struct waiter {
	struct lbr_story		*story;
	const struct lbrsnap_raw_event	*raw;
	const struct lbrsnap_wait	*wait;
	const struct lbrsnap_flow	*flow;
	const char			*syscall;	/* or empty */
};

/* Does the call wait only for time to pass, for a signal or for a child? */
static bool is_idle(const struct waiter *w)
{
	static const char *const calls[] = {
		"*nanosleep", "pause", "rt_sigsuspend", "rt_sigtimedwait", "wait*", "*fork",
		"clone*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (strglobmatch(w->syscall, calls[i]))
			return !w->wait->is_stopped;
	}
	return false;
}

/*
 * Read what the arguments of the sleeping thread @tid point to. The BPF iterator that found the
 * thread could not, as it reads only the current task's memory. The call has not returned, so the
 * memory should be as the call saw it.
 */
static void read_pointees(struct lbrsnap_args *args, pid_t tid)
{
	for (int i = 0; i < LBRSNAP_POINTEES; i++) {
		const struct iovec to = { args->pointees[i], LBRSNAP_POINTEE_SIZE };
		const struct iovec from = { (void *)args->words[i], LBRSNAP_POINTEE_SIZE };

		args->sizes[i] = max_t(ssize_t, process_vm_readv(tid, &to, 1, &from, 1, 0), 0);
	}
	args->words[LBRSNAP_WORDS] = 0;
	args->has_rlimits = false;
	args->fs_magic = 0;
}

/*
 * Make a raw event for the wait that @raw reports, with the call chain of the sleep and no branch
 * stack. The caller frees it. NULL if there is no memory.
 */
struct lbrsnap_raw_event *lbr_story__copy_wait(struct lbr_story *story,
					       const struct lbrsnap_raw_event *raw)
{
	const struct lbrsnap_wait *wait = &lbr_story__of(story, raw)->wait;
	const struct lbrsnap_setup *setup = &story->bpf->setup;
	struct lbrsnap_raw_event *copy = memdup(raw, setup->event_size);

	if (!copy)
		return NULL;
	copy->flags &= LBRSNAP_OF_DAEMON;
	copy->key = 0;
	copy->since = 0;
	copy->duration = wait->duration;
	copy->nr_branches = 0;
	copy->nr_frames = min_t(u64, wait->nr_frames, LBRSNAP_FRAMES);
	memcpy(copy->frames, wait->frames, sizeof(wait->frames));
	copy->caller = copy->frames[0];
	if (!wait->is_asleep)
		return copy;
	copy->retval = 0;
	copy->calls = 0;
	copy->nr_user = 0;
	if (setup->args_at)
		read_pointees((void *)copy + setup->args_at, raw->tid);
	return copy;
}

/* Add @before and the holders, if any are known. */
static void add_holders(const struct waiter *w, const char *before, struct lbr_facts *facts)
{
	const struct lbrsnap_waiter waiter = { w->raw->pid, *w->wait, *w->flow };
	/* A poll() can time out, returning 0, without end. Other waits are rare. */
	bool is_urgent = w->raw->retval || w->wait->is_asleep || lbr_awaited__is_lock(w->wait);
	struct lbr_holders holders;

	if (!lbr_holders__of_wait(&w->story->holders, &waiter, w->raw->time, is_urgent,
				  &holders))
		return;
	lbr_facts__add(facts, "%s", before);
	lbr_holders__add_names(&holders, facts);
}

static void describe_lock(const struct waiter *w, struct lbr_facts *facts)
{
	facts->ties.awaited = LBR_AWAITS_LOCK;
	lbr_facts__add(facts, "It waited for a lock on ");
	lbr_facts__add_file(facts, &w->wait->path);
	add_holders(w, ", which is locked by ", facts);
	lbr_facts__add(facts, ".\n");
}

static void describe_pipe(const struct waiter *w, struct lbr_facts *facts)
{
	bool writes = lbr_awaited__is_write(w->wait);

	facts->ties.awaited = LBR_AWAITS_PIPE;
	lbr_facts__add(facts, writes ? "It waited for room in " : "It waited for data from ");
	if (w->wait->path.reaches_root || w->wait->path.nr_names > 1) {
		lbr_facts__add(facts, "the FIFO ");
		lbr_facts__add_file(facts, &w->wait->path);
	} else {
		lbr_facts__add(facts, "a pipe");
	}
	add_holders(w, writes ? ". Its read end is held open by " :
				". Its write end is held open by ", facts);
	lbr_facts__add(facts, ".\n");
}

static void describe_socket(const struct waiter *w, struct lbr_facts *facts)
{
	const struct lbrsnap_wait *wait = w->wait;
	bool is_connecting = w->flow->protocol == IPPROTO_TCP && w->flow->state == TCP_SYN_SENT;

	facts->ties.awaited = strstarts(w->syscall, "accept") ? LBR_AWAITS_UNKNOWN :
								LBR_AWAITS_SOCKET;
	facts->ties.flow = w->flow->id;
	lbr_facts__add(facts, wait->is_last_socket ? "The socket that it used last is " :
						     "It waited on ");
	if (w->flow->id)
		lbr_flow__add_ends(w->flow, facts);
	else
		lbr_facts__add(facts, wait->peer_inode ? "a Unix socket" : "a socket");
	if (!w->flow->id && !wait->path.nr_names && *wait->path.names && !facts->hides_paths) {
		lbr_facts__add(facts, " to ");
		lbr_facts__add_name(facts, wait->path.names, sizeof(wait->path.names));
	}
	if (is_connecting)
		lbr_facts__add(facts, ", whose SYN had no answer");
	else
		add_holders(w, ". The other end belongs to ", facts);
	lbr_facts__add(facts, ".\n");
}

static bool sleeps_in(const struct waiter *w, const struct lbr_snapshot *snap, const char *function)
{
	return lbr_ksyms__chain_has(w->story->points->ksyms, snap->chain, snap->nr_chain, function);
}

/* mnt_want_write() takes one such semaphore, in sb_start_write(), and only a freeze holds it. */
static bool is_frozen(const struct waiter *w, const struct lbr_snapshot *snap)
{
	return sleeps_in(w, snap, "percpu_rwsem_wait") && sleeps_in(w, snap, "mnt_want_write");
}

/* open() has its flags second, and openat() third. */
static void describe_fifo(const struct waiter *w, struct lbr_facts *facts)
{
	const char *end = "";

	facts->ties.awaited = LBR_AWAITS_LOCK;
	if (!w->wait->is_compat && (!strcmp(w->syscall, "open") || !strcmp(w->syscall, "openat")))
		end = w->wait->words[strcmp(w->syscall, "open") ? 2 : 1] & O_ACCMODE ?
		      ": it has no reader" : ": it has no writer";
	lbr_facts__add(facts, "The file is a FIFO, and no process has opened its other end%s.\n",
		       end);
}

/* Add to @facts what the call of @raw waited for and who holds it, and mark @snap as a wait. */
void lbr_story__describe_wait(struct lbr_story *story, const struct lbrsnap_raw_event *raw,
			      struct lbr_snapshot *snap, struct lbr_facts *facts)
{
	const struct waiter w = {
		story, raw, &lbr_story__of(story, raw)->wait, lbr_story__flow(story, raw),
		snap->target->syscall ?: "",
	};

	snap->retval = 0;
	snap->flags = w.wait->is_asleep ? LBR_SNAP_ASLEEP : 0;
	facts->ties.awaited = is_idle(&w) ? LBR_AWAITS_NOTHING : LBR_AWAITS_UNKNOWN;
	if (w.wait->is_stopped) {
		lbr_facts__add(facts, "It is stopped, by a signal or a debugger.\n");
	} else if (sleeps_in(&w, snap, "fifo_open")) {
		describe_fifo(&w, facts);
	} else if (is_frozen(&w, snap)) {
		lbr_facts__add(facts, "Its file system was frozen, as for a backup. 'fsfreeze -u' on the mount point thaws it.\n");
	} else if (!lbr_awaited__is_file(w.wait)) {
		return;
	} else if (lbr_awaited__is_lock(w.wait)) {
		describe_lock(&w, facts);
	} else if (S_ISFIFO(w.wait->mode)) {
		describe_pipe(&w, facts);
	} else if (S_ISSOCK(w.wait->mode)) {
		describe_socket(&w, facts);
	} else {
		lbr_facts__add(facts, "It waited on ");
		lbr_facts__add_file(facts, &w.wait->path);
		lbr_facts__add(facts, ".\n");
	}
}
