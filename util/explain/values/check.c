// SPDX-License-Identifier: GPL-2.0
/*
 * A check often only tests a helper's result, and the real condition is in the helper:
 *
 *	if (!may_expand_vm(mm, flags, npages))
 *		return -ENOMEM;
 *
 * If the helper was inlined, the deciding jump is already its own, and DWARF gives its line. If it
 * was called, lbr_path__blame() runs on its part of the path, with its result in place of an error.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/code/patterns.h"
#include "lbrsnap/util/explain/verdict/blame.h"
#include "check.h"

/* NULL unless @func is one of the kernel's tests for a capability. */
const struct lbr_capability_test *lbr_capability_test__of(const struct lbr_func *func)
{
	static const struct lbr_capability_test tests[] = {
		{ "capable", 0, LBR_USERNS_INITIAL },
		{ "sockopt_capable", 0, LBR_USERNS_INITIAL },
		{ "ns_capable", 1, LBR_USERNS_PASSED },
		{ "ns_capable_noaudit", 1, LBR_USERNS_PASSED },
		{ "ns_capable_setid", 1, LBR_USERNS_PASSED },
		{ "sockopt_ns_capable", 1, LBR_USERNS_PASSED },
		{ "has_capability", 1, LBR_USERNS_INITIAL },
		{ "has_capability_noaudit", 1, LBR_USERNS_INITIAL },
		{ "netlink_capable", 1, LBR_USERNS_INITIAL },
		{ "netlink_net_capable", 1, LBR_USERNS_OF_SOCKET },
		{ "sk_capable", 1, LBR_USERNS_INITIAL },
		{ "sk_net_capable", 1, LBR_USERNS_OF_SOCKET },
		{ "bpf_token_capable", 1, LBR_USERNS_OF_TOKEN },
		{ "file_ns_capable", 2, LBR_USERNS_PASSED },
		{ "netlink_ns_capable", 2, LBR_USERNS_PASSED },
		{ "sk_ns_capable", 2, LBR_USERNS_PASSED },
		{ "has_ns_capability", 2, LBR_USERNS_PASSED },
		{ "has_ns_capability_noaudit", 2, LBR_USERNS_PASSED },
		{ "capable_wrt_inode_uidgid", 2, LBR_USERNS_OF_FILE },
	};

	for (size_t i = 0; func && i < ARRAY_SIZE(tests); i++) {
		if (!strcmp(func->name, tests[i].name))
			return &tests[i];
	}
	return NULL;
}

/* NULL for an indirect call. */
const struct lbr_func *lbr_case__callee(const struct lbr_case *c, const struct lbr_cfg *cfg,
					u32 idx)
{
	u64 target = idx == LBR_NO_INSN ? 0 : cfg->insns[idx].target;

	return target ? lbr_text__callee(&c->lines->recording->text, target) : NULL;
}

/* Accessors such as test_bit() and IS_ERR() say no more inside than their names do. */
static bool is_accessor(const struct lbr_inline *at)
{
	return !at->file || strstarts(at->file, "include/") ||
	       (at->in_header && strstarts(at->file, "arch/"));
}

/* Is @at a return statement? In "return a() || b()", b() has the last jump but a() counts too. */
static bool is_returned(const struct lbr_case *c, const struct lbr_inline *at)
{
	const struct lbr_source_file *file = lbr_lines__source(c->lines, at);
	const struct lbr_stmt *stmt = file ? lbr_source_file__find(file, at->line, at->column) :
					     NULL;

	return stmt && stmt->kind == LBR_STMT_RETURN;
}

/* Finds the innermost inlined bool helper around the deciding jump. False if there is none. */
static bool find_inlined(const struct lbr_case *c, const struct lbr_check *outer,
			 struct lbr_check *inner)
{
	const struct lbr_site *site = &outer->place.site;
	u64 addr = site->cfg->insns[site->idx].addr;
	const struct lbr_inlines *chain =
		lbr_lines__at(c->lines, lbr_cfg__part(site->cfg, addr), addr);
	int own = 0, level;

	while (own < chain->nr && chain->at[own].die.addr != outer->place.at.die.addr)
		own++;
	if (own == chain->nr || chain->at[own].line != outer->place.at.line)
		return false;
	for (level = own; level + 1 < chain->nr && !is_accessor(&chain->at[level + 1]); level++) {
		if (is_returned(c, &chain->at[level]))
			break;
	}
	if (level == own || chain->at[own + 1].returns != LBR_RETURNS_BOOL ||
	    !chain->at[level].line)
		return false;
	*inner = *outer;
	inner->place.at = chain->at[level];
	inner->place.stmt = NULL;
	inner->place.condition = inner->place.arm = (struct lbr_tokens){};
	inner->place.outcome = -1;
	return true;
}

/*
 * Finds the steps [*@first, *@end) that ran inside the call at the instruction @call, which must be
 * the last call to return before @step. False if they are not certain.
 */
static bool find_steps(const struct lbr_path *path, s32 step, u32 call, s32 *first, s32 *end)
{
	const struct lbr_step *steps = path->steps.at;
	int depth = steps[step].depth;

	for (*end = step; *end && steps[*end - 1].depth == depth && !steps[*end].gap; --*end)
		;
	if (!*end || steps[*end].gap || steps[*end].cfg != steps[step].cfg ||
	    steps[*end].idx != call + 1)
		return false;
	for (*first = *end; *first && steps[*first - 1].depth > depth; --*first) {
		if (steps[*first - 1].depth == depth + 1 && steps[*first - 1].guessed)
			return false;
	}
	return *first < *end && (!*first || !steps[*first - 1].opaque);
}

/* The best finding, if all that are as good are exact and name the same step; else NULL. */
static const struct lbr_finding *sole_finding(const struct lbr_findings *findings)
{
	const struct lbr_finding *best = lbr_findings__best(findings);

	lbr_array__for_each(&findings->all, found) {
		if (found->penalty == best->penalty &&
		    (lbr_confidence__kind(&found->confidence) != LBR_EXACT ||
		     found->step != best->step))
			return NULL;
	}
	return best;
}

static bool blame_helper(const struct lbr_case *c, const struct lbr_path *part, u64 result,
			 u8 size, struct lbr_check *inner)
{
	struct lbr_verdict verdict = lbr_verdict__empty(0);
	const struct lbr_finding *found = NULL;
	struct lbr_findings findings = { .text = &c->lines->recording->text };
	struct lbr_placed placed = { .kind = LBR_NONE };

	if (!lbr_path__blame(part, result, size, &findings))
		found = sole_finding(&findings);
	if (found && found->site.cfg && part->steps.at[found->step].certain) {
		verdict.confidence = found->confidence;
		verdict.headline = found->site;
		if (lbr_placed__init(&placed, &verdict, NULL, c->lines))
			placed.kind = LBR_NONE;
		*inner = (struct lbr_check){ placed.headline, found->step };
		lbr_placed__exit(&placed);
	}
	lbr_findings__exit(&findings);
	return placed.kind == LBR_EXACT;
}

/* The result of a helper that returns a bool or an int: zero, or with @is_yes not zero. */
struct helper_result {
	u32	call;
	bool	is_yes;
	u8	size;
};

/* False unless @site only tests such a result. Pointers and capability tests do not count. */
static bool find_helper_result(const struct lbr_case *c, const struct lbr_site *site,
			       struct helper_result *result)
{
	u8 cc;

	result->call = site->taken < 0 ? LBR_NO_INSN : lbr_cfg__tested_call(site->cfg, site->idx);
	if (result->call == LBR_NO_INSN ||
	    lbr_capability_test__of(lbr_case__callee(c, site->cfg, result->call)))
		return false;
	cc = lbr_cfg__condition(site->cfg, site->idx);
	result->is_yes = !lbr_cc__means_equal(cc, site->taken);
	result->size = lbr_cfg__op(site->cfg, lbr_cfg__compare(site->cfg, site->idx))->dst.size;
	return lbr_cc__tests_equality(cc) && result->size <= sizeof(int);
}

static const struct lbr_func *find_unseen(const struct lbr_case *c, const struct lbr_site *site)
{
	const struct lbr_func *helper;
	struct helper_result result;

	if (!find_helper_result(c, site, &result) || !lbr_cfg__has_ftrace_site(site->cfg))
		return NULL;
	helper = lbr_case__callee(c, site->cfg, result.call);
	return helper && helper->role == LBR_ROLE_PLAIN && !helper->probed ? helper : NULL;
}

/* Finds the check inside a called helper. A nonzero result is taken to be 1, or nothing fits. */
static bool find_called(const struct lbr_case *c, const struct lbr_check *outer,
			struct lbr_check *inner)
{
	const struct lbr_path *path = &c->verdict->path;
	struct lbr_path part = {};
	struct helper_result result;
	s32 first, end;
	bool found;

	if (outer->step < 0 || !find_helper_result(c, &outer->place.site, &result) ||
	    !find_steps(path, outer->step, result.call, &first, &end))
		return false;

	part.steps.nr = end - first;
	part.steps.at = memdup(path->steps.at + first, part.steps.nr * sizeof(*part.steps.at));
	if (!part.steps.at)
		return false;
	lbr_array__for_each(&part.steps, step)
		step->depth -= path->steps.at[outer->step].depth + 1;
	found = blame_helper(c, &part, result.is_yes, result.size, inner);
	if (found)
		inner->step += first;
	free(part.steps.at);
	return found;
}

/* The code alone may leave one candidate, which the lines or a callee's failure then confirm. */
static bool has_one_check(const struct lbr_case *c)
{
	if (lbr_verdict__kind(c->verdict) == LBR_EXACT)
		return true;
	return c->verdict->confidence.route && c->verdict->candidates.nr == 1 &&
	       (c->placed->kind == LBR_EXACT || c->tested_a_failure);
}

/* Lists the verdict's check and the checks inside its helpers; none unless it is one check. */
void lbr_checks__find(struct lbr_checks *checks, const struct lbr_case *c)
{
	const struct lbr_site *site = &c->placed->headline.site;
	const struct lbr_verdict *verdict = c->verdict;

	checks->nr = 0;
	checks->unseen = NULL;
	if (!has_one_check(c) || !site->cfg || site->is_call || site->is_copy ||
	    site->cfg != verdict->headline.cfg || site->idx != verdict->headline.idx)
		return;
	checks->at[checks->nr++] = (struct lbr_check){ c->placed->headline, verdict->step };
	while (c->placed->kind == LBR_EXACT && checks->nr < LBR_MAX_CHECKS) {
		struct lbr_check *next = &checks->at[checks->nr];

		if (!find_inlined(c, next - 1, next) && !find_called(c, next - 1, next)) {
			checks->unseen = find_unseen(c, &next[-1].place.site);
			break;
		}
		checks->nr++;
	}
}
