/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follow-ups: what a command does around its failures, from which the report tells the one that
 * mattered. That is who made the call, whether a second try worked, and what the program then wrote
 * to standard error. util/capture/followups.c reads them.
 */
#ifndef __LBRSNAP_BPF_EVIDENCE_H
#define __LBRSNAP_BPF_EVIDENCE_H

#include "args.h"
#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "repeats.h"
#include "snapshot.h"
#include "syscall_numbers.h"

#define STDERR		2
#define AT_BASE		7
#define AUXV_PAIRS	22
/* No dynamic loader is larger, and libraries are mapped below it. */
#define LOADER_SIZE	(1 << 20)
/* A success after more system calls than this is no retry, but the program going on. */
#define RETRY_WITHIN	2
/* An error message comes in a few writes. Any more are not looked at. */
#define MAX_COMPLAINTS	24
#define NR_HISTORIES	256

enum { F_UNLCK = 2, F_GETLK = 5, F_SETLK = 6, LOCK_UN = 8, F_OFD_GETLK = 36, F_OFD_SETLK = 37 };

static struct history {
	__u32 tid, calls;
	__u32 failed_at;
	__s32 failed_syscall;
} histories[NR_HISTORIES];

static __s32 complaints_left;

static __always_inline struct history *own_history(void)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct history *history = &histories[tid % NR_HISTORIES];

	if (history->tid != tid)
		*history = (struct history){ .tid = tid, .failed_syscall = -1 };
	return history;
}

struct auxv_search {
	__u64 auxv;
	__u64 loader_base;	/* 0 for a static program */
};

static long match_at_base(__u64 index, struct auxv_search *search)
{
	struct {
		__u64 type, value;
	} pair;

	bpf_probe_read_kernel(&pair, sizeof(pair), (void *)(search->auxv + index * sizeof(pair)));
	if (pair.type != AT_BASE)
		return 0;
	search->loader_base = pair.value;
	return 1;
}

static __always_inline bool called_by_loader(void)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	struct auxv_search search = { .auxv = (__u64)BPF_CORE_READ(task, mm)->saved_auxv };

	bpf_loop(AUXV_PAIRS, match_at_base, &search, 0);
	return search.loader_base && user_reg(REG_IP) - search.loader_base < LOADER_SIZE;
}

/* A path is the first argument, or the second after a descriptor. */
static __always_inline void read_path(char *text)
{
	__u64 first = user_reg(REG_DI), second = user_reg(REG_SI);

	text[0] = '\0';
	if (may_be_pointer(first) && bpf_probe_read_user_str(text, LBRSNAP_TEXT, (void *)first) > 0)
		return;
	if (may_be_pointer(second))
		bpf_probe_read_user_str(text, LBRSNAP_TEXT, (void *)second);
}

/* The recorder compares @text with later complaints, and does not store it. */
static __always_inline void note_failure(struct lbrsnap_raw_event *r, char *text, __s32 syscall)
{
	struct history *history = own_history();

	r->calls = history->calls;
	complaints_left = MAX_COMPLAINTS;
	/* The event may be of a wait, in a call that has not failed. */
	if (!point.any_syscall || (__u64)r->retval < (__u64)-4095)
		return;
	history->failed_at = history->calls;
	history->failed_syscall = syscall;
	if (!point.compat)
		read_path(text);
}

static __always_inline void note_complaint(const struct history *history, __s32 syscall)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	__u64 piece[2] = { user_reg(REG_SI), user_reg(REG_DX) };
	__u64 time = bpf_ktime_get_ns(), len;
	struct lbrsnap_raw_event *r = reserve_event(own_ring());

	if (!r)
		return;
	begin_notice(r, time, LBRSNAP_COMPLAINT);
	if (syscall == NR_WRITEV)
		bpf_probe_read_user(piece, sizeof(piece), (void *)piece[0]);
	/* The error's name comes at the end of a message. */
	len = piece[1];
	if (len > LBRSNAP_TEXT)
		len = LBRSNAP_TEXT;
	r->calls = history->calls;
	r->since = BPF_CORE_READ(task, group_leader, start_time);
	r->request = len;
	bpf_probe_read_user(payload_of(r)->text, len, (void *)(piece[0] + piece[1] - len));
	bpf_ringbuf_submit(r, wakeup_flag(own_ring()));
}

static __always_inline void note_recovery(void)
{
	__u64 time = bpf_ktime_get_ns();
	struct lbrsnap_raw_event *r = reserve_event(own_ring());

	if (!r)
		return;
	begin_notice(r, time, LBRSNAP_RECOVERED);
	read_path(payload_of(r)->text);
	bpf_ringbuf_submit(r, wakeup_flag(own_ring()));
}

/* A program that is refused a lock unlocks others, or asks who holds it. That is no retry. */
static __always_inline bool is_unlock_or_query(__s32 syscall)
{
	__u32 command = user_reg(REG_SI);
	__u16 type = 0;

	if (point.compat)
		return false;
	if (syscall == NR_FLOCK)
		return command & LOCK_UN;
	if (syscall != NR_FCNTL)
		return false;
	if (command == F_SETLK || command == F_OFD_SETLK)
		bpf_probe_read_user(&type, sizeof(type), (void *)user_reg(REG_DX));
	return type == F_UNLCK || command == F_GETLK || command == F_OFD_GETLK;
}

/* At the end of each system call of a wanted task. */
static __always_inline void note_call(__s32 syscall, bool failed)
{
	struct history *history = own_history();

	history->calls++;
	if (failed)
		return;
	/* A write to standard error is not a retry of a write that failed. */
	if (!point.compat && (syscall == NR_WRITE || syscall == NR_WRITEV) &&
	    (__u32)user_reg(REG_DI) == STDERR) {
		if (complaints_left > 0) {
			complaints_left--;
			end_flood();
			note_complaint(history, syscall);
		}
		history->failed_syscall = -1;
		return;
	}
	if (syscall == history->failed_syscall &&
	    history->calls - history->failed_at <= RETRY_WITHIN + 1 &&
	    !is_unlock_or_query(syscall)) {
		history->failed_syscall = -1;
		/* If the failure was only held, the recorder does not know of it. */
		if (!count_held(held_repeat()))
			note_recovery();
	}
}

#endif /* __LBRSNAP_BPF_EVIDENCE_H */
