// SPDX-License-Identifier: GPL-2.0
/*
 * Explains EFAULT from a bad user address.
 *
 * The page fault fills the branch stack with the branches of its handler, and the kernel then goes
 * on at a fixup that the exception table names. So the branch stack does not show the access. It
 * does show that no conditional jump was taken between the fixup and its oldest usable entry, which
 * leaves few paths. A backward search lists those, and each becomes a path that begins at the
 * access.
 *
 * The user wants the statement that called copy_from_user() or another of the uaccess functions,
 * and never a line inside of one.
 */
#include <linux/kernel.h>
#include "fault.h"
#include "util/string2.h"

/* Past any of these, the paths are left as they were. Real ones are far within them. */
#define MAX_PATHS	32
#define MAX_LENGTH	512
#define MAX_CALLS	16
#define MAX_WORK	50000

static const char *const uaccess_funcs[] = {
	"copy_from_user", "copy_to_user", "_copy_*_user", "__copy_*_user*", "_inline_copy_*_user",
	"copy_struct_from_user", "copy_struct_to_user", "copy_*_sockptr*", "*clear_user",
	"__get_user_[1248]", "__get_user_nocheck_?", "__get_user_handle_exception",
	"__put_user_[1248]", "__put_user_nocheck_?", "__put_user_handle_exception",
	"check_zeroed_user", "*memdup_user*", "strndup_user", "*strncpy_from_user", "*strnlen_user",
	"rep_*_alternative", "copy_user_generic*",
};

/* Is it one of the kernel's functions for user memory? A suffix such as .isra.0 is ignored. */
bool lbr_is_uaccess(const char *function)
{
	char name[128];

	if (!function)
		return false;
	scnprintf(name, sizeof(name), "%.*s", (int)strcspn(function, "."), function);
	for (size_t i = 0; i < ARRAY_SIZE(uaccess_funcs); i++) {
		if (strglobmatch(name, uaccess_funcs[i]))
			return true;
	}
	return false;
}

static bool calls_uaccess(const struct lbr_text *text, u64 target)
{
	const struct lbr_func *callee = lbr_text__callee(text, target);

	return callee && lbr_is_uaccess(callee->name);
}

struct access_search {
	const struct lbr_query *query;
	const struct lbr_path *old;
	size_t first_kept;				/* the oldest step of @old that is kept */
	struct lbr_step calls[MAX_CALLS];	/* that lead to the frame, outermost first */
	int nr_calls;
	int nr_inherited;			/* those of them that are in the old path */
	struct lbr_step steps[MAX_LENGTH];	/* newest first */
	int nr_steps;
	struct lbr_paths *out;
	u32 work;
	int err;
};

static void append(struct access_search *w, struct lbr_path *path, struct lbr_step step, bool gap)
{
	step.gap = gap;
	if (!w->err)
		w->err = lbr_array__push(&path->steps, step);
}

/* The search has come to an access. Make the path that begins there. */
static void add_path(struct access_search *w)
{
	struct lbr_path *path = NULL;

	if (w->out->all.nr < MAX_PATHS)
		path = lbr_array__add(&w->out->all);
	if (!path) {
		w->err = -E2BIG;
		return;
	}
	for (int i = 0; i < w->nr_calls; i++)
		append(w, path, w->calls[i], true);
	for (int i = w->nr_steps - 1; i >= 0; i--)
		append(w, path, w->steps[i], i == w->nr_steps - 1);
	for (size_t i = w->first_kept; i < w->old->steps.nr; i++)
		append(w, path, w->old->steps.at[i], false);
}

static bool push(struct access_search *w, struct lbr_step step)
{
	if (w->nr_steps == MAX_LENGTH || ++w->work > MAX_WORK)
		w->err = -E2BIG;
	if (w->err)
		return false;
	w->steps[w->nr_steps++] = step;
	return true;
}

/* A loop without a taken conditional would never have ended. */
static bool is_on_walk(const struct access_search *w, struct lbr_step step)
{
	for (int i = 0; i < w->nr_steps; i++) {
		if (w->steps[i].cfg == step.cfg && w->steps[i].idx == step.idx &&
		    w->steps[i].depth == step.depth)
			return true;
	}
	return false;
}

static void walk_before(struct access_search *w, struct lbr_step at);

static void walk_over(struct access_search *w, struct lbr_step step, bool is_access)
{
	if (!push(w, step))
		return;
	if (is_access)
		add_path(w);
	else
		walk_before(w, step);
	w->nr_steps--;
}

static void walk_call(struct access_search *w, struct lbr_step call);

/* The access may lie within the callee, so go on from each of its ends. */
static void walk_into(struct access_search *w, struct lbr_step call, struct lbr_cfg *callee)
{
	s8 depth = call.depth + (lbr_step__insn(&call)->flow == LBR_FLOW_CALL);

	if (w->nr_calls == MAX_CALLS || depth >= LBR_MAX_PATH_DEPTH)
		return;
	w->calls[w->nr_calls++] = call;
	for (u32 idx = 0; idx < callee->nr_real; idx++) {
		struct lbr_step end = { .cfg = callee, .idx = idx, .branch = -1, .depth = depth };

		if (callee->insns[idx].flow == LBR_FLOW_RET)
			walk_over(w, end, false);
		else if (callee->insns[idx].flow == LBR_FLOW_TAIL)
			walk_call(w, end);
	}
	w->nr_calls--;
}

static void walk_call(struct access_search *w, struct lbr_step call)
{
	const struct lbr_insn *insn = lbr_step__insn(&call);
	struct lbr_func *func = lbr_text__callee(w->query->text, insn->target);
	struct lbr_cfg *callee = lbr_query__visible(w->query, func);
	bool copies = !insn->hook && calls_uaccess(w->query->text, insn->target);

	call.callee = insn->target;
	if (callee && !copies && !insn->hook && !lbr_role__is_tracing(func->role))
		walk_into(w, call, callee);
	call.opaque = !insn->hook;
	/* A callee without text may have made the access. Any may have run and taken no branch. */
	if (!callee && !copies && !insn->hook && !(func && lbr_role__is_tracing(func->role))) {
		call.older = true;
		walk_over(w, call, true);
		call.older = false;
	}
	if (copies || insn->flow == LBR_FLOW_CALL)
		walk_over(w, call, copies);
}

/* At the entry of a function of the old path, go on before the call to it. */
static void walk_out(struct access_search *w)
{
	struct lbr_step call;

	if (w->nr_calls != w->nr_inherited || !w->nr_calls || w->calls[w->nr_calls - 1].opaque)
		return;
	call = w->calls[--w->nr_calls];
	w->nr_inherited--;
	walk_over(w, call, false);
	w->nr_inherited++;
	w->calls[w->nr_calls++] = call;
}

/* Try each instruction that can have run just before @at, except a taken conditional jump. */
static void walk_before(struct access_search *w, struct lbr_step at)
{
	struct lbr_step step = { .cfg = at.cfg, .branch = -1, .depth = at.depth };
	const struct lbr_insn *insns = at.cfg->insns;

	for (step.idx = 0; insns[at.idx].is_fixup && step.idx < at.cfg->nr_real; step.idx++) {
		if (insns[step.idx].fixup == at.idx)
			walk_over(w, step, true);
	}
	for (step.idx = insns[at.idx].first_jumper; step.idx != LBR_NO_INSN;
	     step.idx = insns[step.idx].next_jumper) {
		if (insns[step.idx].flow == LBR_FLOW_JMP && !is_on_walk(w, step))
			walk_over(w, step, false);
	}
	step.idx = at.idx - 1;
	if (!at.idx)
		walk_out(w);
	else if (insns[at.idx].follows && insns[step.idx].flow == LBR_FLOW_CALL)
		walk_call(w, step);
	else if (insns[at.idx].follows && !insns[step.idx].warns)
		walk_over(w, step, false);
}

/* Does step @i of a path's beginning lead into another function that the path then stays in? */
static bool descends(const struct lbr_path *path, size_t i)
{
	const struct lbr_step *step = &path->steps.at[i];

	return step[1].depth > step->depth || lbr_step__insn(step)->flow == LBR_FLOW_TAIL;
}

static void walk_path(struct access_search *w, const struct lbr_path *old)
{
	struct lbr_step first;

	w->old = old;
	w->nr_calls = 0;
	for (w->first_kept = 0; w->first_kept + 1 < old->steps.nr; w->first_kept++) {
		struct lbr_step step = old->steps.at[w->first_kept];

		if (step.branch >= 0)
			break;
		if (!descends(old, w->first_kept))
			continue;
		if (w->nr_calls == MAX_CALLS) {
			w->err = -E2BIG;
			return;
		}
		w->calls[w->nr_calls++] = step;
	}
	w->nr_inherited = w->nr_calls;
	first = old->steps.at[w->first_kept];
	if (lbr_is_uaccess(first.cfg->func->name)) {
		w->first_kept++;
		walk_over(w, first, true);
	} else if (first.opaque && w->first_kept + 1 == old->steps.nr) {
		w->first_kept++;
		walk_call(w, first);
	} else {
		walk_before(w, first);
	}
}

/*
 * Replace @paths, which begin where the branch stack does, by paths that begin at an access to user
 * memory. They stay as they are if there is none. Returns 0 or -ENOMEM.
 */
int lbr_paths__begin_at_fault(struct lbr_paths *paths, const struct lbr_query *query)
{
	struct lbr_paths longer = { .cut = paths->cut };
	struct access_search *w = zalloc(sizeof(*w));
	int err;

	if (!w)
		return -ENOMEM;
	w->query = query;
	w->out = &longer;
	for (size_t i = 0; !w->err && i < paths->all.nr; i++)
		walk_path(w, &paths->all.at[i]);
	err = w->err;
	free(w);
	if (err || !longer.all.nr) {
		lbr_paths__exit(&longer);
		return err == -ENOMEM ? err : 0;
	}
	lbr_paths__exit(paths);
	*paths = longer;
	lbr_paths__mark_certain(paths, query);
	return 0;
}

/* The call or tail jump that led to the function of step @i, or LBR_NO_STEP. */
static s32 caller_of(const struct lbr_path *path, s32 i)
{
	const struct lbr_step *steps = path->steps.at;

	for (s32 at = i - 1; at >= 0; at--) {
		if (steps[at].depth < steps[i].depth ||
		    (steps[at].depth == steps[i].depth &&
		     lbr_step__insn(&steps[at])->flow == LBR_FLOW_TAIL))
			return at;
	}
	return LBR_NO_STEP;
}

static void move_to(struct lbr_finding *found, s32 i)
{
	const struct lbr_step *step = &found->path->steps.at[i];

	found->step = i;
	found->site = lbr_site__of_call(step->cfg, step->idx, step->callee);
}

/* The step at which a path from lbr_paths__begin_at_fault() begins, within the calls to it. */
static s32 find_access(const struct lbr_path *path)
{
	s32 at = 0;

	while (at + 1 < (s32)path->steps.nr && path->steps.at[at + 1].gap)
		at++;
	return at;
}

/* Does @found test the result of the access, or of a call that led to it? */
static bool tests_access(const struct lbr_finding *found, s32 access)
{
	const struct lbr_step *steps = found->path->steps.at;

	for (s32 at = 0; at <= access; at++) {
		for (int i = 0; i < found->site.nr_inputs; i++) {
			if (found->site.inputs[i] == lbr_step__insn(&steps[at])->addr)
				return true;
		}
	}
	/* The result may be older than the path. Then the first test after the access counts. */
	for (s32 at = found->step - 1; at > access; at--) {
		if (steps[at].depth <= steps[found->step].depth &&
		    lbr_step__insn(&steps[at])->flow != LBR_FLOW_NEXT)
			return false;
	}
	return true;
}

/*
 * Did the path fault at a known access, and then return a constant EFAULT that @found does not
 * trace to a test of that access? Then the access is the better answer.
 */
static bool goes_past_test(const struct lbr_finding *found, const struct lbr_text *text, s32 access)
{
	const struct lbr_step *step = &found->path->steps.at[access];

	if (lbr_step__insn(step)->fixup == LBR_NO_INSN && !lbr_is_uaccess(step->cfg->func->name) &&
	    !(step->opaque && calls_uaccess(text, step->callee)))
		return false;
	if (found->step == LBR_NO_STEP)
		return found->is_constant;
	return found->confidence.route && !tests_access(found, access);
}

/* Code behind a pointer leaves no trace of its callers, and may have made the access itself. */
static bool has_indirect_call_after(const struct lbr_path *path, s32 access)
{
	for (size_t i = access + 1; i < path->steps.nr; i++) {
		if (path->steps.at[i].opaque && !lbr_step__insn(&path->steps.at[i])->target)
			return true;
	}
	return false;
}

/*
 * For EFAULT: if @found lies in a uaccess function or came out of one, move it to the call of that
 * function. @faulted says that the branch stack begins at a fault that could not be served.
 */
void lbr_finding__blame_copy(struct lbr_finding *found, const struct lbr_text *text, bool faulted)
{
	s32 access = find_access(found->path), caller;
	s32 at = found->step == LBR_NO_STEP ? found->made : found->step;
	bool is_unsure = false;
	bool copied = found->site.is_call && calls_uaccess(text, found->site.callee);

	if (found->confidence.doubts & LBR_DOUBT_NO_FIT)
		return;
	if (faulted && goes_past_test(found, text, access)) {
		at = access;
		move_to(found, at);
		copied = true;
		is_unsure = has_indirect_call_after(found->path, access);
	}
	while (lbr_is_uaccess(found->path->steps.at[at].cfg->func->name) &&
	       (caller = caller_of(found->path, at)) != LBR_NO_STEP) {
		at = caller;
		move_to(found, at);
		copied = true;
	}
	/* A uaccess function fails for only one reason, so its own checks need not be seen. */
	if (copied && !found->confidence.route)
		found->confidence = (struct lbr_confidence){ .is_proven = true };
	if (copied)
		found->confidence.route = LBR_ROUTE_USER_COPY;
	if (is_unsure)
		found->confidence.doubts |= LBR_DOUBT_UNSURE_CHAIN;
	found->is_bad_address = copied || faulted;
	found->site.is_copy = copied;
}
