// SPDX-License-Identifier: GPL-2.0
/* Parse the user's targets, and resolve each into points through the file for its kind. */
#include <errno.h>
#include <linux/kernel.h>
#include "filter.h"
#include "points.h"

static int add_spec(struct lbr_points *points, const struct lbr_spec *spec,
		    struct lbr_problem *problem)
{
	int err;

	switch (spec->kind) {
	case LBR_SPEC_BPF:
		return lbr_points__add_programs(points, spec, problem);
	case LBR_SPEC_TRACEPOINT:
		return lbr_points__add_tracepoints(points, spec, problem);
	case LBR_SPEC_FILE:
		return lbr_points__add_files(points, spec, problem);
	case LBR_SPEC_FUNC:
	case LBR_SPEC_SYSCALL:
	default:
		err = lbr_points__add_funcs(points, spec);
		if (err == -ENOENT)
			lbr_points__advise_missing(points, spec, problem);
		return err;
	}
}

/*
 * Compile --filter for each point. The functions of a pattern differ in their arguments, so one
 * that the filter does not fit is only skipped. It is an error if that function was named, or if
 * none is left.
 */
static int compile_filters(struct lbr_points *points, struct lbr_problem *problem)
{
	bool fits = false;
	int last = 0;

	lbr_array__for_each(&points->all, at) {
		struct lbr_point *point = *at;
		int err = point->skip_reason ? 0 :
			  lbr_filter__compile(&point->constants.filter, points->opts->filter,
					      &point->sig, problem);

		if (err && point->exact)
			return err;
		if (err)
			point->skip_reason = "--filter does not fit its arguments";
		if (point->sig.format && lbr_filter__reads_fields(&point->constants.filter))
			point->constants.has_fields = true;
		fits |= !point->skip_reason;
		last = err ?: last;
	}
	lbr_array__for_each(&points->implied, at) {
		struct lbr_problem ignored;
		struct lbr_point *point = *at;

		if (!point->skip_reason && lbrsnap_jobs[point->constants.job].delivers &&
		    lbr_filter__compile(&point->constants.filter, points->opts->filter, &point->sig,
					&ignored))
			point->skip_reason = "--filter does not fit its arguments";
	}
	return fits ? 0 : last;
}

static int parse_all(struct lbr_specs *specs, const struct lbr_strings *texts,
		     struct lbr_problem *problem)
{
	int err = 0;

	for (size_t i = 0; !err && i < texts->all.nr; i++)
		err = lbr_specs__add(specs, texts->all.at[i], problem);
	return err;
}

/* Parsing needs no privileges, so call this first: a typo is then reported without root. */
int lbr_points__parse(struct lbr_points *points, struct lbr_problem *problem)
{
	int err = parse_all(&points->specs, &points->opts->targets, problem);

	if (!err)
		err = parse_all(&points->excluded, &points->opts->excluded, problem);
	if (!err)
		err = parse_all(&points->also, &points->opts->also, problem);
	lbr_hash__init(&points->by_addr);
	lbr_array__for_each(&points->excluded.all, spec) {
		if (err || spec->kind != LBR_SPEC_FILE)
			continue;
		lbr_problem__set(problem, 0,
			"--exclude takes names and patterns, not file:. Narrow the file: target instead.");
		err = lbr_spec__cite_line(spec->listed_at, -EINVAL, problem);
	}
	return err;
}

/*
 * Fill points->all and points->implied. A function that exists but cannot be attached is no error
 * here: its point has a skip_reason, for lbr_points__require().
 */
int lbr_points__resolve(struct lbr_points *points, struct lbr_problem *problem)
{
	bool everything = !points->specs.all.nr && !points->opts->drops;
	int err = 0;

	if (everything)
		err = lbr_points__add_all_syscalls(points);
	if (points->opts->drops)
		err = lbr_points__add_drops(points, problem);
	for (size_t i = 0; !err && i < points->specs.all.nr; i++) {
		const struct lbr_spec *spec = &points->specs.all.at[i];
		size_t first = points->all.nr;

		err = add_spec(points, spec, problem);
		err = lbr_spec__cite_line(spec->listed_at, err, problem);
		while (first < points->all.nr)
			points->all.at[first++]->listed_at = spec->listed_at;
	}
	if (!err)
		err = lbr_points__add_compat_twins(points);
	if (!err && everything)
		err = lbr_points__add_channels(points);
	if (!err && lbr_options__want_story(points->opts))
		err = lbr_points__add_story(points);
	if (!err && !points->all.nr)
		return lbr_problem__set(problem, -ENOENT, "--exclude leaves nothing to trace. Exclude less.");
	if (!err && points->opts->filter)
		err = compile_filters(points, problem);
	return err;
}

/* How many of the user's targets can be attached. */
size_t lbr_points__nr_attachable(const struct lbr_points *points)
{
	size_t nr = 0;

	lbr_array__for_each(&points->all, point)
		nr += !(*point)->skip_reason;
	return nr;
}

/* -EINVAL if @point cannot be attached, and the user named it or it is the only target. */
int lbr_points__require(struct lbr_points *points, const struct lbr_point *point,
			struct lbr_problem *problem)
{
	if (!point->skip_reason || (!point->exact && points->all.nr > 1))
		return 0;
	lbr_problem__set(problem, 0, "Cannot trace %s: %s.", point->target.name,
			 point->skip_reason);
	if (point->try_callers)
		lbr_points__advise_callers(points, point->target.name, problem);
	return lbr_spec__cite_line(point->listed_at, -EINVAL, problem);
}
