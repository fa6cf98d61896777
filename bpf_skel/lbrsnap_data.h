/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF programs and the recorder share. */
#ifndef __LBRSNAP_DATA_H
#define __LBRSNAP_DATA_H

#ifdef __bpf__
#include "vmlinux.h"
#else
#include <linux/types.h>
#endif
#include "lbrsnap_jobs.h"

/* The flag of bpf_get_branch_snapshot() that the series in kernel/ adds. */
#define LBRSNAP_EARLY		1

/* The deepest LBR that any CPU has. */
#define LBRSNAP_BRANCHES	32
#define LBRSNAP_FRAMES		32
#define LBRSNAP_DEEP_FRAMES	64
/* The bytes kept of a message, a path or a write to standard error. A longer one is cut. */
#define LBRSNAP_TEXT		224
/* Deep tracing keeps a task's newest pending events, for at most so many tasks at a time. */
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
/* The bytes kept of a dropped packet, from its network header on. */
#define LBRSNAP_PACKET		128
/* The instructions of --packet. The verifier follows every step, so a longer one is refused. */
#define LBRSNAP_PACKET_INSNS	256
/* The name of an nftables table or chain, cut so that a packet fits into a payload. */
#define LBRSNAP_NFT_NAME	30
/* The words of arguments that a trampoline passes. A function with more is skipped. */
#define LBRSNAP_WORDS		12
/* What --args copies. Later pointers show as addresses, and longer objects are cut. */
#define LBRSNAP_POINTEES	6
#define LBRSNAP_POINTEE_SIZE	256
#define LBRSNAP_NAME_SIZE	32	/* of one name on a path */
/* The bytes kept of a tracepoint's fields. Strings come last, and are cut here. */
#define LBRSNAP_FIELDS		1024
/* A tracepoint returns nothing, so the word of the return value points to its fields. */
#define LBRSNAP_FIELDS_WORD	LBRSNAP_WORDS
/* The kernel's RLIM_NLIMITS. */
#define LBRSNAP_RLIMITS		16
/* A probe at a check makes so many loads, and copies so many words of struct pt_regs. */
#define LBRSNAP_READS		12
#define LBRSNAP_REGS		21
#define LBRSNAP_BREAKPOINTS	4
/* A probed call keeps its newest hits, taken or not. An older decision is out of reach. */
#define LBRSNAP_HITS		512
/* How much --filter, --retval and --comm can hold, as their tests run on every call. */
#define LBRSNAP_TESTS		8
#define LBRSNAP_HOPS		4
#define LBRSNAP_RETVALS		4
#define LBRSNAP_COMMS		4
/* The kernel's largest NR_CPUS. */
#define LBRSNAP_CPUS		8192
/*
 * The bytes copied of a faulting program's stack, to unwind its nearest callers. None are stored.
 */
#define LBRSNAP_FAULT_STACK	512
/* Threads whose ids are this far apart share the note of where they sleep. */
#define LBRSNAP_SLEEPERS	4096
/* A call that gives up after a shorter sleep than this, in nanoseconds, did not hang. */
#define LBRSNAP_LEAST_WAIT	100000000
/* --follow takes this many daemons, this many requests away, and this many of their children. */
#define LBRSNAP_DAEMONS		16
#define LBRSNAP_DAEMON_HOPS	3
#define LBRSNAP_DAEMON_CHILDREN	1024
/* The steps of walk.h for one call. A step takes a character, a sibling or a mount. */
#define LBRSNAP_WALK_STEPS	8192
/* Folders on a path that not everyone may search. A later one that refuses is not named. */
#define LBRSNAP_GUARDED		3
/* With more groups or ACL entries than these, nothing is inferred about permissions. */
#define LBRSNAP_GROUPS		32
#define LBRSNAP_ACL_ENTRIES	10
#define LBRSNAP_SYSCALLS	512
/* How much kernel memory one run of a program copies for the recorder. */
#define LBRSNAP_TEXT_CHUNK	16384
/* --summary stores so many snapshots of a path, and only counts the rest. */
#define LBRSNAP_EXAMPLES	3
/* 'why' stores so many failures of a flood (floods.h), in so many threads at once. */
#define LBRSNAP_FLOOD_FROM	1000
#define LBRSNAP_FLOODS		128
/* The newest samples of other processes, with enough frames to get out of the function tracer. */
#define LBRSNAP_TICKS		2048
#define LBRSNAP_TICK_FRAMES	5
/* A --summary key is a serial number, with the epoch (one for each file) in the top bits. */
#define LBRSNAP_EPOCH_SHIFT	48
#define LBRSNAP_EPOCH_OF(key)	((key) >> LBRSNAP_EPOCH_SHIFT)

enum lbrsnap_compare {
	LBRSNAP_EQ, LBRSNAP_NE, LBRSNAP_LT, LBRSNAP_GE, LBRSNAP_GT, LBRSNAP_LE,
};

/* One comparison of --filter. */
struct lbrsnap_test {
	__u64	mask, value;
	__u32	offsets[LBRSNAP_HOPS];	/* a->b->c: each is added, and then loaded from */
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

/* The constants of one attached program. The code that they turn off is removed. */
struct lbrsnap_point {
	__u64	errnos[4096 / 64];	/* wanted, as bits; bit 0 is for NULL or false */
	__s64	retvals[LBRSNAP_RETVALS];
	__u64	snapshot_flags;
	__u64	least_error;		/* if not 0, a shifted result below it is a success */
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
	__u8	only_branches;		/* the first of fields.h's three programs */
	__u8	returns_bool;		/* seccomp's filter says "permit", and not 0 or -1 */
	__u8	is_multi;		/* it is attached to many functions */
	__u8	use_probes;
	__u8	late_filters;		/* test the task after the snapshot, not before */
	__u8	holds_cpu, has_spare, is_spare;	/* see preempt.h */
	__u8	turn;			/* 0 or 1; tells a link from the one it replaces */
};

/* Constants of a whole run. */
struct lbrsnap_setup {
	__u64	comms[LBRSNAP_COMMS][2];
	__u64	cpus[LBRSNAP_CPUS / 64];
	__u64	min_latency;
	__u32	uid;
	__u32	netns;			/* the inode of the only one whose drops count, or 0 */
	__u32	nr_packet_insns;
	__u32	event_size, nr_frames;
	/* The offsets of a raw event's optional parts, or 0 for a part that it lacks. */
	__u32	payload_at, user_at, args_at, hits_at, seen_at;
	__u32	fields_at, flow_at, story_at, objects_at;
	__u32	nr_rings, wakeup_size;
	__u32	nr_event_rings;
	__u8	use_lbr, use_probes;
	__u8	tasks_excluded;		/* every task is wanted but the recorder */
	__u8	follow_forks;
	__u8	nr_comms, by_uid, by_cgroup, by_cpu;
	__u8	nested, summary, rate_limited, count_limited;
	__u8	deep, governed;
	__u8	evidence;		/* note follow-ups of failures; see evidence.h */
	__u8	story;			/* note forks, exits, signals, waits and drops */
	__u8	counts_floods;		/* see floods.h */
	__u8	follow_daemons;
	__u8	slow_calls;		/* --min-latency wants those that succeed too */
	__u8	frame_pointers;		/* the unwinder skips a traced function's caller */
};

enum lbrsnap_raw_flags {
	LBRSNAP_LBR_OFF	= 1,
	LBRSNAP_FOREIGN		= 2,
	LBRSNAP_ALONE		= 4,	/* no other perf event uses this CPU's LBR */
	LBRSNAP_PENDING		= 8,	/* of the delivery at the time @key, on @cpu */
	LBRSNAP_INCOMPLETE	= 16,	/* this delivery may lack pending events */
	LBRSNAP_BY_LOADER	= 32,	/* the dynamic loader made the call */
	LBRSNAP_IN_MAP_OPERATION = 256,	/* in bpf(), where kprobes are skipped */
	LBRSNAP_TURN_RAN	= 512,	/* << turn: that link's program missed nothing */
	LBRSNAP_WAITED		= 1 << 11,	/* its story part holds a wait */
	LBRSNAP_OF_DAEMON	= 1 << 12,	/* the task is traced only through --follow */
	LBRSNAP_HAS_OBJECTS	= 1 << 14,
	LBRSNAP_KEYED		= 1 << 15,	/* @key is that of its path, for --summary */
	LBRSNAP_REPEAT		= 1 << 16,	/* of a flood, and like the snapshot with @key */
	/* Raw events with these flags are not snapshots. */
	LBRSNAP_RECOVERED	= 64,	/* the call that last failed has now succeeded */
	LBRSNAP_COMPLAINT	= 128,	/* the text was written to standard error */
	LBRSNAP_TASK_EVENT	= 1 << 13,	/* its story part holds the event */
};

struct lbrsnap_branch {
	__u64	from, to, flags;
};

/* A bit that no capability has. It marks nested_caps as valid even for a task with none. */
#define LBRSNAP_IS_NESTED	(1ULL << 63)

struct lbrsnap_namespaces {
	__u64	nested_caps;		/* the task's, unless it is in the initial user namespace */
	__u32	net, ipc;		/* inodes, or 0 */
};

/*
 * What a program sends to the recorder. Optional parts follow it, at the offsets in struct
 * lbrsnap_setup, so all events of a run have the same size.
 */
struct lbrsnap_raw_event {
	__u64	time;
	__s64	retval;
	__u64	duration;
	__u64	key;
	__u64	function;		/* which one, of a link to many functions */
	__u64	caller;			/* the return address that the unwinder skipped, or 0 */
	__u64	since;			/* when its call began; for a complaint, its process */
	__u32	pid, tid, cpu, id;
	__s32	request;		/* a system call's number, a netlink type, an opcode */
	__u32	calls;			/* how many system calls the thread has made */
	__u32	flags;			/* enum lbrsnap_raw_flags */
	__u16	nr_branches;
	__u8	nr_frames, nr_user;
	__u32	frame;			/* the low half of the trampoline's frame address */
	__u32	task;			/* the running thread, in the initial PID namespace */
	char	comm[16];
	struct lbrsnap_namespaces namespaces;	/* only of a delivery */
	struct lbrsnap_branch branches[LBRSNAP_BRANCHES];
	__u64	frames[LBRSNAP_DEEP_FRAMES];	/* only the setup's nr_frames are there */
};

/* How far the lookup of a path had come when it failed. */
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

/* A dropped packet, and where it was. */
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

/* The part of a raw event at setup.payload_at. The event's job says which member it holds. */
union lbrsnap_payload {
	char			text[LBRSNAP_TEXT];	/* a message, a path or a line of stderr */
	struct lbrsnap_lookup	lookup;			/* for LBRSNAP_JOB_ORIGIN */
	struct lbrsnap_packet	packet;			/* for LBRSNAP_JOB_DROP */
};

/* Offsets in nftables' structs. Its module may be absent, so libbpf cannot be asked for them. */
struct lbrsnap_nft_layout {
	__s32	chain_name, chain_table, table_name;
	__s32	ops_data;		/* in struct nft_expr_ops */
};

/* The kinds of expression that can drop a packet. */
enum lbrsnap_nft_expr {
	LBRSNAP_NFT_IMMEDIATE,
	LBRSNAP_NFT_REJECT,
	LBRSNAP_NFT_XT_TARGET,		/* of iptables-nft */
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

/* The path of a file or a cgroup, as its names with the last one first. */
struct lbrsnap_path {
	char	names[LBRSNAP_POINTEE_SIZE];
	__u8	nr_names, reaches_root;
};

struct lbrsnap_process {
	__u32	pid;			/* 0 if there is none, or -1 outside our namespace */
	char	comm[16];
};

/* The Internet socket that a call, an error or a dropped packet belongs to. */
struct lbrsnap_flow {
	__u64	id;			/* the number of its inode, or 0 if there is no socket */
	__u8	local[16], remote[16];
	__u16	local_port, remote_port;	/* in network order */
	__u16	family, protocol;
	__u32	netns;
	__u8	state;			/* TCP_* */
	/* If a local peer has reset it by closing: who, and how many bytes were left unread. */
	struct lbrsnap_process closer;
	__u32	unread;
};

/* The mapping at an address that a program has faulted on. */
struct lbrsnap_mapping {
	__u64	start, end;		/* both 0 if there is none */
	__u64	flags;			/* VM_* */
	__u64	offset, file_size;	/* of its start in the file; of that file */
	char	file_system[16];	/* empty if it maps no file */
	struct lbrsnap_path path;
};

struct lbrsnap_signal {
	struct lbrsnap_process sender;	/* the task that was running */
	__s32	code;			/* SI_*, or SEGV_MAPERR and its like */
	__u8	is_compat;
	__u8	is_fault, has_mapping;	/* if the latter, the mapping was looked for */
	__u8	is_oom, in_cgroup, is_cgroup_v1;
	__s32	syscall;		/* that the sender was in, or -1 */
	__u64	rlimits[LBRSNAP_RLIMITS][2];
	union {
		struct {
			__u64	addr, ip, sp, bp, stack_top;
			__u64	trap, error_code;	/* the CPU's */
			__u64	stack_size;		/* 0 if it could not be read */
			__u8	stack[LBRSNAP_FAULT_STACK];
			struct lbrsnap_mapping mapping;
		} fault;
		struct {
			__u64	nr_pages;	/* the cgroup's limit, or the machine's memory */
			struct lbrsnap_path cgroup;
		} oom;
		struct lbrsnap_path file;	/* the one that the call's first argument names */
	};
};

struct lbrsnap_wait {
	__u64	duration;		/* 0 if it began before the recording, and is not known */
	__u64	frames[LBRSNAP_FRAMES];	/* of its longest sleep */
	__u64	nr_frames;
	__u64	inode;			/* of the file that it waits on, or 0 */
	__u64	peer_inode;		/* the same for the other end of a Unix socket */
	__u64	words[3];		/* the call's first arguments */
	__s32	syscall;
	__u16	mode;			/* of the inode */
	__u8	is_last_socket;		/* the call names no file, so this is the last one used */
	__u8	is_asleep, is_stopped;	/* the call has not returned */
	__u8	is_compat;
	struct lbrsnap_path path;	/* of the file, or the name of a Unix socket's peer */
};

/* A thread that is asleep, as list_waiters() writes it. */
struct lbrsnap_waiter {
	__u32			pid;
	struct lbrsnap_wait	wait;	/* with no frames */
	struct lbrsnap_flow	flow;
};

/* The values are stored in recordings. */
enum lbrsnap_task_event_kind {
	LBRSNAP_STARTED,		/* it is the command */
	LBRSNAP_INTERRUPTED,		/* the recorder got a signal while the command ran */
	LBRSNAP_FORKED,			/* @other is its child */
	LBRSNAP_EXITED,
	LBRSNAP_REAPED,			/* @other is its child */
	LBRSNAP_WAS_ASKED,		/* it has read from @other, over a local socket */
	LBRSNAP_ANSWERED,
	LBRSNAP_WAS_FOLLOWED,		/* it is traced from now on, since @other asked it */
};

/* The part of a raw event at setup.story_at. The event's job or flags say which member it holds. */
union lbrsnap_story {
	struct lbrsnap_signal	signal;
	struct lbrsnap_wait	wait;
	struct {
		__u32	kind, other;
		__s32	status;		/* as wait() gives it */
	} task_event;
	struct {
		__u64	expr;		/* the nft_expr that dropped a packet, or 0 */
		__u64	entries;	/* the nf_hook_entries that ran it */
	} rule;
};

/* The arguments of a call. For a system call, pointees[i] is what argument i points to. */
struct lbrsnap_args {
	__u64	words[LBRSNAP_WORDS + 1];
	__u64	rlimits[LBRSNAP_RLIMITS][2];
	__u16	sizes[LBRSNAP_POINTEES];	/* how much of each could be read */
	__u8	has_rlimits;
	struct lbrsnap_path path;	/* if the first argument is an open descriptor */
	__u64	fs_magic;		/* of that file's file system, or 0 */
	__u8	pointees[LBRSNAP_POINTEES][LBRSNAP_POINTEE_SIZE];
};

/* The check whose values a probe reads. */
struct lbrsnap_watch {
	__u64	offsets[LBRSNAP_READS];
	__u64	addr;			/* of its jump, or 0 */
	__u64	breakpoints[LBRSNAP_BREAKPOINTS];	/* other jumps, whose flags are wanted */
	__u32	fails;			/* a truth table over CF, PF, ZF, SF and OF */
	/*
	 * For each load, the index of its base in lbrsnap_seen's words. The last word is always 0.
	 */
	__u8	bases[LBRSNAP_READS];
	__u8	sizes[LBRSNAP_READS];
};

/* What the probe of struct lbrsnap_watch saw: the registers, and then the loaded words. */
struct lbrsnap_seen {
	__u64	words[LBRSNAP_REGS + LBRSNAP_READS + 1];
	__u64	addrs[LBRSNAP_READS];
	__u64	addr;			/* of the probe */
	__u64	call;			/* a hash of the stack and the system call */
	__u8	sizes[LBRSNAP_READS];	/* 0 if it could not be read */
	__u32	nr_hits;		/* during that call */
	__u32	nr_stops[LBRSNAP_BREAKPOINTS], flags[LBRSNAP_BREAKPOINTS];	/* of breakpoints */
};

/* A probe fired. With an @ip of 0, a target was entered, and @value is its frame. */
struct lbrsnap_hit {
	__u32	ip;			/* the low half, which kernel text does not need more of */
	__u32	value;			/* RFLAGS, or the low half of an indirect call's target */
};

struct lbrsnap_hits {
	__u64	owner;			/* the frame of the outermost target */
	__u64	since;			/* when that was entered */
	__u32	nr;			/* in all; the ring holds the last LBRSNAP_HITS */
	__u32	epoch;			/* of the set of probes, when the owner was entered */
	struct lbrsnap_hit ring[LBRSNAP_HITS];
};

/* Any task of the machine, as survey_tasks() writes it. */
struct lbrsnap_sleeper {
	__u64	rethooks;		/* the first node of its list, or 0 */
	__u64	frames[LBRSNAP_FRAMES];	/* those past the last are 0 */
};

struct lbrsnap_ticks {
	__u32	nr;			/* in all; the array holds the newest */
	__u32	frames[LBRSNAP_TICKS][LBRSNAP_TICK_FRAMES];	/* their low halves */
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
	__u64	nr_other_calls;	/* other processes' system calls that the spare has seen */
	__u64	losses[LBRSNAP_LOST__NR];
} __attribute__((aligned(64)));

/* How the recorder names a task to mark: its id in the recorder's namespace, with one of these. */
#define LBRSNAP_WHOLE_PROCESS	(1U << 31)

#endif /* __LBRSNAP_DATA_H */
