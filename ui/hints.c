// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include "lbrsnap/util/debuginfo/distro.h"
#include "hints.h"
#include "ui/progress.h"
#include "ui/ui.h"
#include "util/debug.h"

/* Why no file came, and the next step. @what is the file, as in "the kernel's debug file". */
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
		/* libdebuginfod says the same of a server's error, and of some failures of TLS. */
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

/* The distribution's ways to what @kernel lacks, a line each. */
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

	/* The terminal's own wrapping leaves a command fit to paste. */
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

/* What would make the verdicts on this recording easier to read. */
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

/* Modules and source files are fetched as verdicts need them, so their lack shows at the end. */
void lbr_print__late_hints(const struct lbr_images *images)
{
	const struct lbr_fetcher *fetcher = &images->fetcher;
	struct lbr_out out = { .file = stderr };
	bool module_named = false;

	if (quiet)
		return;
	/* They must not land within a line where both streams go to one place. */
	fflush(stdout);
	lbr_out__fit(&out);
	lbr_array__for_each(&images->all, at) {
		const struct lbr_image *image = *at;
		char what[NAME_MAX];

		/* After an error of the network's, the modules were not even asked for. */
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

static void show_in_browser(const struct lbr_task *task, const char *title)
{
	struct ui_progress bar;

	if (task->ended) {
		ui_progress__finish();
		return;
	}
	/* perf draws no bar without a total, nor one that has not moved by a step. */
	ui_progress__init_size(&bar, max_t(u64, task->total, task->done + 1), title);
	bar.curr = task->done;
	ui_progress__ops->update(&bar);
}

static void show_on_terminal(const struct lbr_task *task, const char *title)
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

/* A terminal gets one line that changes and then goes, and a log gets the title once. */
void lbr_print__progress(const struct lbr_task *task)
{
	struct lbr_out out = {};
	const char *title;

	if (quiet)
		return;
	/* A module's name comes from the recording, and this makes it harmless. */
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
