// SPDX-License-Identifier: GPL-2.0
/* tp: targets. They are attached as raw tracepoints, which reach BPF in the fewest branches. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/compat.h"
#include "points.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"

/*
 * A raw tracepoint has arguments but no formatted fields. Getting the fields takes two more BPF
 * programs, so ask for them only for --args or --filter. @full is SYSTEM:EVENT.
 */
static void add_fields(const struct lbr_options *opts, struct lbr_point *point, const char *full)
{
	char system[128];

	if (point->skip_reason || (!opts->args && !opts->filter))
		return;
	scnprintf(system, sizeof(system), "%.*s", (int)strcspn(full, ":"), full);
	point->sig.format = lbr_tracepoint__format(system, point->attach.tracepoint);
	if (!point->sig.format)
		return;
	point->attach.event_id = point->sig.format->id;
	point->constants.has_fields = opts->args;
}

static int add_tracepoint(struct lbr_points *points, const char *full, bool exact)
{
	const char *event = strchr(full, ':') + 1;
	struct lbr_btf *btf = lbr_btfs__get(&points->btfs, NULL);
	const struct lbr_ksym *sym;
	struct lbr_point *point;
	char name[256];
	int id;

	if (lbr_points__is_excluded(points, LBR_SPEC_TRACEPOINT, full, NULL))
		return 0;
	scnprintf(name, sizeof(name), "__traceiter_%s", event);
	sym = lbr_ksyms__by_name(points->ksyms, name);
	if (sym && sym->module)
		btf = lbr_btfs__get(&points->btfs, lbr_ksyms__module_name(points->ksyms, sym));
	id = btf ? lbr_btf__find_func(btf, name) : 0;

	scnprintf(name, sizeof(name), "tp:%s", full);
	point = lbr_points__new(points, name, sym ? sym->addr : 0, exact);
	if (!point)
		return errno == EEXIST ? 0 : -ENOMEM;
	point->target.hook = LBR_HOOK_TRACEPOINT;
	point->attach.tracepoint = strrchr(point->target.name, ':') + 1;
	if (strstarts(full, "syscalls:"))
		point->skip_reason = "it is not a raw tracepoint; use syscall:NAME, with --entry for sys_enter";
	else if (!id)
		point->skip_reason = "it is not a raw tracepoint that the kernel's BTF describes";
	else if (lbr_is_denied_tracepoint(full))
		point->skip_reason = LBR_WHY_DENIED;
	else
		lbr_points__fit(points, point, btf->btf, btf__type_by_id(btf->btf, id)->type, 1);
	point->target.returns = LBR_RETURNS_VOID;
	add_fields(points->opts, point, full);
	return 0;
}

int lbr_points__add_tracepoints(struct lbr_points *points, const struct lbr_spec *spec,
				struct lbr_problem *problem)
{
	const struct lbr_options *opts = points->opts;
	struct evlist *evlist = evlist__new();
	struct parse_events_error error;
	struct evsel *evsel;
	int err;

	if (!evlist)
		return -ENOMEM;
	parse_events_error__init(&error);
	if (opts->errnos || opts->retvals || opts->min_latency)
		err = lbr_problem__set(problem, -EINVAL,
			"A tracepoint returns nothing, so --errno, --retval and --min-latency do not apply to %s. Use --filter.",
			spec->text);
	else if (parse_events(evlist, spec->pattern, &error) || evlist__empty(evlist) ||
		 evlist__first(evlist)->core.attr.type != PERF_TYPE_TRACEPOINT)
		err = lbr_problem__set(problem, -ENOENT,
			"No tracepoint matches '%s', or tracefs cannot be read. 'perf list tracepoint' shows them.",
			spec->pattern);
	else
		err = 0;
	evlist__for_each_entry(evlist, evsel) {
		if (!err)
			err = add_tracepoint(points, evsel__name(evsel), spec->exact);
	}
	parse_events_error__exit(&error);
	evlist__delete(evlist);
	return err;
}
