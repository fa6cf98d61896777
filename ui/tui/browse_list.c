// SPDX-License-Identifier: GPL-2.0
/* The first screen of the TUI: the list of causes, in perf's hist browser. */
#include <errno.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include "lbrsnap/ui/stdio/text.h"
#include "browsers.h"
#include "screen.h"
#include "table.h"
#include "ui/helpline.h"
#include "ui/util.h"

static const char hint[] =
	"ENTER: paths  a: annotate  +: expand  /: filter  t: zoom  h: help  q: quit";
static const char help[] =
	"ENTER         Open the cause: its code paths and snapshots\n"
	"a             Annotate its most common code path\n"
	"+/e           Expand/Collapse its explanation\n"
	"E/C           Expand/Collapse all\n"
	"/             Filter by any text in a row or its explanation\n"
	"t             Zoom into one of its processes, or out again\n"
	"ESC           Drop the filter, or zoom out\n"
	"i             Show how it was recorded, and what is missing\n"
	"H             Display column headers\n"
	"RIGHT/LEFT    Scroll by columns\n"
	"h/?/F1        Show this window\n"
	"q/CTRL+C      Exit browser\n\n"
	"Place is the kernel's check that failed. Kind is how sure that is:\n"
	"exact         proven         ambiguous    only the likeliest\n"
	"callee        in that call   out-of-reach too old to be recorded\n"
	"interrupted   overwritten    none         no check was found";

/* What browse() returns, besides 0 and errors. */
#define QUIT 1

struct list_browser {
	struct lbr_table		table;
	struct lbr_listing_options	*opts;
	const struct lbr_process	*zoomed;
	char				filter[LBR_INPUT_LEN];
	const char			*notice;	/* shown in place of the hint, once */
};

static int browse(const struct lbr_report *report, struct lbr_listing_options *opts,
		  const struct lbr_process *zoomed);

static const char *what_is_missing(const struct lbr_report *report)
{
	if (lbr_report__is_partial(report))
		return "partial result";
	lbr_array__for_each(&report->inputs, input) {
		const struct lbr_image *kernel = (*input)->lines.kernel;

		if (lbr_input__has_kept_lines(*input))
			continue;
		if (!kernel->debuginfo)
			return "no vmlinux";
		if (!kernel->source.dir || kernel->source.differs)
			return "no source";
	}
	return NULL;
}

static int write_title(struct hist_browser *browser, char *buf, size_t size)
{
	struct list_browser *lb = container_of(browser, struct list_browser, table.browser);
	const struct lbr_report *report = lb->table.report;
	const char *lacking = what_is_missing(report);
	struct lbr_out *out = &lb->table.cell;

	lbr_out__add(out, "Snapshots: %llu, Lost: %llu, Causes: ",
		     (unsigned long long)report->nr_snapshots,
		     (unsigned long long)lbr_report__lost(report));
	if (*lb->filter)
		lbr_out__add(out, "%llu of ", (unsigned long long)browser->nr_non_filtered_entries);
	lbr_out__add(out, "%zu", report->causes.nr);
	if (lb->zoomed)
		lbr_out__add(out, ", Process: %s(%d)", lb->zoomed->comm, lb->zoomed->pid);
	if (*lb->filter)
		lbr_out__add(out, ", Filter: %s", lb->filter);
	if (lacking)
		lbr_out__add(out, " (%s: press i)", lacking);
	return scnprintf(buf, size, "%s", lbr_out__take(out));
}

static int show_recording(const struct lbr_report *report)
{
	struct lbr_screen screen;
	int err;

	lbr_screen__init(&screen);
	screen.page.out.width = screen.b.width;
	lbr_print__heading(&screen.page.out, report);
	lbr_print__damage(&screen.page.out, report);
	lbr_array__for_each(&report->inputs, input)
		lbr_print__hints(&screen.page.out, *input);
	err = screen.page.err;
	while (!err && lbr_screen__run(&screen, "Recording", "q: back", "q/ESC  Go back") != 'q')
		;
	lbr_screen__exit(&screen);
	return err;
}

static void ask_filter(struct list_browser *lb)
{
	char text[LBR_INPUT_LEN];

	if (ui_browser__input_window("Causes to show",
				     "Please enter a function, an error, a file or other text.\n"
				     "To remove the filter later, press / + ENTER.",
				     text, "ENTER: OK, ESC: Cancel", 0) != K_ENTER)
		return;
	if (lbr_table__filter(&lb->table, text))
		scnprintf(lb->filter, sizeof(lb->filter), "%s", text);
	else
		lb->notice = "No cause has that text.";
}

/* Ask which process of @cause to zoom into. Returns its index, or -1. */
static int ask_process(const struct lbr_cause *cause)
{
	char *choices[LBR_MAX_PROCESSES];
	struct lbr_page page;
	int choice;

	if (cause->processes.nr == 1)
		return 0;
	lbr_page__init(&page);
	lbr_array__for_each(&cause->processes, process)
		lbr_out__line(&page.out, "Zoom into %s(%d), which has %llu of these", process->comm,
			      process->pid, (unsigned long long)process->count);
	for (size_t i = 0; i < page.lines.nr; i++)
		choices[i] = page.lines.at[i].text;
	choice = page.err ? -1 : ui__popup_menu(page.lines.nr, choices, NULL);
	lbr_page__exit(&page);
	return choice;
}

/* Make @report what @all would be with --pid. Call lbr_report__exit() even if this fails. */
static int read_again(struct lbr_report *report, const struct lbr_report *all, const char *pid,
		      struct lbr_problem *problem)
{
	const struct lbr_selection *sel = &all->selection;
	LBR_ARRAY(const char *) names = {};
	struct stat st;
	int err = 0;

	*report = (struct lbr_report){
		.images.vmlinux = all->images.vmlinux,
		.images.source_dir = all->images.source_dir,
		.images.symfs = all->images.symfs,
		.images.debuginfod = all->images.debuginfod,
		.images.debuginfod_urls = all->images.debuginfod_urls,
		.selection = {
			.comms = sel->comms, .pids = pid, .times = sel->times,
			.errnos = sel->errnos, .order = sel->order,
		},
		.force = all->force,
		.baseline = all->baseline,
	};
	lbr_array__for_each(&all->inputs, input) {
		const char *name = (*input)->recording.name;

		if (stat(name, &st) || !S_ISREG(st.st_mode))
			err = -ESPIPE;
		err = err ?: lbr_array__push(&names, name);
	}
	err = err ?: lbr_report__init(report, problem);
	err = err ?: lbr_report__read(report, names.at, names.nr);
	if (!err)
		lbr_report__sort(report);
	lbr_array__free(&names);
	return err;
}

/* A report does not count paths by process, so this reads the files again. */
static int zoom(struct list_browser *lb, const struct lbr_cause *cause)
{
	int choice = ask_process(cause), err = 0;
	struct lbr_problem problem = {};
	struct lbr_report report;
	char pid[16];

	if (choice < 0)
		return 0;
	ui_helpline__push("Reading the recording again...");
	scnprintf(pid, sizeof(pid), "%u", cause->processes.at[choice].pid);
	if (read_again(&report, lb->table.report, pid, &problem))
		lb->notice = "The recording cannot be read again. Start with --pid instead.";
	else
		err = browse(&report, lb->opts, &cause->processes.at[choice]);
	lbr_report__exit(&report);
	return err;
}

static bool wants_to_exit(void)
{
	int key = ui__dialog_yesno("Do you really want to exit?");

	return key == K_ENTER || key == 'y' || key == 'Y';
}

static int handle_key(struct list_browser *lb, int key)
{
	const struct lbr_cause *cause = lbr_table__selected(&lb->table);

	switch (key) {
	case K_ENTER:
		return cause ? lbr_browse__cause(cause, lb->opts) : 0;
	case 'a':
		return cause ? lbr_browse__code(cause, 0, LBR_AT_VERDICT, lb->opts) : 0;
	case 't':
		return cause ? zoom(lb, cause) : 0;
	case 'i':
		return show_recording(lb->table.report);
	case '/':
		ask_filter(lb);
		return 0;
	case K_ESC:
		if (!*lb->filter)
			return wants_to_exit() ? QUIT : 0;
		*lb->filter = '\0';
		lbr_table__filter(&lb->table, "");
		return 0;
	case 'h':
	case '?':
	case K_F1:
		ui__help_window(help);
		return 0;
	default:
		return lbr_key__leaves(key) || key < 0 ? QUIT : 0;
	}
}

/*
 * hist_browser__run() handles some keys itself, and one of those assumes that there is a row. So an
 * empty list runs in a plain ui_browser.
 */
static int next_key(struct list_browser *lb)
{
	struct hist_browser *browser = &lb->table.browser;
	char title[160];
	int key;

	if (lb->table.hists.nr_entries)
		return hist_browser__run(browser, lb->notice ?: hint, false, 0);
	write_title(browser, title, sizeof(title));
	if (ui_browser__show(&browser->b, title, "%s", "i: about the recording  q: quit"))
		return K_ERROR;
	key = ui_browser__run(&browser->b, 0);
	ui_browser__hide(&browser->b);
	return key;
}

static int browse(const struct lbr_report *report, struct lbr_listing_options *opts,
		  const struct lbr_process *zoomed)
{
	struct list_browser lb = { .opts = opts, .zoomed = zoomed };
	struct hist_browser *browser = &lb.table.browser;
	int err = lbr_table__init(&lb.table, report, true);

	browser->title = write_title;
	browser->b.no_samples_msg = "There are no snapshots to show.";
	while (!err) {
		int key = next_key(&lb);

		lb.notice = NULL;
		if (zoomed && (key == 't' || (key == K_ESC && !*lb.filter)))
			break;
		err = handle_key(&lb, key);
	}
	lbr_table__exit(&lb.table);
	return err;
}

int lbr_browse__list(const struct lbr_report *report, struct lbr_listing_options *opts)
{
	int err = browse(report, opts, NULL);

	return err == QUIT ? 0 : err;
}

/* Draw the list once, while the recording is still being read. Keys wait until that is done. */
int lbr_browse__preview(const struct lbr_report *report)
{
	struct lbr_table table;
	struct ui_browser *b = &table.browser.b;
	int err = lbr_table__init(&table, report, false);
	char title[80];

	scnprintf(title, sizeof(title), "So far, Snapshots: %llu, Causes: %zu",
		  (unsigned long long)report->nr_snapshots, report->causes.nr);
	b->entries = &table.hists.entries;
	b->nr_entries = table.hists.nr_entries;
	if (!err && b->nr_entries && !ui_browser__show(b, title, "%s", "Reading...")) {
		ui_browser__refresh(b);
		ui_browser__hide(b);
	}
	lbr_table__exit(&table);
	return err;
}
