// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's text changes while we record: static keys and tracers patch it, BPF programs and
 * modules come and go, and deep tracing hooks it. Each change passes through here, so that the
 * symbols, the saved text and the hooks stay in step. Code that caches addresses learns of a change
 * through the listener.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/capture/host/breakpoints.h"
#include "live_text.h"
#include "util/debug.h"

static void announce(struct lbr_live_text *text, struct lbr_text_change change)
{
	text->changed(&change, text->arg);
}

static const struct lbr_module *find_module(const struct lbr_ksyms *ksyms,
					    const struct lbr_module *module)
{
	lbr_array__for_each(&ksyms->modules, known) {
		if (known->start == module->start && !strcmp(known->name, module->name) &&
		    !strcmp(known->build_id, module->build_id))
			return known;
	}
	return NULL;
}

static int reread_symbols(struct lbr_live_text *text)
{
	struct lbr_problem ignored;
	struct lbr_ksyms now;
	int err = lbr_ksyms__load_by_bpf(&now, text->saver.specials.btfs, &ignored);

	/*
	 * Keep the symbols from PERF_RECORD_KSYMBOL: their sizes are exact, and kallsyms may lack
	 * them.
	 */
	lbr_ksyms__for_each(&text->ksyms, sym) {
		if (!err && sym->type == LBR_KSYM_GENERATED)
			err = lbr_ksyms__insert(&now, sym->addr, sym->size, lbr_ksym__name(sym));
	}
	if (err) {
		lbr_ksyms__exit(&now);
		return err == -ENOMEM ? err : 0;
	}
	lbr_array__for_each(&text->ksyms.modules, module) {
		if (find_module(&now, module))
			continue;
		lbr_text_saver__forget_module(&text->saver, module->name);
		announce(text, (struct lbr_text_change){ .unloaded = module });
	}
	lbr_array__for_each(&now.modules, module) {
		if (!find_module(&text->ksyms, module))
			lbr_sideband__describe_module(text->sideband, module);
	}
	lbr_ksyms__exit(&text->ksyms);
	text->ksyms = now;
	lbr_text_saver__forget_freed(&text->saver);
	announce(text, (struct lbr_text_change){ .has_new_modules = true });
	return 0;
}

/*
 * The side band says nothing of modules, so compare /proc/modules with our list. A new module needs
 * kallsyms read again, as it may lie where another module or its init code was. Reading is slow, so
 * a module that has only gone is left in the symbols, unless there was a load meanwhile: that one
 * may have come and gone at the same address.
 */
static int follow_modules(struct lbr_live_text *text)
{
	struct lbr_ksyms now = {};
	u64 nr_loads = lbr_bpf__nr_module_loads(text->bpf);
	int err = lbr_ksyms__read_modules(&now);
	bool changed = nr_loads != text->nr_module_loads && now.modules.nr < text->ksyms.modules.nr;

	text->nr_module_loads = nr_loads;
	lbr_array__for_each(&now.modules, module) {
		const struct lbr_module *known = find_module(&text->ksyms, module);

		changed |= !known || (module->is_live && !known->is_live);
	}
	lbr_ksyms__exit(&now);
	return !err && changed ? reread_symbols(text) : err;
}

static int add_symbol(struct lbr_live_text *text, const struct perf_record_ksymbol *sym)
{
	u32 size = sym->len;

	if ((sym->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) || !sym->len)
		return 0;
	/* The kernel announces a whole page for a trampoline, though programs lie close behind. */
	if (strstarts(sym->name, "bpf_trampoline"))
		size = lbr_ksyms__room_at(&text->ksyms, sym->addr, size);
	announce(text, (struct lbr_text_change){});
	lbr_text_saver__forget(&text->saver, sym->addr, size);
	/*
	 * A new trampoline may carry a BPF LSM program, and comes with no text poke if ftrace
	 * already calls from that site.
	 */
	text->saver.replacements.is_stale = true;
	return lbr_ksyms__insert(&text->ksyms, sym->addr, size, sym->name);
}

static int deliver_side_band(struct ordered_events *queue, struct ordered_event *queued)
{
	struct lbr_live_text *text = queue->data;
	union perf_event *event = queued->event;

	if (event->header.type == PERF_RECORD_TEXT_POKE) {
		lbr_text_saver__poke_due(&text->saver, &event->text_poke);
		return 0;
	}
	lbr_sideband__write(text->sideband, event);
	if (event->header.type == PERF_RECORD_LOST) {
		text->nr_lost += event->lost.lost;
		lbr_live_text__reread(text);
	}
	return event->header.type == PERF_RECORD_KSYMBOL ? add_symbol(text, &event->ksymbol) : 0;
}

/* This leaves text->ksyms empty, for the caller to load. */
void lbr_live_text__init(struct lbr_live_text *text, struct lbr_bpf *bpf, struct lbr_btfs *btfs,
			 struct lbr_sideband *sideband, struct lbr_writer *writer)
{
	*text = (struct lbr_live_text){ .bpf = bpf, .sideband = sideband };
	lbr_text_saver__init(&text->saver, &text->ksyms, &bpf->kmem, btfs, writer);
	ordered_events__init(&text->queue, deliver_side_band, text);
	ordered_events__set_copy_on_queue(&text->queue, true);
}

void lbr_live_text__listen(struct lbr_live_text *text, lbr_text_listener changed, void *arg)
{
	text->changed = changed;
	text->arg = arg;
}

void lbr_live_text__exit(struct lbr_live_text *text)
{
	lbr_live_text__unhook(text);
	ordered_events__free(&text->queue);
	lbr_text_saver__exit(&text->saver);
	lbr_ksyms__exit(&text->ksyms);
}

static int queue_side_band(union perf_event *event, u64 time, void *arg)
{
	struct lbr_live_text *text = arg;

	if (event->header.type == PERF_RECORD_TEXT_POKE)
		lbr_text_saver__poke_seen(&text->saver, &event->text_poke);
	return ordered_events__queue(&text->queue, event, time ?: 1, 0, NULL);
}

/* Empty the side band's rings, before they overflow. Nothing is written yet. */
int lbr_live_text__collect(struct lbr_live_text *text)
{
	return lbr_sideband__drain(text->sideband, queue_side_band, text);
}

/*
 * Apply and write the side band up to @time. A new module is read at once, since it may soon be
 * unloaded again.
 */
int lbr_live_text__advance(struct lbr_live_text *text, u64 time)
{
	int err = 0;

	if (text->nr_module_loads != lbr_bpf__nr_module_loads(text->bpf))
		err = follow_modules(text);
	if (!err && text->queue.nr_events && ordered_events__first_time(&text->queue) <= time)
		err = ordered_events__flush_time(&text->queue, time);
	return err;
}

int lbr_live_text__advance_fully(struct lbr_live_text *text)
{
	return ordered_events__flush(&text->queue, OE_FLUSH__TOP);
}

/* Nothing announces that a module has freed its init functions. */
int lbr_live_text__each_second(struct lbr_live_text *text)
{
	lbr_text__free_retired(&text->saver.text);
	return follow_modules(text);
}

/* Read all saved text again, after a time in which patches may have gone unseen. */
void lbr_live_text__reread(struct lbr_live_text *text)
{
	lbr_text_saver__refresh(&text->saver);
}

int lbr_live_text__first_file(struct lbr_live_text *text)
{
	struct lbr_text_saver *saver = &text->saver;
	int err;

	lbr_breakpoints__read(&saver->breakpoints, saver->kmem, &text->ksyms,
			      lbr_btfs__get(saver->specials.btfs, NULL));
	lbr_sideband__describe_kernel(text->sideband, &text->ksyms);
	/* Modules may have come between reading the symbols and counting the loads. */
	err = follow_modules(text);
	/* Apply our own attaching's patches now, so that they come before any saved text. */
	if (!err)
		err = lbr_live_text__collect(text);
	if (!err)
		err = lbr_live_text__advance_fully(text);
	lbr_text_saver__follow_replacements(saver);
	return err;
}

/* With @keep, the new file gets all the text saved so far. Else it is saved anew on demand. */
void lbr_live_text__next_file(struct lbr_live_text *text, bool keep)
{
	announce(text, (struct lbr_text_change){ .is_new_file = true });
	lbr_sideband__describe_kernel(text->sideband, &text->ksyms);
	lbr_text_saver__start_over(&text->saver, keep);
	lbr_array__for_each(&text->deep.origins.all, origin) {
		if (origin->state == LBR_HOOK_DROPPED)
			lbr_writer__hook(text->saver.writer, origin->addr, origin->state);
	}
	lbr_text_saver__follow_replacements(&text->saver);
}

/*
 * Each hook is a patch to the text, and with tracing_multi also a new symbol. Thousands of them
 * would overflow the side band, so it is turned off meanwhile. end_patching() reads the saved text
 * again, for anyone else's patches in that time.
 */
static void begin_patching(struct lbr_live_text *text)
{
	lbr_sideband__ignore_text(text->sideband, text->bpf->links.has_tracing_multi);
}

/*
 * Tell the text saver whether @origin has a hook, which it writes with the function's text. If a
 * file is open already, the change gets a record of its own.
 */
static int note_hook(struct lbr_live_text *text, const struct lbr_origin *origin)
{
	struct lbr_text_saver *saver = &text->saver;
	long known = LBR_HOOK_ABSENT;

	hashmap__find(&saver->hooks, origin->addr, &known);
	if (known == origin->state)
		return 0;
	if (origin->state == LBR_HOOK_DROPPED)
		pr_debug("deep: dropping %s\n",
			 lbr_ksym__name(lbr_ksyms__find(&text->ksyms, origin->addr)));
	if (saver->writer->buf)
		lbr_writer__hook(saver->writer, origin->addr, origin->state);
	return hashmap__set(&saver->hooks, origin->addr, origin->state, NULL, NULL);
}

static int end_patching(struct lbr_live_text *text)
{
	int err = 0;

	lbr_array__for_each(&text->deep.origins.all, origin)
		err = err ?: note_hook(text, origin);
	lbr_sideband__watch_text(text->sideband);
	lbr_live_text__reread(text);
	return err;
}

/* See lbr_deep__hook(). */
int lbr_live_text__move_hooks(struct lbr_live_text *text, const struct lbr_plan *plan)
{
	int err;

	begin_patching(text);
	err = lbr_deep__hook(&text->deep, plan);
	return end_patching(text) ?: err;
}

/* Hook the origins, whose raw events will name @point. After an error there are no hooks. */
int lbr_live_text__hook(struct lbr_live_text *text, struct lbr_points *points,
			struct lbr_point *point)
{
	int err = lbr_deep__open(&text->deep, text->bpf, points, point);

	if (!err)
		err = lbr_governor__open(&text->governor, text->bpf);
	if (!err)
		err = lbr_live_text__move_hooks(text, NULL);
	if (err)
		lbr_live_text__unhook(text);
	return err;
}

int lbr_live_text__govern(struct lbr_live_text *text, u64 now)
{
	int err;

	if (!lbr_governor__drop_hot(&text->governor, &text->deep.origins, now))
		return 0;
	/* The side band must tell a new program's address, or its branches would not be trimmed. */
	lbr_deep__load_for_unhooking(&text->deep);
	begin_patching(text);
	err = lbr_deep__unhook_dropped(&text->deep);
	return end_patching(text) ?: err ?: text->saver.writer->err;
}

void lbr_live_text__unhook(struct lbr_live_text *text)
{
	hashmap__clear(&text->saver.hooks);
	lbr_governor__close(&text->governor);
	lbr_deep__close(&text->deep);
}
