// SPDX-License-Identifier: GPL-2.0
/*
 * report --dot: a Graphviz graph, with a cluster of basic blocks for each function that is traced
 * or has a check. Blocks and edges are labelled with how often the recorded paths ran through them.
 */
#include <errno.h>
#include <linux/kernel.h>
#include "lbrsnap/ui/format.h"
#include "dot.h"

/* A longer line of source is cut, or its block would be as wide as the page. */
#define MAX_LABEL	56
#define MAX_PEN_WIDTH	6.0

/* A snapshot at an entry or a tracepoint does not know how its call ends. */
enum call_outcome { FAILED, SUCCEEDED, UNFINISHED, NR_OUTCOMES };

struct dot_weight {
	u64	passes[NR_OUTCOMES];
};

struct dot_block {
	u32			first, last;	/* instructions */
	struct dot_weight	weight;
	u64			decided;	/* snapshots whose check is here */
};

struct dot_func {
	struct lbr_input	*input;
	const struct lbr_cfg	*cfg;
	u32			*block_of;	/* by instruction */
	u32			first, end;	/* blocks */
};

struct dot_edge {
	u32			from, to;	/* blocks */
	bool			call;
	struct dot_weight	weight;
};

struct dot_graph {
	FILE				*file;
	struct lbr_out			label;
	LBR_ARRAY(struct dot_func)	functions;
	LBR_ARRAY(struct dot_block)	blocks;
	LBR_ARRAY(struct dot_edge)	edges;
	struct lbr_keymap		function_keys;
	struct lbr_key			key;
	struct hashmap			edge_keys;
};

/* Recordings of one kernel share a cluster, unless they patched the function differently. */
static const struct lbr_key *function_key(struct dot_graph *g, const struct lbr_input *input,
					  const struct lbr_cfg *cfg)
{
	lbr_key__reset(&g->key);
	lbr_key__add_string(&g->key, input->recording.meta.build_id);
	lbr_key__add_string(&g->key, cfg->func->name);
	for (const struct lbr_insn *insn = cfg->insns; insn < cfg->insns + cfg->nr; insn++)
		lbr_key__add(&g->key, (u64)insn->jump << 16 | insn->len << 8 | insn->flow);
	return &g->key;
}

static const struct dot_func *find_function(struct dot_graph *g, const struct lbr_input *input,
					    const struct lbr_cfg *cfg)
{
	long known = lbr_keymap__number(&g->function_keys, function_key(g, input, cfg));

	return known < 0 ? NULL : &g->functions.at[known];
}

static struct dot_edge *findnew_edge(struct dot_graph *g, u32 from, u32 to, bool call)
{
	const struct dot_edge edge = { .from = from, .to = to, .call = call };
	u64 key = (u64)from << 33 | (u64)to << 1 | call;
	long number = g->edges.nr;

	if (!hashmap__find(&g->edge_keys, key, &number) &&
	    (lbr_array__push(&g->edges, edge) || hashmap__add(&g->edge_keys, key, number)))
		return NULL;
	return &g->edges.at[number];
}

static int add_edges(struct dot_graph *g, const struct dot_func *function)
{
	for (u32 i = function->first; i < function->end; i++) {
		u32 last = g->blocks.at[i].last, next = lbr_cfg__next(function->cfg, last);
		const struct lbr_insn *insn = &function->cfg->insns[last];
		bool jumps = insn->flow == LBR_FLOW_JCC || insn->flow == LBR_FLOW_JMP;

		if (jumps && insn->jump != LBR_NO_INSN &&
		    !findnew_edge(g, i, function->block_of[insn->jump], false))
			return -ENOMEM;
		if (next != LBR_NO_INSN && !findnew_edge(g, i, function->block_of[next], false))
			return -ENOMEM;
	}
	return 0;
}

static int add_function(struct dot_graph *g, struct lbr_input *input, const struct lbr_cfg *cfg)
{
	struct dot_func *function;
	int err;

	if (!cfg || find_function(g, input, cfg))
		return 0;
	err = lbr_keymap__set_number(&g->function_keys, function_key(g, input, cfg),
				     g->functions.nr);
	if (err)
		return err;
	function = lbr_array__add(&g->functions);
	if (!function)
		return -ENOMEM;
	*function = (struct dot_func){ .input = input, .cfg = cfg, .first = g->blocks.nr };
	function->block_of = calloc(cfg->nr, sizeof(*function->block_of));
	if (!function->block_of)
		return -ENOMEM;
	for (u32 idx = 0; idx < cfg->nr; idx++) {
		const struct dot_block block = { .first = idx };

		if ((!idx || lbr_cfg__starts_block(cfg, idx)) && lbr_array__push(&g->blocks, block))
			return -ENOMEM;
		function->block_of[idx] = g->blocks.nr - 1;
		g->blocks.at[g->blocks.nr - 1].last = idx;
	}
	function->end = g->blocks.nr;
	return add_edges(g, function);
}

static int add_functions(struct dot_graph *g, const struct lbr_explanation *expl)
{
	int err = add_function(g, expl->input, lbr_expl__traced_function(expl));

	if (err)
		return err;
	return add_function(g, expl->input, lbr_expl__main_function(expl));
}

/* The current position of a path, at one call depth. */
struct dot_frame {
	const struct lbr_cfg	*cfg;
	const struct dot_func	*function;	/* NULL if it is not drawn */
	u32			block;		/* here or in a caller, or LBR_NO_INSN */
};

static enum call_outcome outcome_of(const struct lbr_explanation *expl)
{
	if (expl->example.target->hook != LBR_HOOK_EXIT)
		return UNFINISHED;
	return lbr_expl__failed(expl) ? FAILED : SUCCEEDED;
}

/* Count the block of @step and the edge into it, if @step begins a pass through that block. */
static int weigh_step(struct dot_graph *g, const struct lbr_path_count *path,
		      const struct lbr_step *step, struct dot_frame *frame, bool entered)
{
	enum call_outcome outcome = outcome_of(path->expl);
	u32 from = frame->block, to = frame->function->block_of[step->idx];
	struct dot_edge *edge;

	frame->block = to;
	if (!entered && !step->gap && from == to && g->blocks.at[to].first != step->idx)
		return 0;
	g->blocks.at[to].weight.passes[outcome] += path->count;
	if (from == LBR_NO_INSN || step->gap || (entered && step->idx))
		return 0;
	edge = findnew_edge(g, from, to, entered);
	if (!edge)
		return -ENOMEM;
	edge->weight.passes[outcome] += path->count;
	return 0;
}

/* Add the snapshots of @path to the weights. Steps that are not certain to have run are skipped. */
static int weigh(struct dot_graph *g, const struct lbr_path_count *path)
{
	const struct lbr_explanation *expl = path->expl;
	const struct lbr_site *site = &expl->placed.headline.site;
	const struct dot_func *named = site->cfg ? find_function(g, expl->input, site->cfg) : NULL;
	struct dot_frame frames[LBR_MAX_PATH_DEPTH + 1];
	int depth = -1, err = 0;

	if (named)
		g->blocks.at[named->block_of[site->idx]].decided += path->count;
	lbr_array__for_each(&expl->verdict.path.steps, step) {
		struct dot_frame *frame;
		bool entered;

		if (err || !step->certain || step->depth < 0 || step->depth > LBR_MAX_PATH_DEPTH)
			continue;
		for (; depth < step->depth; depth++)
			frames[depth + 1] = (struct dot_frame){
				.block = depth < 0 ? LBR_NO_INSN : frames[depth].block,
			};
		depth = step->depth;
		frame = &frames[depth];
		entered = frame->cfg != step->cfg || step->guessed;
		if (entered) {
			frame->cfg = step->cfg;
			frame->function = find_function(g, expl->input, step->cfg);
		}
		if (frame->function)
			err = weigh_step(g, path, step, frame, entered);
	}
	return err;
}

/* Write g->label as one line of a quoted dot string, followed by @end. */
static void put_line(struct dot_graph *g, const char *end)
{
	const char *text = lbr_out__take(&g->label);

	for (size_t i = 0; text[i]; i++) {
		if (i >= MAX_LABEL && !lbr_utf8__continues(text[i])) {
			fputs("..", g->file);
			break;
		}
		if (text[i] == '"' || text[i] == '\\')
			fputc('\\', g->file);
		if (text[i] == '&')
			fputs("&amp;", g->file);
		else
			fputc(text[i], g->file);
	}
	fputs(end, g->file);
}

static u64 total(const struct dot_weight *weight)
{
	return weight->passes[FAILED] + weight->passes[SUCCEEDED] + weight->passes[UNFINISHED];
}

static void say_weight(struct lbr_out *out, const struct dot_weight *weight)
{
	static const char *const names[NR_OUTCOMES] = { " failed", " ok", "" };

	for (int i = 0; i < NR_OUTCOMES; i++) {
		if (weight->passes[i])
			lbr_out__add(out, "%s%llu%s", out->line.len ? ", " : "",
				     (unsigned long long)weight->passes[i], names[i]);
	}
}

static const char *color_of(const struct dot_weight *weight)
{
	if (!total(weight))
		return "gray60";
	if (total(weight) == weight->passes[FAILED])
		return "red3";
	return total(weight) == weight->passes[SUCCEEDED] ? "green4" : "black";
}

static void put_block(struct dot_graph *g, const struct dot_func *function, u32 number)
{
	const struct dot_block *block = &g->blocks.at[number];
	const struct lbr_cfg *cfg = function->cfg;
	u64 addr = cfg->insns[block->first].addr;
	const struct lbr_func *part = lbr_cfg__part(cfg, addr);
	const char *text, *color = color_of(&block->weight);
	bool ran = total(&block->weight);
	const struct lbr_inline *at;

	if (!ran && lbr_cfg__is_padding(cfg, block->first))
		return;
	at = lbr_input__line_at(function->input, cfg, block->last, &text);
	fprintf(g->file, "\t\tb%u [label=\"", number);
	lbr_out__add(&g->label, "%s+0x%llx", part == cfg->func ? "" : ".cold",
		     (unsigned long long)(addr - part->start));
	if (at)
		lbr_out__add(&g->label, "  %s:%d", at->file, at->line);
	put_line(g, "\\l");
	if (ran || block->decided) {
		if (text)
			lbr_out__code(&g->label, text);
		else
			lbr_say__instruction(&g->label, function->input, cfg, block->last);
		put_line(g, "\\l");
	}
	if (ran) {
		say_weight(&g->label, &block->weight);
		put_line(g, "\\l");
	}
	if (block->decided)
		fprintf(g->file, "the verdict on %llu\\l", (unsigned long long)block->decided);
	fprintf(g->file, "\"%s, color=%s, fontcolor=%s];\n",
		block->decided ? ", style=filled, fillcolor=\"mistyrose\"" : "", color,
		ran || block->decided ? "black" : color);
}

static void put_graph(struct dot_graph *g)
{
	u64 most = 1;

	fputs("digraph lbrsnap {\n\tnode [shape=box, fontname=monospace, fontsize=10];\n"
	      "\tedge [fontname=monospace, fontsize=10];\n", g->file);
	lbr_array__for_each(&g->functions, function) {
		fprintf(g->file, "\tsubgraph cluster_%u {\n\t\tlabel=\"", function->first);
		lbr_out__add(&g->label, "%s()", function->cfg->func->name);
		put_line(g, "\";\n");
		for (u32 i = function->first; i < function->end; i++)
			put_block(g, function, i);
		fputs("\t}\n", g->file);
	}
	lbr_array__for_each(&g->edges, edge)
		most = max(most, total(&edge->weight));
	lbr_array__for_each(&g->edges, edge) {
		fprintf(g->file, "\tb%u -> b%u [color=%s", edge->from, edge->to,
			color_of(&edge->weight));
		if (total(&edge->weight)) {
			fprintf(g->file, ", penwidth=%.1f, label=\" ",
				1 + (MAX_PEN_WIDTH - 1) * total(&edge->weight) / most);
			say_weight(&g->label, &edge->weight);
			put_line(g, "\"");
		}
		fprintf(g->file, "%s];\n", edge->call ? ", style=dashed" : "");
	}
	fputs("}\n", g->file);
}

int lbr_dot__report(FILE *file, const struct lbr_report *report)
{
	struct dot_graph g = { .file = file };
	int err = 0;

	lbr_keymap__init(&g.function_keys);
	lbr_hash__init(&g.edge_keys);
	for (size_t i = 0; !err && i < report->explanations.nr; i++)
		err = add_functions(&g, report->explanations.at[i]);
	lbr_array__for_each(&report->causes, cause) {
		for (size_t i = 0; !err && i < (*cause)->paths.nr; i++)
			err = weigh(&g, &(*cause)->paths.at[i]);
	}
	if (!err)
		put_graph(&g);

	lbr_array__for_each(&g.functions, function)
		free(function->block_of);
	lbr_array__free(&g.functions);
	lbr_array__free(&g.blocks);
	lbr_array__free(&g.edges);
	lbr_keymap__exit(&g.function_keys);
	lbr_key__exit(&g.key);
	hashmap__clear(&g.edge_keys);
	lbr_out__exit(&g.label);
	return err;
}
