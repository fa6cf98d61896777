/* SPDX-License-Identifier: GPL-2.0 */
/* Loads our BPF programs, attaches copies of them, and gives access to their variables. */
#ifndef __LBRSNAP_BPF_H
#define __LBRSNAP_BPF_H

#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "lbrsnap/bpf_skel/lbrsnap_objects.h"
#include "lbrsnap/util/array.h"
#include "lbrsnap/util/capture/host/kmem.h"
#include "lbrsnap/util/problem.h"
#include "lbrsnap/util/snapshot.h"
#include "budget.h"
#include "link.h"

struct lbr_attachment {
	int	program, link;
	bool	delivers;	/* a skipped run of it is a lost snapshot */
	bool	is_busy;	/* it may be on a busy function, or keep a module loaded */
	u64	nr_spared;	/* skipped runs that the spare program handled */
};

struct lbr_bpf {
	struct lbrsnap_bpf	*skel;
	struct lbrsnap_setup	setup;		/* fill in before lbr_bpf__load() */
	const struct btf	*kernel_btf;	/* likewise; with NULL, loading is slower */
	bool			asks_driver;	/* the programs read the LBR driver's state */
	struct ring_buffer	*ring;		/* polls all of @ring_fds */
	int			ring_fds[LBRSNAP_RINGS];
	u32			nr_ring_fds;
	struct lbr_kmem		kmem;
	struct lbr_features	features;
	struct lbr_links	links;
	struct lbr_budget	budget;
	/* Which optional programs to load. Set these before lbr_bpf__load(). */
	bool			with_channels;	/* errors as they reach a program */
	bool			with_drops;	/* dropped packets */
	bool			with_survey;	/* for sleepers.c */
	bool			with_calls;	/* for the call record */
	const u64		*sysctl_written_at;	/* NULL unless writes are watched */
	bool			knows_nft_layout;
	LBR_ARRAY(struct lbr_attachment) attached;
};

/* Gets one item from a BPF iterator. A result other than 0 ends the iteration. */
typedef int (*lbr_item_fn)(const void *item, void *arg);

void lbr_bpf__choose_links(struct lbr_bpf *bpf);
int lbr_bpf__load(struct lbr_bpf *bpf, size_t ring_size, ring_buffer_sample_fn fn, void *arg,
		  struct lbr_problem *problem);
void lbr_bpf__exit(struct lbr_bpf *bpf);

u32 lbr_bpf__btf_id(const struct lbr_bpf *bpf);
u64 lbr_bpf__kernel_bytes(const struct lbr_bpf *bpf);
int lbr_bpf__try_snapshot(struct lbr_bpf *bpf, int cpu, u64 flags, int *result);
int lbr_bpf__load_chain_trial(struct lbr_bpf *bpf, const struct lbr_attach_target *attach);
bool lbr_bpf__saw_branches(const struct lbr_bpf *bpf);
bool lbr_bpf__filter_was_cleared(struct lbr_bpf *bpf, int cpu);

/* In copies.c, and the last in linger.c. */
int lbr_bpf__load_template(struct lbr_bpf *bpf, const struct bpf_program *template,
			   const struct lbr_attach_target *attach,
			   const struct lbrsnap_point *point);
int lbr_bpf__attach(struct lbr_bpf *bpf, const struct lbr_attach_target *attach,
		    const struct lbrsnap_point *point);
int lbr_bpf__load_copy(struct lbr_bpf *bpf, const struct lbr_attach_target *attach,
		       const struct lbrsnap_point *point);
bool lbr_bpf__detach_one(struct lbr_bpf *bpf);
bool lbr_bpf__detach_busy(struct lbr_bpf *bpf);
void lbr_bpf__detach_in_background(struct lbr_bpf *bpf);

/* In bpf_tasks.c. */
int lbr_bpf__name_task(struct lbr_bpf *bpf, u32 id);
int lbr_bpf__follow_tasks(struct lbr_bpf *bpf, u32 command_pid);
int lbr_bpf__follow_process(struct lbr_bpf *bpf, u32 pid);
void lbr_bpf__follow_command(struct lbr_bpf *bpf, u32 command_pid);
int lbr_bpf__iterate(struct bpf_program *program, void *item, size_t size, lbr_item_fn fn,
		     void *arg);
int lbr_bpf__visit_tasks(struct bpf_program *program);
int lbr_bpf__list_tasks(struct lbr_bpf *bpf, lbr_item_fn fn, void *arg);
int lbr_bpf__survey_tasks(struct lbr_bpf *bpf, lbr_item_fn fn, void *arg);

void lbr_bpf__count_module_loads(struct lbr_bpf *bpf);
u64 lbr_bpf__nr_module_loads(const struct lbr_bpf *bpf);
void lbr_bpf__note_sysctls_watched(struct lbr_bpf *bpf);

/* Accessors of variables and maps, in bpf_state.c. */
int lbr_bpf__set_cgroup(struct lbr_bpf *bpf, int fd);
void lbr_bpf__set_running(struct lbr_bpf *bpf, bool running);
void lbr_bpf__allow_rate(struct lbr_bpf *bpf, s64 snapshots);
void lbr_bpf__allow_count(struct lbr_bpf *bpf, s64 snapshots);
bool lbr_bpf__count_is_used_up(const struct lbr_bpf *bpf);
u64 lbr_bpf__losses(const struct lbr_bpf *bpf, u64 losses[LBR_LOST__NR]);
u64 lbr_bpf__nr_other_calls(const struct lbr_bpf *bpf);
int lbr_bpf__repeats_fd(const struct lbr_bpf *bpf);
int lbr_bpf__held_repeats_fd(const struct lbr_bpf *bpf);
void lbr_bpf__stop_counting_floods(struct lbr_bpf *bpf);
void lbr_bpf__set_summary_epoch(struct lbr_bpf *bpf, u16 epoch);
u64 lbr_bpf__nr_uncounted(const struct lbr_bpf *bpf);
void lbr_bpf__set_packet_filter(struct lbr_bpf *bpf, const struct lbrsnap_packet_insn *insns);
void lbr_bpf__set_page_map(struct lbr_bpf *bpf, const struct lbrsnap_page_map *map);
void lbr_bpf__set_nft_layout(struct lbr_bpf *bpf, const struct lbrsnap_nft_layout *layout);

int lbr_bpf__hook_hits_fd(const struct lbr_bpf *bpf);
int lbr_bpf__tick_program(const struct lbr_bpf *bpf);
const struct lbrsnap_ticks *lbr_bpf__ticks(const struct lbr_bpf *bpf);

int lbr_bpf__probe_program(const struct lbr_bpf *bpf);
int lbr_bpf__watch_call(struct lbr_bpf *bpf, u64 addr, u32 regs_word);
void lbr_bpf__set_epoch(struct lbr_bpf *bpf, u32 epoch);
void lbr_bpf__set_watch(struct lbr_bpf *bpf, const struct lbrsnap_watch *watch);
int lbr_bpf__watch_program(const struct lbr_bpf *bpf, bool for_breakpoint);

#endif /* __LBRSNAP_BPF_H */
