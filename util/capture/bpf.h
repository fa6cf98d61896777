/* SPDX-License-Identifier: GPL-2.0 */
/* Our BPF programs: loading them, attaching copies, and the jobs that they do for the recorder. */
#ifndef __LBRSNAP_BPF_H
#define __LBRSNAP_BPF_H

#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include "../../bpf_skel/lbrsnap_data.h"
#include "../array.h"
#include "../problem.h"
#include "../snapshot.h"

struct lbr_attachment {
	int program, link;
};

struct lbr_bpf {
	struct lbrsnap_bpf	*skel;
	struct lbrsnap_setup	setup;		/* fill in before lbr_bpf__load() */
	bool			asks_driver;	/* whether a record is fresh, and how long */
	struct ring_buffer	*ring;
	LBR_ARRAY(struct lbr_attachment) attached;
};

/* Where to attach. */
struct lbr_anchor {
	enum lbr_hook	hook;
	const char	*tracepoint;
	u32		btf_id;
	int		btf_fd;		/* of a module, or 0 */
	int		program_fd;	/* of a traced BPF program, or 0 */
};

int lbr_bpf__load(struct lbr_bpf *bpf, size_t ring_size, ring_buffer_sample_fn fn, void *arg,
		  struct lbr_problem *problem);
void lbr_bpf__exit(struct lbr_bpf *bpf);

bool lbr_bpf__owns(const struct lbr_bpf *bpf, u32 btf_id);
int lbr_bpf__attach(struct lbr_bpf *bpf, const struct lbr_anchor *anchor,
		    const struct lbrsnap_point *point);
bool lbr_bpf__detach_one(struct lbr_bpf *bpf);
int lbr_bpf__try_snapshot(struct lbr_bpf *bpf, int cpu, u64 flags, int *result);
size_t lbr_bpf__nr_waiting(const struct lbr_bpf *bpf);
int lbr_bpf__read_text(struct lbr_bpf *bpf, u64 addr, void *buf, size_t size);

int lbr_bpf__name_task(struct lbr_bpf *bpf, u32 id);
int lbr_bpf__follow_tasks(struct lbr_bpf *bpf, u32 command_pid);
int lbr_bpf__set_cgroup(struct lbr_bpf *bpf, int fd);

void lbr_bpf__set_running(struct lbr_bpf *bpf, bool running);
void lbr_bpf__allow_rate(struct lbr_bpf *bpf, s64 snapshots);
void lbr_bpf__allow_count(struct lbr_bpf *bpf, s64 snapshots);
bool lbr_bpf__count_is_used_up(const struct lbr_bpf *bpf);
void lbr_bpf__losses(const struct lbr_bpf *bpf, u64 losses[LBR_LOST__NR]);
int lbr_bpf__repeats_fd(const struct lbr_bpf *bpf);

int lbr_bpf__probe_program(const struct lbr_bpf *bpf);
int lbr_bpf__watch_call(struct lbr_bpf *bpf, u64 addr, u32 regs_word);
void lbr_bpf__set_epoch(struct lbr_bpf *bpf, u32 epoch);

#endif /* __LBRSNAP_BPF_H */
