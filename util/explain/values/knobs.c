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

/* Only the nearest conditionals before a check are tried as guards, as each needs a slice. */
#define MAX_GUARDS		64
/* In instructions. A longer function does more than answer a question. */
#define MAX_HELPER		160
#define MAX_HELPER_DEPTH	3
/* Helpers that are looked into for one check, at all depths together. */
#define MAX_HELPERS		64
/* With more candidates than this, the knob of any single one says little. */
#define MAX_CANDIDATES		12

/* One function, in which a test is traced back. */
struct knob_scope {
	struct lbr_knob_search	ks;
	struct lbr_cfg		*cfg;
	struct lbr_check_paths	*paths;		/* in the check's own function; else NULL */
	const struct lbr_call_site *callers;	/* from lbr_check__callers(), or NULL */
	int			depth;		/* of helpers */
	int			*nr_helpers;	/* that have been looked into */
	bool			has_inner;	/* the check within the helper is known */
};

static const struct lbr_text *text_of(const struct knob_scope *s)
{
	return &s->ks.c->lines->recording->text;
}

/* A copy of @s that collects into @found, for add_found(). */
static struct knob_scope collect_into(const struct knob_scope *s, struct lbr_knobs *found)
{
	struct knob_scope other = *s;

	found->nr = 0;
	other.ks.knobs = found;
	return other;
}

static void add_found(const struct knob_scope *s, const struct lbr_knobs *found,
		      enum lbr_certainty certainty)
{
	if (certainty != LBR_CERTAINLY_NOT)
		lbr_knobs__add(s->ks.knobs, found, s->ks.is_tentative || certainty == LBR_POSSIBLY);
}

/* Has the instruction at @def run, given that the one at @use has? */
static enum lbr_certainty has_run(const struct knob_scope *s, u32 def, u32 use)
{
	if (lbr_cfg__dominates(s->cfg, def, use))
		return LBR_CERTAINLY;
	return s->paths ? lbr_check_paths__took(s->paths, def, -1) : LBR_POSSIBLY;
}

static void add_passed_in(const struct knob_scope *s, u32 call, u8 reg);

/* Follows the stack argument number @word of @call. A caller pushes the last argument first. */
static void add_pushed(const struct knob_scope *caller, u32 call, s64 word)
{
	for (u32 idx = call; word >= 0 && !lbr_cfg__starts_block(caller->cfg, idx);) {
		const struct lbr_op *op = lbr_cfg__op(caller->cfg, --idx);

		if (lbr_op__pushes(op) && !word-- && op->dst.kind == LBR_OPERAND_REG)
			add_passed_in(caller, idx, op->dst.reg);
	}
}

static void add_parameters(const struct knob_scope *s, const struct lbr_slice *slice)
{
	const struct knob_scope caller = {
		.ks = s->ks, .cfg = s->callers->cfg, .callers = s->callers + 1,
	};
	u32 call = s->callers->idx;

	for (u8 reg = 0; reg < LBR_NR_REGS; reg++) {
		if (slice->parameters & 1 << reg)
			add_passed_in(&caller, call, reg);
	}
	if (slice->slot_reader && s->paths)
		add_pushed(&caller, call,
			   lbr_check_paths__stack_param(s->paths, slice->slot_reader,
							slice->slot));
}

/* Adds the knobs that the loads in @slice read, and those that callers passed in for @use. */
static void add_loads(const struct knob_scope *s, const struct lbr_slice *slice, u32 use)
{
	struct lbr_knobs found;

	for (int i = 0; i < slice->nr; i++) {
		struct knob_scope one = collect_into(s, &found);

		if (s->cfg->insns[slice->defs[i]].flow != LBR_FLOW_CALL)
			lbr_knob_search__add_loaded(&one.ks, s->cfg, slice->defs[i]);
		if (found.nr)
			add_found(s, &found, has_run(s, slice->defs[i], use));
	}
	if (s->callers && s->callers->cfg)
		add_parameters(s, slice);
}

static void add_passed_in(const struct knob_scope *s, u32 call, u8 reg)
{
	struct lbr_slice slice;

	lbr_slice__of_register(&slice, s->cfg, call, reg);
	add_loads(s, &slice, call);
}

/* Adds knobs that @call gets as arguments: "is_rlimit_overlimit(u, t, rlimit(RLIMIT_NPROC))". */
static void add_arguments(const struct knob_scope *s, u32 call)
{
	for (int i = 0; i < LBR_NR_ARG_REGS; i++) {
		const struct lbr_operand reg = {
			.kind = LBR_OPERAND_REG, .reg = lbr_x86__arg_reg(i),
		};

		/* The remaining registers are not arguments, but left over from other work. */
		if (lbr_cfg__writer(s->cfg, call, &reg) == LBR_NO_INSN)
			break;
		lbr_knob_search__add_loaded(&s->ks, s->cfg,
					    lbr_cfg__sole_def(s->cfg, call, reg.reg));
	}
}

static void add_test(const struct knob_scope *s, u32 idx, s8 taken);
static void add_call_result(const struct knob_scope *s, u32 call, bool is_yes);

/* Adds the knobs behind a result that is returned without a jump: "return over || capable()". */
static void add_returned(const struct knob_scope *helper, u32 idx, bool is_yes)
{
	struct lbr_cfg *cfg = helper->cfg;
	struct lbr_slice slice = { .defs = { idx }, .nr = 1 };
	struct lbr_knobs found;

	if (cfg->insns[idx].flow == LBR_FLOW_RET)
		lbr_slice__of_register(&slice, cfg, idx, LBR_REG_RESULT);
	for (int i = 0; i < slice.nr; i++) {
		struct knob_scope one = collect_into(helper, &found);
		u32 def = slice.defs[i];

		if (cfg->insns[def].flow == LBR_FLOW_NEXT)
			lbr_knob_search__add_loaded(&one.ks, cfg, def);
		else if (!is_yes)
			add_call_result(&one, def, false);
		if (found.nr)
			add_found(helper, &found,
				  lbr_helper__needs(text_of(helper), cfg, is_yes, def, -1));
	}
}

/* Adds the knobs of a helper whose branches were not recorded, from its code and its result. */
static void add_helper(const struct knob_scope *s, struct lbr_cfg *cfg, bool is_yes)
{
	const struct knob_scope helper = {
		.ks = s->ks, .cfg = cfg, .depth = s->depth + 1, .nr_helpers = s->nr_helpers,
	};
	struct lbr_knobs found;

	for (u32 idx = 0; idx < cfg->nr; idx++) {
		u8 flow = cfg->insns[idx].flow;

		if (!cfg->insns[idx].reachable)
			continue;
		if (flow == LBR_FLOW_RET || flow == LBR_FLOW_TAIL)
			add_returned(&helper, idx, is_yes);
		for (int taken = 0; flow == LBR_FLOW_JCC && taken < 2; taken++) {
			struct knob_scope one = collect_into(&helper, &found);

			add_test(&one, idx, taken);
			if (found.nr)
				add_found(&helper, &found,
					  lbr_helper__needs(text_of(s), cfg, is_yes, idx, taken));
		}
	}
}

/* Adds the knobs behind @call, which has returned 0, or with @is_yes nonzero. */
static void add_call_result(const struct knob_scope *s, u32 call, bool is_yes)
{
	u64 target = s->cfg->insns[call].target;
	struct lbr_func *callee = target ? lbr_text__callee(text_of(s), target) : NULL;
	struct lbr_cfg *helper;

	if (!is_yes && (lbr_knob_search__add_capable(&s->ks, s->cfg, call) ||
			lbr_knob_search__add_ucount(&s->ks, s->cfg, call)))
		return;
	if (!callee || lbr_capability_test__of(callee) || s->has_inner ||
	    s->depth == MAX_HELPER_DEPTH)
		return;
	helper = lbr_cfg__get(text_of(s), callee);
	if (helper && helper->nr <= MAX_HELPER && ++*s->nr_helpers <= MAX_HELPERS)
		add_helper(s, helper, is_yes);
}

/* Adds the knobs that the conditional at @idx tests, given that it took that edge. */
static void add_test(const struct knob_scope *s, u32 idx, s8 taken)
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
	/* A pointer that is not NULL is not a "yes". */
	if (!is_yes || op->dst.size <= sizeof(int))
		add_call_result(s, call, is_yes);
}

static void add_guard(const struct knob_scope *s, u32 idx)
{
	struct lbr_knobs found;

	for (int taken = 0; taken < 2; taken++) {
		struct knob_scope one = collect_into(s, &found);

		add_test(&one, idx, taken);
		if (!found.nr ||
		    !lbr_site__is_guarded_by(s->paths->site, text_of(s), idx, taken))
			continue;
		for (int i = 0; i < found.nr; i++)
			found.at[i].decides =
				lbr_place__statement_has(&s->ks.check->place, s->ks.c->lines, idx);
		add_found(s, &found, lbr_check_paths__took(s->paths, idx, taken));
	}
}

static void add_guards(const struct knob_scope *s)
{
	u32 before[MAX_GUARDS];
	int nr = lbr_cfg__conditionals_before(s->cfg, s->paths->site->idx, before, MAX_GUARDS);

	for (int i = 0; i < nr; i++)
		add_guard(s, before[i]);
}

/* Gives the replay the values of sysctls, so that it knows the outcome of their tests. */
static bool read_sysctl(const void *recording, u64 addr, u64 *num)
{
	const struct lbr_sysctl *sysctl = lbr_recording__sysctl(recording, addr);

	if (!sysctl || !sysctl->value[0] || !sysctl->is_verbatim)
		return false;
	*num = strtoull(sysctl->value, NULL, 10);
	return true;
}

/* Sets up @p. False if the arguments and the sysctls show that this check cannot have failed. */
static bool init_paths(struct lbr_check_paths *p, const struct lbr_knob_search *ks)
{
	const struct lbr_recording *recording = ks->c->lines->recording;
	bool can_fail = true;

	p->site = &ks->check->place.site;
	p->step = ks->check->step;
	p->steps = p->step < 0 ? NULL : ks->c->verdict->path.steps.at;
	if (!lbr_saved__find(ks->snap, LBR_PIECE_CHECK_REGS) &&
	    lbr_arg_replay__start(&p->replay, ks->c, ks->check, ks->snap) &&
	    !p->replay.is_indirect) {
		p->replay.run.world.read_global = ks->c->is_borrowed ? NULL : read_sysctl;
		p->replay.run.world.globals = recording;
		can_fail = lbr_check_paths__can_fail(p);
		if (can_fail)
			return true;
	}
	lbr_arg_replay__blank(&p->replay, &recording->text);
	return can_fail;
}

/*
 * Adds the knobs of ks->check and of its guards, and returns the result of init_paths(). With
 * @has_inner, the check tests a helper whose own check has been found.
 */
static bool add_check(const struct lbr_knob_search *ks, bool has_inner)
{
	const struct lbr_site *site = &ks->check->place.site;
	struct lbr_call_site callers[LBR_MAX_CALLERS + 1];
	int nr_helpers = 0;
	struct knob_scope s = {
		.ks = *ks, .cfg = site->cfg, .paths = malloc(sizeof(*s.paths)),
		.callers = callers, .has_inner = has_inner, .nr_helpers = &nr_helpers,
	};
	bool can_fail;

	if (!s.paths)
		return true;
	can_fail = init_paths(s.paths, ks);
	lbr_check__callers(ks->check, ks->c, callers);
	if (!site->is_call)
		add_test(&s, site->idx, site->taken);
	else
		lbr_knob_search__add_capable(ks, site->cfg, site->idx);
	for (int i = 0; i < site->nr_inputs; i++)
		lbr_knob_search__add_loaded(ks, site->cfg,
					    lbr_cfg__index(site->cfg, site->inputs[i]));
	lbr_knob_search__add_named_limits(ks);
	s.has_inner = false;
	add_guards(&s);
	free(s.paths);
	return can_fail;
}

static void add_checks(struct lbr_knob_search ks, const struct lbr_checks *checks)
{
	for (int i = checks->nr; i--;) {
		const struct lbr_site *site = &checks->at[i].place.site;
		const struct lbr_site *inner = i + 1 < checks->nr ? &checks->at[i + 1].place.site :
								    NULL;

		ks.check = &checks->at[i];
		/* The check within an inlined helper is the same jump. */
		if (inner && inner->cfg == site->cfg)
			lbr_knob_search__add_named_limits(&ks);
		else
			add_check(&ks, inner);
	}
}

static bool is_inlined(const struct lbr_knob_search *ks, const struct lbr_site *site)
{
	const struct lbr_inlines *chain = lbr_knob_search__lines(ks, site->cfg, site->idx);

	return chain->nr && chain->at[chain->nr - 1].die.addr != ks->check->place.at.die.addr;
}

/* Adds the knobs of each candidate jump in a statement. False if the values rule them all out. */
static bool add_statement(struct lbr_knob_search ks, const struct lbr_place *place)
{
	struct lbr_check check = { *place, -1 };
	const struct lbr_site *own = &place->site;
	struct lbr_site sites[MAX_CANDIDATES] = { *own };
	bool can_fail = false;
	int nr = 1;

	if (!own->cfg || own->is_call || own->is_copy)
		return true;
	ks.check = &check;
	lbr_array__for_each(&ks.c->verdict->candidates, site) {
		if (site->cfg == own->cfg && site->idx != own->idx && !site->is_call &&
		    !site->is_copy && nr < MAX_CANDIDATES &&
		    lbr_place__statement_has(place, ks.c->lines, site->idx))
			sites[nr++] = *site;
	}
	for (int i = 0; i < nr; i++) {
		check.place.site = sites[i];
		/* Jumps in an inlined helper may belong to different statements of it. */
		ks.is_tentative = nr > 1 && is_inlined(&ks, &sites[i]);
		can_fail |= add_check(&ks, false);
	}
	lbr_knobs__finish_check(ks.knobs);
	return can_fail;
}

/* A candidate that the values rule out does not count, unless they rule out all. */
static void add_candidates(struct lbr_knob_search ks)
{
	const struct lbr_placed *placed = ks.c->placed;
	struct lbr_knobs *knobs = ks.knobs, its, all = {};
	int nr_possible = 0;

	ks.knobs = &its;
	lbr_array__for_each(&placed->candidates, place) {
		bool can_fail;

		its.nr = 0;
		can_fail = add_statement(ks, place);
		lbr_knobs__add_candidate(&all, &its, place == placed->candidates.at);
		if (can_fail)
			lbr_knobs__add_candidate(knobs, &its, !nr_possible++);
	}
	if (!nr_possible)
		*knobs = all;
	/* If the list of candidates is incomplete, no knob is certain. */
	for (int i = 0; i < knobs->nr; i++)
		knobs->at[i].is_tentative |= !lbr_confidence__is_exhaustive(&placed->confidence);
}

/* Names the LSM if the check is in security/NAME/, and was reached through a security_*() hook. */
static void add_lsm(const struct lbr_knob_search *ks)
{
	const struct lbr_case *c = ks->c;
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
		lbr_knob_search__add(ks, LBR_KNOB_LSM, name);
}

/* Fills in vals->knobs. vals->checks must have been found. */
void lbr_check_values__find_knobs(struct lbr_check_values *vals, const struct lbr_case *c,
				  const struct lbr_snapshot *snap)
{
	const struct lbr_check headline = { c->placed->headline, -1 };
	const struct lbr_site *site = &headline.place.site;
	struct lbr_knobs knobs = {};
	const struct lbr_knob_search ks = {
		.knobs = &knobs, .c = c, .snap = snap, .check = &headline, .decides = true,
	};
	bool are_few = c->placed->candidates.nr <= MAX_CANDIDATES;

	if (vals->checks.nr) {
		add_checks(ks, &vals->checks);
		lbr_knobs__finish_check(&knobs);
	} else if (c->verdict->confidence.route == LBR_ROUTE_CALLEE_RESULT && site->is_call) {
		/* The callee's result was tested without a jump, so use the call as the check. */
		add_check(&ks, false);
		lbr_knobs__finish_check(&knobs);
	} else if (c->placed->kind == LBR_EXACT) {
		add_statement(ks, &headline.place);
	} else if (c->placed->kind == LBR_AMBIGUOUS && are_few) {
		add_candidates(ks);
	}
	add_lsm(&ks);
	lbr_knobs__sort(&knobs);
	vals->nr_knobs = min(knobs.nr, LBR_MAX_KNOBS);
	memcpy(vals->knobs, knobs.at, vals->nr_knobs * sizeof(*knobs.at));
}

/*
 * Gives the knobs the values that they had for @snap. They may have been cached from another
 * snapshot, which was in other namespaces or came before a sysctl changed.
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
