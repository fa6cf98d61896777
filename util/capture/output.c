// SPDX-License-Identifier: GPL-2.0
/* Begins the recording. With --switch-output each further file begins alike, to stand alone. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "lbrsnap/util/secrets.h"
#include "lbrsnap/util/tool_version.h"
#include "output.h"
#include "util/header.h"
#include "util/time-utils.h"

static const char *suffix_for(enum lbr_hook hook)
{
	if (hook == LBR_HOOK_TRACEPOINT)
		return "";
	return hook == LBR_HOOK_EXIT ? "__exit" : "__entry";
}

static int name_events(struct lbr_output *out)
{
	bool shared = out->catalog->nr_events > LBR_MAX_EVENTS;

	for (size_t i = 0; i < (shared ? 1 : out->catalog->nr_events); i++) {
		struct lbr_target *target = &out->catalog->by_id.at[i]->target;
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
		if (lbr_array__push(&out->writer.header.events, name)) {
			free(name);
			return -ENOMEM;
		}
	}
	return 0;
}

static void write_words(struct lbr_output *out)
{
	bool keeps_secrets = lbr_options__keep_payloads(out->opts);
	const char **words = out->opts->words;
	struct strbuf all = STRBUF_INIT;
	int err = 0;

	for (int i = 0; !err && words[i]; i++) {
		err = keeps_secrets ? strbuf_addstr(&all, words[i]) :
				      lbr_secret__mask_word(words[i], i ? words[i - 1] : "", &all);
		if (!err)
			err = strbuf_addch(&all, '\0');
	}
	if (!err)
		lbr_writer__words(&out->writer, all.buf, all.len);
	strbuf_release(&all);
}

/* All that a file needs before its first snapshot, besides what live_text.c writes. */
static void introduce(struct lbr_output *out)
{
	write_words(out);
	lbr_catalog__write(out->catalog);
	lbr_array__for_each(&out->catalog->by_id, at) {
		const struct lbr_point *point = *at;

		if (point->symbol)
			lbr_text_saver__program(&out->text->saver, point->target.addr, point->size,
						point->symbol, point->lines);
	}
	lbr_sideband__describe_tasks(out->text->sideband);
}

int lbr_output__open(struct lbr_output *out, struct lbr_meta *meta,
		     const struct lbr_consumer *consumer, struct lbr_problem *problem)
{
	int err = name_events(out);

	if (err)
		return err;
	meta->keeps_lines = consumer && consumer->append;
	scnprintf(meta->tool_version, sizeof(meta->tool_version), "%s", LBR_VERSION);
	scnprintf(meta->perf_version, sizeof(meta->perf_version), "%s", perf_version_string);
	out->writer.header.meta = meta;
	out->writer.header.compression = out->opts->compression;
	out->writer.listener = consumer ? consumer->record : NULL;
	out->writer.listener_arg = consumer ? consumer->arg : NULL;
	err = lbr_writer__open(&out->writer, out->opts->output, problem);
	if (err)
		return err;
	err = lbr_live_text__first_file(out->text);
	introduce(out);
	return err ?: out->writer.err;
}

/* Snapshots follow, and the file's size and age count from here. */
int lbr_output__begin(struct lbr_output *out)
{
	int err = lbr_writer__flush(&out->writer);

	out->begun_at = rdclock();
	out->first_size = out->writer.size;
	return err;
}

/* By the size or the time of --switch-output. */
bool lbr_output__is_full(const struct lbr_output *out, u64 now)
{
	const struct lbr_switching *when = &out->opts->switching;

	/* What every file begins with may by itself be over a small size. */
	if (when->size)
		return out->writer.size >= when->size && out->writer.size > out->first_size;
	return when->seconds && (now - out->begun_at) / NSEC_PER_SEC >= when->seconds;
}

/* With --switch-max-files, the oldest file makes room. Takes @name over. */
static int remember_file(struct lbr_output *out, char *name)
{
	u64 most = out->opts->switching.max_files;

	if (out->files.nr && out->files.nr >= most) {
		if (most)
			remove(out->files.at[0]);
		free(out->files.at[0]);
		memmove(out->files.at, out->files.at + 1, --out->files.nr * sizeof(*out->files.at));
	}
	if (!lbr_array__push(&out->files, name))
		return 0;
	free(name);
	return -ENOMEM;
}

/* With --switch-output, the file then gets the time in its name, even after an error. */
int lbr_output__finish(struct lbr_output *out)
{
	int err = lbr_writer__finish(&out->writer);
	char *name;

	if (!out->opts->switching.is_on || !out->writer.data.path)
		return err;
	name = lbr_writer__set_aside(&out->writer);
	if (!name)
		return -ENOMEM;
	out->opts->observer->notice("[ perf lbrsnap: Dump %s ]", name);
	return remember_file(out, name) ?: err;
}

/* After lbr_output__finish(). */
void lbr_output__append(struct lbr_output *out, const struct lbr_consumer *consumer)
{
	if (!consumer->append || !lbr_writer__begin_appendix(&out->writer))
		return;
	consumer->append(consumer->arg, &out->writer);
	lbr_writer__end_appendix(&out->writer);
}

/* Finish the file, and begin the next. With @keep_text, that gets the text that this one has. */
int lbr_output__switch(struct lbr_output *out, bool keep_text, struct lbr_problem *problem)
{
	int err = lbr_output__finish(out);

	if (!err)
		err = lbr_writer__reopen(&out->writer, out->opts->output, problem);
	if (err)
		return err;
	out->epoch += out->opts->summary;
	lbr_live_text__next_file(out->text, keep_text);
	introduce(out);
	return lbr_output__begin(out);
}

void lbr_output__exit(struct lbr_output *out)
{
	lbr_writer__exit(&out->writer);
	lbr_array__for_each(&out->files, name)
		free(*name);
	lbr_array__free(&out->files);
}
