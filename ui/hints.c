// SPDX-License-Identifier: GPL-2.0
/* Hints on how to get a missing vmlinux or kernel source, and the progress of fetching them. */
#include <unistd.h>
#include "lbrsnap/util/debuginfo/distro.h"
#include "hints.h"
#include "ui/progress.h"
#include "ui/ui.h"
#include "util/debug.h"

/* Say why debuginfod gave no file, and what to do. @what is like "this kernel's source". */
static void print_fetch_error(struct lbr_out *out, const char *urls, int error, const char *what)
{
	switch (error) {
	case 0:
		break;
	case EDESTADDRREQ:
		lbr_out__line(out, "debuginfod has no server to ask: DEBUGINFOD_URLS is empty, and sudo drops it. Give --debuginfod=URL.");
		break;
	case ELIBACC:
		lbr_out__line(out, "--debuginfod needs libdebuginfod.so.1. Install elfutils' debuginfod client, or use the static perf-lbrsnap.");
		break;
	case ENOENT:
		/* libdebuginfod also gives ENOENT for server errors and some TLS failures. */
		lbr_out__line(out, "%s does not have %s, or could not send it. DEBUGINFOD_VERBOSE=1 tells which.",
			      urls, what);
		break;
	case EBADMSG:
		lbr_out__line(out, "%s sent a file that is not %s, so it was thrown away. Try another server.",
			      urls, what);
		break;
	case ETIME:
		lbr_out__line(out, "%s stalled while sending %s. Try again, or allow it more seconds in DEBUGINFOD_TIMEOUT.",
			      urls, what);
		break;
	case ECANCELED:
		lbr_out__line(out, "Fetching %s was interrupted.", what);
		break;
	default:
		lbr_out__line(out, "Cannot fetch %s from %s: %s. Check the address, or set DEBUGINFOD_VERBOSE=1 for the details.",
			      what, urls, strerror(error));
	}
}

/* Say how to install or fetch the debug file or source that @kernel lacks, on this distribution. */
static void print_how_to_get(struct lbr_out *out, const struct lbr_images *images,
			     const struct lbr_image *kernel)
{
	const struct lbr_distro_need need = {
		.release = kernel->release,
		.source_only = kernel->debuginfo,
		.package = kernel->source.wanted.package,
	};
	struct lbr_distro_advice advice;
	size_t width = out->width;

	/* Do not wrap: a command that only the terminal has wrapped can still be pasted. */
	out->width = 0;
	lbr_distro__advise(&advice, images->symfs ?: "", &need);
	if (advice.first)
		lbr_out__line(out, "  To install it, %s, then: %s", advice.first, advice.command);
	else if (*advice.command)
		lbr_out__line(out, "  To install it: %s", advice.command);
	out->width = width;
	if (images->fetcher.urls || (need.source_only && !advice.server))
		return;
	lbr_out__line(out, "  To fetch it, add --debuginfod=%s (sudo drops DEBUGINFOD_URLS, so name the server).",
		      advice.server ?: "URL");
}

static void print_source_hint(struct lbr_out *out, const struct lbr_images *images,
			      const struct lbr_image *kernel)
{
	const struct lbr_source_tree *source = &kernel->source;
	const struct lbr_version *wanted = &source->wanted;

	if (source->trouble) {
		lbr_out__line(out, "%s. To see statements, fix that or give --source-dir DIR.",
			      source->trouble);
		return;
	}
	if (source->differs)
		lbr_out__line(out, "%s holds Linux %s, but the recording is of %s, so its text is not used. Give --source-dir the matching tree.",
			      source->dir, source->version,
			      *wanted->package ? wanted->package : kernel->release);
	else
		lbr_out__line(out, "No source was found for %s. To see statements, give --source-dir DIR.",
			      kernel->release);
	print_how_to_get(out, images, kernel);
}

/* Say how to get the vmlinux or source that @input lacks, once for each kernel in a report. */
void lbr_print__hints(struct lbr_out *out, const struct lbr_input *input)
{
	const struct lbr_images *images = input->lines.images;
	const struct lbr_image *kernel = input->lines.kernel;

	for (u32 i = 0; i < input->number; i++) {
		if (input->report->inputs.at[i]->lines.kernel == kernel)
			return;
	}
	if (!kernel->debuginfo) {
		print_fetch_error(out, images->fetcher.urls, kernel->fetch_error,
				  "this kernel's debug file");
		lbr_out__line(out, "No vmlinux was found for %s, so checks are shown as symbol+offset. For source lines, get its debug file or give -k VMLINUX.",
			      kernel->release);
		print_how_to_get(out, images, kernel);
	} else if (!kernel->source.dir || kernel->source.differs) {
		print_fetch_error(out, images->fetcher.urls, kernel->fetch_error,
				  "this kernel's source");
		print_source_hint(out, images, kernel);
	}
}

static void print_lacking_file(struct lbr_out *out, const struct lbr_images *images,
			       const struct lbr_image *kernel)
{
	const struct lbr_fetcher *fetcher = &images->fetcher;
	int error = lbr_fetcher__is_usable(fetcher) ? ENOENT : fetcher->error;

	print_fetch_error(out, fetcher->urls, error, "a source file that a verdict needs");
	print_source_hint(out, images, kernel);
}

/*
 * Say which module debug files and source files could not be fetched. They are fetched on demand,
 * so this is only known once the report is done.
 */
void lbr_print__late_hints(const struct lbr_images *images)
{
	const struct lbr_fetcher *fetcher = &images->fetcher;
	struct lbr_out out = { .file = stderr };
	bool module_named = false;

	if (quiet)
		return;
	/* Do not break into a line of the report, if stdout and stderr go to one place. */
	fflush(stdout);
	lbr_out__fit(&out);
	lbr_array__for_each(&images->all, at) {
		const struct lbr_image *image = *at;
		char what[NAME_MAX];

		/* After a network error no other module was requested, so name only the first. */
		if (image->module && !image->debuginfo && fetcher->urls && !module_named) {
			scnprintf(what, sizeof(what), "the debug file of %s", image->module);
			print_fetch_error(&out, fetcher->urls, image->fetch_error, what);
			module_named = !lbr_fetcher__is_usable(fetcher);
		}
		if (image->source.lacked_file)
			print_lacking_file(&out, images, image);
	}
	lbr_out__exit(&out);
}

static void show_in_browser(const struct lbr_progress_task *task, const char *title)
{
	struct ui_progress bar;

	if (task->ended) {
		ui_progress__finish();
		return;
	}
	/* ui_progress__update() needs a total and skips small steps, so draw the bar directly. */
	ui_progress__init_size(&bar, max_t(u64, task->total, task->done + 1), title);
	bar.curr = task->done;
	ui_progress__ops->update(&bar);
}

static void show_on_terminal(const struct lbr_progress_task *task, const char *title)
{
	const unsigned long long done = task->done >> 20, total = task->total >> 20;

	fputs("\r\033[K", stderr);
	if (task->ended)
		return;
	if (total)
		fprintf(stderr, "%s: %llu of %llu MB", title, done, total);
	else if (done)
		fprintf(stderr, "%s: %llu MB", title, done);
	else
		fprintf(stderr, "%s...", title);
}

/*
 * Show a slow download or unpacking: as a bar in the TUI, as a line that updates on a terminal, and
 * as a single line in a log.
 */
void lbr_print__progress(const struct lbr_progress_task *task)
{
	struct lbr_out out = {};
	const char *title;

	if (quiet)
		return;
	/* The title may hold a module name from the recording, so escape it. */
	lbr_out__add(&out, "%s", task->title);
	title = lbr_out__take(&out);
	if (use_browser > 0)
		show_in_browser(task, title);
	else if (isatty(STDERR_FILENO))
		show_on_terminal(task, title);
	else if (!task->nr_shown)
		fprintf(stderr, "%s...\n", title);
	lbr_out__exit(&out);
}
