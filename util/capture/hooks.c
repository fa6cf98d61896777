// SPDX-License-Identifier: GPL-2.0
/* Drives deep tracing for the recorder: at the start, as modules come, and for the governor. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>
#include "lbrsnap/util/capture/host/host.h"
#include "recorder.h"
#include "util/debug.h"

/* A hook that the kernel refuses only loses a message or a link of a chain. */
static int attach_fixed_hook(struct lbr_point *point, void *recorder)
{
	int err = lbr_recorder__attach_point(recorder, point);

	return err == -ENOMEM ? err : 0;
}

/*
 * Each hook is a patch to the text, and thousands would flood the side band.
 * The saver needs none of them, and reads again what else has changed meanwhile.
 * With tracing_multi, each is also a trampoline with a symbol.
 */
static void begin_patching(struct lbr_recorder *r)
{
	lbr_sideband__ignore_text(&r->sideband, r->bpf.links.has_tracing_multi);
}

static void end_patching(struct lbr_recorder *r)
{
	lbr_sideband__watch_text(&r->sideband);
	lbr_saver__refresh(&r->saver);
}

int lbr_recorder__attach_deep(struct lbr_recorder *r)
{
	struct lbr_point *point = lbr_points__stand_in(&r->points, NULL, "origins", 0);
	int err;

	if (!point)
		return -ENOMEM;
	point->constants = (struct lbrsnap_point){
		.active = true, .job = LBRSNAP_JOB_ORIGIN, .is_multi = true, .at_exit = true,
		.has_retval = true,
	};
	err = lbr_catalog__add(&r->catalog, point);
	if (!err)
		err = lbr_deep__list_fixed_hooks(&r->points, &r->bpf.links, attach_fixed_hook, r);
	if (!err)
		err = lbr_deep__open(&r->deep, &r->bpf, &r->points, point);
	if (!err) {
		r->saver.hooks = &r->deep.states;
		begin_patching(r);
		err = lbr_deep__hook(&r->deep, true);
		end_patching(r);
	}
	if (!err || err == -ENOMEM)
		return err;
	r->opts->observer->notice("The kernel refused deep tracing's hooks (%s), so errors are not followed down. -v may say more.",
				  strerror(-err));
	r->meta.deep = LBR_DEEP_UNAVAILABLE;
	r->saver.hooks = NULL;
	lbr_deep__close(&r->deep);
	return 0;
}

/* A module that has gone again since is no error. */
int lbr_recorder__hook_modules(struct lbr_recorder *r)
{
	int err;

	if (!r->deep.bpf)
		return 0;
	begin_patching(r);
	err = lbr_deep__hook(&r->deep, false);
	end_patching(r);
	return err == -ENOMEM ? err : 0;
}

/*
 * Hook the module that the stopped @loader has brought, and let that go on. The
 * signal is sent by the closing of a pipe, so it comes even if we are killed.
 */
int lbr_recorder__serve_loader(struct lbr_recorder *r, pid_t loader)
{
	int ends[2], nr = loader && !pipe2(ends, O_CLOEXEC) ? 2 : 0, err;

	for (int i = 0; i < nr; i++) {
		fcntl(ends[i], F_SETOWN, loader);
		fcntl(ends[i], F_SETSIG, SIGCONT);
		fcntl(ends[i], F_SETFL, O_ASYNC);
	}
	err = lbr_recorder__follow_modules(r);
	for (int i = 0; i < nr; i++)
		close(ends[i]);
	if (loader && !nr)
		kill(loader, SIGCONT);
	return err;
}

int lbr_recorder__govern(struct lbr_recorder *r, u64 now)
{
	size_t first = r->deep.dropped.nr;

	if (!lbr_deep__find_hot(&r->deep, now))
		return 0;
	for (size_t i = first; i < r->deep.dropped.nr; i++) {
		const struct lbr_ksym *sym = lbr_ksyms__find(&r->ksyms, r->deep.dropped.at[i]);

		pr_debug("deep: dropping %s\n", sym ? lbr_ksyms__name(&r->ksyms, sym) : "?");
		lbr_writer__hook(&r->writer, r->deep.dropped.at[i], LBR_HOOK_DROPPED);
	}
	begin_patching(r);
	lbr_deep__drop_hot(&r->deep);
	end_patching(r);
	return r->writer.err;
}
