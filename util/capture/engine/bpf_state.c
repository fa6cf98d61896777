// SPDX-License-Identifier: GPL-2.0
/* The variables and maps through which the recorder steers the loaded programs, and reads them. */
#include <string.h>
#include <sys/stat.h>
#include <bpf/bpf.h>
#include <linux/compiler.h>
#include "bpf.h"
#include "util/bpf_skel/lbrsnap.skel.h"

int lbr_bpf__set_cgroup(struct lbr_bpf *bpf, int fd)
{
	struct stat folder;
	u32 key = 0;

	if (fstat(fd, &folder))
		return -errno;
	bpf->skel->bss->cgroup_id = folder.st_ino;
	return bpf_map_update_elem(bpf_map__fd(bpf->skel->maps.cgroups), &key, &fd, BPF_ANY);
}

void lbr_bpf__set_running(struct lbr_bpf *bpf, bool running)
{
	WRITE_ONCE(bpf->skel->bss->running, running);
}

void lbr_bpf__allow_rate(struct lbr_bpf *bpf, s64 snapshots)
{
	WRITE_ONCE(bpf->skel->bss->rate_budget, snapshots);
}

void lbr_bpf__allow_count(struct lbr_bpf *bpf, s64 snapshots)
{
	WRITE_ONCE(bpf->skel->bss->count_budget, snapshots);
}

bool lbr_bpf__count_is_used_up(const struct lbr_bpf *bpf)
{
	return bpf->setup.count_limited && READ_ONCE(bpf->skel->bss->count_budget) <= 0;
}

/* Fill in the @losses that happen in the kernel. Returns how often pending events were lost. */
u64 lbr_bpf__losses(const struct lbr_bpf *bpf, u64 losses[LBR_LOST__NR])
{
	u64 sums[LBRSNAP_LOST__NR] = {};

	for (int group = 0; group < LBRSNAP_CPU_GROUPS; group++) {
		for (int how = 0; how < LBRSNAP_LOST__NR; how++)
			sums[how] += READ_ONCE(bpf->skel->bss->cpu_groups[group].losses[how]);
	}
	losses[LBR_LOST_RING_FULL] = sums[LBRSNAP_LOST_RING_FULL];
	losses[LBR_LOST_BUSY] = sums[LBRSNAP_LOST_BUSY];
	losses[LBR_LOST_RATE] = sums[LBRSNAP_LOST_RATE];
	losses[LBR_LOST_NESTED] = 0;
	lbr_array__for_each(&bpf->attached, attachment) {
		if (attachment->delivers)
			losses[LBR_LOST_NESTED] += lbr_link__nr_skipped(attachment->program) -
						   attachment->nr_spared;
	}
	return sums[LBRSNAP_LOST_EVENTS];
}

/* How many system calls of untraced processes have run the spare program. */
u64 lbr_bpf__nr_other_calls(const struct lbr_bpf *bpf)
{
	u64 nr = 0;

	for (int group = 0; group < LBRSNAP_CPU_GROUPS; group++)
		nr += READ_ONCE(bpf->skel->bss->cpu_groups[group].nr_other_calls);
	return nr;
}

int lbr_bpf__repeats_fd(const struct lbr_bpf *bpf)
{
	return bpf_map__fd(bpf->skel->maps.repeats);
}

int lbr_bpf__held_repeats_fd(const struct lbr_bpf *bpf)
{
	return bpf_map__fd(bpf->skel->maps.held_repeats);
}

/* From now on, each failure gets its snapshots again. */
void lbr_bpf__stop_counting_floods(struct lbr_bpf *bpf)
{
	WRITE_ONCE(bpf->skel->bss->floods_are_stored, true);
}

void lbr_bpf__set_summary_epoch(struct lbr_bpf *bpf, u16 epoch)
{
	WRITE_ONCE(bpf->skel->bss->summary_epoch, epoch);
}

u64 lbr_bpf__nr_uncounted(const struct lbr_bpf *bpf)
{
	return READ_ONCE(bpf->skel->bss->nr_uncounted);
}

/* @insns has bpf->setup.nr_packet_insns instructions. */
void lbr_bpf__set_packet_filter(struct lbr_bpf *bpf, const struct lbrsnap_packet_insn *insns)
{
	memcpy(bpf->skel->bss->packet_insns, insns, bpf->setup.nr_packet_insns * sizeof(*insns));
}

void lbr_bpf__set_page_map(struct lbr_bpf *bpf, const struct lbrsnap_page_map *map)
{
	bpf->skel->bss->page_map = *map;
}

void lbr_bpf__set_nft_layout(struct lbr_bpf *bpf, const struct lbrsnap_nft_layout *layout)
{
	bpf->skel->bss->nft_layout = *layout;
	bpf->knows_nft_layout = true;
}

int lbr_bpf__hook_hits_fd(const struct lbr_bpf *bpf)
{
	return bpf_map__fd(bpf->skel->maps.hook_hits);
}

int lbr_bpf__probe_program(const struct lbr_bpf *bpf)
{
	return bpf_program__fd(bpf->skel->progs.on_probe);
}

/* The probe at @addr is on an indirect call, whose target is word @regs_word of pt_regs. */
int lbr_bpf__watch_call(struct lbr_bpf *bpf, u64 addr, u32 regs_word)
{
	u32 key = addr;

	return bpf_map_update_elem(bpf_map__fd(bpf->skel->maps.call_regs), &key, &regs_word,
				   BPF_ANY);
}

/* Announce that the probes of @epoch are armed. Calls that begin from now on carry @epoch. */
void lbr_bpf__set_epoch(struct lbr_bpf *bpf, u32 epoch)
{
	WRITE_ONCE(bpf->skel->bss->probe_epoch, epoch);
}

/* The copy is not atomic, so call this only while no traced task can hit the watched check. */
void lbr_bpf__set_watch(struct lbr_bpf *bpf, const struct lbrsnap_watch *watch)
{
	bpf->skel->bss->watch = *watch;
}

int lbr_bpf__watch_program(const struct lbr_bpf *bpf, bool for_breakpoint)
{
	return bpf_program__fd(for_breakpoint ? bpf->skel->progs.on_breakpoint :
						bpf->skel->progs.on_watch);
}

int lbr_bpf__tick_program(const struct lbr_bpf *bpf)
{
	return bpf_program__fd(bpf->skel->progs.on_tick);
}

const struct lbrsnap_ticks *lbr_bpf__ticks(const struct lbr_bpf *bpf)
{
	return &bpf->skel->bss->ticks;
}
