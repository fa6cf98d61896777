// SPDX-License-Identifier: GPL-2.0
/*
 * The annotate view, for --stdio and the TUI.
 *
 * perf's annotation_line__write() prints each line, through the callbacks here. They put the
 * path's marks around what it prints:
 *
 *   >     20 -|!   9c: v je    66    [decided, not taken]
 *   ^ ^^^^^^ ^ ^   ^^^^^^^^^^^^^^    ^^^^^^^^^^^^^^^^^^^^
 *   | perf's | |   perf's            what the path did here
 *   |        | vmlinux has another instruction
 *   |        how we know that it ran
 *   the check
 */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/ui/stdio/text.h"
#include "lbrsnap/util/arch/x86/op.h"
#include "annotation.h"
#include "listing.h"
#include "ondisk.h"
#include "ui/libslang.h"

/* The widths of columns. What is longer pushes the rest of its line to the right. */
#define ADDRESS_WIDTH	16
#define BYTES_WIDTH	24
#define CODE_WIDTH	24

/* What the path did at one instruction. */
struct insn_counts {
	u32	runs, taken, mispredicted;
	u32	cycles;		/* of its last recorded branch */
	bool	recorded, uncertain, opaque, candidate;
};

struct listing_writer {
	struct lbr_page				*page;
	const struct lbr_path_count		*path;
	const struct lbr_cfg			*cfg;
	const struct lbr_listing_options	*opts;
	struct insn_counts			*counts;	/* by instruction */
	struct lbr_ondisk			disk;
	u32					idx;	/* being written, or LBR_NO_INSN */
	bool					marked;	/* this line has its marks */
};

void lbr_listing_options__init(struct lbr_listing_options *opts)
{
	lbr_annotation__configure();
	*opts = (struct lbr_listing_options){};
}

/* The column in which the mnemonic begins. */
int lbr_listing__code_column(const struct lbr_listing_options *opts)
{
	int column = LBR_LISTING_RULE + strlen("|! ");

	if (opts->bytes)
		column += BYTES_WIDTH;
	column += annotate_opts.use_offset ? LBR_OFFSET_WIDTH : ADDRESS_WIDTH;
	return column + strlen(":") + LBR_LISTING_ARROW;
}

static void count_insns(const struct lbr_explanation *expl, const struct lbr_cfg *cfg,
			struct insn_counts *all)
{
	lbr_array__for_each(&expl->verdict.path.steps, step) {
		struct insn_counts *counts;

		if (step->cfg != cfg)
			continue;
		counts = &all[step->idx];
		counts->runs++;
		counts->taken += step->taken;
		counts->uncertain |= !step->certain;
		counts->opaque |= step->opaque;
		if (step->branch < 0)
			continue;
		counts->recorded = true;
		counts->cycles = expl->chain.evidence->branches[step->branch].flags.cycles;
		counts->mispredicted += expl->chain.evidence->branches[step->branch].flags.mispred;
	}
	lbr_array__for_each(&expl->placed.candidates, place) {
		if (place->site.cfg == cfg)
			all[lbr_cfg__listed(cfg, place->site.idx)].candidate = true;
	}
}

static void begin_line(struct listing_writer *l, size_t column)
{
	lbr_out__pad(&l->page->out, LBR_LISTING_RULE);
	lbr_out__add(&l->page->out, "|");
	lbr_out__pad(&l->page->out, column);
}

static void say_marks(struct listing_writer *l)
{
	struct lbr_out *out = &l->page->out;
	const struct lbr_insn *insn = &l->cfg->insns[l->idx];
	const struct insn_counts *counts = &l->counts[l->idx];

	if (counts->runs)
		lbr_out__add(out, "%c", lbr_step_mark(!counts->uncertain, counts->recorded));
	begin_line(l, 0);
	if (lbr_ondisk__differs(&l->disk, insn))
		lbr_out__add(out, "!");
	lbr_out__pad(out, LBR_LISTING_RULE + strlen("|!"));
	for (int i = 0; l->opts->bytes && i < insn->len; i++)
		lbr_out__add(out, " %02x", lbr_cfg__bytes(l->cfg, l->idx)[i]);
}

/*
 * perf's printf callback. Its first call for a line prints the count, so the marks go after that.
 */
static __printf(2, 3) void write_text(void *writer, const char *fmt, ...)
{
	struct listing_writer *l = writer;
	struct lbr_out *out = &l->page->out;
	va_list args;

	va_start(args, fmt);
	lbr_out__vadd(out, fmt, args);
	va_end(args);
	if (l->marked)
		return;
	l->marked = true;
	if (l->idx == LBR_NO_INSN)
		begin_line(l, 0);
	else
		say_marks(l);
	lbr_out__pad(out, LBR_LISTING_RULE + strlen("|!") + (l->opts->bytes ? BYTES_WIDTH : 0));
}

/* The UTF-8 for one of slang's arrows, as perf annotate --stdio2 shows it. */
static const char *arrow_text(int glyph)
{
	switch (glyph) {
	case SLSMG_UARROW_CHAR:
		return "↑";
	case SLSMG_DARROW_CHAR:
		return "↓";
	case SLSMG_LARROW_CHAR:
		return "←";
	default:
		return "→";
	}
}

static void write_glyph(void *writer, int glyph)
{
	struct listing_writer *l = writer;

	l->page->next.glyph = glyph;
	lbr_out__add(&l->page->out, "%s", l->opts->text_arrows ? arrow_text(glyph) : " ");
}

/* A line's colour says what the path did there, not how hot it is. */
static void ignore_percent(void *writer __maybe_unused, double percent __maybe_unused,
			   bool current __maybe_unused)
{
}

/* Have perf print @al. Under our annotate_opts it uses none of the other callbacks. */
static void write_perf_line(struct listing_writer *l, struct annotation_line *al,
			    struct annotation *notes)
{
	struct annotation_write_ops ops = {
		.obj = l,
		.set_percent_color = ignore_percent,
		.printf = write_text,
		.write_graph = write_glyph,
	};

	l->marked = false;
	annotation_line__write(al, notes, &ops);
	/* perf pads the line, for a browser that does not clear the rest of the row. */
	lbr_out__trim(&l->page->out);
}

static __printf(2, 3) void add_note(struct listing_writer *l, const char *fmt, ...)
{
	struct lbr_page *page = l->page;
	bool first = !page->next.tail;
	char note[64];
	va_list args;

	va_start(args, fmt);
	vscnprintf(note, sizeof(note), fmt, args);
	va_end(args);
	if (first) {
		size_t column = lbr_listing__code_column(l->opts) + CODE_WIDTH;

		/* Padding counts bytes, and an arrow has several. */
		if (page->next.glyph && l->opts->text_arrows)
			column += strlen(arrow_text(page->next.glyph)) - 1;
		lbr_out__pad(&page->out, column);
		page->next.tail = page->out.line.len;
	}
	lbr_out__add(&page->out, "%s%s", first ? " [" : ", ", note);
}

static void say_notes(struct listing_writer *l, u32 idx, const struct insn_counts *counts,
		      bool headline)
{
	const struct lbr_placed *placed = &l->path->expl->placed;
	unsigned long long calls = l->path->count;

	if (headline && placed->kind == LBR_EXACT)
		add_note(l, "decided");
	else if (headline && placed->kind == LBR_CALLEE)
		add_note(l, "gave the error");
	else if (headline)
		add_note(l, "likeliest");
	else if (counts->candidate)
		add_note(l, "candidate");

	if (l->cfg->insns[idx].flow == LBR_FLOW_JCC && counts->runs) {
		if (counts->taken && counts->taken < counts->runs)
			add_note(l, "%llu taken, %llu not", calls * counts->taken,
				 calls * (counts->runs - counts->taken));
		else
			add_note(l, counts->taken ? "taken" : "not taken");
	}
	if (counts->opaque)
		add_note(l, "callee not followed");
	if (counts->cycles)
		add_note(l, "%u cycles", counts->cycles);
	if (counts->mispredicted)
		add_note(l, "mispredicted");
	if (l->page->next.tail)
		lbr_out__add(&l->page->out, "]");
}

static void write_instruction(struct listing_writer *l, struct annotation_line *al,
			      struct annotation *notes)
{
	const struct lbr_site *site = &l->path->expl->placed.headline.site;
	u32 idx = l->idx;
	bool headline = site->cfg == l->cfg && lbr_cfg__listed(l->cfg, site->idx) == idx;
	struct lbr_out *out = &l->page->out;

	lbr_out__add(out, headline ? ">" : " ");
	write_perf_line(l, al, notes);
	say_notes(l, idx, &l->counts[idx], headline);
	l->page->next.item = idx;
	if (headline)
		l->page->next.style = LBR_STYLE_DECIDED;
	else if (l->counts[idx].runs)
		l->page->next.style = LBR_STYLE_RAN;
	lbr_out__end(out);

	if (!lbr_ondisk__differs(&l->disk, &l->cfg->insns[idx]))
		return;
	begin_line(l, lbr_listing__code_column(l->opts));
	lbr_out__add(out, "(vmlinux has: ");
	lbr_ondisk__say(&l->disk, &l->cfg->insns[idx], out);
	lbr_out__line(out, ")");
}

static void write_source(struct listing_writer *l, struct annotation_line *al,
			 struct annotation *notes)
{
	write_perf_line(l, al, notes);
	l->page->next.style = LBR_STYLE_SOURCE;
	lbr_out__end(&l->page->out);
}

static void write_heading(struct listing_writer *l, const struct lbr_func *part)
{
	struct lbr_out *out = &l->page->out;

	lbr_out__add(out, "%8s", part == l->cfg->func ? "Count" : "");
	begin_line(l, 0);
	lbr_out__add(out, " %s()", part->name);
	if (part->module)
		lbr_out__add(out, " [%s]", part->module);
	l->page->next.style = LBR_STYLE_HEADING;
	lbr_out__end(out);
}

static void write_lines(struct listing_writer *l, const struct lbr_func *part,
			struct annotation *notes)
{
	struct annotation_line *al;

	write_heading(l, part);
	lbr_ondisk__init(&l->disk, l->path->expl->input, part);
	list_for_each_entry(al, &notes->src->source, node) {
		if (annotation_line__filter(al))
			continue;
		l->idx = LBR_NO_INSN;
		if (al->offset >= 0)
			l->idx = lbr_cfg__index(l->cfg, part->start + al->offset);
		if (l->idx == LBR_NO_INSN)
			write_source(l, al, notes);
		else
			write_instruction(l, al, notes);
	}
	lbr_ondisk__exit(&l->disk);
}

/* @part is the function or its .cold part, and has the instructions from @first up to @end. */
static int write_part(struct listing_writer *l, const struct lbr_func *part, u32 first, u32 end)
{
	struct lbr_annotation a;
	int err = lbr_annotation__init(&a, l->path->expl->input, l->cfg, part);

	for (u32 idx = first; !err && idx < end; idx++) {
		u64 count = l->path->count * l->counts[idx].runs;

		if (count || !lbr_cfg__is_padding(l->cfg, idx))
			err = lbr_annotation__add(&a, idx, count);
	}
	if (!err)
		err = lbr_annotation__finish(&a);
	if (!err)
		write_lines(l, part, a.notes);
	lbr_annotation__exit(&a);
	return err;
}

/* Write the function @cfg to @page, with @path marked. An instruction's item is its index. */
int lbr_listing__write(struct lbr_page *page, const struct lbr_path_count *path,
		       const struct lbr_cfg *cfg, const struct lbr_listing_options *opts)
{
	struct listing_writer l = { .page = page, .path = path, .cfg = cfg, .opts = opts };
	int err;

	l.counts = calloc(cfg->nr, sizeof(*l.counts));
	if (!l.counts)
		return -ENOMEM;
	count_insns(path->expl, cfg, l.counts);
	err = write_part(&l, cfg->func, 0, cfg->nr_hot);
	if (!err && cfg->cold)
		err = write_part(&l, cfg->cold, cfg->nr_hot, cfg->nr_real);
	free(l.counts);
	return err ?: page->err;
}

/* Print the listing of @cfg, unless the set @printed already has it. */
static int print_function(struct lbr_out *out, const struct lbr_path_count *path,
			  const struct lbr_cfg *cfg, const struct lbr_listing_options *opts,
			  struct hashmap *printed)
{
	struct lbr_page page;
	int err = hashmap__add(printed, cfg, 0L);

	if (err)
		return err == -EEXIST ? 0 : err;
	lbr_page__init(&page);
	err = lbr_listing__write(&page, path, cfg, opts);
	lbr_out__end(out);
	lbr_array__for_each(&page.lines, line)
		lbr_out__line(out, "%s", line->text);
	lbr_page__exit(&page);
	return err;
}

/*
 * For annotate --stdio: print @cause, the function with its check, and then the other functions on
 * its most common path. lbr_expl__main_function() of its explanation must not be NULL.
 */
int lbr_print__annotation(struct lbr_out *out, const struct lbr_cause *cause)
{
	const struct lbr_path_count *path = cause->paths.at;
	const struct lbr_explanation *expl = path->expl;
	struct lbr_listing_options opts;
	struct hashmap printed;
	int err;

	lbr_listing_options__init(&opts);
	opts.text_arrows = true;
	lbr_print__cause(out, cause, expl->input->report->nr_snapshots);
	lbr_print__next_step(out, cause->expl);
	lbr_out__end(out);
	if (expl->verdict.path.steps.nr)
		lbr_out__line(out, "# Path 1 of %zu, in %llu of these snapshots. It is known back to %s.",
			      cause->paths.nr, (unsigned long long)path->count,
			      lbr_cut__name(expl->verdict.cut));
	else
		lbr_out__line(out, "# No path could be rebuilt.");
	lbr_out__line(out, "# " LBR_LEGEND);
	lbr_hash__init(&printed);
	err = print_function(out, path, lbr_expl__main_function(expl), &opts, &printed);
	lbr_array__for_each(&expl->verdict.path.steps, step) {
		if (!err)
			err = print_function(out, path, step->cfg, &opts, &printed);
	}
	hashmap__clear(&printed);
	return err;
}
