// SPDX-License-Identifier: GPL-2.0
/* Moves the repeats that the kernel has counted or held (bpf_skel/repeats.h) into the recording. */
#include <errno.h>
#include <bpf/bpf.h>
#include <linux/time64.h>
#include "recorder.h"

static void write_entry(struct lbr_recorder *r, int fd, const struct lbrsnap_repeat *repeat)
{
	struct lbr_counted counted = {
		.key = repeat->key, .time = (u64)repeat->second * NSEC_PER_SEC, .pid = repeat->pid,
	};

	if (bpf_map_lookup_and_delete_elem(fd, repeat, &counted.count) || !counted.count)
		return;
	memcpy(counted.comm, repeat->comm, sizeof(counted.comm));
	lbr_writer__counted(&r->output.writer, &counted);
	r->totals.nr_repeats += counted.count;
}

/*
 * Write the counts for the seconds that ended at least a second before the time @before. BPF no
 * longer adds to those, and the snapshots that they refer to have been written.
 */
void lbr_recorder__write_repeats(struct lbr_recorder *r, u64 before)
{
	LBR_ARRAY(struct lbrsnap_repeat) over = {};
	int fd = lbr_bpf__repeats_fd(&r->bpf);
	struct lbrsnap_repeat repeat;

	/* To delete while walking would start the walk again. */
	for (const void *last = NULL; !bpf_map_get_next_key(fd, last, &repeat); last = &repeat) {
		if (repeat.second + 1ULL >= before / NSEC_PER_SEC ||
		    lbr_output__is_for_next(&r->output, repeat.key))
			continue;
		if (lbr_array__push(&over, repeat))
			break;
	}
	lbr_array__for_each(&over, entry)
		write_entry(r, fd, entry);
	lbr_array__free(&over);
}

/*
 * Count no more floods, and write the failures that are still held, for threads that have not
 * ended. Call it when the rings have been emptied. Returns 0 or a negative errno.
 */
int lbr_recorder__end_floods(struct lbr_recorder *r)
{
	int fd = lbr_bpf__held_repeats_fd(&r->bpf), err = 0;
	struct lbrsnap_raw_event *held;

	if (!r->bpf.setup.counts_floods)
		return 0;
	held = malloc(r->bpf.setup.event_size);
	if (!held)
		return -ENOMEM;
	lbr_bpf__stop_counting_floods(&r->bpf);
	for (u32 slot = 0; !err && slot < LBRSNAP_FLOODS; slot++) {
		if (bpf_map_lookup_elem(fd, &slot, held) || !held->time)
			continue;
		err = lbr_recorder__take_snapshot(held, r);
		held->time = 0;
		bpf_map_update_elem(fd, &slot, held, BPF_ANY);
	}
	free(held);
	return err;
}
