// SPDX-License-Identifier: GPL-2.0
/*
 * Records begin at different points of a call, so two paths have no common
 * start to compare from. Instead, calls part at a conditional where failing
 * ones went a way that no succeeding one did, and succeeding ones went the other.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "diff.h"
#include "text.h"
#include "util/intlist.h"

#define MAX_PARTINGS 6

/* How many calls went each way at one conditional. Both are indexed by "taken". */
struct tally {
	u64			calls[2];
	const struct lbr_share	*last[2];	/* a loop counts once */
	bool			shown;
};

static u64 mix_string(u64 hash, const char *text)
{
	return lbr_hash__mix(hash, str_hash(text));
}

/* Keys are made of names, which mean the same in every boot of a kernel. */
static u64 target_key(const struct lbr_route *route)
{
	return mix_string(mix_string(0, route->input->recording.meta.build_id),
			  route->example.target->name);
}

static u64 site_key(const struct lbr_route *route, const struct lbr_cfg *cfg, u32 idx)
{
	u64 addr = cfg->insns[idx].addr;
	const struct lbr_func *part = lbr_cfg__part(cfg, addr);

	return lbr_hash__mix(mix_string(target_key(route), part->name),
			     (u64)part->size << 32 | (addr - part->start));
}

static struct tally *find_tally(const struct hashmap *tallies, u64 key)
{
	struct tally *tally;

	return hashmap__find(tallies, key, &tally) ? tally : NULL;
}

static int count_way(struct hashmap *tallies, u64 key, bool taken, const struct lbr_share *share)
{
	struct tally *tally = find_tally(tallies, key);

	if (!tally) {
		tally = zalloc(sizeof(*tally));
		if (!tally || hashmap__add(tallies, key, tally)) {
			free(tally);
			return -ENOMEM;
		}
	}
	if (tally->last[taken] != share)
		tally->calls[taken] += share->count;
	tally->last[taken] = share;
	return 0;
}

static bool is_evidence(const struct lbr_step *step)
{
	return step->certain && lbr_step__insn(step)->flow == LBR_FLOW_JCC;
}

/* Under the target's own key, calls[0] counts every call. */
static int count_cause(struct hashmap *tallies, const struct lbr_cause *cause)
{
	int err = 0;

	lbr_array__for_each(&cause->shares, share) {
		const struct lbr_route *route = share->route;

		err = err ?: count_way(tallies, target_key(route), false, share);
		lbr_array__for_each(&route->verdict.path.steps, step) {
			if (!err && is_evidence(step))
				err = count_way(tallies, site_key(route, step->cfg, step->idx),
						step->taken, share);
		}
	}
	return err;
}

static void free_tallies(struct hashmap *tallies)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(tallies, entry, bucket)
		free(entry->pvalue);
	hashmap__clear(tallies);
}

static void print_ways(struct lbr_out *out, const char *who, const struct tally *tally)
{
	lbr_out__add(out, "      %-12s", who);
	if (tally->calls[true])
		lbr_out__add(out, "%llu taken%s", (unsigned long long)tally->calls[true],
			     tally->calls[false] ? ", " : "");
	if (tally->calls[false])
		lbr_out__add(out, "%llu not taken", (unsigned long long)tally->calls[false]);
	lbr_out__end(out);
}

static void print_parting(struct lbr_out *out, const struct lbr_route *route, s32 number)
{
	const struct lbr_step *step = &route->verdict.path.steps.at[number];
	u64 addr = lbr_step__insn(step)->addr;
	s32 verdict = route->verdict.step;
	const char *text;
	bool has_line = lbr_route__line_of(route, step, &text);

	lbr_out__add(out, "  part at ");
	if (number == verdict) {
		lbr_say__place(out, &route->placed.headline);
		lbr_out__add(out, ", the verdict's check");
	} else {
		lbr_say__step(out, route, step);
		if (verdict >= 0)
			lbr_out__add(out, ", %s the verdict's check",
				     number < verdict ? "before" : "after");
	}
	lbr_out__end(out);
	if (text && number != verdict) {
		lbr_out__add(out, "      ");
		lbr_out__code(out, text);
		lbr_out__end(out);
	}
	lbr_out__add(out, "      ");
	if (has_line) {
		lbr_say__address(out, lbr_cfg__part(step->cfg, addr), addr);
		lbr_out__add(out, ": ");
	}
	lbr_say__instruction(out, route->input, step->cfg, step->idx);
	lbr_out__end(out);
}

/* Returns how many there are. The verdict's is shown however many come before it. */
static size_t print_partings(struct lbr_out *out, const struct lbr_cause *cause,
			     const struct hashmap *failing, const struct hashmap *succeeding)
{
	size_t shown = 0, left = 0;

	lbr_array__for_each(&cause->shares, share) {
		const struct lbr_route *route = share->route;

		lbr_array__for_each(&route->verdict.path.steps, step) {
			s32 number = step - route->verdict.path.steps.at;
			struct tally *bad, *good;
			u64 key;

			if (!is_evidence(step))
				continue;
			key = site_key(route, step->cfg, step->idx);
			bad = find_tally(failing, key);
			good = find_tally(succeeding, key);
			if (!good || good->calls[step->taken] || bad->shown)
				continue;
			bad->shown = true;
			if (shown >= MAX_PARTINGS && number != route->verdict.step) {
				left++;
				continue;
			}
			shown++;
			print_parting(out, route, number);
			print_ways(out, "failing:", bad);
			print_ways(out, "succeeding:", good);
		}
	}
	if (left)
		lbr_out__line(out, "  and at %zu more", left);
	return shown;
}

/* A call that succeeds goes on, and often pushes the check out of its record. */
static void print_out_of_sight(struct lbr_out *out, const struct lbr_route *route)
{
	const struct lbr_func *func = route->placed.headline.site.cfg->func;
	const struct lbr_target *target = route->example.target;
	bool inner = func->start != target->addr && lbr_func__can_be_target(func);

	lbr_out__line(out, "  No succeeding call has the verdict's check in its record.");
	if (!inner && (route->input->recording.meta.engine == LBR_ENGINE_PROBE ||
		       !route->input->recording.meta.has_kprobes))
		return;
	lbr_out__add(out, "  next: perf lbrsnap record --all-returns %s",
		     inner ? "" : "--engine probe ");
	lbr_out__word(out, inner ? func->name : target->name);
	lbr_out__end(out);
}

static int print_cause(struct lbr_out *out, const struct lbr_cause *cause,
		       const struct hashmap *succeeding)
{
	const struct lbr_route *route = cause->route;
	const struct lbr_site *site = &route->placed.headline.site;
	const struct tally *all = find_tally(succeeding, target_key(route));
	struct hashmap failing;
	size_t nr;
	int err;

	lbr_out__end(out);
	lbr_say__event(out, route);
	lbr_out__line(out, ": %s, %llu failing against %llu succeeding",
		      lbr_kind__name(route->placed.kind), (unsigned long long)cause->count,
		      all ? (unsigned long long)all->calls[0] : 0);
	lbr_print__verdict(out, route);
	if (!all) {
		lbr_out__line(out, "  No call of this function succeeded, so there is nothing to compare.");
		return 0;
	}
	lbr_hash__init(&failing);
	err = count_cause(&failing, cause);
	nr = err ? 0 : print_partings(out, cause, &failing, succeeding);
	if (site->cfg && site->taken >= 0 &&
	    !find_tally(succeeding, site_key(route, site->cfg, site->idx)))
		print_out_of_sight(out, route);
	else if (!err && !nr)
		lbr_out__line(out, "  No recorded branch tells the failing calls from the succeeding ones.");
	free_tallies(&failing);
	return err;
}

/* The report must hold the succeeding calls even with --errno, which is applied here. */
int lbr_print__diff(struct lbr_out *out, const struct lbr_report *report,
		    struct lbr_problem *problem)
{
	struct intlist *errnos = report->selection.retval_list;
	struct hashmap succeeding;
	size_t nr = 0;
	int err = 0;

	lbr_hash__init(&succeeding);
	lbr_array__for_each(&report->causes, cause) {
		const struct lbr_route *route = (*cause)->route;

		if (!err && !lbr_route__failed(route) &&
		    route->example.target->hook == LBR_HOOK_EXIT)
			err = count_cause(&succeeding, *cause);
	}
	if (!err && !hashmap__size(&succeeding))
		err = lbr_problem__set(problem, -ENODATA,
			"--diff needs calls that succeeded, and there are none here. Record with --all-returns.");
	if (!err)
		lbr_print__heading(out, report);
	lbr_array__for_each(&report->causes, cause) {
		const struct lbr_route *route = (*cause)->route;

		if (err || !lbr_route__failed(route) ||
		    (errnos && !intlist__has_entry(errnos, -(u64)route->example.retval)))
			continue;
		err = print_cause(out, *cause, &succeeding);
		nr++;
	}
	if (!err && !nr)
		lbr_out__line(out, "No call failed%s.", errnos ? " with that error" : "");
	free_tallies(&succeeding);
	return err;
}
