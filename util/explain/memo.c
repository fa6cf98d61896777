// SPDX-License-Identifier: GPL-2.0
/*
 * To explain a snapshot takes a thousand times as long as to read it, so explanations are cached.
 * There are three keys, each more costly to build and shared by more snapshots:
 *
 * - The branch stack. Most stacks of one failure differ only in entries far older than the check.
 *   So if no view will show the path, the key ends a few entries past the check.
 * - The sequence: the stack without the entries that an interrupt has put there.
 * - The path. It is only known after the search, so this key saves memory and not time.
 *
 * All begin with the call: its target, result and call chain. Addresses in keys are relative to
 * _text, so that recordings from other boots of one build find the same explanations. A hit is only
 * used if the code on its path is still the same.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/effects.h"
#include "calls/decide.h"
#include "causes.h"

/* A key holds this many entries older than the check, as they help to place the newer ones. */
#define MARGIN		3
/* The newest entries of a branch stack are looked up at every multiple of this length. */
#define STRIDE		4
/* About 128 MB. Past this, the first two keys are forgotten, and snapshots are explained again. */
#define MAX_KEY_WORDS	(16 << 20)

void lbr_memo__init(struct lbr_memo *memo)
{
	lbr_keymap__init(&memo->targets);
	lbr_keymap__init(&memo->stacks);
	lbr_keymap__init(&memo->sequences);
	lbr_keymap__init(&memo->paths);
}

void lbr_memo__exit(struct lbr_memo *memo)
{
	lbr_keymap__exit(&memo->targets);
	lbr_keymap__exit(&memo->stacks);
	lbr_keymap__exit(&memo->sequences);
	lbr_keymap__exit(&memo->paths);
	lbr_key__exit(&memo->key);
}

static struct lbr_key *key_of(const struct lbr_input *input)
{
	return &input->report->memo.key;
}

static void add_word(const struct lbr_input *input, u64 word)
{
	lbr_key__add(key_of(input), word);
}

static void add_address(const struct lbr_input *input, u64 addr)
{
	add_word(input, addr ? addr - input->recording.meta.text : ~0ULL);
}

/*
 * Must @input not share explanations with other inputs? A single snapshot can only be shown beside
 * a path from its own recording, and without a build id the kernels may differ.
 */
static bool must_keep_apart(const struct lbr_input *input)
{
	return input->report->detail == LBR_DETAIL_SNAPSHOTS || !*input->recording.meta.build_id;
}

/* The first target equivalent to @target, in any recording of this kernel with these settings. */
static const void *first_alike(const struct lbr_input *input, const struct lbr_target *target)
{
	struct lbr_keymap *targets = &input->report->memo.targets;
	const struct lbr_meta *meta = &input->recording.meta;
	struct lbr_key key = {};
	const void *first;

	lbr_key__add(&key, must_keep_apart(input) ? input->number + 1 : 0);
	lbr_key__add_string(&key, meta->build_id);
	lbr_key__add(&key, meta->deep << 8 | meta->engine);
	lbr_key__add(&key, meta->filter);
	lbr_key__add(&key, target->hook << 16 | target->returns << 8 | target->channel);
	lbr_key__add(&key, target->addr ? target->addr - meta->text : 0);
	lbr_key__add_string(&key, target->name);
	lbr_key__add_string(&key, target->syscall);
	lbr_key__add_string(&key, target->request);
	first = lbr_keymap__find(targets, &key);
	if (!first)
		lbr_keymap__set(targets, &key, (void *)target);
	lbr_key__exit(&key);
	return first ?: target;
}

/* Adds the identity of @target to the key. If memory runs out here, less is shared, no more. */
static void add_target(struct lbr_input *input, const struct lbr_target *target)
{
	const void *first;

	if (!hashmap__find(&input->alike_targets, target, &first)) {
		first = first_alike(input, target);
		hashmap__add(&input->alike_targets, target, first);
	}
	add_word(input, (uintptr_t)first);
}

/* What a verdict depends on besides the branches. */
static void add_call(struct lbr_input *input, const struct lbr_snapshot *snap)
{
	const u16 irrelevant = LBR_SNAP_SHORT | LBR_SNAP_RAW | LBR_SNAP_BY_LOADER;

	add_target(input, snap->target);
	add_word(input, (u64)snap->nr_chain << 32 | !!snap->duration << 16 |
			(snap->flags & ~irrelevant));
	add_word(input, snap->flags & LBR_SNAP_FAILED ? snap->retval : 0);
	for (u32 i = 0; i < snap->nr_chain; i++)
		add_address(input, snap->chain[i]);
}

static void add_branches(const struct lbr_input *input, const struct lbr_snapshot *snap, u32 first,
			 u32 end)
{
	for (u32 i = first; i < end; i++) {
		add_address(input, snap->branches[i].from);
		add_address(input, snap->branches[i].to);
	}
}

/* Tells the key of a whole branch stack from the key of a longer stack's newest entries. */
static void add_ending(const struct lbr_input *input, const struct lbr_snapshot *snap)
{
	add_word(input, (u64)snap->nr_branches << 16 | (snap->flags & LBR_SNAP_SHORT));
}

static u64 skipped_entries(const struct lbr_snapshot *snap)
{
	return snap->flags & LBR_SNAP_RAW ? snap->wasted + 1 : 0;
}

static void add_branch_stack(const struct lbr_input *input, const struct lbr_snapshot *snap)
{
	add_word(input, skipped_entries(snap));
	add_ending(input, snap);
	add_branches(input, snap, 0, snap->nr_branches);
}

static void add_call_record(const struct lbr_input *input, const struct lbr_snapshot *snap)
{
	const struct lbr_piece *breakpoints = lbr_saved__find(snap, LBR_PIECE_BREAKPOINTS);
	u64 arg;

	add_word(input, breakpoints ? breakpoints->size : 0);
	for (u32 i = 0; breakpoints && i < breakpoints->size / sizeof(u64); i++)
		add_word(input, breakpoints->data[i]);
	add_word(input, snap->called.nr);
	for (u32 i = 0; i < snap->called.nr; i++) {
		add_word(input, snap->called.at[i].callee << 8 | snap->called.at[i].flags);
		add_word(input, snap->called.at[i].returns_to);
	}
	for (int i = 0; snap->called.nr && i < LBR_NR_ARG_REGS; i++) {
		if (lbr_snapshot__small_arg(snap, i, &arg)) {
			add_word(input, i);
			add_word(input, arg);
		}
	}
}

/*
 * Starts a key with all that an error chain depends on besides the snapshot's own branches: the
 * call, the state of the hooks, the snapshots from inside the call, and their text.
 */
static void begin_key(struct lbr_input *input, const struct lbr_snapshot *snap)
{
	const struct lbr_recording *rec = &input->recording;

	lbr_key__reset(key_of(input));
	add_call(input, snap);
	add_word(input, (u64)snap->rank << 32 | snap->nr_below);
	add_word(input, rec->nr_dropped_hooks);
	/* If not every origin could be hooked, each rerun hooks different ones. */
	add_word(input, rec->meta.nr_unhooked ? rec->nr_runs + 1 : 0);
	lbr_key__add_string(key_of(input), snap->message);
	add_call_record(input, snap);
	if (snap->nr_below || snap->called.nr)
		add_word(input, (u64)input->number << 32 | rec->text.generation);
	for (u32 i = 0; i < snap->nr_below; i++) {
		add_call(input, &snap->below[i]);
		add_branch_stack(input, &snap->below[i]);
		add_word(input, snap->below[i].span.call << 16 | snap->below[i].span.end);
		lbr_key__add_string(key_of(input), snap->below[i].message);
	}
}

/*
 * Does @func have the same code as @cfg? Absolute addresses in instructions differ between boots.
 * So if a build id guarantees the rest, only compare what the kernel patches at run time: whole
 * jumps and calls, and the first byte of other instructions.
 */
static bool is_same_code(const struct lbr_cfg *cfg, const struct lbr_func *func)
{
	const struct lbr_func *known = cfg->func;
	bool has_build_id = !known->module || known->build_id;

	if (func == known)
		return true;
	if (!func || !func->bytes || func->size != known->size || func->probed != known->probed ||
	    func->nr_unprobed != known->nr_unprobed ||
	    func->specials_known != known->specials_known || strcmp(func->name, known->name) ||
	    strcmp(func->build_id ?: "", known->build_id ?: ""))
		return false;
	for (const struct lbr_insn *insn = cfg->insns; insn < cfg->insns + cfg->nr_hot; insn++) {
		u64 offset = insn->addr - known->start;
		bool is_whole = !insn->hook && (insn->flow != LBR_FLOW_NEXT || !has_build_id);

		if (memcmp(func->bytes + offset, known->bytes + offset, is_whole ? insn->len : 1))
			return false;
	}
	return true;
}

/* The function in @input that corresponds to @addr in the recording of @expl. */
static const struct lbr_func *counterpart(const struct lbr_input *input,
					  const struct lbr_explanation *expl, u64 addr)
{
	const struct lbr_recording *rec = &input->recording;

	return lbr_text__find(&rec->text, addr - expl->input->recording.meta.text + rec->meta.text);
}

/* Does @input have the code of @cfg? A match is cached until some text is replaced. */
static bool has_code(struct lbr_input *input, const struct lbr_explanation *expl,
		     const struct lbr_cfg *cfg)
{
	long now = input->recording.text.generation, then;

	if (hashmap__find(&input->alike_code, cfg, &then) && then == now)
		return true;
	if (!is_same_code(cfg, counterpart(input, expl, cfg->func->start)))
		return false;
	hashmap__set(&input->alike_code, cfg, now, NULL, NULL);
	return true;
}

/* The search stepped over the callee at @step. Does @input now have the code to enter it? */
static bool has_gained_text(const struct lbr_input *input, const struct lbr_explanation *expl,
			    const struct lbr_step *step)
{
	const struct lbr_func *callee;

	if (!step->opaque || !step->callee || step->older)
		return false;
	callee = counterpart(input, expl, step->callee);
	if (!callee || !callee->bytes || lbr_role__is_tracing(callee->role))
		return false;
	return callee->probed || !lbr_engine__uses_probes(input->recording.meta.engine);
}

/* Does the current text of @input hold all the code on the path and the candidates of @expl? */
static bool has_all_code(struct lbr_input *input, const struct lbr_explanation *expl)
{
	const struct lbr_cfg *last = NULL;

	lbr_array__for_each(&expl->verdict.path.steps, step) {
		if (step->cfg != last && !has_code(input, expl, step->cfg))
			return false;
		last = step->cfg;
	}
	lbr_array__for_each(&expl->verdict.candidates, site) {
		if (!has_code(input, expl, site->cfg))
			return false;
	}
	return !expl->verdict.headline.cfg || has_code(input, expl, expl->verdict.headline.cfg);
}

static void mark_checked(struct lbr_explanation *expl, const struct lbr_input *input)
{
	expl->is_borrowed |= input != expl->input;
	expl->checked_in = input;
	expl->checked_at = input->recording.text.nr_changes;
}

/* Would the snapshot of @expl get the same verdict from the text of @input? */
static bool still_holds(struct lbr_explanation *expl, struct lbr_input *input)
{
	const struct lbr_verdict *verdict = &expl->verdict;
	bool is_exact = lbr_verdict__kind(verdict) == LBR_EXACT;

	if (expl->checked_in == input && expl->checked_at == input->recording.text.nr_changes)
		return true;
	/* A verdict that names no code may be due to text that has since been added or removed. */
	if (!verdict->path.steps.nr && !verdict->candidates.nr && !verdict->headline.cfg)
		return false;
	if (lbr_verdict__has(verdict, LBR_DOUBT_REPLACED) || !has_all_code(input, expl))
		return false;
	lbr_array__for_each(&verdict->path.steps, step) {
		if (!is_exact && has_gained_text(input, expl, step))
			return false;
	}
	mark_checked(expl, input);
	return true;
}

static struct lbr_explanation *look_up(struct lbr_input *input, const struct lbr_keymap *map)
{
	struct lbr_explanation *expl = lbr_keymap__find(map, key_of(input));

	return expl && still_holds(expl, input) ? expl : NULL;
}

/*
 * May the key be cut to the newest entries? Not with saved values, which are replayed along the
 * whole path, and not with an error chain, which rests on several branch stacks.
 */
static bool may_share_newest(const struct lbr_input *input, const struct lbr_snapshot *snap)
{
	return input->report->detail == LBR_DETAIL_VERDICTS && !snap->saved_size && !snap->nr_below;
}

static struct lbr_explanation *find_by_stack(struct lbr_input *input,
					     const struct lbr_snapshot *snap)
{
	const struct lbr_keymap *stacks = &input->report->memo.stacks;
	struct lbr_explanation *expl = NULL;
	u32 nr = 0;

	begin_key(input, snap);
	add_word(input, skipped_entries(snap));
	while (!expl && may_share_newest(input, snap) && nr + STRIDE < snap->nr_branches) {
		add_branches(input, snap, nr, nr + STRIDE);
		nr += STRIDE;
		expl = look_up(input, stacks);
	}
	if (expl)
		return expl;
	add_branches(input, snap, nr, snap->nr_branches);
	add_ending(input, snap);
	return look_up(input, stacks);
}

/* Caches @expl under the newest @nr entries of @snap, or under all if it has no more. */
static int add_by_stack(struct lbr_input *input, const struct lbr_snapshot *snap, u32 nr,
			struct lbr_explanation *expl)
{
	struct lbr_memo *memo = &input->report->memo;

	if (memo->stacks.nr_words + memo->sequences.nr_words > MAX_KEY_WORDS) {
		lbr_keymap__exit(&memo->stacks);
		lbr_keymap__exit(&memo->sequences);
	}
	begin_key(input, snap);
	add_word(input, skipped_entries(snap));
	add_branches(input, snap, 0, min(nr, snap->nr_branches));
	if (nr >= snap->nr_branches)
		add_ending(input, snap);
	return lbr_keymap__set(&memo->stacks, &memo->key, expl);
}

/* False if nothing overwrote the branch stack, as its own key is then just as good. */
static bool make_sequence_key(struct lbr_input *input, const struct lbr_snapshot *snap)
{
	const struct lbr_recording *rec = &input->recording;
	struct lbr_query query = { &rec->text, snap, rec->meta.engine, rec->meta.filter };
	struct lbr_sequence seq;
	bool is_cut = !lbr_sequence__init(&seq, &query) && lbr_filter__gives_paths(query.filter) &&
		      !seq.calls.nr && seq.cut >= LBR_CUT_INTERRUPT;

	if (is_cut) {
		begin_key(input, snap);
		add_word(input, seq.cut);
		lbr_array__for_each(&seq.edges, edge) {
			add_address(input, edge->from);
			add_address(input, edge->to);
			add_word(input, edge->branch);
		}
	}
	lbr_sequence__exit(&seq);
	return is_cut;
}

/* The cached explanation of an equivalent snapshot, or NULL. */
struct lbr_explanation *lbr_memo__find(struct lbr_input *input, const struct lbr_snapshot *snap)
{
	struct lbr_explanation *expl = find_by_stack(input, snap);

	if (!expl && make_sequence_key(input, snap))
		expl = look_up(input, &input->report->memo.sequences);
	return expl;
}

static bool is_candidate(const struct lbr_verdict *verdict, const struct lbr_step *step)
{
	lbr_array__for_each(&verdict->candidates, site) {
		if (site->cfg == step->cfg && site->idx == step->idx)
			return true;
	}
	return false;
}

/*
 * How many of the newest entries determine the verdict. A conditional jump that was not taken
 * leaves no entry, and a helper's entries may be from any call of it. So count back to an entry
 * that the check's own function, or a caller, made no later than the check.
 */
static u32 count_decisive(const struct lbr_verdict *verdict)
{
	const struct lbr_step *steps = verdict->path.steps.at;
	s32 oldest = verdict->step;
	int depth;

	if (!verdict->confidence.route || verdict->is_bad_address || verdict->from_code ||
	    verdict->step < 0)
		return LBR_MAX_BRANCHES;
	for (s32 i = 0; i < oldest; i++) {
		if (is_candidate(verdict, &steps[i]))
			oldest = i;
	}
	depth = steps[oldest].depth;
	for (s32 i = oldest; i >= 0; i--) {
		depth = min_t(int, depth, steps[i].depth);
		if (steps[i].branch >= 0 && steps[i].depth == depth)
			return steps[i].branch + 1 + MARGIN;
	}
	/*
	 * No branch was taken between the function's entry and the check. One more entry proves it.
	 */
	for (size_t i = oldest; verdict->cut == LBR_CUT_NONE && i < verdict->path.steps.nr; i++) {
		if (steps[i].branch >= 0)
			return steps[i].branch + 2 + MARGIN;
	}
	return LBR_MAX_BRANCHES;
}

/* Caches @kept for snapshots like the example of @own. @kept is @own, or has the same path. */
int lbr_memo__add(const struct lbr_explanation *own, struct lbr_explanation *kept)
{
	const struct lbr_snapshot *snap = &own->example;
	struct lbr_input *input = own->input;
	u32 nr = LBR_MAX_BRANCHES;

	mark_checked(kept, input);
	if (make_sequence_key(input, snap) &&
	    lbr_keymap__set(&input->report->memo.sequences, key_of(input), kept))
		return -ENOMEM;
	if (may_share_newest(input, snap) && own->chain.evidence == snap)
		nr = roundup(count_decisive(&own->verdict), STRIDE);
	return add_by_stack(input, snap, nr, kept);
}

static void add_site(const struct lbr_input *input, const struct lbr_site *site)
{
	add_address(input, site->cfg ? site->cfg->insns[site->idx].addr : 0);
}

/* Only the steps that end a straight run are needed, which keeps these keys short. */
static void add_steps(const struct lbr_input *input, const struct lbr_path *path)
{
	add_word(input, path->steps.nr);
	lbr_array__for_each(&path->steps, step) {
		const struct lbr_insn *insn = lbr_step__insn(step);

		if (insn->flow == LBR_FLOW_NEXT && step > path->steps.at &&
		    step[-1].certain == step->certain && step[-1].cfg == step->cfg &&
		    step[-1].idx + 1 == step->idx)
			continue;
		add_word(input, (insn->addr - input->recording.meta.text) << 3 |
				(step->callee != insn->target) << 2 | step->taken << 1 |
				step->certain);
		if (step->callee != insn->target)
			add_address(input, step->callee);
	}
}

/* The key of the path and the verdict. Entries that are older than the path do not count. */
static void make_path_key(const struct lbr_explanation *expl)
{
	const struct lbr_verdict *verdict = &expl->verdict;
	struct lbr_input *input = expl->input;

	lbr_key__reset(key_of(input));
	add_call(input, &expl->example);
	add_word(input, (u64)lbr_confidence__doubts(&verdict->confidence) << 32 |
				verdict->confidence.route << 16 | verdict->is_bad_address << 8 |
				verdict->cut);
	add_steps(input, &verdict->path);
	add_site(input, &verdict->headline);
	add_word(input, verdict->candidates.nr << 32 | expl->chain.links.nr);
	lbr_array__for_each(&verdict->candidates, site)
		add_site(input, site);
	lbr_array__for_each(&expl->chain.links, link) {
		add_call(input, link->snap);
		add_word(input, link->join);
	}
	lbr_array__for_each(&expl->chain.messages, message)
		lbr_key__add_string(key_of(input), *message);
	if (!lbr_filter__gives_paths(input->recording.meta.filter))
		add_branch_stack(input, &expl->example);
}

/* An earlier explanation with the path and the verdict of @expl, or NULL. */
struct lbr_explanation *lbr_memo__find_path(const struct lbr_explanation *expl)
{
	const struct lbr_memo *memo = &expl->input->report->memo;
	struct lbr_explanation *known;

	make_path_key(expl);
	known = lbr_keymap__find(&memo->paths, &memo->key);
	/* A module that was built again can have the same path, at the same addresses. */
	return known && has_all_code(expl->input, known) ? known : NULL;
}

int lbr_memo__add_path(struct lbr_explanation *expl)
{
	struct lbr_memo *memo = &expl->input->report->memo;

	make_path_key(expl);
	return lbr_keymap__set(&memo->paths, &memo->key, expl);
}
