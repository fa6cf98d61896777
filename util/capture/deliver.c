// SPDX-License-Identifier: GPL-2.0
/*
 * Turns raw events into the recording's snapshots: trims them, joins each delivery with its pending
 * events, has the text that they name saved, and writes them.
 */
#include <errno.h>
#include <bpf/bpf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/capture/engine/trim.h"
#include "lbrsnap/util/capture/host/lsm.h"
#include "lbrsnap/util/capture/host/sysctls.h"
#include "lbrsnap/util/capture/target/args.h"
#include "lbrsnap/util/errnos.h"
#include "lbrsnap/util/secrets.h"
#include "netfilter.h"
#include "objects/objects.h"
#include "packet.h"
#include "recorder.h"
#include "story/flow.h"
#include "user_frames.h"
#include "util/string2.h"

/* A run that has no use for payloads leaves them out, and then each reads as empty. */
static const union lbrsnap_payload *payload_of(const struct lbr_recorder *r,
					       const struct lbrsnap_raw_event *raw)
{
	static const union lbrsnap_payload empty;

	return r->bpf.setup.payload_at ? (const void *)raw + r->bpf.setup.payload_at : &empty;
}

/*
 * Does @lookup tell at which component of a path the error came? LBRSNAP_AT_START is also what a
 * finished lookup looks like, so it counts only in a permission check, such as inode_permission()
 * on the folder where the walk starts.
 */
static bool shows_component(struct lbr_recorder *r, const struct lbrsnap_raw_event *raw,
			    const struct lbrsnap_lookup *lookup)
{
	if (r->catalog.by_id.at[raw->id]->constants.job != LBRSNAP_JOB_ORIGIN)
		return false;
	if (lookup->place == LBRSNAP_AT_START)
		return strstr(lbr_catalog__identify(&r->catalog, raw)->target.name, "permission");
	return lookup->place != LBRSNAP_NO_LOOKUP;
}

/* Save where the newest path lookup with the delivered error stopped, if deep tracing saw one. */
static int save_lookup(struct lbr_recorder *r, const struct lbrsnap_raw_event *delivery)
{
	for (size_t i = r->conv.pending.taken.nr; i--;) {
		const struct lbrsnap_raw_event *raw = r->conv.pending.taken.at[i];
		const struct lbrsnap_lookup *lookup = &payload_of(r, raw)->lookup;

		if (raw->key == delivery->time && (s32)raw->retval == delivery->retval &&
		    shows_component(r, raw, lookup))
			return lbr_args__save_lookup(lookup,
				lbr_catalog__identify(&r->catalog, raw)->target.addr,
				&r->conv.saved);
	}
	return 0;
}

static int save_namespaces(struct lbr_recorder *r, const struct lbr_point *point,
			   const struct lbrsnap_raw_event *raw)
{
	const struct lbrsnap_packet *packet = &payload_of(r, raw)->packet;
	struct lbr_namespaces saved = { .nested_caps = raw->namespaces.nested_caps };
	bool is_drop = point->constants.job == LBRSNAP_JOB_DROP;

	if (point->target.channel == LBR_CHANNEL_WAIT)
		return 0;
	if ((is_drop ? packet->netns : raw->namespaces.net) != r->conv.own_net)
		saved.foreign |= 1 << LBR_NAMESPACE_NET;
	if (!is_drop && raw->namespaces.ipc != r->conv.own_ipc)
		saved.foreign |= 1 << LBR_NAMESPACE_IPC;
	if (!saved.foreign && !saved.nested_caps)
		return 0;
	return lbr_saved__add(&r->conv.saved, LBR_PIECE_NAMESPACES, 0, &saved, sizeof(saved));
}

static int add_extras(struct lbr_recorder *r, struct lbr_point *point,
		      const struct lbrsnap_raw_event *raw, struct lbr_snapshot *snap)
{
	const struct lbrsnap_setup *setup = &r->bpf.setup;
	struct strbuf *saved = &r->conv.saved;
	const void *start = raw;
	int err = 0;

	saved->len = 0;
	if (setup->args_at && point->constants.job == LBRSNAP_JOB_TARGET) {
		point->dump = lbr_points__dumper(&r->points, point->sig.btf, &r->conv.args);
		if (!point->dump)
			return -ENOMEM;
		point->keeps_payloads = r->conv.keeps_payloads;
		err = strbuf_setlen(&r->conv.args, 0);
		if (!err)
			err = lbr_args__print(point, start + setup->args_at, &r->conv.args);
		if (!err)
			err = lbr_args__save(point, start + setup->args_at, saved);
		snap->args = r->conv.args.buf;
		if (!err && point->constants.has_fields)
			err = lbr_args__save_fields(point, start + setup->fields_at, saved);
		if (!err)
			err = save_lookup(r, raw);
	}
	if (setup->seen_at && !err && point->target.channel != LBR_CHANNEL_WAIT)
		err = lbr_watcher__save(&r->probing.watcher, start + setup->seen_at, saved);
	if (!err)
		err = save_namespaces(r, point, raw);
	if (setup->flow_at && !err)
		err = lbr_facts__save(&r->conv.facts, saved);
	snap->saved = saved->buf;
	snap->saved_size = saved->len;
	if (setup->user_at && !err) {
		snap->user_chain = start + setup->user_at;
		snap->nr_user = raw->nr_user;
		err = strbuf_setlen(&r->conv.user_stack, 0) ?:
		      lbr_user_frames__name(&r->sideband, snap, false, &r->conv.user_stack);
		snap->user_stack = r->conv.user_stack.buf;
	}
	return err;
}

/* Save what a report needs for the values at a check: the sysctls, and the security hooks. */
static int save_check_values(struct lbr_recorder *r, const struct lbr_snapshot *snap)
{
	bool is_event = snap->target->channel == LBR_CHANNEL_DROP ||
			snap->target->channel == LBR_CHANNEL_EVENT ||
			snap->target->channel == LBR_CHANNEL_SIGNAL;

	if (!(snap->flags & LBR_SNAP_FAILED) && !snap->message && !is_event)
		return 0;
	if (r->opts->args)
		lbr_text_saver__security_hooks(&r->text.saver, snap);
	if (!r->conv.sysctls)
		r->conv.sysctls = lbr_sysctls__new(&r->bpf.kmem, &r->text.ksyms,
						   lbr_btfs__get(&r->points.btfs, NULL),
						   &r->output.writer, r->bpf.sysctl_written_at);
	if (!r->conv.sysctls)
		return -ENOMEM;
	return lbr_sysctls__save(r->conv.sysctls, &r->text.saver.text, snap);
}

/* Work out which branches and frames to keep, for a raw event that the trim cache lacks. */
static void trim(struct lbr_recorder *r, const struct lbr_point *point,
		 const struct lbrsnap_raw_event *raw, struct lbr_trimmed *trimmed)
{
	struct lbr_snapshot snap = { .target = &point->target };
	struct branch_entry room[LBRSNAP_BRANCHES];
	bool untrimmed = r->opts->raw && !(raw->flags & LBRSNAP_PENDING);

	trimmed->branches = !r->bpf.setup.use_lbr || point->constants.use_probes ? 0 :
		lbr_trim__branches(&r->text.ksyms, raw, r->meta.depth, untrimmed, room, &snap);
	trimmed->frames = lbr_trim__chain(&r->text.ksyms, raw, point->after_site);
	trimmed->wasted = snap.wasted;
	trimmed->flags = snap.flags;
}

/* The most that restore_callers() adds to a call chain. */
#define RESTORED_FRAMES 2

/* A snapshot, and room for what it points to. */
struct converted {
	struct lbr_snapshot	snap;
	struct branch_entry	branches[LBR_PROBE_BRANCHES];
	u64			chain[RESTORED_FRAMES + LBRSNAP_DEEP_FRAMES];
	char			message[2 * LBRSNAP_TEXT];
	bool			is_new;		/* so its text may not have been saved */
};

/* The kernel may quote an option that it does not know, with its value. */
static int add_message(const struct lbr_recorder *r, const struct lbrsnap_raw_event *raw,
		       struct converted *c)
{
	const char *text = payload_of(r, raw)->text;
	struct strbuf masked = STRBUF_INIT;
	int err;

	if (!*text || r->conv.keeps_payloads) {
		c->snap.message = *text ? text : NULL;
		return 0;
	}
	err = lbr_secret__mask(text, strlen(text), &masked);
	scnprintf(c->message, sizeof(c->message), "%s", masked.buf);
	c->snap.message = c->message;
	strbuf_release(&masked);
	return err;
}

static void push_caller(struct converted *c, u64 return_addr)
{
	u64 *head = c->chain + (c->snap.chain - c->chain) - 1;

	*head = return_addr;
	c->snap.chain = head;
	c->snap.nr_chain++;
}

/*
 * Add the frames that the call chain lacks. The frame pointer unwinder skips a traced function's
 * caller. And a snapshot at the exit of x64_sys_call() stands for one at the exit of the system
 * call's handler, whose caller x64_sys_call() was.
 */
static void restore_callers(const struct lbr_recorder *r, const struct lbr_point *point,
			    const struct lbrsnap_raw_event *raw, struct converted *c)
{
	if (r->bpf.setup.frame_pointers &&
	    lbr_ksyms__role(&r->text.ksyms, raw->caller - 1) == LBR_ROLE_PLAIN &&
	    (!c->snap.nr_chain || c->snap.chain[0] != raw->caller))
		push_caller(c, raw->caller);
	if (point->returns_to)
		push_caller(c, point->returns_to);
}

/*
 * Turn the probes' hits into branches. A drop has hits only if it came within a probed function,
 * and they begin at that function's entry.
 */
static void add_probed(struct lbr_recorder *r, const struct lbr_point *point,
		       const struct lbrsnap_raw_event *raw, struct converted *c)
{
	const struct lbrsnap_hits *hits = (const void *)raw + r->bpf.setup.hits_at;
	bool is_drop = point->constants.job == LBRSNAP_JOB_DROP;

	if (is_drop && !hits->nr)
		return;
	lbr_probes__branches(&r->probes, hits, is_drop ? hits->owner : raw->frame, c->branches,
			     &c->snap);
	/* A probe that was skipped would read as a branch that was not taken. */
	if (lbr_missed_hooks__of_kprobes(&r->missed, raw, hits->since)) {
		c->snap.flags = (c->snap.flags & ~LBR_SNAP_WHOLE) | LBR_SNAP_GAP;
		c->snap.nr_branches = 0;
		r->totals.nr_missed++;
	}
	c->snap.flags |= LBR_SNAP_PROBED;
	c->is_new = true;
}

static int convert(struct lbr_recorder *r, const struct lbr_point *point,
		   const struct lbrsnap_raw_event *raw, struct converted *c)
{
	struct lbr_trimmed *trimmed;

	trimmed = lbr_trim_cache__find(&r->conv.trim_cache, raw, point->target.id, &c->is_new);
	if (!trimmed)
		return -ENOMEM;
	c->snap = (struct lbr_snapshot){
		.target = &point->target,
		.time = raw->time,
		.retval = raw->retval,
		.duration = raw->duration,
		.cpu = raw->cpu,
		.pid = raw->pid,
		.tid = raw->tid,
	};
	memcpy(c->snap.comm, raw->comm, sizeof(c->snap.comm));
	if (c->is_new)
		trim(r, point, raw, trimmed);
	lbr_trimmed__apply(trimmed, raw, c->branches, c->chain + RESTORED_FRAMES, &c->snap);
	restore_callers(r, point, raw, c);
	if (point->constants.use_probes)
		add_probed(r, point, raw, c);
	return 0;
}

/* BPF tested only the low 32 bits for an errno. Test again, by the function's real type. */
static bool read_error(const struct lbr_point *point, s64 *retval)
{
	if (point->target.returns == LBR_RETURNS_INT)
		*retval = (s32)*retval;
	return point->target.returns != LBR_RETURNS_VOID && lbr_is_errno(*retval);
}

/* Convert the delivery's pending events into the snapshots @below, which point into @room. */
static int convert_pending(struct lbr_recorder *r, struct converted *room,
			   struct lbr_snapshot *below, u32 *nr)
{
	lbr_array__for_each(&r->conv.pending.taken, at) {
		const struct lbrsnap_raw_event *raw = *at;
		const struct lbr_point *point = lbr_catalog__identify(&r->catalog, raw);
		bool logs = point->target.channel == LBR_CHANNEL_LOG;
		struct converted *c = &room[*nr];
		s64 retval = raw->retval;
		int err;

		if (!logs && !read_error(point, &retval))
			continue;
		err = convert(r, point, raw, c);
		if (err)
			return err;
		c->snap.retval = retval;
		if (!logs)
			c->snap.flags |= LBR_SNAP_FAILED;
		else
			err = add_message(r, raw, c);
		if (!err && c->is_new) {
			lbr_text_saver__pending(&r->text.saver, &c->snap);
			err = save_check_values(r, &c->snap);
		}
		if (err)
			return err;
		below[(*nr)++] = c->snap;
	}
	return 0;
}

static void mark_missed(struct lbr_recorder *r, struct lbr_snapshot *snap)
{
	snap->flags |= LBR_SNAP_INCOMPLETE;
	r->totals.nr_missed++;
}

static void describe_delivery(struct lbr_recorder *r, const struct lbr_point *point,
			      const struct lbrsnap_raw_event *raw, struct lbr_snapshot *snap)
{
	snap->time = r->conv.newest;
	snap->key = raw->key;
	if (lbr_call_filter__is_failure(&point->constants, raw->retval))
		snap->flags |= LBR_SNAP_FAILED;
	if (raw->flags & LBRSNAP_INCOMPLETE)
		snap->flags |= LBR_SNAP_INCOMPLETE;
	else if (raw->since && lbr_missed_hooks__of_hooks(&r->missed, raw))
		mark_missed(r, snap);
	if (raw->flags & LBRSNAP_REPEAT)
		snap->flags |= LBR_SNAP_REPEAT;
	if (raw->flags & LBRSNAP_BY_LOADER)
		snap->flags |= LBR_SNAP_BY_LOADER;
	if (r->bpf.setup.evidence)
		snap->calls = raw->calls;
	if (point->constants.job == LBRSNAP_JOB_DROP) {
		const struct lbrsnap_packet *packet = &payload_of(r, raw)->packet;

		lbr_packet__describe(packet, r->conv.packet, sizeof(r->conv.packet));
		lbr_netfilter__describe(&r->points, &r->bpf, packet, snap, r->conv.packet,
					sizeof(r->conv.packet));
		snap->packet = r->conv.packet;
		/* To a verdict, the reason is what an error is to a call. */
		snap->retval = raw->request;
	}

	/* Reopen this CPU's LBR event if it stopped, or if we are its only user. */
	if (snap->flags & (LBR_SNAP_NO_LBR | LBR_SNAP_FOREIGN)) {
		r->totals.nr_without_branches++;
		if (raw->flags & (LBRSNAP_LBR_OFF | LBRSNAP_ALONE))
			lbr_pmu__note_lost(&r->pmu, raw->cpu);
	}
}

/*
 * Describe a signal, a wait, a refused file or a socket. For a signal or a wait, this may also
 * change the snapshot's result and drop its pending events.
 */
static void find_facts(struct lbr_recorder *r, const struct lbr_point *point,
		       const struct lbrsnap_raw_event *raw, struct lbr_snapshot *snap)
{
	const struct lbrsnap_flow *flow = lbr_story__flow(&r->story, raw);
	const struct lbrsnap_packet *packet = &payload_of(r, raw)->packet;
	enum lbr_channel channel = point->target.channel;
	struct lbr_facts *facts = &r->conv.facts;

	lbr_facts__reset(facts);
	if (channel == LBR_CHANNEL_SIGNAL) {
		lbr_story__describe_signal(&r->story, raw, snap, facts);
	} else if (channel == LBR_CHANNEL_WAIT) {
		lbr_story__describe_wait(&r->story, raw, snap, facts);
	} else {
		if (raw->flags & LBRSNAP_HAS_OBJECTS)
			lbr_objects__describe(&r->story, raw, point->target.syscall, facts);
		facts->ties.flow = flow->id;
		if (channel == LBR_CHANNEL_SOCKET ||
		    (channel == LBR_CHANNEL_RETURN && r->opts->args))
			lbr_flow__describe(flow, facts);
	}
	if (channel == LBR_CHANNEL_DROP && !strcmp(point->target.request ?: "", "NO_SOCKET"))
		lbr_facts__add(facts, "The port is closed: no socket listens there.\n");
	if (channel == LBR_CHANNEL_DROP && packet->by_netfilter)
		lbr_nft_rules__describe(&r->story.rules, &r->points,
					lbr_story__of(&r->story, raw), facts);
}

static int write_snapshot(struct lbr_recorder *r, struct lbr_point *point,
			  const struct lbrsnap_raw_event *raw, struct lbr_snapshot *below,
			  u32 nr_below)
{
	bool has_path = point->constants.any_syscall && point->target.channel == LBR_CHANNEL_RETURN;
	struct converted c;
	int err = convert(r, point, raw, &c);

	if (err)
		return err;
	describe_delivery(r, point, raw, &c.snap);
	c.snap.below = below;
	c.snap.nr_below = nr_below;
	if (r->bpf.setup.flow_at)
		find_facts(r, point, raw, &c.snap);
	err = add_extras(r, point, raw, &c.snap);
	if (!err && point->constants.job == LBRSNAP_JOB_NETLINK)
		err = add_message(r, raw, &c);
	if (!err)
		err = lbr_tracer__add_calls(&r->tracer, raw, &c.snap, below);
	if (err)
		return err;
	if (c.snap.nr_below && point->target.channel != LBR_CHANNEL_RETURN)
		c.snap.rank = lbr_pending__rank(&r->conv.pending, raw);
	if (c.is_new) {
		lbr_text_saver__snapshot(&r->text.saver, &c.snap);
		err = save_check_values(r, &c.snap);
	}
	lbr_writer__snapshot(&r->output.writer, &c.snap);
	if (r->bpf.setup.evidence)
		lbr_followups__failure(&r->followups, &c.snap,
				       has_path ? payload_of(r, raw)->text : NULL);
	return err ?: r->text.saver.err;
}

static int write_with_pending(struct lbr_recorder *r, struct lbr_point *point,
			      const struct lbrsnap_raw_event *raw)
{
	struct lbr_snapshot below[LBR_MAX_BELOW];
	struct converted *room;
	int err = lbr_pending__take(&r->conv.pending, raw);
	u32 nr = 0;

	if (err)
		return err;
	room = malloc((r->conv.pending.taken.nr + 1) * sizeof(*room));
	if (!room)
		return -ENOMEM;
	err = convert_pending(r, room, below, &nr);
	if (!err)
		err = write_snapshot(r, point, raw, below, nr);
	free(room);
	return err;
}

static int write_wait(struct lbr_recorder *r, const struct lbrsnap_raw_event *raw)
{
	const struct lbrsnap_wait *wait = &lbr_story__of(&r->story, raw)->wait;
	struct lbr_point *point =
		lbr_catalog__identify_wait(&r->catalog, raw, wait->is_asleep, wait->is_compat);
	struct lbrsnap_raw_event *copy;
	int err;

	if (!point)
		return 0;
	copy = lbr_story__copy_wait(&r->story, raw);
	err = copy ? write_snapshot(r, point, copy, NULL, 0) : -ENOMEM;
	free(copy);
	return err;
}

/* TCP discards packets in the course of its work, and says so with these reasons. */
static bool is_everyday_drop(const struct lbr_recorder *r, const struct lbr_point *point)
{
	static const char *const reasons[] = {
		"NOT_SPECIFIED", "QUEUE_PURGE", "SOCKET_CLOSE", "TCP_CLOSE", "TCP_RESET", "TCP_FLAGS",
		"TCP_OLD_*", "TCP_TOO_OLD_*", "TCP_OF*", "TCP_INVALID_*", "TCP_ABORT_*",
		"TCP_RFC7323_*", "TCP_ZEROWINDOW", "TCP_OVERWINDOW", "TCP_ACK_UNSENT_DATA",
	};

	if (point->target.channel != LBR_CHANNEL_DROP || r->opts->drops)
		return false;
	for (size_t i = 0; point->target.request && i < ARRAY_SIZE(reasons); i++) {
		if (strglobmatch(point->target.request, reasons[i]))
			return true;
	}
	return false;
}

/* A call that was interrupted after a long sleep is both a wait and a failure. */
static int write_delivery(struct lbr_recorder *r, const struct lbrsnap_raw_event *raw)
{
	struct lbr_point *point;
	int err;

	/* With --args, the user agrees to store the command's data, but not its daemons'. */
	r->conv.keeps_payloads =
		lbr_options__keep_payloads(r->opts) && !(raw->flags & LBRSNAP_OF_DAEMON);
	if (raw->flags & LBRSNAP_WAITED) {
		err = write_wait(r, raw);
		if (err || lbr_story__of(&r->story, raw)->wait.is_asleep ||
		    !lbr_is_errno(raw->retval))
			return err;
	}
	point = lbr_catalog__identify(&r->catalog, raw);
	if (is_everyday_drop(r, point))
		return 0;
	return r->conv.pending.waiting.nr ? write_with_pending(r, point, raw) :
					  write_snapshot(r, point, raw, NULL, 0);
}

static void take_task_event(struct lbr_recorder *r, const struct lbrsnap_raw_event *raw)
{
	lbr_story__write_task_event(&r->story, raw);
	if (lbr_story__of(&r->story, raw)->task_event.kind == LBRSNAP_WAS_FOLLOWED)
		lbr_tracer__follow_tasks(&r->tracer);
}

static int deliver_event(struct lbr_recorder *r, const struct lbrsnap_raw_event *raw)
{
	if (raw->flags & LBRSNAP_PENDING)
		return lbr_pending__add(&r->conv.pending, raw, r->bpf.setup.event_size);
	if (r->text.saver.replacements.is_stale)
		lbr_text_saver__follow_replacements(&r->text.saver);
	/* A hit in the trim cache would skip reading the sysctls again. */
	if (lbr_sysctls__may_have_changed(r->conv.sysctls))
		lbr_trim_cache__forget(&r->conv.trim_cache);
	if (raw->flags & LBRSNAP_RECOVERED)
		lbr_followups__recovery(&r->followups, raw, payload_of(r, raw)->text);
	else if (raw->flags & LBRSNAP_COMPLAINT)
		lbr_followups__complaint(&r->followups, raw, payload_of(r, raw)->text);
	else if (raw->flags & LBRSNAP_TASK_EVENT)
		take_task_event(r, raw);
	else
		return write_delivery(r, raw);
	return 0;
}

/* Empty the caches of addresses, and for a new file those of what has been written. */
static void on_text_changed(const struct lbr_text_change *change, void *recorder)
{
	struct lbr_recorder *r = recorder;

	lbr_trim_cache__forget(&r->conv.trim_cache);
	lbr_catalog__follow_text(&r->catalog, change);
	lbr_tracer__follow_text(&r->tracer, change);
	if (!change->is_new_file)
		return;
	lbr_followups__forget(&r->followups);
	lbr_sysctls__free(r->conv.sysctls);
	r->conv.sysctls = NULL;
}

void lbr_recorder__init_converter(struct lbr_recorder *r)
{
	lbr_live_text__listen(&r->text, on_text_changed, r);
	r->conv.facts.hides_paths = r->opts->args_given && !r->opts->args;
	r->conv.own_net = lbr_sysctls__own_namespace(LBR_NAMESPACE_NET);
	r->conv.own_ipc = lbr_sysctls__own_namespace(LBR_NAMESPACE_IPC);
}

void lbr_recorder__exit_converter(struct lbr_recorder *r)
{
	lbr_pending__exit(&r->conv.pending);
	lbr_trim_cache__exit(&r->conv.trim_cache);
	lbr_sysctls__free(r->conv.sysctls);
	strbuf_release(&r->conv.saved);
	strbuf_release(&r->conv.args);
	strbuf_release(&r->conv.facts.text);
	strbuf_release(&r->conv.facts.reason);
	strbuf_release(&r->conv.user_stack);
}

/*
 * The backlog's callback. The side band that is older than @raw is written first.
 *
 * Times in the file never go back. A program reads the clock before it reserves room in a ring, so
 * its event can arrive after a later one. It then gets that later time, at which this program was
 * still running.
 */
int lbr_recorder__take_snapshot(const struct lbrsnap_raw_event *raw, void *recorder)
{
	struct lbr_recorder *r = recorder;

	if ((raw->flags & LBRSNAP_KEYED) && lbr_output__is_for_next(&r->output, raw->key))
		return 1;
	r->conv.newest = max_t(u64, r->conv.newest, raw->time);
	return lbr_live_text__advance(&r->text, r->conv.newest) ?: deliver_event(r, raw);
}
