/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The on-disk structures that perf lbrsnap adds to perf.data. Documentation/format.md describes the
 * whole file.
 */
#ifndef __LBRSNAP_FORMAT_H
#define __LBRSNAP_FORMAT_H

#include <linux/perf_event.h>
#include "lbrsnap/util/snapshot.h"

#define LBR_FORMAT_VERSION	3

#define LBR_FILE_MAGIC		0x32454c4946524550ULL	/* "PERFILE2" */
#define LBR_NOTE_MAGIC		0x0050414e5352424cULL	/* "LBRSNAP" */

#define LBR_ID_TYPE	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
			 PERF_SAMPLE_CPU)
#define LBR_SAMPLE_TYPE	(LBR_ID_TYPE | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | \
			 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | \
			 PERF_SAMPLE_WEIGHT)

/* The most bytes that one compressed record may expand to. */
#define LBR_COMPRESSED_CHUNK	32768

/* The sample_id_all trailer of every record other than a sample. */
struct lbr_sample_id {
	u32	pid, tid;
	u64	time;
	u32	cpu, reserved;
	u64	id;
};

/* A sample, up to its call chain. */
struct lbr_sample_head {
	struct perf_event_header header;
	u64	id;
	u64	ip;
	u32	pid, tid;
	u64	time;
	u32	cpu, reserved;
	u64	period;
	u64	nr_ips;
};

/* A sample's raw data, laid out as a tracepoint's. The two strings follow it. */
struct lbr_sample_fields {
	u16	common_type;
	u8	common_flags, common_preempt_count;
	s32	common_pid;
	s64	retval;
	u64	duration;
	u64	key;
	u32	target;
	u16	wasted;
	u16	flags;
	char	comm[LBR_COMM_LEN];
	u32	args, user_stack;	/* length << 16 | offset */
};

/*
 * Whatever does not fit in a sample is stored in a "note". A note is a PERF_RECORD_TEXT_POKE with
 * no new bytes, so that unmodified perf accepts it and ignores it.
 */
struct lbr_note {
	struct perf_event_header header;
	u64	magic;		/* in place of the address */
	u16	size;		/* old_len: the size of @type and @body */
	u16	zero;		/* new_len */
	u32	type;
	u8	body[];
};

enum lbr_note_type {
	LBR_NOTE_META = 1,	/* strings "KEY=VALUE" */
	LBR_NOTE_TARGET,	/* struct lbr_target_note; three strings and a channel */
	LBR_NOTE_FUNC,		/* struct lbr_func_note; unprobed offsets, bytes, four strings */
	LBR_NOTE_FORGET,	/* start and size of text that is gone, as two u64 */
	LBR_NOTE_REPEATS,	/* format 1 only; pairs of u64: a key, and a count */
	LBR_NOTE_LOSSES,	/* totals: a u64 for each enum lbr_loss, then deep tracing's */
	LBR_NOTE_END,
	LBR_NOTE_BELOW,		/* struct lbr_below_note; branches, call chain and message */
	LBR_NOTE_DETAIL,	/* of the next sample: u32 calls and rank; message and packet */
	LBR_NOTE_HOOKS,		/* pairs of u64: a function, and its enum lbr_hook_state */
	LBR_NOTE_EVIDENCE,	/* pairs of u64: a sample's number, and bits of enum lbr_evidence */
	LBR_NOTE_RUN,		/* a pair of u64: the number of a run that ended, and its status */
	LBR_NOTE_WORDS,		/* strings: the command line after "record" or "why" */
	LBR_NOTE_COUNTED,	/* struct lbr_counted, any number of times */
	LBR_NOTE_SAVED,		/* of the next sample: a run of struct lbr_piece */
	LBR_NOTE_SYSCTL,	/* a variable's u64 address; name, value, member, raw value */
	LBR_NOTE_PATCH,		/* a u64 address in a saved function, and the new bytes there */
	LBR_NOTE_TASK,		/* struct lbr_task_event */
	LBR_NOTE_KEPT,		/* a u64 key, and strings; uncompressed, after LBR_NOTE_END */
	LBR_NOTE_CALLS,		/* of the next sample: struct lbr_calls_note; spans and flags */
};

struct lbr_target_note {
	u64	addr;
	u32	id;
	u16	hook, returns;
};

/* A snapshot that deep tracing took inside the call of the next sample. */
struct lbr_below_note {
	u64	time;
	s64	retval;
	u32	target;
	u16	flags, wasted;
	u32	nr_branches, nr_chain;
};

/* Says that the last @nr_calls entries of the next sample's branch stack are a call record. */
struct lbr_calls_note {
	u16	nr_calls;
	u16	nr_spans;	/* one for each LBR_NOTE_BELOW, and then the sample's own */
};

/* Calls that --summary did not store: those of one path, thread name, process and second. */
struct lbr_counted {
	u64	key;
	u64	time;
	u64	count;
	u32	pid, reserved;
	char	comm[LBR_COMM_LEN];
};

/* A process has forked, exited, reaped a child, or received a request from another. */
struct lbr_task_event {
	u64	time;
	u32	kind;		/* enum lbrsnap_task_event_kind */
	u32	pid, tid;
	u32	calls;		/* as in struct lbr_snapshot */
	u32	other;		/* a process, or 0 */
	s32	status;		/* as wait() gives it, or 0 */
	char	comm[LBR_COMM_LEN];
};

#define LBR_SYSCTL_NAME_LEN	128
#define LBR_SYSCTL_VALUE_LEN	32
#define LBR_SYSCTL_MEMBER_LEN	64

#define LBR_FUNC_BYTES	1
#define LBR_FUNC_PROBED	2
#define LBR_FUNC_SPECIALS 4	/* a fifth string, a u32 count and struct lbr_special follow */
#define LBR_FUNC_TRACED	8

struct lbr_func_note {
	u64	start;
	u32	size;
	u16	flags;
	u16	nr_unprobed;
};

#define LBR_META_LEN 72

/* Describes the whole recording. It is stored as "KEY=VALUE" strings in LBR_NOTE_META. */
struct lbr_meta {
	u64	version;
	u64	engine;		/* enum lbr_engine */
	u64	filter;		/* PERF_SAMPLE_BRANCH_* */
	u64	depth;
	u64	early;		/* the kernel froze the LBR in the BPF trampoline */
	u64	emulated;	/* the CPU was emulated */
	u64	has_kprobes;
	u64	text;		/* the address of _text */
	u64	deep;		/* enum lbr_deep_mode */
	u64	reruns;		/* the most that --rerun allowed */
	u64	has_command;
	u64	has_evidence;	/* all of a command's system calls were watched */
	u64	has_routine;	/* no option filtered the failures, so some are routine */
	u64	has_args;
	u64	nr_unhooked;	/* origins that deep tracing began without */
	u64	traces_calls;	/* enum lbr_traced */
	u64	keeps_lines;	/* notes of LBR_NOTE_KEPT may follow its end */
	char	tool_version[LBR_META_LEN];
	char	perf_version[LBR_META_LEN];
	char	arch[LBR_META_LEN];
	char	host[LBR_META_LEN];
	char	release[LBR_META_LEN];
	char	build_id[LBR_META_LEN];
};

#define LBR_META_NUMBERS(X) \
	X(version) X(engine) X(filter) X(depth) X(early) X(emulated) X(has_kprobes) X(text) \
	X(deep) X(reruns) X(has_command) X(has_evidence) X(has_routine) X(has_args) \
	X(nr_unhooked) X(traces_calls) X(keeps_lines)
#define LBR_META_STRINGS(X) \
	X(tool_version) X(perf_version) X(arch) X(host) X(release) X(build_id)

#endif /* __LBRSNAP_FORMAT_H */
