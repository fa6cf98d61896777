// SPDX-License-Identifier: GPL-2.0
/* Attaching what prepare.c has chosen, and detaching it. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "../items.h"
#include "host.h"
#include "recorder.h"
#include "util/debug.h"

#define PROGRESS_FROM 20

static int set_cgroup(struct lbr_recorder *r, const char *name)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup", "" };
	int err = -ENOENT;

	for (size_t i = 0; err && i < ARRAY_SIZE(mounts); i++) {
		char path[PATH_MAX];
		int fd;

		scnprintf(path, sizeof(path), "%s/%s", mounts[i], name);
		fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd >= 0) {
			err = lbr_bpf__set_cgroup(&r->bpf, fd);
			close(fd);
		}
	}
	return !err ? 0 : lbr_problem__set(r->problem, err,
		"-G: '%s' is not a cgroup. Give one cgroup v2 folder, relative to /sys/fs/cgroup.", name);
}

static int follow_tasks(struct lbr_recorder *r)
{
	const struct target *tasks = &r->opts->tasks;
	struct lbr_items ids = { .text = tasks->tid ?: tasks->pid };
	u32 whole = tasks->tid ? 0 : LBRSNAP_WHOLE_PROCESS;
	int err = 0;
	s64 id;

	while (!err && lbr_items__next(&ids) && lbr_items__number(&ids, &id))
		err = lbr_bpf__name_task(&r->bpf, id | whole);
	if (!err && !r->bpf.setup.tasks_excluded)
		err = lbr_bpf__follow_tasks(&r->bpf, ids.text ? 0 : r->sideband.command);
	return err ? lbr_host__why_no_bpf(err, r->problem) : 0;
}

static void show_progress(const char *doing, size_t done, size_t total)
{
	if (total < PROGRESS_FROM || quiet)
		return;
	if (isatty(STDERR_FILENO))
		fprintf(stderr, done < total ? "\r%s: %zu of %zu" : "\r\033[K", doing, done, total);
	else if (done % (total / 4 + 1) == 0 && done < total)
		fprintf(stderr, "%s: %zu of %zu\n", doing, done, total);
}

static int attach_point(struct lbr_recorder *r, struct lbr_point *point)
{
	bool early = r->meta.early && point->target.hook != LBR_HOOK_TRACEPOINT;
	int err;

	point->target.id = point->constants.id = r->targets.nr;
	lbr_wanted__tune(&point->constants, &r->bpf.setup, r->meta.filter, early);
	err = lbr_bpf__attach(&r->bpf, &point->anchor, &point->constants);
	if (!err)
		return lbr_array__push(&r->targets, point) ?: lbr_recorder__queue_side_band(r);

	if (err == -EPERM)
		return lbr_host__why_no_fentry(err, r->problem);
	point->try_callers = err != -E2BIG;
	point->unfit = err == -EBUSY ? "it has no ftrace site, or another tracer has taken it over" :
		       err == -E2BIG ? "it has all the BPF programs that it can take" :
		       "the kernel refused the program; -v shows the verifier's log";
	return lbr_points__require(&r->points, point, r->problem);
}

int lbr_recorder__attach(struct lbr_recorder *r)
{
	size_t total = lbr_points__nr_fit(&r->points), done = 0;
	int err = lbr_recorder__note_cpus(r) ?:
		  lbr_sideband__open(&r->sideband, r->opts, &r->writer, r->problem) ?:
		  (r->opts->cgroup ? set_cgroup(r, r->opts->cgroup) : 0) ?: follow_tasks(r);

	for (size_t i = 0; !err && !lbr_stop && i < r->points.all.nr; i++) {
		if (!r->points.all.at[i]->unfit) {
			show_progress("Attaching", done++, total);
			err = attach_point(r, r->points.all.at[i]);
		}
	}
	show_progress("Attaching", total, total);
	if (err || lbr_stop)
		return err;
	if (!r->targets.nr)
		return lbr_problem__set(r->problem, -EINVAL,
					"The kernel refused every function that matches. See 'perf lbrsnap check'.");
	if (r->targets.nr < r->points.all.nr)
		pr_warning("Skipped %zu of the %zu functions that match; 'perf lbrsnap list' says why.\n",
			   r->points.all.nr - r->targets.nr, r->points.all.nr);
	return 0;
}

void lbr_recorder__detach(struct lbr_recorder *r)
{
	size_t total = r->bpf.attached.nr;

	lbr_pmu__close(&r->pmu);
	if (r->probes.kprobes.nr >= PROGRESS_FROM)
		pr_warning("Removing %u probes.\n", r->probes.kprobes.nr);
	lbr_probes__close(&r->probes);
	do {
		show_progress("Detaching", total - r->bpf.attached.nr, total);
	} while (lbr_bpf__detach_one(&r->bpf));
}
