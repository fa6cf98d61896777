// SPDX-License-Identifier: GPL-2.0
/*
 * Looks up addresses in the DWARF of the kernel and its modules, or in a BPF program's line table,
 * and caches the inline frames of each.
 */
#include <errno.h>
#include <dwarf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lines.h"

static size_t hash_chain(long key, void *ctx __maybe_unused)
{
	return ((const struct lbr_inlines *)key)->addr;
}

/* Newer text can put another function at the same address. */
static bool is_same_chain(long a, long b, void *ctx __maybe_unused)
{
	const struct lbr_inlines *x = (const void *)a, *y = (const void *)b;

	return x->func == y->func && x->addr == y->addr;
}

/* Call once the recording's meta data is known. */
int lbr_lines__init(struct lbr_lines *lines, struct lbr_images *images,
		    const struct lbr_recording *rec)
{
	*lines = (struct lbr_lines){
		.images = images, .recording = rec,
		.kernel = lbr_images__kernel(images, rec->meta.release, rec->meta.build_id),
	};
	hashmap__init(&lines->chains, hash_chain, is_same_chain, NULL);
	return lines->kernel ? 0 : -ENOMEM;
}

void lbr_lines__exit(struct lbr_lines *lines)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&lines->chains), entry, bucket) {
		free(((struct lbr_inlines *)entry->pvalue)->own);
		free(entry->pvalue);
	}
	hashmap__clear(&lines->chains);
	lbr_excerpts__exit(&lines->excerpts);
}

/* Does this machine have both the kernel's debug file and its matching source? */
bool lbr_lines__has_own_files(const struct lbr_lines *lines)
{
	return lines->kernel->debuginfo && lines->kernel->source.dir &&
	       !lines->kernel->source.differs;
}

/* A copy of the row "OFFSET\tLINE\tFILE\tTEXT" of a BPF program's table that covers @offset. */
static char *program_row(const char *table, u64 offset)
{
	const char *best = NULL;

	for (const char *row = table; *row; row += strcspn(row, "\n"), row += !!*row) {
		if (strtoull(row, NULL, 10) <= offset)
			best = row;
	}
	return best ? strndup(best, strcspn(best, "\n")) : NULL;
}

static void look_up_program(struct lbr_inlines *chain, const struct lbr_func *func, u64 addr)
{
	const size_t prefix = strlen("bpf_prog_0123456789abcdef_");
	char *rest = chain->own = program_row(func->lines, addr - func->start);
	const char *line, *file;

	strsep(&rest, "\t");
	line = strsep(&rest, "\t");
	file = strsep(&rest, "\t");
	if (!rest)
		return;
	chain->text = rest;
	chain->at[chain->nr++] = (struct lbr_inline){
		.function = func->name + (strlen(func->name) > prefix ? prefix : 0),
		.file = file, .line = strtol(line, NULL, 10) & 0x3fffff,
	};
}

static void look_up(struct lbr_lines *lines, struct lbr_inlines *chain, const struct lbr_func *func,
		    u64 addr)
{
	struct lbr_debuginfo *di = lines->kernel->debuginfo;
	u64 base;

	if (func->module)
		di = lbr_images__module(lines->images, lines->recording->meta.release, di, func);
	if (!di || func->role == LBR_ROLE_BPF)
		return;
	base = func->module ? lbr_debuginfo__symbol(di, func->name, func->size) : di->text;
	chain->debuginfo = di;
	if (!base)
		return;
	base += addr - (func->module ? func->start : lines->recording->meta.text);
	chain->pc = base - di->bias;
	if (di != lines->last_debuginfo)
		lines->last_function = (Dwarf_Die){};
	lines->last_debuginfo = di;
	chain->nr = lbr_debuginfo__inlines(di, base, &lines->last_function, chain->at,
					   &chain->rows);
}

/*
 * The inline frames at @addr, which is in @func. @func may be NULL. The result is never NULL, and
 * lasts as long as @lines.
 */
const struct lbr_inlines *lbr_lines__at(struct lbr_lines *lines, const struct lbr_func *func,
					u64 addr)
{
	static const struct lbr_inlines nothing;
	const struct lbr_inlines key = { .func = func, .addr = addr };
	struct lbr_inlines *chain, *fitted;

	if (!func || (!func->lines && !func->module && !lines->kernel->debuginfo))
		return &nothing;
	if (hashmap__find(&lines->chains, &key, &chain))
		return chain;
	chain = zalloc(sizeof(*chain) + LBR_MAX_INLINES * sizeof(chain->at[0]));
	if (!chain)
		return &nothing;
	*chain = key;
	if (func->lines)
		look_up_program(chain, func, addr);
	else
		look_up(lines, chain, func, addr);
	fitted = realloc(chain, sizeof(*chain) + chain->nr * sizeof(chain->at[0]));
	chain = fitted ?: chain;
	if (!hashmap__add(&lines->chains, chain, chain))
		return chain;
	free(chain->own);
	free(chain);
	return &nothing;
}

/* Is the outermost function of @chain in C, and its file at hand? It need not have a line. */
bool lbr_lines__has_c_source(struct lbr_lines *lines, const struct lbr_inlines *chain)
{
	const struct lbr_inline *at = &chain->at[0];
	const struct lbr_source_file *file =
		lbr_source_tree__file(&lines->kernel->source, at->file);

	return file && lbr_source_file__syntax(file) &&
	       (at->line < 1 || lbr_source_file__defines(file, at->function, at->line));
}

/* The file that @at is in; NULL if it is missing, or is not the one that was compiled. */
const struct lbr_source_file *lbr_lines__source(struct lbr_lines *lines,
						const struct lbr_inline *at)
{
	const struct lbr_source_file *file =
		lbr_source_tree__file(&lines->kernel->source, at->file);

	if (file && lbr_source_file__defines(file, at->function, at->line))
		return file;
	/* Excerpts only serve the places that were stored with them, which have no DWARF entry. */
	if (at->die.addr)
		return NULL;
	file = lbr_excerpts__file(&lines->excerpts, lines->recording, at->file);
	return file && *lbr_source_file__line(file, at->line) ? file : NULL;
}

/* The statement at the line and column of @at, or NULL. */
const struct lbr_stmt *lbr_lines__stmt(struct lbr_lines *lines, const struct lbr_inline *at)
{
	const struct lbr_source_file *file = at->file ? lbr_lines__source(lines, at) : NULL;

	return file ? lbr_source_file__find(file, at->line, at->column) : NULL;
}
