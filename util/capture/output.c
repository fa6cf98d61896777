// SPDX-License-Identifier: GPL-2.0
/* Begins the recording, and for --switch-output each further file, so that it stands alone. */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/util/capture/host/breakpoints.h"
#include "lbrsnap/util/capture/host/sysctls.h"
#include "recorder.h"

static const char *suffix_for(enum lbr_hook hook)
{
	if (hook == LBR_HOOK_TRACEPOINT)
		return "";
	return hook == LBR_HOOK_EXIT ? "__exit" : "__entry";
}

static int name_events(struct lbr_recorder *r)
{
	bool shared = r->nr_events > LBR_MAX_EVENTS;

	for (size_t i = 0; i < (shared ? 1 : r->nr_events); i++) {
		struct lbr_target *target = &r->catalog.by_id.at[i]->target;
		char *name;

		if (shared)
			name = strdup("snapshot");
		else if (asprintf(&name, "%s%s", target->name, suffix_for(target->hook)) < 0)
			name = NULL;
		if (!name)
			return -ENOMEM;
		for (char *at = name; (at = strpbrk(at, ":.-*"));)
			*at = '_';
		target->event = i;
		if (lbr_array__push(&r->writer.header.events, name)) {
			free(name);
			return -ENOMEM;
		}
	}
	return 0;
}

/* All that a file needs before its first snapshot, besides the kernel's mappings. */
static void introduce(struct lbr_recorder *r)
{
	lbr_writer__words(&r->writer, r->opts->words);
	lbr_catalog__write(&r->catalog);
	lbr_saver__follow_replacements(&r->saver);
	lbr_array__for_each(&r->catalog.by_id, at) {
		const struct lbr_point *point = *at;

		if (point->symbol)
			lbr_saver__program(&r->saver, point->target.addr, point->size,
					   point->symbol, point->lines);
	}
	lbr_sideband__describe_tasks(&r->sideband);
}

int lbr_recorder__open_output(struct lbr_recorder *r)
{
	int err = name_events(r);

	if (err)
		return err;
	r->writer.header.meta = &r->meta;
	r->writer.header.compression = r->opts->compression;
	r->writer.listener = r->consumer ? r->consumer->record : NULL;
	r->writer.listener_arg = r->consumer ? r->consumer->arg : NULL;
	err = lbr_writer__open(&r->writer, r->opts->output, r->problem);
	if (err)
		return err;
	lbr_breakpoints__read(&r->saver.breakpoints, &r->bpf.kmem, &r->ksyms,
			      lbr_btfs__get(&r->points.btfs, NULL)->btf);
	lbr_sideband__describe_kernel(&r->sideband, &r->ksyms);
	/* What attaching did to the text is older than anything that will be read of it. */
	err = lbr_recorder__queue_side_band(r);
	if (!err)
		err = ordered_events__flush(&r->conv.queue, OE_FLUSH__TOP);
	introduce(r);
	return err ?: r->writer.err;
}

/* With --switch-max-files, the oldest file makes room. Takes @name over. */
static int remember_file(struct lbr_recorder *r, char *name)
{
	u64 most = r->opts->switching.max_files;

	if (r->files.nr && r->files.nr >= most) {
		if (most)
			remove(r->files.at[0]);
		free(r->files.at[0]);
		memmove(r->files.at, r->files.at + 1, --r->files.nr * sizeof(*r->files.at));
	}
	if (!lbr_array__push(&r->files, name))
		return 0;
	free(name);
	return -ENOMEM;
}

/* With --switch-output, the file then gets the time in its name, even after an error. */
int lbr_recorder__finish_output(struct lbr_recorder *r)
{
	int err = lbr_writer__finish(&r->writer);
	char *name;

	if (!r->opts->switching.is_on || !r->writer.data.path)
		return err;
	name = lbr_writer__set_aside(&r->writer);
	if (!name)
		return -ENOMEM;
	r->opts->observer->notice("[ perf lbrsnap: Dump %s ]", name);
	return remember_file(r, name) ?: err;
}

/* Finish the file, and begin the next. Whatever remembers what was written starts over. */
int lbr_recorder__switch_output(struct lbr_recorder *r)
{
	int err = lbr_recorder__finish_output(r);

	if (!err)
		err = lbr_writer__reopen(&r->writer, r->opts->output, r->problem);
	if (err)
		return err;
	r->catalog.nr_written = 0;
	r->witness.nr = 0;
	lbr_recent__forget(&r->conv.recent);
	lbr_sysctls__free(r->conv.sysctls);
	r->conv.sysctls = NULL;

	lbr_sideband__describe_kernel(&r->sideband, &r->ksyms);
	/* The hits of probes are read with the text in which those were placed. */
	lbr_saver__start_over(&r->saver, r->probes.saver);
	lbr_array__for_each(&r->deep.dropped, function)
		lbr_writer__hook(&r->writer, *function, LBR_HOOK_DROPPED);
	introduce(r);
	return lbr_writer__flush(&r->writer);
}
