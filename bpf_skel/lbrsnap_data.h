/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF programs and the recorder share. */
#ifndef __LBRSNAP_DATA_H
#define __LBRSNAP_DATA_H

/* The flag of bpf_get_branch_snapshot() that the series in kernel/ adds. */
#define LBRSNAP_EARLY		1

#define LBRSNAP_BRANCHES	32
#define LBRSNAP_FRAMES		32
#define LBRSNAP_WORDS		12	/* of arguments; the return value is one more */
#define LBRSNAP_POINTEES	6
#define LBRSNAP_POINTEE_SIZE	256
#define LBRSNAP_HITS		512
#define LBRSNAP_TESTS		8
#define LBRSNAP_HOPS		4
#define LBRSNAP_RETVALS		4
#define LBRSNAP_COMMS		4
#define LBRSNAP_CPUS		8192
#define LBRSNAP_TEXT_CHUNK	16384
/* With --summary, how many snapshots of each path are stored. */
#define LBRSNAP_EXAMPLES	3

enum lbrsnap_compare {
	LBRSNAP_EQ, LBRSNAP_NE, LBRSNAP_LT, LBRSNAP_GE, LBRSNAP_GT, LBRSNAP_LE,
};

/* One comparison of --filter. */
struct lbrsnap_test {
	__u64	mask, value;
	__u32	offsets[LBRSNAP_HOPS];	/* each added to the value so far, to load the next */
	__u8	word, nr_hops;
	__u8	size;			/* of the last load */
	__u8	left, right;		/* shifts that cut the value out of it */
	__u8	is_signed, compare;
};

struct lbrsnap_filter {
	struct lbrsnap_test tests[LBRSNAP_TESTS];
	__u64	truth[(1 << LBRSNAP_TESTS) / 64];	/* by the tests' results, as bits */
	__u32	nr_tests;
};

struct lbrsnap_pointee {
	__u16	size;			/* 0 for a string */
	__u8	word;
};

/* Constants of one attached program. The verifier drops whatever code they turn off. */
struct lbrsnap_point {
	__u64	errnos[4096 / 64];	/* wanted, as bits; bit 0 is for NULL or false */
	__s64	retvals[LBRSNAP_RETVALS];
	__u64	snapshot_flags;
	__u64	least_error;		/* if not 0, a shifted result below it needs nothing */
	__u64	hook_return;		/* the address after the function's ftrace site */
	struct lbrsnap_filter filter;
	struct lbrsnap_pointee pointees[LBRSNAP_POINTEES];
	__u32	id;
	__u8	active;			/* 0 in the template that libbpf loads */
	__u8	at_exit, has_retval, retval_shift, retval_signed;
	__u8	errors_only, successes, nr_retvals;
	__u8	nr_words, nr_pointees;
	__u8	from_regs;		/* the arguments are in a struct pt_regs */
	__u8	any_syscall;		/* the second argument is the system call's number */
	__u8	late_filters;		/* test the task after the snapshot, not before */
};

/* Constants of a whole run. */
struct lbrsnap_setup {
	__u64	comms[LBRSNAP_COMMS][2];
	__u64	cpus[LBRSNAP_CPUS / 64];
	__u64	min_latency;
	__u32	uid;
	__u32	record_size, user_at, args_at, hits_at;	/* an offset of 0 means none */
	__u32	wakeup_size;
	__u8	use_lbr, use_probes;
	__u8	tasks_excluded;		/* a task's bit means "not this one" */
	__u8	follow_forks;
	__u8	nr_comms, by_uid, by_cgroup, by_cpu;
	__u8	nested, summary, rate_limited, count_limited;
};

enum lbrsnap_record_flags {
	LBRSNAP_NO_RECORD	= 1,
	LBRSNAP_FOREIGN		= 2,
	LBRSNAP_ALONE		= 4,	/* no other event uses this CPU's record */
};

struct lbrsnap_branch {
	__u64	from, to, flags;
};

struct lbrsnap_record {
	__u64	time;
	__s64	retval;
	__u64	duration;
	__u64	key;
	__u32	pid, tid, cpu, id;
	__s32	syscall;
	__u16	nr_branches, nr_frames, nr_user, flags;
	__u32	frame;			/* the low half of the trampoline's frame address */
	char	comm[16];
	__u64	frames[LBRSNAP_FRAMES];
	struct lbrsnap_branch branches[LBRSNAP_BRANCHES];
};

struct lbrsnap_args {
	__u64	words[LBRSNAP_WORDS + 1];
	__u8	readable[8];
	__u8	pointees[LBRSNAP_POINTEES][LBRSNAP_POINTEE_SIZE];
};

/* A probe fired. With an @ip of 0, a target was entered, and @value is its frame. */
struct lbrsnap_hit {
	__u32	ip;			/* the low half, which kernel text does not need more of */
	__u32	value;			/* RFLAGS, or the low half of an indirect call's target */
};

struct lbrsnap_hits {
	__u64	owner;			/* the frame of the outermost target */
	__u32	nr;			/* ever: the ring holds the last LBRSNAP_HITS */
	__u32	epoch;			/* of the set of probes, when the owner was entered */
	struct lbrsnap_hit ring[LBRSNAP_HITS];
};

struct lbrsnap_repeats {
	__u64	stored, count;
};

enum lbrsnap_loss {
	LBRSNAP_LOST_RING_FULL,
	LBRSNAP_LOST_BUSY,
	LBRSNAP_LOST_RATE,
	LBRSNAP_LOST__NR,
};

/* How the recorder names a task to mark: its id in the recorder's namespace, with one of these. */
#define LBRSNAP_WHOLE_PROCESS	(1U << 31)

#endif /* __LBRSNAP_DATA_H */
