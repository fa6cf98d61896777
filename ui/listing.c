// SPDX-License-Identifier: GPL-2.0
/*
 * perf's own annotate code has objdump read a file. That would miss what the
 * kernel patched in itself, and show nothing where there is no vmlinux.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "../util/code/op.h"
#include "listing.h"
#include "ondisk.h"
#include "text.h"
#include "util/annotate.h"

#define OFFSET_WIDTH	4
#define ADDRESS_WIDTH	16
#define BYTES_WIDTH	24
#define CODE_WIDTH	24

/* What one pass along the path did at an instruction. */
struct visits {
	u32	runs, taken, mispredicted;
	u32	cycles;		/* the last time that it was recorded */
	bool	recorded, uncertain, opaque, candidate;
};

struct lister {
	struct lbr_page				*page;
	const struct lbr_share			*share;
	const struct lbr_cfg			*cfg;
	const struct lbr_listing_options	*opts;
	const struct lbr_func			*part;	/* the function, or its .cold part */
	struct lbr_ondisk			disk;	/* of @part */
	const struct lbr_inline			*line;	/* that was last shown */
};

/* From the annotate.* settings of perf config. */
void lbr_listing_options__init(struct lbr_listing_options *opts)
{
	annotation_options__init();
	annotate_opts.show_linenr = true;
	annotation_config__init();
	*opts = (struct lbr_listing_options){
		.source = !annotate_opts.hide_src_code,
		.line_numbers = annotate_opts.show_linenr,
		.addresses = !annotate_opts.use_offset,
		.arrows = annotate_opts.jump_arrows,
	};
	annotation_options__exit();
}

int lbr_listing__code_column(const struct lbr_listing_options *opts)
{
	return LBR_LISTING_RULE + 1 + (opts->addresses ? ADDRESS_WIDTH : OFFSET_WIDTH) + 2 +
	       LBR_LISTING_ARROW;
}

static void count_visits(const struct lbr_route *route, const struct lbr_cfg *cfg,
			 struct visits *all)
{
	lbr_array__for_each(&route->verdict.path.steps, step) {
		struct visits *visits;

		if (step->cfg != cfg)
			continue;
		visits = &all[step->idx];
		visits->runs++;
		visits->taken += step->taken;
		visits->uncertain |= !step->certain;
		visits->opaque |= step->opaque;
		if (step->branch < 0)
			continue;
		visits->recorded = true;
		visits->cycles = route->example.branches[step->branch].flags.cycles;
		visits->mispredicted += route->example.branches[step->branch].flags.mispred;
	}
	lbr_array__for_each(&route->placed.candidates, place) {
		if (place->site.cfg == cfg)
			all[lbr_cfg__listed(cfg, place->site.idx)].candidate = true;
	}
}

static void begin_line(struct lister *l, size_t column)
{
	lbr_out__pad(&l->page->out, LBR_LISTING_RULE);
	lbr_out__add(&l->page->out, "|");
	lbr_out__pad(&l->page->out, column);
}

static void write_source(struct lister *l, u32 idx)
{
	struct lbr_out *out = &l->page->out;
	const char *text, *slash;
	const struct lbr_inline *at = lbr_input__line_at(l->share->route->input, l->cfg, idx,
							 &text);

	if (!at || (l->line && l->line->line == at->line && !strcmp(l->line->file, at->file)))
		return;
	l->line = at;
	slash = strrchr(at->file, '/');
	begin_line(l, lbr_listing__code_column(l->opts));
	if (!text)
		lbr_out__add(out, "%s:%d", at->file, at->line);
	else if (l->opts->line_numbers)
		lbr_out__add(out, "%s:%d  ", slash ? slash + 1 : at->file, at->line);
	if (text)
		lbr_out__code(out, text);
	l->page->next.style = LBR_STYLE_SOURCE;
	lbr_out__end(out);
}

static void say_bytes(struct lister *l, u32 idx)
{
	struct lbr_out *out = &l->page->out;
	size_t start = out->line.len;

	for (int i = 0; i < l->cfg->insns[idx].len; i++)
		lbr_out__add(out, "%02x ", lbr_cfg__bytes(l->cfg, idx)[i]);
	lbr_out__pad(out, start + BYTES_WIDTH);
}

/* An address within the listing, as its lines are labelled. */
static unsigned long long label_of(const struct lister *l, u64 addr)
{
	return l->opts->addresses ? addr : addr - l->part->start;
}

static void say_code(struct lister *l, u32 idx)
{
	struct lbr_out *out = &l->page->out;
	char text[LBR_INSN_TEXT_LEN];
	u64 target = lbr_cfg__disassemble(l->cfg, idx, text, sizeof(text));

	if (l->cfg->insns[idx].flow != LBR_FLOW_CALL && target && lbr_func__has(l->part, target))
		lbr_out__add(out, "%-*s %llx", LBR_MNEMONIC_WIDTH, text, label_of(l, target));
	else
		lbr_say__instruction(out, l->share->route->input, l->cfg, idx);
}

static __printf(2, 3) void add_note(struct lister *l, const char *fmt, ...)
{
	struct lbr_page *page = l->page;
	bool first = !page->next.tail;
	char note[64];
	va_list args;

	va_start(args, fmt);
	vscnprintf(note, sizeof(note), fmt, args);
	va_end(args);
	if (first) {
		lbr_out__pad(&page->out, lbr_listing__code_column(l->opts) + CODE_WIDTH);
		page->next.tail = page->out.line.len;
	}
	lbr_out__add(&page->out, "%s%s", first ? " [" : ", ", note);
}

static void say_notes(struct lister *l, u32 idx, const struct visits *visits, bool headline)
{
	const struct lbr_placed *placed = &l->share->route->placed;
	unsigned long long calls = l->share->count;

	if (headline && placed->kind == LBR_EXACT)
		add_note(l, "decided");
	else if (headline && placed->kind == LBR_CALLEE)
		add_note(l, "gave the error");
	else if (headline)
		add_note(l, "likeliest");
	else if (visits->candidate)
		add_note(l, "candidate");

	if (l->cfg->insns[idx].flow == LBR_FLOW_JCC && visits->runs) {
		if (visits->taken && visits->taken < visits->runs)
			add_note(l, "%llu taken, %llu not", calls * visits->taken,
				 calls * (visits->runs - visits->taken));
		else
			add_note(l, visits->taken ? "taken" : "not taken");
	}
	if (visits->opaque)
		add_note(l, "not seen into");
	if (visits->cycles)
		add_note(l, "%u cycles", visits->cycles);
	if (visits->mispredicted)
		add_note(l, "mispredicted");
	if (l->page->next.tail)
		lbr_out__add(&l->page->out, "]");
}

static void write_instruction(struct lister *l, u32 idx, const struct visits *visits)
{
	const struct lbr_site *site = &l->share->route->placed.headline.site;
	const struct lbr_insn *insn = &l->cfg->insns[idx];
	bool headline = site->cfg == l->cfg && lbr_cfg__listed(l->cfg, site->idx) == idx;
	bool patched = lbr_ondisk__differs(&l->disk, insn);
	struct lbr_out *out = &l->page->out;

	lbr_out__add(out, headline ? ">" : " ");
	if (visits->runs)
		lbr_out__add(out, "%7llu %c", (unsigned long long)l->share->count * visits->runs,
			     lbr_step_mark(!visits->uncertain, visits->recorded));
	begin_line(l, 0);
	lbr_out__add(out, "%*llx:", l->opts->addresses ? ADDRESS_WIDTH : OFFSET_WIDTH,
		     label_of(l, insn->addr));
	lbr_out__add(out, "%-*s", 1 + LBR_LISTING_ARROW, patched ? "!" : "");
	if (l->opts->bytes)
		say_bytes(l, idx);
	say_code(l, idx);
	say_notes(l, idx, visits, headline);
	l->page->next.item = idx;
	if (visits->runs || headline)
		l->page->next.style = headline ? LBR_STYLE_DECIDED : LBR_STYLE_RAN;
	lbr_out__end(out);
	if (!patched)
		return;
	begin_line(l, lbr_listing__code_column(l->opts));
	lbr_out__add(out, "(vmlinux has: ");
	lbr_ondisk__say(&l->disk, insn, out);
	lbr_out__line(out, ")");
}

static void begin_part(struct lister *l, const struct lbr_func *part)
{
	struct lbr_out *out = &l->page->out;

	lbr_out__add(out, "%8s", l->part ? "" : "Count");
	begin_line(l, 0);
	lbr_out__add(out, " %s()", part->name);
	if (part->module)
		lbr_out__add(out, " [%s]", part->module);
	l->page->next.style = LBR_STYLE_HEADING;
	lbr_out__end(out);

	l->part = part;
	lbr_ondisk__exit(&l->disk);
	lbr_ondisk__init(&l->disk, l->share->route->input, part);
}

/* The item of an instruction's line is its index. */
int lbr_listing__write(struct lbr_page *page, const struct lbr_share *share,
		       const struct lbr_cfg *cfg, const struct lbr_listing_options *opts)
{
	struct lister l = { .page = page, .share = share, .cfg = cfg, .opts = opts };
	struct visits *visits = calloc(cfg->nr, sizeof(*visits));

	if (!visits)
		return -ENOMEM;
	count_visits(share->route, cfg, visits);
	for (u32 idx = 0; idx < cfg->nr_real; idx++) {
		const struct lbr_func *part = lbr_cfg__part(cfg, cfg->insns[idx].addr);

		if (part != l.part)
			begin_part(&l, part);
		if (!visits[idx].runs && lbr_cfg__is_padding(cfg, idx))
			continue;
		if (opts->source)
			write_source(&l, idx);
		write_instruction(&l, idx, &visits[idx]);
	}
	lbr_ondisk__exit(&l.disk);
	free(visits);
	return page->err;
}

static int print_function(struct lbr_out *out, const struct lbr_share *share,
			  const struct lbr_cfg *cfg, const struct lbr_listing_options *opts,
			  struct hashmap *printed)
{
	struct lbr_page page;
	int err = hashmap__add(printed, cfg, 0L);

	if (err)
		return err == -EEXIST ? 0 : err;
	lbr_page__init(&page);
	err = lbr_listing__write(&page, share, cfg, opts);
	lbr_out__end(out);
	lbr_array__for_each(&page.lines, line)
		lbr_out__line(out, "%s", line->text);
	lbr_page__exit(&page);
	return err;
}

/* The commonest path of @cause, which must have a main function: that, and then the others. */
int lbr_print__annotation(struct lbr_out *out, const struct lbr_cause *cause)
{
	const struct lbr_share *share = cause->shares.at;
	const struct lbr_route *route = share->route;
	struct lbr_listing_options opts;
	struct hashmap printed;
	int err;

	lbr_listing_options__init(&opts);
	lbr_print__cause(out, cause, route->input->report->nr_snapshots);
	lbr_out__end(out);
	if (route->verdict.path.steps.nr)
		lbr_out__line(out, "# Path 1 of %zu, in %llu of these snapshots. It goes back to %s.",
			      cause->shares.nr, (unsigned long long)share->count,
			      lbr_cut__name(route->verdict.cut));
	else
		lbr_out__line(out, "# No path could be rebuilt.");
	lbr_out__line(out, "# " LBR_LEGEND);
	lbr_hash__init(&printed);
	err = print_function(out, share, lbr_route__main_function(route), &opts, &printed);
	lbr_array__for_each(&route->verdict.path.steps, step)
		err = err ?: print_function(out, share, step->cfg, &opts, &printed);
	hashmap__clear(&printed);
	return err;
}
