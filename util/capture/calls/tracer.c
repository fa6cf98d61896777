// SPDX-License-Identifier: GPL-2.0
/*
 * Run the function tracer: instance.c owns its tracefs instance, pages.c collects its output,
 * selection.c picks the calls to store, and bystanders.c measures its cost.
 *
 * A report takes a missing call as proof that the call was not made. So the text saver must learn
 * that a function is no longer traced before the kernel stops tracing it, and a call record must
 * not reach back past lost calls.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <api/fs/tracing_path.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "lbrsnap/util/capture/target/deny.h"
#include "tracer.h"
#include "util/debug.h"
#include "util/strbuf.h"

/* The kernel's buffer for each CPU. On a small machine it shrinks to fit the memory budget. */
#define MOST_BUFFER	(4UL << 20)
#define MIN_BUFFER	(128UL << 10)
/* How much of the tracer's output the recorder holds: about two million calls. */
#define HELD_BYTES	(64 << 20)
/* If a system call's start is not known, read this far back, and then ever further. */
#define FIRST_WINDOW	(200 * NSEC_PER_USEC)
#define LAST_WINDOW	NSEC_PER_SEC
#define WINDOW_GROWTH	16

static void forget_functions(struct lbr_tracer *t)
{
	lbr_array__for_each(&t->functions, name)
		free(*name);
	lbr_array__free(&t->functions);
}

/*
 * Read available_filter_functions, so that filters can be given by line number. For each name that
 * is written to a filter, the kernel looks up the symbol of every ftrace site, which is slow.
 */
static int list_functions(struct lbr_tracer *t)
{
	char *path = get_tracing_file("available_filter_functions"), *name;
	FILE *list = path ? fopen(path, "re") : NULL;
	int err = list ? 0 : -ENOENT;

	put_tracing_file(path);
	/* A line is "name", or "name [module]". */
	while (!err && fscanf(list, "%ms%*[^\n]", &name) == 1) {
		err = lbr_array__push(&t->functions, name);
		if (err)
			free(name);
	}
	if (list)
		fclose(list);
	return err;
}

/* The line numbers in available_filter_functions change as modules come and go. */
void lbr_tracer__follow_text(struct lbr_tracer *t, const struct lbr_text_change *change)
{
	if (change->has_new_modules)
		forget_functions(t);
}

/* Stop tracing each function for whose name @is_unwanted is true. */
static int exclude(struct lbr_tracer *t, bool (*is_unwanted)(const char *name, const void *arg),
		   const void *arg)
{
	struct strbuf numbers = STRBUF_INIT;
	int err = t->functions.nr ? 0 : list_functions(t);

	for (size_t i = 0; !err && i < t->functions.nr; i++) {
		if (is_unwanted(t->functions.at[i], arg))
			err = lbr_traced_set__exclude(&t->text->saver.traced, t->functions.at[i]) ?:
			      strbuf_addf(&numbers, "%zu\n", i + 1);
	}
	lbr_text_saver__follow_tracer(&t->text->saver);
	if (!err && numbers.len)
		err = lbr_instance__write(&t->instance, "set_ftrace_notrace", numbers.buf);
	strbuf_release(&numbers);
	return err;
}

/*
 * Leave out what our own BPF programs call, which is hundreds of functions for each snapshot.
 * Without an LBR, keep the locking functions among them, since they show how far their caller got.
 * With an LBR, tracing an unlock after the check would fill the branch stack with the tracer's
 * branches.
 */
static bool is_noise(const char *name, const void *tracer)
{
	const struct lbr_tracer *t = tracer;

	if (lbr_is_hidden_from_samples(name))
		return true;
	return (t->bpf->setup.use_lbr || !strstr(name, "lock")) && lbr_is_denied(name);
}

static int add_task(const void *id, void *ids)
{
	return strbuf_addf(ids, "%u\n", *(const u32 *)id);
}

/*
 * Add the traced tasks to set_ftrace_pid. The kernel adds their children by itself, but not a
 * daemon that --follow has found since.
 */
int lbr_tracer__follow_tasks(struct lbr_tracer *t)
{
	struct strbuf ids = STRBUF_INIT;
	int err;

	if (!lbr_tracer__is_on(t))
		return 0;
	err = lbr_bpf__list_tasks(t->bpf, add_task, &ids);
	if (!err && !ids.len)
		err = -ESRCH;
	if (!err)
		err = lbr_instance__write(&t->instance, "set_ftrace_pid", ids.buf);
	strbuf_release(&ids);
	return err;
}

static bool is_in_set(const char *name, const void *names)
{
	return hashmap__find(names, name, NULL);
}

/* Add all the aliases of the function at @addr, as the kernel may list it under any of them. */
static int add_names(struct hashmap *names, const struct lbr_ksyms *ksyms, u64 addr)
{
	int err = 0;

	for (const struct lbr_ksym *sym = lbr_ksyms__find(ksyms, addr);
	     !err && sym && sym->addr == addr; sym = lbr_ksym__next(sym)) {
		const char *name = lbr_ksym__name(sym);

		err = hashmap__set(names, name, 0L, NULL, NULL);
	}
	return err;
}

/*
 * The snapshot at the entry of a function such as logfc() is to show the check in its caller. If
 * the function were traced too, the tracer's branches would push that check out of the branch
 * stack.
 */
static int exclude_entry_hooks(struct lbr_tracer *t)
{
	struct hashmap *names = lbr_hash__new_strings();
	int err = names ? 0 : -ENOMEM;

	lbr_array__for_each(&t->catalog->by_id, point) {
		const struct lbr_target *target = &(*point)->target;

		if (!err && target->hook == LBR_HOOK_ENTRY && target->channel != LBR_CHANNEL_RETURN)
			err = add_names(names, &t->text->ksyms, target->addr);
	}
	if (!err && t->bpf->setup.use_lbr)
		err = exclude(t, is_in_set, names);
	hashmap__free(names);
	return err;
}

static int choose_functions(struct lbr_tracer *t, enum lbr_traced which)
{
	/* Exclude vmlinux, so that a module which is loaded later is traced too. */
	if (which == LBR_TRACED_MODULES)
		return lbr_instance__write(&t->instance, "set_ftrace_notrace", "*:mod:!*\n");
	return exclude(t, is_noise, t) ?: exclude_entry_hooks(t);
}

static int switch_on(struct lbr_tracer *t, enum lbr_traced which)
{
	/* With no task in its list, the tracer would record them all. */
	int err = lbr_tracer__follow_tasks(t);

	if (!err)
		err = choose_functions(t, which);
	if (!err && t->is_governed)
		err = lbr_bystanders__open(&t->bystanders, t->bpf);
	if (err)
		return err;
	lbr_sideband__ignore_text(t->text->sideband, false);
	err = lbr_instance__write(&t->instance, "current_tracer", "function");
	t->text->saver.traced.which = err ? LBR_TRACED_NONE : which;
	lbr_sideband__watch_text(t->text->sideband);
	lbr_text_saver__follow_tracer(&t->text->saver);
	lbr_live_text__reread(t->text);
	/* Last, since current_tracer cannot be changed while trace_pipe_raw is open. */
	return err ?: lbr_pages__open(&t->pages, &t->instance, HELD_BYTES);
}

/* Start tracing the functions that @which selects. After an error, the tracer is off. */
int lbr_tracer__start(struct lbr_tracer *t, enum lbr_traced which, struct lbr_problem *problem)
{
	size_t share = t->bpf->budget.allowed / sysconf(_SC_NPROCESSORS_ONLN);
	size_t size = clamp(share, MIN_BUFFER, MOST_BUFFER);
	int err = lbr_instance__open(&t->instance, size, problem);

	t->selection.saver = &t->text->saver;
	if (!err) {
		err = switch_on(t, which);
		if (err)
			lbr_problem__set(problem, err, "The function tracer cannot be started (%s).",
					 strerror(-err));
	}
	if (err)
		lbr_tracer__stop(t);
	return err;
}

/* Raw events that are still in the ring buffer get no call record after this. */
void lbr_tracer__stop(struct lbr_tracer *t)
{
	bool is_patched = t->text && t->text->saver.traced.which;

	lbr_bystanders__close(&t->bystanders);
	lbr_pages__close(&t->pages);
	if (is_patched)
		lbr_sideband__ignore_text(t->text->sideband, false);
	lbr_instance__close(&t->instance);
	if (t->text)
		lbr_traced_set__exit(&t->text->saver.traced);
	if (is_patched)
		lbr_sideband__watch_text(t->text->sideband);
	lbr_call_selection__exit(&t->selection);
	forget_functions(t);
}

/* Stop tracing the functions that other processes call most. Call it several times a second. */
int lbr_tracer__govern(struct lbr_tracer *t, u64 now)
{
	struct hashmap *names;
	int err = 0;

	if (!lbr_bystanders__pay_too_much(&t->bystanders, t->bpf, &t->text->ksyms, now))
		return 0;
	names = lbr_hash__new_strings();
	if (!names)
		return -ENOMEM;
	lbr_array__for_each(&t->bystanders.hits, addr)
		err = err ?: add_names(names, &t->text->ksyms, *addr);
	pr_debug("calls: %zu of %u samples of other processes were in the tracer; dropping %zu functions\n",
		 t->bystanders.hits.nr, t->bystanders.nr_samples, hashmap__size(names));
	t->nr_dropped += hashmap__size(names);
	lbr_sideband__ignore_text(t->text->sideband, false);
	/* If the costly functions cannot be excluded, stop the tracer altogether. */
	if (err || exclude(t, is_in_set, names))
		lbr_tracer__stop(t);
	lbr_sideband__watch_text(t->text->sideband);
	lbr_live_text__reread(t->text);
	lbr_bystanders__start_over(&t->bystanders, t->bpf);
	hashmap__free(names);
	return err;
}

/*
 * Does the window reach back to the entry of the function that failed, or as far as it can? For a
 * snapshot that is not at an exit, that function is the third in the call chain.
 */
static bool is_wide_enough(const struct lbr_tracer *t, const struct lbr_snapshot *snap)
{
	const struct lbr_window *window = &t->selection.window;
	u64 function = snap->target->addr;

	for (u32 i = 0; snap->target->hook != LBR_HOOK_EXIT && i < min(snap->nr_chain, 3U); i++) {
		const struct lbr_ksym *sym = lbr_ksyms__find(&t->text->ksyms, snap->chain[i] - 1);

		function = sym ? sym->addr : function;
	}
	return window->is_cut || window->until - window->since >= LAST_WINDOW ||
	       lbr_call_selection__find(&t->selection, function, 0, window->until) >= 0;
}

static int read_window(struct lbr_tracer *t, const struct lbrsnap_raw_event *raw,
		       const struct lbr_snapshot *snap)
{
	struct lbr_window *window = &t->selection.window;
	u64 width = raw->since ? raw->time - raw->since : FIRST_WINDOW;
	int err;

	window->task = raw->task;
	window->in_softirq =
		lbr_ksyms__chain_has(&t->text->ksyms, snap->chain, snap->nr_chain, "softirq");
	window->until = raw->time;
	do {
		window->since = window->until - min(width, window->until - 1);
		err = lbr_pages__read(&t->pages, window);
		width *= WINDOW_GROWTH;
	} while (!err && !raw->since && !is_wide_enough(t, snap));
	return err;
}

/*
 * Give the delivery @snap its call record, which is valid until the next call of this function.
 * @pending holds the snap->nr_below snapshots from deeper in the same call.
 */
int lbr_tracer__add_calls(struct lbr_tracer *t, const struct lbrsnap_raw_event *raw,
			  struct lbr_snapshot *snap, struct lbr_snapshot *pending)
{
	int err;

	if (!lbr_tracer__is_on(t) || snap->target->channel == LBR_CHANNEL_WAIT ||
	    snap->flags & LBR_SNAP_REPEAT)
		return 0;
	err = read_window(t, raw, snap);
	if (err)
		return err;
	if (t->selection.window.is_cut) {
		snap->flags |= LBR_SNAP_CALLS_LOST;
		t->nr_cut++;
	}
	return lbr_call_selection__make(&t->selection, snap, pending);
}
