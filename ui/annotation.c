// SPDX-License-Identifier: GPL-2.0
/*
 * perf annotate has objdump read a file, and parses each line into a struct disasm_line. A file
 * lacks what the kernel patched in itself, and there may be none. But symbol__annotate2() leaves
 * alone a symbol that already has lines. So we disassemble the saved text in objdump's syntax,
 * and perf does the rest: it parses the lines, resolves jumps and calls, and lays out the columns.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "annotation.h"
#include "util/hist.h"

/* Sets annotate_opts: our defaults, and over them the annotate.* settings of perf config. */
void lbr_annotation__configure(void)
{
	annotation_options__init();
	/* Newer releases of perf hide it by default, but here the statement is the point. */
	annotate_opts.hide_src_code = false;
	annotate_opts.show_linenr = true;
	/* The reports name any instruction by its offset, not only a jump's target. */
	annotate_opts.offset_level = ANNOTATION__MAX_OFFSET_LEVEL;
	annotation_config__init();
	annotation_options__exit();

	/* listing.c expects a count in the first column, and the others at fixed places. */
	symbol_conf.show_nr_samples = true;
	symbol_conf.show_total_period = false;
	annotate_opts.show_nr_jumps = false;
}

/* @part is @cfg's function or its .cold part. Call lbr_annotation__exit() even if this fails. */
int lbr_annotation__init(struct lbr_annotation *a, struct lbr_input *input,
			 const struct lbr_cfg *cfg, const struct lbr_func *part)
{
	struct symbol *sym;

	*a = (struct lbr_annotation){ .input = input, .cfg = cfg };
	if (lbr_symtab__init(&a->symtab))
		return -ENOMEM;
	sym = lbr_symbol__new(part->start, part->size, part->name);
	if (!sym)
		return -ENOMEM;
	lbr_symtab__insert(&a->symtab, sym);
	if (lbr_perf__map_symbol(&a->ms, a->symtab.machine, sym) || !symbol__hists(sym, 1))
		return -ENOMEM;
	a->notes = symbol__annotation(sym);
	a->notes->src->nr_events = 1;
	a->notes->src->start = part->start;
	return 0;
}

void lbr_annotation__exit(struct lbr_annotation *a)
{
	if (a->notes) {
		annotated_source__purge(a->notes->src);
		annotation__exit(a->notes);
		*a->notes = (struct annotation){};
	}
	map_symbol__exit(&a->ms);
	lbr_symtab__exit(&a->symtab);
	lbr_out__exit(&a->text);
}

/* Turn a->text into a line of the annotation. A line of source has the offset -1. */
static struct disasm_line *add_line(struct lbr_annotation *a, s64 offset)
{
	struct disasm_line *dl = lbr_perf__disasm_line(&a->ms, offset, lbr_out__take(&a->text));

	if (dl)
		annotation_line__add(&dl->al, &a->notes->src->source);
	return dl;
}

/*
 * Add the source line of instruction @idx, if it is a new one. perf would show only its number, but
 * much of a kernel function comes from headers, so this adds the file name.
 */
static int add_source(struct lbr_annotation *a, u32 idx)
{
	const char *code;
	const struct lbr_inline *at = lbr_input__line_at(a->input, a->cfg, idx, &code);
	const char *slash;

	if (!at || (a->line && a->line->line == at->line && !strcmp(a->line->file, at->file)))
		return 0;
	a->line = at;
	slash = strrchr(at->file, '/');
	if (!code)
		lbr_out__add(&a->text, "%s:%d", at->file, at->line);
	else if (annotate_opts.show_linenr)
		lbr_out__add(&a->text, "%s:%d  ", slash ? slash + 1 : at->file, at->line);
	if (code)
		lbr_out__code(&a->text, code);
	return add_line(a, -1) ? 0 : -ENOMEM;
}

/* capstone puts a space after each comma, and objdump does not. */
static void say_like_objdump(struct lbr_out *out, const char *text)
{
	const char *comma;

	while ((comma = strstr(text, ", "))) {
		lbr_out__add(out, "%.*s,", (int)(comma - text), text);
		text = comma + strlen(", ");
	}
	lbr_out__add(out, "%s", text);
}

static void say_target(struct lbr_annotation *a, u64 target)
{
	lbr_out__add(&a->text, " %llx <", (unsigned long long)target);
	lbr_say__jump_target(&a->text, a->input, a->cfg, target);
	lbr_out__add(&a->text, ">");
}

/*
 * perf misreads two kinds of operand of a jump or call:
 *
 *	call   *0x18(%rax)	it takes 0x18 for the target
 *	jmp    foo.cold+0x12	it shows the start of foo.cold
 *
 * Clear what it has parsed, so that it prints the operand as it is.
 */
static void keep_operand(struct disasm_line *dl, u64 target)
{
	struct ins_operands *ops = &dl->ops;

	if (!ins__is_jump(&dl->ins) && !ins__is_call(&dl->ins))
		return;
	if (!target) {
		ops->target.addr = 0;
		ops->target.outside = true;
	}
	if (ops->target.sym && ops->target.sym->start != target)
		ops->target.sym = NULL;
	if (target && ops->target.outside && !ops->target.sym) {
		ops->target.addr = 0;
		ops->raw = strchrnul(ops->raw, '<');
	}
}

/* Adds an instruction that ran @count times, below its line of source if that is a new one. */
int lbr_annotation__add(struct lbr_annotation *a, u32 idx, u64 count)
{
	char text[LBR_INSN_TEXT_LEN];
	u64 target = lbr_cfg__disassemble(a->cfg, idx, text, sizeof(text));
	struct disasm_line *dl;

	if (add_source(a, idx))
		return -ENOMEM;
	say_like_objdump(&a->text, text);
	if (target)
		say_target(a, target);
	dl = add_line(a, a->cfg->insns[idx].addr - a->ms.sym->start);
	if (!dl)
		return -ENOMEM;
	keep_operand(dl, target);

	/* perf leaves the count blank on a line whose percentage is 0. */
	dl->al.data->he.nr_samples = count;
	dl->al.data->percent[annotate_opts.percent_type] = count ? 100 : 0;
	return 0;
}

/* Call this after the last instruction, and before annotation_line__write(). */
int lbr_annotation__finish(struct lbr_annotation *a)
{
	struct evlist *evlist;
	int err = -ENOMEM;

	/* With no lines, perf would look for a file to disassemble. */
	if (list_empty(&a->notes->src->source))
		return 0;
	/* symbol__annotate2() needs an event. With empty histograms, it leaves our counts alone. */
	if (hists__init())
		return -EINVAL;
	evlist = evlist__new();
	if (evlist && !evlist__add_dummy(evlist))
		err = symbol__annotate2(&a->ms, evlist__first(evlist), NULL) ? -EINVAL : 0;
	evlist__delete(evlist);

	/* Use the same column widths for every function. */
	a->notes->src->widths.min_addr = LBR_OFFSET_WIDTH;
	annotation__update_column_widths(a->notes);
	return err;
}
