// SPDX-License-Identifier: GPL-2.0
/*
 * report --diff: where the failing calls of a function diverge from the succeeding ones.
 *
 * Each branch stack reaches back to another point of its call, so two paths have no common start to
 * compare from. Instead, count the directions taken at each conditional jump. The calls diverge at
 * one that succeeding calls reached too, if a failing call went in a direction that none of them
 * did.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "diff.h"
#include "text.h"
#include "util/intlist.h"

/* The most that are shown for a cause, apart from the verdict's check. The rest are counted. */
#define MAX_DIVERGENCES 6

/* How many calls went each way at one conditional jump. The index is "taken". */
struct branch_count {
	u64				calls[2];
	const struct lbr_path_count	*last[2];	/* so that a loop counts once */
	bool				shown;
};

struct branch_counts {
	struct lbr_keymap	map;
	struct lbr_key		key;		/* of the last look-up */
};

/*
 * The count of a conditional jump, or with no @cfg of the whole target; NULL if there is none. Keys
 * are made of names and offsets, which unlike addresses are the same in every boot.
 */
static struct branch_count *find_count(struct branch_counts *counts,
				       const struct lbr_explanation *expl,
				       const struct lbr_cfg *cfg, u32 idx)
{
	struct lbr_key *key = &counts->key;

	lbr_key__reset(key);
	lbr_key__add_string(key, expl->input->recording.meta.build_id);
	lbr_key__add_string(key, expl->example.target->name);
	if (cfg) {
		u64 addr = cfg->insns[idx].addr;
		const struct lbr_func *part = lbr_cfg__part(cfg, addr);

		lbr_key__add_string(key, part->name);
		lbr_key__add(key, (u64)part->size << 32 | (addr - part->start));
	}
	return lbr_keymap__find(&counts->map, key);
}

/* Count the direction of @step, or with no @step, the calls that took @path. */
static int count_step(struct branch_counts *counts, const struct lbr_path_count *path,
		      const struct lbr_step *step)
{
	struct branch_count *count =
		find_count(counts, path->expl, step ? step->cfg : NULL, step ? step->idx : 0);
	bool taken = step && step->taken;

	if (!count) {
		count = zalloc(sizeof(*count));
		if (!count || lbr_keymap__set(&counts->map, &counts->key, count)) {
			free(count);
			return -ENOMEM;
		}
	}
	if (count->last[taken] != path)
		count->calls[taken] += path->count;
	count->last[taken] = path;
	return 0;
}

static bool is_certain_jcc(const struct lbr_step *step)
{
	return step->certain && lbr_step__insn(step)->flow == LBR_FLOW_JCC;
}

/* Under the target's own key, calls[0] counts every call. */
static int count_cause(struct branch_counts *counts, const struct lbr_cause *cause)
{
	int err = 0;

	lbr_array__for_each(&cause->paths, path) {
		const struct lbr_explanation *expl = path->expl;

		if (!err)
			err = count_step(counts, path, NULL);
		lbr_array__for_each(&expl->verdict.path.steps, step) {
			if (!err && is_certain_jcc(step))
				err = count_step(counts, path, step);
		}
	}
	return err;
}

static void free_counts(struct branch_counts *counts)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&counts->map.map), entry, bucket)
		free(entry->pvalue);
	lbr_keymap__exit(&counts->map);
	lbr_key__exit(&counts->key);
}

static void print_directions(struct lbr_out *out, const char *who, const struct branch_count *count)
{
	lbr_out__add(out, "      %-12s", who);
	if (count->calls[true])
		lbr_out__add(out, "%llu taken%s", (unsigned long long)count->calls[true],
			     count->calls[false] ? ", " : "");
	if (count->calls[false])
		lbr_out__add(out, "%llu not taken", (unsigned long long)count->calls[false]);
	lbr_out__end(out);
}

static void print_divergence(struct lbr_out *out, const struct lbr_explanation *expl, s32 number)
{
	const struct lbr_step *step = &expl->verdict.path.steps.at[number];
	u64 addr = lbr_step__insn(step)->addr;
	s32 verdict = expl->verdict.step;
	const char *text;
	bool has_line = lbr_expl__line_of(expl, step, &text);

	lbr_out__add(out, "  they diverge at ");
	if (number == verdict) {
		lbr_say__place(out, &expl->placed.headline);
		lbr_out__add(out, ", the reported check");
	} else {
		lbr_say__step(out, expl, step);
		if (verdict >= 0)
			lbr_out__add(out, ", %s the reported check",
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
	lbr_say__instruction(out, expl->input, step->cfg, step->idx);
	lbr_out__end(out);
}

/* Returns how many were printed. */
static size_t print_divergences(struct lbr_out *out, const struct lbr_cause *cause,
				struct branch_counts *failing, struct branch_counts *succeeding)
{
	size_t shown = 0, left = 0;

	lbr_array__for_each(&cause->paths, path) {
		const struct lbr_explanation *expl = path->expl;

		lbr_array__for_each(&expl->verdict.path.steps, step) {
			s32 number = step - expl->verdict.path.steps.at;
			struct branch_count *bad, *good;

			if (!is_certain_jcc(step))
				continue;
			bad = find_count(failing, expl, step->cfg, step->idx);
			good = find_count(succeeding, expl, step->cfg, step->idx);
			if (!good || good->calls[step->taken] || bad->shown)
				continue;
			bad->shown = true;
			if (shown >= MAX_DIVERGENCES && number != expl->verdict.step) {
				left++;
				continue;
			}
			shown++;
			print_divergence(out, expl, number);
			print_directions(out, "failing:", bad);
			print_directions(out, "succeeding:", good);
		}
	}
	if (left)
		lbr_out__line(out, "  and at %zu more", left);
	return shown;
}

/*
 * A call that succeeds runs on after the check, and its later branches often push the check out of
 * the branch stack. Suggest tracing the function with the check, or probes, which reach further.
 */
static void print_check_not_recorded(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_func *func = expl->placed.headline.site.cfg->func;
	const struct lbr_target *target = expl->example.target;
	bool inner = func->start != target->addr && lbr_func__can_be_target(func);

	lbr_out__line(out, "  No succeeding call has the reported check among its recorded branches.");
	if (!inner && (lbr_engine__uses_probes(expl->input->recording.meta.engine) ||
		       !expl->input->recording.meta.has_kprobes))
		return;
	lbr_out__add(out, "  next: perf lbrsnap record --all-returns %s",
		     inner ? "" : "--engine probe ");
	lbr_out__word(out, inner ? func->name : target->name);
	lbr_out__end(out);
}

static int print_cause(struct lbr_out *out, const struct lbr_cause *cause,
		       struct branch_counts *succeeding)
{
	const struct lbr_explanation *expl = cause->expl;
	const struct lbr_site *site = &expl->placed.headline.site;
	const struct branch_count *all = find_count(succeeding, expl, NULL, 0);
	struct branch_counts failing = {};
	size_t nr;
	int err;

	lbr_out__end(out);
	lbr_say__event(out, expl);
	lbr_out__line(out, ": %s, %llu failing against %llu succeeding",
		      lbr_kind__name(expl->placed.kind), (unsigned long long)cause->count,
		      all ? (unsigned long long)all->calls[0] : 0);
	lbr_print__verdict(out, expl);
	if (!all) {
		lbr_out__line(out, "  No call of this function succeeded, so there is nothing to compare.");
		return 0;
	}
	lbr_keymap__init(&failing.map);
	err = count_cause(&failing, cause);
	nr = err ? 0 : print_divergences(out, cause, &failing, succeeding);
	if (site->cfg && site->taken >= 0 && !find_count(succeeding, expl, site->cfg, site->idx))
		print_check_not_recorded(out, expl);
	else if (!err && !nr)
		lbr_out__line(out, "  No recorded branch tells the failing calls from the succeeding ones.");
	free_counts(&failing);
	return err;
}

/* The report must hold the succeeding calls even with --errno, which is applied here. */
int lbr_print__diff(struct lbr_out *out, const struct lbr_report *report,
		    struct lbr_problem *problem)
{
	struct intlist *errnos = report->selection.retval_list;
	struct branch_counts succeeding = {};
	size_t nr = 0;
	int err = 0;

	lbr_keymap__init(&succeeding.map);
	lbr_array__for_each(&report->causes, cause) {
		const struct lbr_explanation *expl = (*cause)->expl;

		if (!err && !lbr_expl__failed(expl) &&
		    expl->example.target->hook == LBR_HOOK_EXIT)
			err = count_cause(&succeeding, *cause);
	}
	if (!err && !hashmap__size(&succeeding.map.map))
		err = lbr_problem__set(problem, -ENODATA,
			"--diff needs calls that succeeded, and there are none here. Record with --all-returns.");
	if (!err)
		lbr_print__heading(out, report);
	lbr_array__for_each(&report->causes, cause) {
		const struct lbr_explanation *expl = (*cause)->expl;

		if (err || !lbr_expl__failed(expl) ||
		    (errnos && !intlist__has_entry(errnos, -(u64)expl->example.retval)))
			continue;
		err = print_cause(out, *cause, &succeeding);
		nr++;
	}
	if (!err && !nr)
		lbr_out__line(out, "No call failed%s.", errnos ? " with that error" : "");
	free_counts(&succeeding);
	return err;
}
