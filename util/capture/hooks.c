// SPDX-License-Identifier: GPL-2.0
/* Drives deep tracing for the recorder: at the start, and for the governor. */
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
		err = lbr_deep__hook(&r->deep);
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
