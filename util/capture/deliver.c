// SPDX-License-Identifier: GPL-2.0
/* Puts snapshots and side band in time order, and turns each into what the recording holds. */
#include <errno.h>
#include <bpf/bpf.h>
#include <linux/kernel.h>
#include "args.h"
#include "recorder.h"
#include "trim.h"

/* Under the dispatcher, each system call becomes a target of its own when it first fails. */
static struct lbr_point *point_of(struct lbr_recorder *r, const struct lbrsnap_record *record)
{
	struct lbr_point *attached = r->targets.at[record->id], *point;

	if (!attached->constants.any_syscall)
		return attached;
	if (hashmap__find(&r->syscalls, record->syscall, &point))
		return point;
	point = lbr_points__of_syscall(&r->points, attached, record->syscall);
	if (!point || lbr_array__push(&r->targets, point))
		return attached;
	point->target.id = r->targets.nr - 1;
	lbr_writer__target(&r->writer, &point->target);
	hashmap__add(&r->syscalls, record->syscall, point);
	return point;
}

static int add_extras(struct lbr_recorder *r, struct lbr_point *point,
		      const struct lbrsnap_record *record, struct lbr_snapshot *snap)
{
	const struct lbrsnap_setup *setup = &r->bpf.setup;
	const void *start = record;
	int err = 0;

	if (setup->args_at) {
		point->dump = point->dump ?: lbr_btf__dumper(point->sig.btf, &r->args);
		if (!point->dump)
			return -ENOMEM;
		err = strbuf_setlen(&r->args, 0) ?:
		      lbr_args__print(&point->sig, &point->constants, start + setup->args_at,
				      point->dump, &r->args);
		snap->args = r->args.buf;
	}
	if (setup->user_at && !err) {
		snap->user_chain = start + setup->user_at;
		snap->nr_user = record->nr_user;
		err = strbuf_setlen(&r->user_stack, 0) ?:
		      lbr_sideband__name_frames(&r->sideband, snap, &r->user_stack);
		snap->user_stack = r->user_stack.buf;
	}
	return err;
}

/* Work out what to keep of a record that is unlike any recent one. */
static int trim(struct lbr_recorder *r, const struct lbr_point *point,
		const struct lbrsnap_record *record, struct lbr_trimmed *trimmed)
{
	struct lbr_snapshot snap = { .target = &point->target };
	struct branch_entry room[LBRSNAP_BRANCHES];
	int err = 0;

	for (u32 i = 0; !err && i < record->nr_branches; i++)
		err = lbr_recorder__learn_address(r, record->branches[i].from);
	for (u32 i = 0; !err && i < record->nr_frames; i++)
		err = lbr_recorder__learn_address(r, record->frames[i] - 1);
	trimmed->branches = r->meta.engine != LBR_ENGINE_LBR ? 0 :
		lbr_trim__branches(&r->ksyms, record, r->meta.depth, r->opts->raw, room, &snap);
	trimmed->frames = lbr_trim__chain(&r->ksyms, record, point->constants.hook_return);
	trimmed->wasted = snap.wasted;
	trimmed->flags = snap.flags;
	return err;
}

static int deliver_snapshot(struct lbr_recorder *r, const struct lbrsnap_record *record)
{
	u64 key = lbr_recent__key(&r->recent, record);
	struct lbr_trimmed *trimmed = lbr_recent__slot(&r->recent, key);
	bool known = trimmed->key == key, probed = r->meta.engine == LBR_ENGINE_PROBE;
	struct lbr_point *point = point_of(r, record);
	struct branch_entry branches[LBR_PROBE_BRANCHES];
	u64 chain[LBRSNAP_FRAMES];
	struct lbr_snapshot snap = {
		.target = &point->target,
		.time = r->newest,
		.retval = record->retval,
		.duration = record->duration,
		.key = record->key,
		.cpu = record->cpu,
		.pid = record->pid,
		.tid = record->tid,
		.flags = lbr_wanted__is_failure(&point->constants, record->retval) ?
			LBR_SNAP_FAILED : 0,
	};
	int err = known ? 0 : trim(r, point, record, trimmed);

	trimmed->key = key;
	memcpy(snap.comm, record->comm, sizeof(snap.comm));
	lbr_trimmed__apply(trimmed, record, branches, chain, &snap);
	if (probed)
		lbr_probes__branches(&r->probes, (const void *)record + r->bpf.setup.hits_at,
				     record->frame, branches, &snap);
	err = err ?: add_extras(r, point, record, &snap);

	/* Take the record back, but not from someone who is still using it. */
	if (snap.flags & (LBR_SNAP_NO_RECORD | LBR_SNAP_FOREIGN)) {
		r->nr_without_record++;
		if (record->flags & (LBRSNAP_NO_RECORD | LBRSNAP_ALONE))
			lbr_pmu__note_lost(&r->pmu, record->cpu);
	}
	if (snap.key)
		hashmap__add(&r->repeats, snap.key, 0);
	if (!known || probed)
		lbr_saver__snapshot(&r->saver, &snap);
	lbr_writer__snapshot(&r->writer, &snap);
	return err ?: r->saver.err;
}

static int deliver_symbol(struct lbr_recorder *r, union perf_event *event)
{
	const struct perf_record_ksymbol *sym = &event->ksymbol;

	lbr_sideband__write(&r->sideband, event);
	if ((sym->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) || !sym->len)
		return 0;
	lbr_recent__forget(&r->recent);
	lbr_saver__forget(&r->saver, sym->addr, sym->len);
	return lbr_ksyms__insert(&r->ksyms, sym->addr, sym->len, sym->name);
}

static int deliver_side_band(struct ordered_events *queue, struct ordered_event *queued)
{
	struct lbr_recorder *r = queue->data;
	union perf_event *event = queued->event;

	switch (event->header.type) {
	case PERF_RECORD_KSYMBOL:
		return deliver_symbol(r, event);
	case PERF_RECORD_TEXT_POKE:
		lbr_saver__poke_due(&r->saver, &event->text_poke);
		return 0;
	case PERF_RECORD_LOST:
		/* Pokes may be among them, so all text must be read again. */
		lbr_sideband__write(&r->sideband, event);
		r->side_band_lost += event->lost.lost;
		lbr_saver__refresh(&r->saver);
		return 0;
	default:
		lbr_sideband__write(&r->sideband, event);
		return 0;
	}
}

void lbr_recorder__init_queue(struct lbr_recorder *r)
{
	ordered_events__init(&r->queue, deliver_side_band, r);
	ordered_events__set_copy_on_queue(&r->queue, true);
	lbr_hash__init(&r->syscalls);
	lbr_hash__init(&r->repeats);
	lbr_hash__init(&r->nameless);
}

/*
 * Snapshots go straight from the ring, after the side band that is older. A
 * program reads the clock before it takes its place there. So if one from
 * another CPU has a later time and an earlier place, that time too is a moment
 * at which this program was running.
 */
int lbr_recorder__take_snapshot(void *recorder, void *data, size_t size __maybe_unused)
{
	const struct lbrsnap_record *record = data;
	struct lbr_recorder *r = recorder;
	int err = 0;

	r->newest = max_t(u64, r->newest, record->time);
	if (r->queue.nr_events && ordered_events__first_time(&r->queue) <= r->newest)
		err = ordered_events__flush_time(&r->queue, r->newest);
	return err ?: deliver_snapshot(r, record);
}

static int queue_side_band(union perf_event *event, u64 time, void *recorder)
{
	struct lbr_recorder *r = recorder;

	if (event->header.type == PERF_RECORD_TEXT_POKE)
		lbr_saver__poke_seen(&r->saver, &event->text_poke);
	return ordered_events__queue(&r->queue, event, time ?: 1, 0, NULL);
}

int lbr_recorder__queue_side_band(struct lbr_recorder *r)
{
	return lbr_sideband__drain(&r->sideband, queue_side_band, r);
}

/* For --summary: what the kernel has counted since last time, of paths that have been written. */
void lbr_recorder__write_repeats(struct lbr_recorder *r)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&r->repeats), entry, bucket) {
		struct lbrsnap_repeats now;

		if (bpf_map_lookup_elem(lbr_bpf__repeats_fd(&r->bpf), &entry->key, &now) ||
		    now.count == (u64)entry->value)
			continue;
		lbr_writer__repeats(&r->writer, entry->key, now.count - entry->value);
		r->nr_repeats += now.count - entry->value;
		entry->value = now.count;
	}
}
