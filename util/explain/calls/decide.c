// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a verdict from a call record:
 *
 *	own_calls.c	matches call instructions with entries of the call record
 *	fit.c		builds the graph of all paths through a function that make just those calls
 *	fitted_paths.c	finds the checks on the paths that return the error
 *	decide.c	picks the function to start from, and merges the fitted paths
 *
 * A call record shows no conditional, so all the checks between two calls stay candidates. The
 * verdict is exact only if one fitted path is left.
 */
#include <linux/kernel.h>
#include "lbrsnap/util/arch/x86/effects.h"
#include "lbrsnap/util/code/known_funcs.h"
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/saved.h"
#include "fitted_paths.h"
#include "decide.h"
#include "util/debug.h"

/* For netlink and io_uring: callers that are searched for the request, and calls of each. */
#define MAX_FRAMES	6
#define MAX_REQUESTS	24

/* Whether a call returned the error, by the paths that fit its calls. */
enum failure {
	DID_NOT_FAIL,
	MAY_HAVE_FAILED,
	MUST_HAVE_FAILED,
};

/*
 * Get the system call's argument @index, if it is known and too small to be an address. The verdict
 * depends on such arguments, and on no others.
 */
bool lbr_snapshot__small_arg(const struct lbr_snapshot *snap, int index, u64 *value)
{
	const struct lbr_piece *args = lbr_saved__find(snap, LBR_PIECE_SYSCALL_ARGS);

	if (!args || snap->target->channel != LBR_CHANNEL_RETURN ||
	    args->size < (index + 1) * sizeof(u64))
		return false;
	*value = args->data[index];
	return *value == (u32)*value || *value == (u64)(s32)*value;
}

/* Set up the state at the entry. A system call's handler reads its arguments from pt_regs. */
static void pass_args(struct lbr_emu *entry, const struct lbr_snapshot *snap)
{
	u64 value;

	lbr_emu__init(entry);
	for (int i = 0; i < LBR_NR_ARG_REGS && !strstr(snap->target->name, "ia32"); i++) {
		int word = lbr_x86__pt_regs_word(lbr_x86__syscall_reg(i));

		if (lbr_snapshot__small_arg(snap, i, &value))
			entry->slots[i] = (struct lbr_slot){
				.value = lbr_value__constant(value, LBR_DEF_OLDER),
				.base = entry->regs[LBR_REG_ARG1].base, .size = sizeof(u64),
				.offset = word * sizeof(u64),
			};
	}
}

static enum failure how_surely_failed(const struct lbr_fitter *f, const struct lbr_fit *fit)
{
	bool may_succeed = false, has_error = false;

	for (int i = 0; fit && i < fit->nr_results; i++) {
		const struct lbr_result *result = &fit->results[i];

		if (result->penalty)
			continue;
		has_error |= lbr_value__is(&result->value, f->error, sizeof(s32));
		may_succeed |= result->value.known ? (s32)result->value.num >= 0 :
			       lbr_value__fact(&result->value) == LBR_FACT_NO_ERROR;
	}
	if (!has_error)
		return DID_NOT_FAIL;
	return may_succeed ? MAY_HAVE_FAILED : MUST_HAVE_FAILED;
}

/*
 * Of the calls that the function at the return address @frame has made, the newest that failed most
 * surely. NULL unless that is surer than @failed, which is updated.
 */
static struct lbr_fit *find_request_in(struct lbr_fitter *f, u64 frame, enum failure *failed)
{
	const struct lbr_call_record *calls = &f->delivery->called;
	struct lbr_activation a = {
		.cfg = lbr_cfg__get(f->text, lbr_text__owner(f->text, frame - 1)),
	};
	long own = a.cfg ? lbr_call_record__newest(calls, calls->nr, a.cfg->func->start) : -1;
	struct lbr_call_span span = { .end = calls->nr };
	struct lbr_fit *best = NULL;
	struct lbr_emu entry;
	int left = MAX_REQUESTS;

	lbr_emu__init(&entry);
	for (long i = calls->nr - 1L; own >= 0 && i > own && left; i--) {
		const struct lbr_call *call = &calls->at[i];
		struct lbr_fit *fit;

		if (!lbr_activation__made(&a, call))
			continue;
		span.call = i;
		fit = call->returns_to == frame ? NULL : lbr_fitter__fit(f, span, &entry);
		left -= !!fit;
		f->nr_requests += how_surely_failed(f, fit) != DID_NOT_FAIL;
		if (how_surely_failed(f, fit) > *failed) {
			*failed = how_surely_failed(f, fit);
			best = fit;
		}
		span.end = i;
	}
	return best;
}

/*
 * The call whose error netlink or io_uring delivers. It has returned to the function that delivers,
 * or to a caller of that, whose index in the call chain goes to @first_frame.
 */
static struct lbr_fit *find_request(struct lbr_fitter *f, u32 *first_frame)
{
	const struct lbr_snapshot *snap = f->delivery;
	struct lbr_fit *best = NULL;
	enum failure failed = DID_NOT_FAIL;

	for (u32 i = 0; i < min_t(u32, snap->nr_chain, MAX_FRAMES); i++) {
		struct lbr_fit *fit = find_request_in(f, snap->chain[i], &failed);

		if (fit) {
			best = fit;
			*first_frame = i;
		}
	}
	return best;
}

/*
 * For when only modules are traced. Of the calls into a module, take the last that must have
 * failed, or else the last that @snap's own function made and that may have.
 */
static struct lbr_fit *find_module_call(struct lbr_fitter *f, const struct lbr_snapshot *snap)
{
	const struct lbr_call_record *calls = &f->delivery->called;
	struct lbr_fit *best = NULL;
	struct lbr_emu entry;

	lbr_emu__init(&entry);
	for (u32 i = calls->nr; i--;) {
		u64 returns_to = calls->at[i].returns_to;
		const struct lbr_func *caller = lbr_text__owner(f->text, returns_to - 1);
		struct lbr_fit *fit;

		if (!caller || caller->module || caller->is_traced)
			continue;
		fit = lbr_fitter__fit(f, (struct lbr_call_span){ i, calls->nr }, &entry);
		if (!fit || !fit->activation.cfg->func->module)
			continue;
		if (how_surely_failed(f, fit) == MUST_HAVE_FAILED)
			return fit;
		if (!best && how_surely_failed(f, fit) && caller->start == snap->target->addr)
			best = fit;
	}
	return best;
}

/*
 * Does the call record show what an exit hook would have: that this call, and no other, returned
 * the error? In a batch, only the first answer with that error can be sure.
 */
static bool is_sure_request(const struct lbr_fitter *f, const struct lbr_fit *fit)
{
	return fit->nr_results == 1 && how_surely_failed(f, fit) == MUST_HAVE_FAILED &&
	       f->nr_requests == 1 && !f->delivery->rank &&
	       !(f->delivery->flags & LBR_SNAP_CALLS_LOST);
}

static bool is_listed(const struct lbr_fitted_path *fitted)
{
	return fitted->confidence.route || fitted->site.is_call;
}

/* How many conditionals come before the site, in its own function and in the callers. */
static u32 progress_of(const struct lbr_fitted_path *fitted)
{
	u32 nr = 0;

	for (s32 i = 0; i < fitted->step; i++)
		nr += lbr_step__insn(&fitted->path.steps.at[i])->flow == LBR_FLOW_JCC;
	return nr;
}

static int compare_paths(const void *left, const void *right)
{
	const struct lbr_fitted_path *a = left, *b = right;

	return lbr_compare(is_listed(b), is_listed(a)) ?: lbr_compare(a->penalty, b->penalty) ?:
	       lbr_compare(!a->confidence.route, !b->confidence.route) ?:
	       lbr_compare(a->is_suspect, b->is_suspect) ?:
	       lbr_compare(progress_of(a), progress_of(b)) ?:
	       lbr_compare(a->site.idx, b->site.idx);
}

/* The functions that were running at the site, outermost first. Returns how many. */
static int list_frames(const struct lbr_fitted_path *fitted, u64 frames[LBR_MAX_PATH_DEPTH])
{
	const struct lbr_step *steps = fitted->path.steps.at;
	int nr = 0;

	/* A path enters only the calls on the way to its site. */
	for (s32 i = 0; i <= fitted->step && nr < LBR_MAX_PATH_DEPTH; i++) {
		if (!i || steps[i].depth > steps[i - 1].depth || steps[i].cfg != steps[i - 1].cfg)
			frames[nr++] = steps[i].cfg->func->start;
	}
	return nr;
}

/* The callee that the site is a call of, or whose answer it tests; or 0. */
static u64 helper_of(const struct lbr_fitted_path *fitted)
{
	const struct lbr_site *site = &fitted->site;
	u32 call = site->taken < 0 ? LBR_NO_INSN : lbr_cfg__tested_call(site->cfg, site->idx);

	return call == LBR_NO_INSN ? site->callee : site->cfg->insns[call].target;
}

/* Plan the probes that tell the fitted paths apart: in each function from where they diverge. */
static void plan_probes(struct lbr_plan *plan, const struct lbr_fitted_path *all, size_t nr)
{
	u64 first[LBR_MAX_PATH_DEPTH], frames[LBR_MAX_PATH_DEPTH];
	int nr_shared = list_frames(all, first);

	for (size_t i = 1; i < nr; i++) {
		int nr_frames = list_frames(&all[i], frames), same = 0;

		while (same < min(nr_shared, nr_frames) && frames[same] == first[same])
			same++;
		nr_shared = same;
	}
	for (int i = nr_shared; i--;)
		lbr_addresses__add(&plan->callers, first[i]);
	for (size_t i = 0; i < nr; i++) {
		int nr_frames = list_frames(&all[i], frames);

		for (int k = nr_shared; k < nr_frames; k++)
			lbr_addresses__add(&plan->callees, frames[k]);
	}
	for (size_t i = 0; i < nr; i++)
		lbr_addresses__add(&plan->callees, helper_of(&all[i]));
}

/*
 * The body of a system call is often a function without an ftrace site, which takes no kprobe.
 * A breakpoint at one of its checks shows whether that failed, an earlier one, or a later one.
 * So four tell nine apart.
 */
static void plan_breakpoints(struct lbr_plan *plan, const struct lbr_fitted_path *all, size_t nr)
{
	u64 jumps[LBR_MAX_SITES];
	size_t nr_jumps = 0;

	for (size_t i = 0; i < nr && nr_jumps < LBR_MAX_SITES; i++) {
		const struct lbr_site *site = &all[i].site;

		if (site->taken >= 0 && lbr_name__is_syscall_body(site->cfg->func->name) &&
		    !lbr_cfg__has_ftrace_site(site->cfg))
			jumps[nr_jumps++] = site->cfg->insns[site->idx].addr;
	}
	for (size_t i = 0; nr_jumps && i < LBR_MAX_BREAKPOINTS; i++)
		lbr_addresses__add(&plan->breakpoints,
				   jumps[(2 * i + 1) * nr_jumps / (2 * LBR_MAX_BREAKPOINTS)]);
}

static void trace_path(const struct lbr_fitted_path *fitted)
{
	const struct lbr_site *site = &fitted->site;

	pr_debug2("  fitted path to %s+%#llx: doubts %#x, penalty %u, after %u conditionals\n",
		  site->cfg ? site->cfg->func->name : "?",
		  site->cfg ? (unsigned long long)(site->cfg->insns[site->idx].addr -
						   site->cfg->func->start) : 0,
		  fitted->confidence.doubts, fitted->penalty, progress_of(fitted));
}

static bool is_left_by(const struct lbr_fitted_path *fitted, const struct lbr_verdict *by_branches)
{
	return !fitted->confidence.route || fitted->site.is_call ||
	       lbr_verdict__lists(by_branches, &fitted->site);
}

/* The check is surely a candidate of @by_branches, so drop the fitted paths with another. */
static void narrow(struct lbr_fitted_paths *paths, const struct lbr_verdict *by_branches)
{
	bool agree = false;
	size_t nr = 0;

	lbr_array__for_each(&paths->all, fitted)
		agree |= lbr_verdict__lists(by_branches, &fitted->site);
	lbr_array__for_each(&paths->all, fitted) {
		if (!agree || is_left_by(fitted, by_branches))
			paths->all.at[nr++] = *fitted;
		else
			lbr_array__free(&fitted->path.steps);
	}
	paths->all.nr = nr;
}

/*
 * Merge the fitted paths into @v, which takes over the steps of the best. Returns 1 if there is a
 * verdict, 0, or a negative errno.
 */
static int combine_paths(struct lbr_verdict *v, struct lbr_fitted_paths *paths)
{
	struct lbr_fitted_path *best = paths->all.at;
	size_t nr = 0;

	lbr_array__sort(&paths->all, compare_paths);
	lbr_array__for_each(&paths->all, fitted)
		trace_path(fitted);
	if (!paths->all.nr || !is_listed(best))
		return 0;
	v->confidence = best->confidence;
	v->confidence.route = best->confidence.route ? LBR_ROUTE_CALLS : LBR_ROUTE_NONE;
	lbr_array__for_each(&paths->all, fitted) {
		if (!is_listed(fitted) || fitted->penalty > best->penalty) {
			v->confidence.doubts |= LBR_DOUBT_UNLISTED;
			continue;
		}
		v->confidence.doubts |= fitted->confidence.doubts;
		v->confidence.is_proven &= fitted->confidence.is_proven;
		if (!v->unseen && fitted->site.is_call)
			v->unseen = fitted->site.callee;
		if (lbr_verdict__add(v, &fitted->site))
			return -ENOMEM;
		nr++;
	}
	if (paths->is_cut_short)
		v->confidence.doubts |= LBR_DOUBT_UNLISTED;
	plan_probes(&v->plan, best, nr);
	plan_breakpoints(&v->plan, best, nr);
	v->headline = best->site;
	v->step = best->step;
	v->path = best->path;
	v->nr_paths = nr;
	best->path = (struct lbr_path){};
	return 1;
}

static bool is_from_memory(const struct lbr_fitted_paths *paths)
{
	lbr_array__for_each(&paths->all, fitted) {
		if (fitted->confidence.doubts & LBR_DOUBT_FROM_MEMORY)
			return true;
	}
	return !paths->all.nr;
}

/* A call on a fitted path that may have returned the error. */
struct failed_call {
	struct lbr_fit	*caller, *callee;
	u32		idx;
	enum failure	failed;
};

static bool is_likelier(const struct failed_call *a, const struct failed_call *b)
{
	return (lbr_compare(a->failed, b->failed) ?:
		lbr_compare(a->callee->activation.end, b->callee->activation.end) ?:
		lbr_compare(b->callee->activation.first, a->callee->activation.first)) > 0;
}

/* Search back from @node, so as to pass only the calls on paths that reach a return. */
static void find_failed_call(const struct lbr_fitter *f, struct lbr_fit *fit, u32 node,
			     struct failed_call *best)
{
	if (fit->nodes.at[node].is_searched)
		return;
	fit->nodes.at[node].is_searched = true;
	for (u32 in = fit->nodes.at[node].first_in; in != LBR_NO_EDGE;
	     in = fit->edges.at[in].next_in) {
		const struct lbr_fit_edge *edge = &fit->edges.at[in];
		struct failed_call call = {
			.caller = fit, .callee = edge->inner, .idx = fit->nodes.at[edge->from].idx,
		};

		find_failed_call(f, fit, edge->from, best);
		if (!edge->inner)
			continue;
		find_failed_call(f, edge->inner, LBR_FIT_EXIT, best);
		call.failed = edge->is_goal && edge->is_recorded ?
			      how_surely_failed(f, edge->inner) : DID_NOT_FAIL;
		if (call.failed && (!best->callee || is_likelier(&call, best)))
			*best = call;
	}
}

/* Name the call itself, for a callee that always fails, such as iomap_swapfile_fail(). */
static int blame_call(struct lbr_verdict *v, const struct failed_call *call)
{
	struct lbr_cfg *cfg = call->caller->activation.cfg;

	lbr_verdict__replace(v, lbr_verdict__empty(0));
	v->from_code = true;
	v->confidence.route = LBR_ROUTE_CALLS;
	v->headline = lbr_site__of_call(cfg, call->idx, 0);
	lbr_addresses__add(&v->plan.callers, cfg->func->start);
	return lbr_verdict__add(v, &v->headline) ?: 1;
}

/*
 * The error was loaded from memory. An iterator leaves that of its last step in a struct:
 *
 *	while ((ret = iomap_iter(&iter, ops)) > 0)
 *		iter.processed = iomap_dio_iter(&iter, dio);
 *
 * The last call that returned this error is then the likeliest origin. Returns as combine_paths()
 * does.
 */
static int judge_stored(struct lbr_verdict *verdict, struct lbr_fitter *f, struct lbr_fit *outer)
{
	struct lbr_verdict inner = lbr_verdict__empty(0);
	struct failed_call call = {};
	int found;

	if (is_from_memory(outer->paths))
		find_failed_call(f, outer, LBR_FIT_EXIT, &call);
	if (!call.callee)
		return 0;
	inner.from_code = true;
	f->nr_blamed_steps = 0;
	if (!lbr_fit__paths(call.callee, f))
		return -ENOMEM;
	found = combine_paths(&inner, call.callee->paths);
	if (!found && call.failed == MUST_HAVE_FAILED)
		found = blame_call(&inner, &call);
	if (found <= 0 || !inner.confidence.route) {
		lbr_verdict__exit(&inner);
		return min(found, 0);
	}
	lbr_verdict__replace(verdict, inner);
	return found;
}

/*
 * Find the verdict on @snap, which is the delivery of @f or an exit within its call. Returns 1 if
 * the call record allows one, 0, or a negative errno. Call lbr_verdict__exit() in any case.
 */
int lbr_calls__judge(struct lbr_verdict *verdict, struct lbr_fitter *f,
		     const struct lbr_snapshot *snap)
{
	bool is_request = snap->target->hook != LBR_HOOK_EXIT, is_guess;
	struct lbr_emu entry;
	struct lbr_fit *fit;
	int found = 0, stored = 0;

	*verdict = lbr_verdict__empty(0);
	verdict->from_code = true;
	lbr_fitter__init(f);
	pass_args(&entry, snap);
	fit = is_request ? find_request(f, &verdict->first_frame) :
			   lbr_fitter__fit(f, snap->span, &entry);
	is_guess = fit ? fit->is_guess || (is_request && !is_sure_request(f, fit)) : true;
	if (!fit && !snap->span.end)
		fit = find_module_call(f, snap);
	if (fit && !lbr_fit__paths(fit, f))
		found = -ENOMEM;
	if (fit && !found && f->by_branches)
		narrow(fit->paths, f->by_branches);
	if (fit && !found)
		found = combine_paths(verdict, fit->paths);
	if (found >= 0 && fit && !verdict->confidence.route) {
		stored = judge_stored(verdict, f, fit);
		found = stored ?: found;
	}
	/* Nothing shows that the delivered error is that of the call which was fitted. */
	if (verdict->confidence.route && (is_guess || stored))
		verdict->confidence.doubts |= LBR_DOUBT_UNSURE_CHAIN;
	if (lbr_verdict__kind(verdict) == LBR_EXACT)
		verdict->candidates.nr = 0;
	pr_debug2("  %u instructions were fitted, and %u blamed\n",
		  f->nr_steps, f->nr_blamed_steps);
	lbr_fitter__free_paths(f);
	lbr_fitter__exit(f);
	return f->err ?: found;
}
