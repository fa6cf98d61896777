// SPDX-License-Identifier: GPL-2.0
/* Takes out of the kernel what attach.c and probing.c have put there. That is mostly waiting. */
#include "lbrsnap/util/background.h"
#include "lbrsnap/util/capture/host/host.h"
#include "recorder.h"

/* Removing this many kprobes takes long enough that the user is told. */
#define MANY_PROBES 20

static void announce(const struct lbr_recorder *r)
{
	if (r->probes.kprobes.nr >= MANY_PROBES)
		r->opts->observer->notice("Removing %u probes.", r->probes.kprobes.nr);
}

/*
 * The user of 'why' is waiting for the prompt, so the hooks on rare events, which do nothing any
 * more, are left to a child. But a PID namespace may end with us, and on old kernels it would then
 * deadlock with that child; see lbr_features__can_deadlock().
 */
static bool may_linger(const struct lbr_recorder *r)
{
	return r->consumer && !lbr_host__is_in_pid_namespace();
}

static void show_progress(const struct lbr_recorder *r, size_t total)
{
	if (__atomic_load_n(&r->detacher.is_awaited, __ATOMIC_RELAXED))
		r->opts->observer->progress("Detaching", total - r->bpf.attached.nr, total);
}

static void *detach(void *recorder)
{
	struct lbr_recorder *r = recorder;
	bool (*detach_next)(struct lbr_bpf *bpf) =
		may_linger(r) ? lbr_bpf__detach_busy : lbr_bpf__detach_one;
	size_t total = r->bpf.attached.nr;

	lbr_tracer__stop(&r->tracer);
	lbr_story__detach(&r->story);
	lbr_pmu__close(&r->pmu);
	lbr_live_text__unhook(&r->text);
	lbr_probes__close(&r->probes);
	lbr_watcher__remove(&r->probing.watcher);
	do {
		show_progress(r, total);
	} while (detach_next(&r->bpf));
	lbr_bpf__detach_in_background(&r->bpf);
	show_progress(r, total);
	return NULL;
}

/* Until lbr_recorder__detach() has returned, the caller may use nothing of @r but its output. */
void lbr_recorder__begin_detaching(struct lbr_recorder *r)
{
	announce(r);
	r->detacher.has_thread = !lbr_background__start(&r->detacher.thread, detach, r);
}

/* Detach, or wait for the thread that is doing so. It may be called again. */
void lbr_recorder__detach(struct lbr_recorder *r)
{
	struct lbr_detacher *detacher = &r->detacher;

	__atomic_store_n(&detacher->is_awaited, true, __ATOMIC_RELAXED);
	if (detacher->has_thread) {
		pthread_join(detacher->thread, NULL);
		detacher->has_thread = false;
		return;
	}
	announce(r);
	detach(r);
}
