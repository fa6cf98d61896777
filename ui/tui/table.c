// SPDX-License-Identifier: GPL-2.0
/*
 * Presents the causes of a report as a struct hists, for perf's hist browser.
 *
 * Causes are already merged and sorted, so they go straight into the tree that the browser shows. A
 * hist entry can only unfold a call chain, so each line of a cause's explanation poses as a symbol
 * in a call chain.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/ui/stdio/text.h"
#include "lbrsnap/util/symtab.h"
#include "screen.h"
#include "table.h"
#include "util/callchain.h"

#define GAP			2	/* before each column, as the browser draws them */
#define UNFOLDED_INDENT		6
#define MIN_WIDTH		12
#define USEFUL_PLACE_WIDTH	20

static const char *const headers[LBR_COLUMN__NR] = {
	"Share", "Count", "Role", "Host", "Process", "Function", "Errno", "Kind", "Place",
};

struct cause_row {
	const struct lbr_cause	*cause;
	struct callchain_node	verdict;	/* the lines that unfold */
	struct hist_entry	he;		/* must be last */
};

static struct lbr_table *table_of(struct hists *hists)
{
	return container_of(hists, struct lbr_table, hists);
}

static double share_of(const struct lbr_table *table, const struct lbr_cause *cause)
{
	return 100.0 * cause->count / table->report->nr_snapshots;
}

/* The text of a cell. It is valid until the next call. */
static const char *cell(struct lbr_table *table, const struct lbr_cause *cause, int column)
{
	const struct lbr_explanation *expl = cause->expl;
	const struct lbr_target *target = expl->example.target;
	struct lbr_out *out = &table->cell;
	char buf[LBR_ERROR_NAME_LEN];

	switch (column) {
	case LBR_COLUMN_SHARE:
		lbr_out__add(out, "%.2f%%", share_of(table, cause));
		break;
	case LBR_COLUMN_COUNT:
		lbr_out__add(out, "%llu", (unsigned long long)cause->count);
		break;
	case LBR_COLUMN_ROLE:
		if (cause == table->report->main.cause)
			lbr_out__add(out, "main");
		else if (cause->is_routine)
			lbr_out__add(out, "routine");
		break;
	case LBR_COLUMN_HOST:
		lbr_out__add(out, "%s", expl->input->recording.meta.host);
		break;
	case LBR_COLUMN_PROCESS:
		if (lbr_selection__sorts_by(cause->selection, LBR_SORT_PID))
			lbr_out__add(out, "%d:", cause->processes.at->pid);
		lbr_out__add(out, "%s", cause->processes.at->comm);
		break;
	case LBR_COLUMN_FUNCTION:
		if (target->request)
			lbr_say__target(out, target);
		else
			lbr_out__add(out, "%s", target->syscall ?: target->name);
		break;
	case LBR_COLUMN_ERRNO:
		lbr_out__add(out, "%s", lbr_expl__error(expl, buf) ?: "-");
		break;
	case LBR_COLUMN_KIND:
		lbr_out__add(out, "%s", lbr_kind__name(expl->placed.kind));
		break;
	default:
		lbr_say__place(out, &expl->placed.headline);
	}
	return lbr_out__take(out);
}

/* Can the column shrink to fit the screen? */
static bool is_elastic(int column)
{
	return column == LBR_COLUMN_FUNCTION || column == LBR_COLUMN_PLACE;
}

/* False if the table lacks the column, or has scrolled past it. */
static bool is_visible(const struct lbr_table *table, int column)
{
	int before = 0;

	for (int i = 0; i < column; i++)
		before += table->columns[i].len > 0;
	return table->columns[column].len && before >= table->browser.b.horiz_scroll;
}

/* On a narrow screen the Function column shrinks first, and Place gets what is left. */
static int column_width(struct perf_hpp_fmt *fmt, struct perf_hpp *hpp __maybe_unused,
			struct hists *hists)
{
	const struct lbr_table *table = table_of(hists);
	int place = min(table->columns[LBR_COLUMN_PLACE].len, USEFUL_PLACE_WIDTH);
	int room = SLtt_Screen_Cols - 1, function = 0;

	if (!is_elastic(fmt->idx))
		return fmt->len;
	for (int i = 0; i < LBR_COLUMN__NR; i++) {
		if (is_visible(table, i))
			room -= GAP + (is_elastic(i) ? 0 : table->columns[i].len);
	}
	if (is_visible(table, LBR_COLUMN_FUNCTION)) {
		int most = max(room - place, MIN_WIDTH);

		function = min(table->columns[LBR_COLUMN_FUNCTION].len, most);
	}
	return fmt->idx == LBR_COLUMN_FUNCTION ? function : max(room - function, MIN_WIDTH);
}

/* Pad @text to its column. Cut a long text at its start: the file name and line number say more. */
static int align(struct perf_hpp_fmt *fmt, struct perf_hpp *hpp, struct hists *hists,
		 const char *text)
{
	int width = column_width(fmt, hpp, hists), len = strlen(text);

	if (len <= width || width < (int)strlen(".."))
		return scnprintf(hpp->buf, hpp->size, "%*s",
				 fmt->idx <= LBR_COLUMN_COUNT ? width : -width, text);
	text += len - width + strlen("..");
	while (lbr_utf8__continues(*text))
		text++;
	return scnprintf(hpp->buf, hpp->size, "..%s", text);
}

static int column_header(struct perf_hpp_fmt *fmt, struct perf_hpp *hpp, struct hists *hists,
			 int line __maybe_unused, int *span __maybe_unused)
{
	return align(fmt, hpp, hists, fmt->name);
}

static int column_entry(struct perf_hpp_fmt *fmt, struct perf_hpp *hpp, struct hist_entry *he)
{
	const struct cause_row *row = container_of(he, struct cause_row, he);

	return align(fmt, hpp, he->hists, cell(table_of(he->hists), row->cause, fmt->idx));
}

static int column_color(struct perf_hpp_fmt *fmt, struct perf_hpp *hpp, struct hist_entry *he)
{
	struct lbr_table *table = table_of(he->hists);
	struct ui_browser *b = &table->browser.b;
	int len = column_entry(fmt, hpp, he);

	ui_browser__set_percent_color(b,
				      share_of(table,
					       container_of(he, struct cause_row, he)->cause),
				      b->current_color == HE_COLORSET_SELECTED);
	ui_browser__printf(b, "%s", hpp->buf);
	return len;
}

static void add_columns(struct lbr_table *table)
{
	const struct lbr_selection *sel = &table->report->selection;
	bool has_roles = table->report->main.cause || table->report->is_ranked;

	for (int i = 0; i < LBR_COLUMN__NR; i++) {
		struct perf_hpp_fmt *fmt = &table->columns[i];

		if ((i == LBR_COLUMN_ROLE && !has_roles) ||
		    (i == LBR_COLUMN_HOST && !lbr_selection__sorts_by(sel, LBR_SORT_HOST)) ||
		    (i == LBR_COLUMN_PROCESS && !lbr_selection__sorts_by(sel, LBR_SORT_COMM) &&
		     !lbr_selection__sorts_by(sel, LBR_SORT_PID)))
			continue;
		*fmt = (struct perf_hpp_fmt){
			.name = headers[i], .idx = i,
			.header = column_header, .width = column_width, .entry = column_entry,
			.color = i == LBR_COLUMN_SHARE ? column_color : NULL,
		};
		INIT_LIST_HEAD(&fmt->sort_list);
		perf_hpp_list__column_register(&table->list, fmt);
	}
}

/* Call this after hist_browser__init(), which resets the widths. */
static void measure_columns(struct lbr_table *table)
{
	struct perf_hpp_fmt *fmt;

	perf_hpp_list__for_each_format(&table->list, fmt) {
		fmt->len = strlen(fmt->name);
		lbr_array__for_each(&table->report->causes, cause)
			fmt->len = max_t(int, fmt->len, strlen(cell(table, *cause, fmt->idx)));
	}
}

static int add_verdict(struct cause_row *row)
{
	struct lbr_summary summary;
	struct lbr_page page;
	int err;

	lbr_page__init(&page);
	page.out.width = max(SLtt_Screen_Cols - UNFOLDED_INDENT, 0);
	lbr_print__summary(&page.out, row->cause, &summary);
	lbr_print__verdict(&page.out, row->cause->expl);
	lbr_out__add(&page.out, "  in ");
	lbr_say__processes(&page.out, row->cause);
	lbr_out__end(&page.out);
	err = page.err;
	for (size_t i = 0; !err && i < page.lines.nr; i++) {
		struct callchain_list *link = zalloc(sizeof(*link));

		if (link) {
			list_add_tail(&link->list, &row->verdict.val);
			link->ms.sym = lbr_symbol__new(0, 0, page.lines.at[i].text);
		}
		err = link && link->ms.sym ? 0 : -ENOMEM;
	}
	lbr_page__exit(&page);
	rb_link_node(&row->verdict.rb_node, NULL, &row->he.sorted_chain.rb_node);
	rb_insert_color(&row->verdict.rb_node, &row->he.sorted_chain);
	return err;
}

static int add_row(struct lbr_table *table, const struct lbr_cause *cause, bool with_verdict)
{
	struct rb_root_cached *entries = &table->hists.entries;
	struct rb_node *last = rb_last(&entries->rb_root);
	struct cause_row *row = zalloc(sizeof(*row));

	if (!row)
		return -ENOMEM;
	row->cause = cause;
	row->verdict.hit = row->he.stat.period = cause->count;
	INIT_LIST_HEAD(&row->verdict.val);
	INIT_LIST_HEAD(&row->verdict.parent_val);
	row->he.hists = &table->hists;
	row->he.leaf = true;
	row->he.callchain_size = sizeof(row->verdict);
	rb_link_node(&row->he.rb_node, last, last ? &last->rb_right : &entries->rb_root.rb_node);
	rb_insert_color_cached(&row->he.rb_node, entries, !last);
	table->hists.nr_entries++;
	return with_verdict ? add_verdict(row) : 0;
}

/* Show the main cause, which is the first row, with its explanation unfolded. */
static void unfold_main(struct lbr_table *table)
{
	struct rb_node *first = rb_first_cached(&table->hists.entries);
	struct cause_row *row = first ? rb_entry(first, struct cause_row, he.rb_node) : NULL;
	struct callchain_list *link;

	if (!row || row->cause != table->report->main.cause)
		return;
	row->he.unfolded = true;
	list_for_each_entry(link, &row->verdict.val, list)
		row->he.nr_rows++;
	table->browser.nr_callchain_rows = row->he.nr_rows;
}

/* Only @with_verdicts can rows be unfolded. Call lbr_table__exit() even if this fails. */
int lbr_table__init(struct lbr_table *table, const struct lbr_report *report, bool with_verdicts)
{
	int err = 0;

	symbol_conf.use_callchain = true;
	symbol_conf.cumulate_callchain = false;
	callchain_param.mode = CHAIN_GRAPH_ABS;

	*table = (struct lbr_table){ .report = report, .list.nr_header_lines = 1 };
	perf_hpp_list__init(&table->list);
	__hists__init(&table->hists, &table->list);
	table->hists.has_callchains = true;
	table->hists.stats.total_period = report->nr_snapshots;
	add_columns(table);
	lbr_array__for_each(&report->causes, cause)
		err = err ?: add_row(table, *cause, with_verdicts);

	hist_browser__init(&table->browser, &table->hists);
	measure_columns(table);
	table->browser.b.refresh_dimensions = lbr_browser__fit;
	table->browser.b.navkeypressed = true;
	/* This makes the browser go by nr_non_filtered_entries. */
	table->browser.c2c_filter = true;
	table->browser.nr_non_filtered_entries = table->hists.nr_entries;
	if (with_verdicts && !err)
		unfold_main(table);
	return err;
}

void lbr_table__exit(struct lbr_table *table)
{
	struct callchain_list *link, *next_link;
	struct cause_row *row, *next;

	rbtree_postorder_for_each_entry_safe(row, next, &table->hists.entries.rb_root, he.rb_node) {
		list_for_each_entry_safe(link, next_link, &row->verdict.val, list) {
			if (link->ms.sym)
				symbol__delete(link->ms.sym);
			free(link);
		}
		free(row);
	}
	mutex_destroy(&table->hists.lock);
	lbr_out__exit(&table->cell);
}

static bool mentions(struct lbr_table *table, const struct cause_row *row, const char *text)
{
	const struct callchain_list *link;

	for (int i = LBR_COLUMN_COUNT + 1; i < LBR_COLUMN__NR; i++) {
		if (table->columns[i].len && strcasestr(cell(table, row->cause, i), text))
			return true;
	}
	list_for_each_entry(link, &row->verdict.val, list) {
		if (strcasestr(link->ms.sym->name, text))
			return true;
	}
	return false;
}

/*
 * Show only the rows whose cells or explanation contain @text. If none does, change nothing and
 * return false.
 */
bool lbr_table__filter(struct lbr_table *table, const char *text)
{
	struct rb_node *first = rb_first_cached(&table->hists.entries), *node = first;
	struct hist_browser *browser = &table->browser;

	while (node && !mentions(table, rb_entry(node, struct cause_row, he.rb_node), text))
		node = rb_next(node);
	if (!node)
		return false;
	browser->b.top = node;
	browser->b.index = browser->b.top_idx = 0;
	browser->nr_non_filtered_entries = 0;
	for (node = first; node; node = rb_next(node)) {
		struct cause_row *row = rb_entry(node, struct cause_row, he.rb_node);

		row->he.filtered = !mentions(table, row, text);
		row->he.unfolded = false;
		row->he.row_offset = row->he.nr_rows = 0;
		browser->nr_non_filtered_entries += !row->he.filtered;
	}
	return true;
}

/* NULL if the table is empty. */
const struct lbr_cause *lbr_table__selected(const struct lbr_table *table)
{
	struct hist_entry *he = table->browser.he_selection;

	return he ? container_of(he, struct cause_row, he)->cause : NULL;
}
