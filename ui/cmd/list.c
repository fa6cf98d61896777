// SPDX-License-Identifier: GPL-2.0
/* perf lbrsnap list, and record --dry-run. */
#include <errno.h>
#include "lbrsnap/util/capture/recorder.h"
#include "commands.h"

static void print_prototype(const struct lbr_point *point, FILE *out)
{
	const struct lbr_signature *sig = &point->sig;
	struct strbuf prototype = STRBUF_INIT;

	if (sig->btf && point->target.hook != LBR_HOOK_TRACEPOINT &&
	    !lbr_signature__print(sig, point->target.name, &prototype)) {
		fputs(prototype.buf, out);
	} else {
		fputs(point->target.name, out);
		for (int i = 0; i < sig->nr_params; i++)
			fprintf(out, "%s%s%s", i ? ", " : "(", sig->params[i].name,
				i + 1 < sig->nr_params ? "" : ")");
	}
	strbuf_release(&prototype);
}

static void print_point(struct lbr_recorder *r, const struct lbr_point *point, FILE *out)
{
	struct lbr_problem advice = {};

	print_prototype(point, out);
	if (point->module)
		fprintf(out, " @%s", point->module);
	if (point->constants.any_syscall)
		fputs("\n    covers every system call", out);
	if (point->skip_reason && point->exact && point->try_callers)
		lbr_points__advise_callers(&r->points, point->target.name, &advice);
	if (point->skip_reason)
		fprintf(out, "\n    skipped: %s.%s", point->skip_reason, advice.text);
	fputc('\n', out);
}

static void print_points(struct lbr_recorder *r, FILE *out)
{
	/* lbr_points__advise_callers() appends points, which must not be listed. */
	size_t nr = r->points.all.nr, fit = lbr_points__nr_attachable(&r->points);

	for (size_t i = 0; i < nr; i++)
		print_point(r, r->points.all.at[i], out);
	fprintf(out, "%zu of %zu can be attached%s.\n", fit, nr,
		fit > LBR_FORCE_ABOVE && !r->bpf.links.has_tracing_multi ? ", with --force" : "");
}

int lbr_cmd__list(const struct lbr_options *opts, struct lbr_problem *problem)
{
	struct lbr_recorder *r = zalloc(sizeof(*r));
	int err;

	if (!r)
		return -ENOMEM;
	r->opts = opts;
	r->problem = problem;
	err = lbr_recorder__prepare(r, !opts->dry_run);
	if (!err)
		print_points(r, stdout);
	if (!err && opts->dry_run)
		printf("The engine would be %s.\n", lbr_engine__name(r->meta.engine));
	lbr_recorder__exit(r);
	free(r);
	return err;
}
