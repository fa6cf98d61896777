// SPDX-License-Identifier: GPL-2.0
/*
 * What a user can change: a sysctl, a resource limit, a capability or a security module's policy.
 * Often it is not the deciding jump that tests it, but a guard before it, or a helper:
 *
 *	if (user->unix_inflight > task_rlimit(p, RLIMIT_NOFILE))
 *		return !capable(CAP_SYS_RESOURCE);
 *
 * So the values of all those tests are traced back to the loads and calls that made them.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/code/patterns.h"
#include "knob_search.h"
#include "guards.h"
#include "slice.h"

/* Of the conditionals before a check, the nearest. Each takes a slice. */
#define MAX_GUARDS		64
/* In instructions. A longer function does more than answer a question. */
#define MAX_HELPER		160
#define MAX_HELPER_DEPTH	3
/* For one check. Each may ask several more. */
#define MAX_HELPERS		64
/* Among more than this, that one candidate tests a knob says little. */
#define MAX_CANDIDATES		12

/* One function, in which a test is traced back. */
struct scope {
	struct lbr_knob_search	f;
	struct lbr_cfg		*cfg;
	struct lbr_approach	*approach;	/* in the check's own function; else NULL */
	const struct lbr_call_site	*callers;	/* innermost first, and ended by no cfg; or NULL */
	int			depth;		/* of helpers */
	int			*nr_helpers;	/* that have been looked into */
	bool			has_inner;	/* the check within the helper is known */
};

static const struct lbr_text *text_of(const struct scope *s)
{
	return &s->f.c->lines->recording->text;
}

/* Like @s, but what is found goes to @found, to be weighed before it is added. */
static struct scope aside(const struct scope *s, struct lbr_knobs *found)
{
	struct scope other = *s;

	found->nr = 0;
	other.f.knobs = found;
	return other;
}

static void add_weighed(const struct scope *s, const struct lbr_knobs *found,
			enum lbr_surety surety)
{
	if (surety != LBR_SURELY_NOT)
		lbr_knobs__add(s->f.knobs, found, s->f.is_tentative || surety == LBR_PERHAPS);
}

/* Has the instruction at @source run, given that the one at @use has? */
static enum lbr_surety has_run(const struct scope *s, u32 source, u32 use)
{
	if (lbr_cfg__dominates(s->cfg, source, use))
		return LBR_SURELY;
	return s->approach ? lbr_approach__went(s->approach, source, -1) : LBR_PERHAPS;
}

static void add_passed_in(const struct scope *s, u32 call, u8 reg);

/* Past the sixth, a caller pushes the arguments, the last one first. */
static void add_pushed(const struct scope *caller, u32 call, s64 word)
{
	for (u32 idx = call; word >= 0 && !lbr_cfg__starts_block(caller->cfg, idx);) {
		const struct lbr_op *op = lbr_cfg__op(caller->cfg, --idx);

		if (lbr_op__pushes(op) && !word-- && op->dst.kind == LBR_OPERAND_REG)
			add_passed_in(caller, idx, op->dst.reg);
	}
}

static void add_parameters(const struct scope *s, const struct lbr_slice *slice)
{
	const struct scope caller = {
		.f = s->f, .cfg = s->callers->cfg, .callers = s->callers + 1,
	};
	u32 call = s->callers->idx;

	for (u8 reg = 0; reg < LBR_NR_REGS; reg++) {
		if (slice->parameters & 1 << reg)
			add_passed_in(&caller, call, reg);
	}
	if (slice->slot_reader && s->approach)
		add_pushed(&caller, call,
			   lbr_approach__stack_parameter(s->approach, slice->slot_reader,
							 slice->slot));
}

/* The loads in @slice, which is of a value at @use, and those that the callers made for it. */
static void add_loads(const struct scope *s, const struct lbr_slice *slice, u32 use)
{
	struct lbr_knobs found;

	for (int i = 0; i < slice->nr; i++) {
		struct scope one = aside(s, &found);

		if (s->cfg->insns[slice->sources[i]].flow != LBR_FLOW_CALL)
			lbr_knob_search__add_loaded(&one.f, s->cfg, slice->sources[i]);
		if (found.nr)
			add_weighed(s, &found, has_run(s, slice->sources[i], use));
	}
	if (s->callers && s->callers->cfg)
		add_parameters(s, slice);
}

static void add_passed_in(const struct scope *s, u32 call, u8 reg)
{
	struct lbr_slice slice;

	lbr_slice__of_register(&slice, s->cfg, call, reg);
	add_loads(s, &slice, call);
}

/* As in "is_rlimit_overlimit(ucounts, type, rlimit(RLIMIT_NPROC))". */
static void add_arguments(const struct scope *s, u32 call)
{
	for (int i = 0; i < LBR_NR_ARG_REGS; i++) {
		const struct lbr_operand reg = {
			.kind = LBR_OPERAND_REG, .reg = lbr_x86__arg_reg(i),
		};

		/* The rest are no arguments, but left over from other work. */
		if (lbr_cfg__writer(s->cfg, call, &reg) == LBR_NO_INSN)
			break;
		lbr_knob_search__add_loaded(&s->f, s->cfg, lbr_cfg__sole_def(s->cfg, call, reg.reg));
	}
}

static void add_test(const struct scope *s, u32 idx, s8 taken);
static void add_answer(const struct scope *s, u32 call, bool is_yes);

/* What the helper returns at @idx without a jump, as in "return over || capable(...)". */
static void add_returned(const struct scope *helper, u32 idx, bool is_yes)
{
	struct lbr_cfg *cfg = helper->cfg;
	struct lbr_slice slice = { .sources = { idx }, .nr = 1 };
	struct lbr_knobs found;

	if (cfg->insns[idx].flow == LBR_FLOW_RET)
		lbr_slice__of_register(&slice, cfg, idx, LBR_REG_RESULT);
	for (int i = 0; i < slice.nr; i++) {
		struct scope one = aside(helper, &found);
		u32 source = slice.sources[i];

		if (cfg->insns[source].flow == LBR_FLOW_NEXT)
			lbr_knob_search__add_loaded(&one.f, cfg, source);
		else if (!is_yes)
			add_answer(&one, source, false);
		if (found.nr)
			add_weighed(helper, &found,
				    lbr_answer__needs(text_of(helper), cfg, is_yes, source, -1));
	}
}

/* The record does not show why the helper gave that answer, but its code may. */
static void add_helper(const struct scope *s, struct lbr_cfg *cfg, bool is_yes)
{
	const struct scope helper = {
		.f = s->f, .cfg = cfg, .depth = s->depth + 1, .nr_helpers = s->nr_helpers,
	};
	struct lbr_knobs found;

	for (u32 idx = 0; idx < cfg->nr; idx++) {
		u8 flow = cfg->insns[idx].flow;

		if (!cfg->insns[idx].reachable)
			continue;
		if (flow == LBR_FLOW_RET || flow == LBR_FLOW_TAIL)
			add_returned(&helper, idx, is_yes);
		for (int taken = 0; flow == LBR_FLOW_JCC && taken < 2; taken++) {
			struct scope one = aside(&helper, &found);

			add_test(&one, idx, taken);
			if (found.nr)
				add_weighed(&helper, &found,
					    lbr_answer__needs(text_of(s), cfg, is_yes, idx, taken));
		}
	}
}

/* That call has returned 0, or with @is_yes something else. */
static void add_answer(const struct scope *s, u32 call, bool is_yes)
{
	u64 target = s->cfg->insns[call].target;
	struct lbr_func *callee = target ? lbr_text__callee(text_of(s), target) : NULL;
	struct lbr_cfg *helper;

	if (!is_yes && (lbr_knob_search__add_refusal(&s->f, s->cfg, call) ||
			lbr_knob_search__add_counted(&s->f, s->cfg, call)))
		return;
	if (!callee || lbr_capability_test__of(callee) || s->has_inner ||
	    s->depth == MAX_HELPER_DEPTH)
		return;
	helper = lbr_cfg__get(text_of(s), callee);
	if (helper && helper->nr <= MAX_HELPER && ++*s->nr_helpers <= MAX_HELPERS)
		add_helper(s, helper, is_yes);
}

/* The conditional at @idx has gone that way. */
static void add_test(const struct scope *s, u32 idx, s8 taken)
{
	u32 compare = lbr_cfg__compare(s->cfg, idx), call = lbr_cfg__tested_call(s->cfg, idx);
	const struct lbr_op *op = compare == LBR_NO_INSN ? NULL : lbr_cfg__op(s->cfg, compare);
	u8 cc = lbr_cfg__condition(s->cfg, idx);
	struct lbr_slice slice;
	bool is_yes;

	lbr_slice__of_flags(&slice, s->cfg, idx);
	add_loads(s, &slice, idx);
	if (!op || taken < 0 || !lbr_cc__tests_equality(cc) || !lbr_op__tests_for_zero(op))
		return;
	/* As in "bool may = capable(...);", long before the test. */
	if (call == LBR_NO_INSN && op->dst.kind == LBR_OPERAND_REG)
		call = lbr_cfg__sole_def(s->cfg, compare, op->dst.reg);
	if (call == LBR_NO_INSN || s->cfg->insns[call].flow != LBR_FLOW_CALL)
		return;
	is_yes = !lbr_cc__means_equal(cc, taken);
	if (op->dst.size == sizeof(bool))
		add_arguments(s, call);
	/* A pointer that is not NULL is no answer. */
	if (!is_yes || op->dst.size <= sizeof(int))
		add_answer(s, call, is_yes);
}

static void add_guard(const struct scope *s, u32 idx)
{
	struct lbr_knobs found;

	for (int taken = 0; taken < 2; taken++) {
		struct scope one = aside(s, &found);

		add_test(&one, idx, taken);
		if (!found.nr ||
		    !lbr_site__is_guarded_by(s->approach->site, text_of(s), idx, taken))
			continue;
		for (int i = 0; i < found.nr; i++)
			found.at[i].decides =
				lbr_place__statement_has(&s->f.check->place, s->f.c->lines, idx);
		add_weighed(s, &found, lbr_approach__went(s->approach, idx, taken));
	}
}

static void add_guards(const struct scope *s)
{
	u32 before[MAX_GUARDS];
	int nr = lbr_cfg__conditionals_before(s->cfg, s->approach->site->idx, before, MAX_GUARDS);

	for (int i = 0; i < nr; i++)
		add_guard(s, before[i]);
}

/* The recorder has read the sysctls, so a replay need not go both ways at their tests. */
static bool read_sysctl(const void *recording, u64 addr, u64 *num)
{
	const struct lbr_sysctl *sysctl = lbr_recording__sysctl(recording, addr);

	if (!sysctl || !sysctl->value[0] || !sysctl->is_verbatim)
		return false;
	*num = strtoull(sysctl->value, NULL, 10);
	return true;
}

/* False if the call's arguments and the sysctls show that the check has not failed. */
static bool approach(struct lbr_approach *a, const struct lbr_knob_search *f)
{
	const struct lbr_recording *recording = f->c->lines->recording;
	bool is_open = true;

	a->site = &f->check->place.site;
	a->step = f->check->step;
	a->steps = a->step < 0 ? NULL : f->c->verdict->path.steps.at;
	if (!lbr_saved__find(f->snap, LBR_PIECE_CHECK_REGS) &&
	    lbr_entry__replay(&a->entry, f->c, f->check, f->snap) && !a->entry.is_indirect) {
		a->entry.run.world.read_global = f->c->is_borrowed ? NULL : read_sysctl;
		a->entry.run.world.globals = recording;
		is_open = lbr_approach__is_open(a);
		if (is_open)
			return true;
	}
	lbr_entry__blank(&a->entry, &recording->text);
	return is_open;
}

/* As approach(). With @has_inner, the check asks a helper whose own check is known. */
static bool add_check(const struct lbr_knob_search *f, bool has_inner)
{
	const struct lbr_site *site = &f->check->place.site;
	struct lbr_call_site callers[LBR_MAX_CALLERS + 1];
	int nr_helpers = 0;
	struct scope s = {
		.f = *f, .cfg = site->cfg, .approach = malloc(sizeof(*s.approach)),
		.callers = callers, .has_inner = has_inner, .nr_helpers = &nr_helpers,
	};
	bool is_open;

	if (!s.approach)
		return true;
	is_open = approach(s.approach, f);
	lbr_check__callers(f->check, f->c, callers);
	if (!site->is_call)
		add_test(&s, site->idx, site->taken);
	else
		lbr_knob_search__add_refusal(f, site->cfg, site->idx);
	for (int i = 0; i < site->nr_inputs; i++)
		lbr_knob_search__add_loaded(f, site->cfg, lbr_cfg__index(site->cfg, site->inputs[i]));
	lbr_knob_search__add_named_limits(f);
	s.has_inner = false;
	add_guards(&s);
	free(s.approach);
	return is_open;
}

static void add_checks(struct lbr_knob_search f, const struct lbr_checks *checks)
{
	for (int i = checks->nr; i--;) {
		const struct lbr_site *site = &checks->at[i].place.site;
		const struct lbr_site *inner = i + 1 < checks->nr ? &checks->at[i + 1].place.site :
								    NULL;

		f.check = &checks->at[i];
		/* The check within an inlined helper is the same jump. */
		if (inner && inner->cfg == site->cfg)
			lbr_knob_search__add_named_limits(&f);
		else
			add_check(&f, inner);
	}
}

static bool is_inlined(const struct lbr_knob_search *f, const struct lbr_site *site)
{
	const struct lbr_inlines *chain = lbr_knob_search__lines(f, site->cfg, site->idx);

	return chain->nr && chain->at[chain->nr - 1].die.addr != f->check->place.at.die.addr;
}

/* A statement may have several jumps. False if the values show that none has failed. */
static bool add_statement(struct lbr_knob_search f, const struct lbr_place *place)
{
	struct lbr_check check = { *place, -1 };
	const struct lbr_site *own = &place->site;
	struct lbr_site sites[MAX_CANDIDATES] = { *own };
	bool is_open = false;
	int nr = 1;

	if (!own->cfg || own->is_call || own->is_copy)
		return true;
	f.check = &check;
	lbr_array__for_each(&f.c->verdict->candidates, site) {
		if (site->cfg == own->cfg && site->idx != own->idx && !site->is_call &&
		    !site->is_copy && nr < MAX_CANDIDATES &&
		    lbr_place__statement_has(place, f.c->lines, site->idx))
			sites[nr++] = *site;
	}
	for (int i = 0; i < nr; i++) {
		check.place.site = sites[i];
		/* Within a helper, they may be of different statements. */
		f.is_tentative = nr > 1 && is_inlined(&f, &sites[i]);
		is_open |= add_check(&f, false);
	}
	lbr_knobs__weigh(f.knobs);
	return is_open;
}

/* A candidate that the values rule out does not count, unless they rule out all. */
static void add_candidates(struct lbr_knob_search f)
{
	const struct lbr_placed *placed = f.c->placed;
	struct lbr_knobs *knobs = f.knobs, its, all = {};
	int nr_open = 0;

	f.knobs = &its;
	lbr_array__for_each(&placed->candidates, place) {
		bool is_open;

		its.nr = 0;
		is_open = add_statement(f, place);
		lbr_knobs__add_candidate(&all, &its, place == placed->candidates.at);
		if (is_open)
			lbr_knobs__add_candidate(knobs, &its, !nr_open++);
	}
	if (!nr_open)
		*knobs = all;
	/* The check may be none of them. */
	for (int i = 0; i < knobs->nr; i++)
		knobs->at[i].is_tentative |= !lbr_confidence__is_exhaustive(&placed->confidence);
}

/* Each module has a folder of its own, and the kernel calls it from a function security_*(). */
static void add_module(const struct lbr_knob_search *f)
{
	const struct lbr_case *c = f->c;
	const char *file = c->placed->headline.at.file;
	const struct lbr_text *text = &c->lines->recording->text;
	bool is_hooked = strstarts(c->evidence->target->name, "security_");
	char name[LBR_MAX_NAME];

	if (c->placed->kind < LBR_AMBIGUOUS || !file || !strstarts(file, "security/"))
		return;
	file += strlen("security/");
	for (u32 i = 0; i < c->evidence->nr_chain; i++) {
		const struct lbr_func *func = lbr_text__find(text, c->evidence->chain[i] - 1);

		is_hooked |= func && strstarts(func->name, "security_");
	}
	lbr_array__for_each(&c->verdict->path.steps, step)
		is_hooked |= strstarts(step->cfg->func->name, "security_");
	lbr_array__for_each(&c->placed->candidates, place) {
		if (!place->at.file || strncmp(place->at.file, c->placed->headline.at.file,
					       strlen("security/") + strcspn(file, "/")))
			return;
	}
	scnprintf(name, sizeof(name), "%.*s", (int)strcspn(file, "/"), file);
	if (is_hooked && strchr(file, '/'))
		lbr_knob_search__add(f, LBR_KNOB_LSM, name);
}

void lbr_check_values__find_knobs(struct lbr_check_values *vals, const struct lbr_case *c,
				  const struct lbr_snapshot *snap)
{
	const struct lbr_check headline = { c->placed->headline, -1 };
	const struct lbr_site *site = &headline.place.site;
	struct lbr_knobs knobs = {};
	const struct lbr_knob_search f = {
		.knobs = &knobs, .c = c, .snap = snap, .check = &headline, .decides = true,
	};
	bool are_few = c->placed->candidates.nr <= MAX_CANDIDATES;

	if (vals->checks.nr) {
		add_checks(f, &vals->checks);
		lbr_knobs__weigh(&knobs);
	} else if (c->verdict->confidence.route == LBR_ROUTE_CALLEE_RESULT && site->is_call) {
		/* A test that has no jump is not among the checks. Its call stands for it. */
		add_check(&f, false);
		lbr_knobs__weigh(&knobs);
	} else if (c->placed->kind == LBR_EXACT) {
		add_statement(f, &headline.place);
	} else if (c->placed->kind == LBR_AMBIGUOUS && are_few) {
		add_candidates(f);
	}
	add_module(&f);
	lbr_knobs__sort(&knobs);
	vals->nr_knobs = min(knobs.nr, LBR_MAX_KNOBS);
	memcpy(vals->knobs, knobs.at, vals->nr_knobs * sizeof(*knobs.at));
}

/*
 * The knobs were found as for any snapshot with that path. Fit them to @snap's namespaces, and
 * to what the recording has said of a sysctl since.
 */
void lbr_check_values__localize(struct lbr_check_values *vals, const struct lbr_snapshot *snap)
{
	const struct lbr_piece *piece = lbr_saved__find(snap, LBR_PIECE_NAMESPACES);
	struct lbr_namespaces namespaces = {};

	if (piece && piece->size >= sizeof(namespaces))
		memcpy(&namespaces, piece->data, sizeof(namespaces));
	if (namespaces.nested_caps)
		namespaces.foreign |= 1 << LBR_NAMESPACE_USER;
	for (int i = 0; i < vals->nr_knobs; i++) {
		struct lbr_knob *knob = &vals->knobs[i];

		if (knob->sysctl && !(knob->lives_in && (namespaces.foreign & 1 << knob->lives_in)))
			scnprintf(knob->value, sizeof(knob->value), "%s", knob->sysctl->value);
		if (knob->kind == LBR_KNOB_CAPABILITY)
			knob->is_held_nested = namespaces.nested_caps >> knob->number & 1;
	}
}
