/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF programs and the recorder share. */
#ifndef __LBRSNAP_DATA_H
#define __LBRSNAP_DATA_H

#ifndef __bpf__
#include <linux/types.h>
#endif

/* The flag of bpf_get_branch_snapshot() that the series in kernel/ adds. */
#define LBRSNAP_EARLY		1

/* The deepest record that any CPU has. */
#define LBRSNAP_BRANCHES	32
#define LBRSNAP_FRAMES		32
#define LBRSNAP_DEEP_FRAMES	64
/* Of a message, a path or a complaint. What is longer is cut. */
#define LBRSNAP_TEXT		224
/* Deep tracing keeps a task's newest events, for at most this many tasks at a time. */
#define LBRSNAP_EVENTS		64
#define LBRSNAP_EVENT_RINGS	128
/* If two tasks whose ids are this far apart are in calls at once, one may lose its events. */
#define LBRSNAP_OPEN_CALLS	8192
/* Functions are aligned to 16 bytes, so in 16 MiB of text no two share a counter of hits. */
#define LBRSNAP_HIT_SLOTS	(1 << 20)
#define LBRSNAP_HITS_SIZE	(LBRSNAP_HIT_SLOTS * sizeof(__u16))
#define LBRSNAP_HIT_SLOT(addr)	((addr) / 16 % LBRSNAP_HIT_SLOTS)
/* CPUs whose numbers are this far apart share scratch buffers and counters of losses. */
#define LBRSNAP_CPU_GROUPS	64
/* For nested targets. Threads whose ids are this far apart may have a failure reported twice. */
#define LBRSNAP_NESTED_SLOTS	32768
/* The most ring buffers. CPUs take them in turn. */
#define LBRSNAP_RINGS		16
/* Of a dropped packet, from its network header on. */
#define LBRSNAP_PACKET		128
/* Of --packet. The verifier follows every step, so a longer filter is refused. */
#define LBRSNAP_PACKET_INSNS	256
/* Of a table or chain of nftables, so that a packet fits the room of a text. More is cut. */
#define LBRSNAP_NFT_NAME	30
/* Of arguments, as in a trampoline. A function with more is skipped. The result is one more. */
#define LBRSNAP_WORDS		12
/* What --args copies. Later pointers show as addresses, and longer objects are cut. */
#define LBRSNAP_POINTEES	6
#define LBRSNAP_POINTEE_SIZE	256
#define LBRSNAP_NAME_SIZE	32	/* of one name on a path */
/* Of a tracepoint's fields. Strings come last, and one that ends past this is cut. */
#define LBRSNAP_FIELDS		1024
/* A tracepoint returns nothing, so the word of the return value points to its fields. */
#define LBRSNAP_FIELDS_WORD	LBRSNAP_WORDS
/* The kernel's RLIM_NLIMITS. */
#define LBRSNAP_RLIMITS		16
#define LBRSNAP_READS		12
#define LBRSNAP_REGS		21
/* A probed call keeps its newest hits, taken or not. An older decision is out of reach. */
#define LBRSNAP_HITS		512
/* Of --filter, --retval and --comm, whose tests run on every call. More are refused. */
#define LBRSNAP_TESTS		8
#define LBRSNAP_HOPS		4
#define LBRSNAP_RETVALS		4
#define LBRSNAP_COMMS		4
/* The kernel's largest NR_CPUS. */
#define LBRSNAP_CPUS		8192
/* How much kernel memory one run of a program copies for the recorder. */
#define LBRSNAP_TEXT_CHUNK	16384
#define LBRSNAP_EXAMPLES	3
/* A path's key is a serial number, below the epoch in which the path was seen. */
#define LBRSNAP_EPOCH_SHIFT	48
#define LBRSNAP_EPOCH_OF(key)	((key) >> LBRSNAP_EPOCH_SHIFT)

enum lbrsnap_compare {
	LBRSNAP_EQ, LBRSNAP_NE, LBRSNAP_LT, LBRSNAP_GE, LBRSNAP_GT, LBRSNAP_LE,
};

/* One comparison of --filter. */
struct lbrsnap_test {
	__u64	mask, value;
	__u32	offsets[LBRSNAP_HOPS];	/* each added to the value so far, to load the next */
	__u16	string_at;		/* if not 0, the __data_loc field to begin at */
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

/* What a program is attached for. */
enum lbrsnap_job {
	/* These deliver a failure, or an event that the user asked for. */
	LBRSNAP_JOB_TARGET,
	LBRSNAP_JOB_NETLINK,
	LBRSNAP_JOB_URING,
	LBRSNAP_JOB_SECCOMP,
	LBRSNAP_JOB_SOCKET,
	LBRSNAP_JOB_DROP,
	/* These take a snapshot below a delivery. */
	LBRSNAP_JOB_ORIGIN,
	LBRSNAP_JOB_LOG,
	LBRSNAP_JOB_FS_LOG,
	LBRSNAP_JOB_EXTACK,
	LBRSNAP_JOB_HANDOVER,
	/* These only help the others. */
	LBRSNAP_JOB_PRINTK_TEXT,
	LBRSNAP_JOB_VERIFIER_TEXT,
	LBRSNAP_JOB_SOCKET_OWNER,
	LBRSNAP_JOB_WORKER,
	LBRSNAP_JOB_FIELDS,
	LBRSNAP_JOB_SYSCTL,
};

/* Constants of one attached program. The verifier drops whatever code they turn off. */
struct lbrsnap_point {
	__u64	errnos[4096 / 64];	/* wanted, as bits; bit 0 is for NULL or false */
	__s64	retvals[LBRSNAP_RETVALS];
	__u64	snapshot_flags;
	__u64	least_error;		/* if not 0, a shifted result below it needs nothing */
	struct lbrsnap_filter filter;
	struct lbrsnap_pointee pointees[LBRSNAP_POINTEES];
	__u32	id;
	__u8	active;			/* 0 in the template that libbpf loads */
	__u8	at_exit, has_retval, retval_shift, retval_signed;
	__u8	errors_only, successes, nr_retvals;
	__u8	nr_words, nr_pointees;
	__u8	from_regs;		/* the arguments are in a struct pt_regs */
	__u8	any_syscall;		/* it sees every system call ... */
	__u8	compat;			/* ... of 32-bit programs */
	__u8	job;			/* enum lbrsnap_job */
	__u8	is_kprobe;		/* the context is a struct pt_regs */
	__u8	is_tracepoint;
	__u8	has_fields;		/* see fields.h */
	__u8	only_branches;		/* it is the first program there */
	__u8	returns_bool;		/* seccomp's filter says "permit", and not 0 or -1 */
	__u8	is_multi;		/* it is attached to many functions */
	__u8	use_probes;
	__u8	late_filters;		/* test the task after the snapshot, not before */
	__u8	holds_cpu, has_understudy, is_understudy;	/* see preempt.h */
	__u8	turn;			/* 0 or 1; a link that replaces another has the other */
};

/* Constants of a whole run. */
struct lbrsnap_setup {
	__u64	comms[LBRSNAP_COMMS][2];
	__u64	cpus[LBRSNAP_CPUS / 64];
	__u64	min_latency;
	__u32	uid;
	__u32	netns;			/* the inode of the only one whose drops count, or 0 */
	__u32	nr_packet_insns;
	__u32	record_size, nr_frames;
	__u32	text_at, user_at, args_at, hits_at, seen_at;	/* an offset of 0 means none */
	__u32	fields_at;
	__u32	nr_rings, wakeup_size;
	__u32	nr_event_rings;
	__u8	use_lbr, use_probes;
	__u8	tasks_excluded;		/* every task is wanted but the recorder */
	__u8	follow_forks;
	__u8	nr_comms, by_uid, by_cgroup, by_cpu;
	__u8	nested, summary, rate_limited, count_limited;
	__u8	deep, governed;
	__u8	evidence;		/* watch what the command does after a failure */
	__u8	frame_pointers;		/* the unwinder skips a traced function's caller */
};

enum lbrsnap_record_flags {
	LBRSNAP_NO_RECORD	= 1,
	LBRSNAP_FOREIGN		= 2,
	LBRSNAP_ALONE		= 4,	/* no other event uses this CPU's record */
	LBRSNAP_BELOW		= 8,	/* it belongs to the delivery at the time @key, on @cpu */
	LBRSNAP_INCOMPLETE	= 16,	/* events below this delivery may be missing */
	LBRSNAP_BY_LOADER	= 32,	/* the dynamic loader made the call */
	LBRSNAP_IN_MAP_OPERATION = 256,	/* of bpf(), where kprobes are skipped */
	LBRSNAP_TURN_RAN	= 512,	/* shifted by a turn: that program missed nothing */
	LBRSNAP_KEYED		= 1 << 15,	/* @key is that of its path, for --summary */
	/* Records with these flags are no snapshots. */
	LBRSNAP_RECOVERED	= 64,	/* the call that last failed has now succeeded */
	LBRSNAP_COMPLAINT	= 128,	/* the text was written to standard error */
};

struct lbrsnap_branch {
	__u64	from, to, flags;
};

struct lbrsnap_namespaces {
	__u64	nested_caps;		/* the task's, unless it is in the initial user namespace */
	__u32	net, ipc;		/* inodes, or 0 */
};

struct lbrsnap_record {
	__u64	time;
	__s64	retval;
	__u64	duration;
	__u64	key;
	__u64	function;		/* that a program with many was called for */
	__u64	caller;			/* the return address that the unwinder skipped, or 0 */
	__u64	since;			/* events from before this time are another call's */
	__u32	pid, tid, cpu, id;
	__s32	request;		/* a system call's number, a netlink type, an opcode */
	__u32	calls;			/* how many system calls the thread has made */
	__u16	nr_branches, nr_frames, nr_user, flags;
	__u32	frame;			/* the low half of the trampoline's frame address */
	char	comm[16];
	struct lbrsnap_namespaces namespaces;	/* only of a delivery */
	struct lbrsnap_branch branches[LBRSNAP_BRANCHES];
	__u64	frames[LBRSNAP_DEEP_FRAMES];	/* only the setup's nr_frames are there */
};

/* What an error within a path's lookup has in place of a text. */
struct lbrsnap_lookup {
	__u8	place;			/* enum lbrsnap_lookup_place */
	char	path[LBRSNAP_TEXT - 1];	/* it ends with the component that was reached */
};

enum lbrsnap_lookup_place {
	LBRSNAP_NO_LOOKUP,
	LBRSNAP_AT_START,		/* before the first component, or after the last */
	LBRSNAP_IN_PATH,
	LBRSNAP_IN_LONG_PATH,		/* its beginning is cut */
	LBRSNAP_IN_LINK,		/* the path has only that component */
};

/* What a drop has in place of a text. */
struct lbrsnap_packet {
	__u8	data[LBRSNAP_PACKET];
	char	device[16];
	__u32	netns;
	__u32	len, captured;
	__u16	protocol;		/* the EtherType, in network order */
	__u8	by_netfilter;
	__u8	family, hook;		/* of netfilter; a family of 0 if they are not known */
	char	table[LBRSNAP_NFT_NAME], chain[LBRSNAP_NFT_NAME];
};

/* Offsets in nftables' structs. Its module may be absent, so libbpf cannot be asked for them. */
struct lbrsnap_nft_layout {
	__s32	chain_name, chain_table, table_name;
};

/* How to get at the pages of a packet. */
struct lbrsnap_page_map {
	__u64	pages;			/* vmemmap_base */
	__u64	memory;			/* page_offset_base, or 0 if they cannot be read */
	__u32	fragments_at;		/* in struct skb_shared_info */
};

/* One instruction of a classic BPF program. */
struct lbrsnap_packet_insn {
	__u16	code;
	__u8	jt, jf;
	__u32	k;
};

/* Of a system call, each argument that points to user memory has the pointee of its own index. */
struct lbrsnap_args {
	__u64	words[LBRSNAP_WORDS + 1];
	__u64	rlimits[LBRSNAP_RLIMITS][2];
	__u16	sizes[LBRSNAP_POINTEES];	/* how much of each could be read */
	__u8	has_rlimits;
	/* If the first argument is an open descriptor: the names on its path, the last first. */
	__u8	nr_names, reaches_root, reserved;
	__u64	fs_magic;		/* of that file's file system, or 0 */
	char	names[LBRSNAP_POINTEE_SIZE];
	__u8	pointees[LBRSNAP_POINTEES][LBRSNAP_POINTEE_SIZE];
};

/* The check whose values a probe reads. */
struct lbrsnap_watch {
	__u64	offsets[LBRSNAP_READS];
	__u64	addr;			/* of its jump, or 0 */
	__u32	fails;			/* by the state of the flags, as bits */
	/* What each offset is added to: a register, what was read, or the 0 that follows those. */
	__u8	bases[LBRSNAP_READS];
	__u8	sizes[LBRSNAP_READS];
};

/* What that probe saw. */
struct lbrsnap_seen {
	__u64	words[LBRSNAP_REGS + LBRSNAP_READS + 1];
	__u64	addrs[LBRSNAP_READS];
	__u64	addr;			/* of the probe */
	__u64	call;			/* a hash of the stack and the system call */
	__u8	sizes[LBRSNAP_READS];	/* 0 if it could not be read */
	__u32	nr_hits;		/* during that call */
};

/* A probe fired. With an @ip of 0, a target was entered, and @value is its frame. */
struct lbrsnap_hit {
	__u32	ip;			/* the low half, which kernel text does not need more of */
	__u32	value;			/* RFLAGS, or the low half of an indirect call's target */
};

struct lbrsnap_hits {
	__u64	owner;			/* the frame of the outermost target */
	__u64	since;			/* when that was entered */
	__u32	nr;			/* ever: the ring holds the last LBRSNAP_HITS */
	__u32	epoch;			/* of the set of probes, when the owner was entered */
	struct lbrsnap_hit ring[LBRSNAP_HITS];
};

/* One task of the machine, whoever's it is. */
struct lbrsnap_sleeper {
	__u64	rethooks;		/* the first node of its list, or 0 */
	__u64	frames[LBRSNAP_FRAMES];	/* those past the last are 0 */
};

/* What --summary counts by. */
struct lbrsnap_repeat {
	__u64	key;			/* of the path */
	__u32	second, pid;
	char	comm[16];
};

enum lbrsnap_loss {
	LBRSNAP_LOST_RING_FULL,
	LBRSNAP_LOST_BUSY,
	LBRSNAP_LOST_RATE,
	LBRSNAP_LOST_EVENTS,
	LBRSNAP_LOST__NR,
};

/* What the CPUs of one group write to, in a cache line of its own. */
struct lbrsnap_cpu_group {
	__u64	next_scratch, nr_paths;
	__u64	nr_passers_by;	/* system calls of other processes that the understudy has seen */
	__u64	losses[LBRSNAP_LOST__NR];
} __attribute__((aligned(64)));

/* How the recorder names a task to mark: its id in the recorder's namespace, with one of these. */
#define LBRSNAP_WHOLE_PROCESS	(1U << 31)

#endif /* __LBRSNAP_DATA_H */
