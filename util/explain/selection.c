// SPDX-License-Identifier: GPL-2.0
/* Parses and applies --comms, --pid, --time, --errno and --sort. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/errnos.h"
#include "lbrsnap/util/items.h"
#include "selection.h"
#include "util/intlist.h"
#include "util/strlist.h"

static int parse_order(struct lbr_selection *sel, struct lbr_problem *problem)
{
	/* Each key's own name, and then what perf report calls it. */
	static const char *const names[LBR_SORT__NR][3] = {
		{ "count", "overhead", "sample" }, { "function", "symbol", "sym" }, { "errno", "retval" },
		{ "kind" }, { "place", "srcline", "line" }, { "comm" }, { "pid" }, { "host" },
	};
	struct lbr_items items = { "--sort", sel->order, .problem = problem };

	while (lbr_items__next(&items)) {
		int found = -1;

		for (int i = 0; i < 3 * LBR_SORT__NR; i++) {
			if (names[i / 3][i % 3] && !strcasecmp(items.item, names[i / 3][i % 3]))
				found = i / 3;
		}
		if (found < 0)
			return lbr_items__refuse(&items,
				"the keys are count, function, errno, kind, place, comm, pid and host:");
		if (!lbr_selection__sorts_by(sel, found))
			sel->keys[sel->nr_keys++] = found;
	}
	return 0;
}

static int parse_numbers(struct intlist **list, struct lbr_items *items, bool errnos)
{
	*list = items->text ? intlist__new(NULL) : NULL;
	if (items->text && !*list)
		return -ENOMEM;
	while (lbr_items__next(items)) {
		s64 number = 0;

		if (errnos) {
			number = lbr_items__errno(items);
			if (number == LBR_ITEM_INVALID)
				return -EINVAL;
		} else if (!lbr_items__number(items, &number) || number < 0) {
			return lbr_items__refuse(items, "a process id must come here:");
		}
		if (intlist__add(*list, max_t(s64, number, 0)) == -ENOMEM)
			return -ENOMEM;
	}
	return 0;
}

/* Call lbr_selection__exit() in any case. */
int lbr_selection__parse(struct lbr_selection *sel, struct lbr_problem *problem)
{
	struct lbr_items pids = { "--pid", sel->pids, .problem = problem };
	struct lbr_items errnos = { "--errno", sel->errnos, .problem = problem };
	int err;

	sel->comm_list = sel->comms ? strlist__new(sel->comms, NULL) : NULL;
	if (sel->comms && !sel->comm_list)
		return lbr_problem__set(problem, -EINVAL, "--comms: cannot read '%s'. Give names, with commas between.",
					sel->comms);
	if (sel->times &&
	    (strchr(sel->times, '%') || perf_time__parse_str(&sel->interval, sel->times)))
		return lbr_problem__set(problem, -EINVAL,
			"--time: '%s' is not START,STOP in seconds, as 'perf lbrsnap script' shows them. Either may be left out.",
			sel->times);
	err = parse_numbers(&sel->pid_list, &pids, false);
	if (!err)
		err = parse_numbers(&sel->retval_list, &errnos, true);
	if (!err)
		err = parse_order(sel, problem);
	return err;
}

void lbr_selection__exit(struct lbr_selection *sel)
{
	strlist__delete(sel->comm_list);
	intlist__delete(sel->pid_list);
	intlist__delete(sel->retval_list);
}

/* The kernel truncates a comm, so compare only that much of each name. */
static bool has_comm(const struct lbr_selection *sel, const char *comm)
{
	struct str_node *name;

	strlist__for_each_entry(name, sel->comm_list) {
		if (!strncmp(name->s, comm, LBR_COMM_LEN - 1))
			return true;
	}
	return false;
}

bool lbr_selection__wants(struct lbr_selection *sel, const struct lbr_snapshot *snap)
{
	if (sel->retval_list && (!(snap->flags & LBR_SNAP_FAILED) ||
				 !intlist__has_entry(sel->retval_list, -(u64)snap->retval)))
		return false;
	return (!sel->comm_list || has_comm(sel, snap->comm)) &&
	       (!sel->pid_list || intlist__has_entry(sel->pid_list, snap->pid)) &&
	       !perf_time__skip_sample(&sel->interval, snap->time);
}

bool lbr_selection__sorts_by(const struct lbr_selection *sel, enum lbr_sort_key key)
{
	for (int i = 0; i < sel->nr_keys; i++) {
		if (sel->keys[i] == key)
			return true;
	}
	return false;
}
