// SPDX-License-Identifier: GPL-2.0
/* Verdicts on dropped packets, from the call site and the reason, with and without branches. */
#include <linux/perf_event.h>
#include "lbrsnap/util/explain/chain/drop.h"
#include "assemble.h"
#include "unit.h"

#define FILTER (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_COND)

/* It stands for sk_skb_reason_drop(), which is given the reason in %edx. */
FUNCTION(drop_freer, "push %rbx; call drop_tracer\n drop_traced: pop %rbx; ret");
FUNCTION(drop_tracer, "ret");
/* Three checks share a call. Two of them share the reason 2, and the other loads 5. */
FUNCTION(drop_receiver,
	"		push %rbx; mov $2, %edx; cmp $8, %edi\n"
	"drop_short:	jb drop_label\n"
	"		cmp $1, %esi\n"
	"drop_sum:	je drop_bad\n"
	"		cmp $9, %ecx\n"
	"drop_long:	ja drop_label\n"
	"		pop %rbx; ret\n"
	"drop_bad:	mov $5, %edx\n"
	"drop_label:	call drop_freer\n"
	"drop_received:	pop %rbx; ret");
/* A wrapper that is told the reason, and its caller. */
FUNCTION(drop_wrapper, "push %rbx; mov %esi, %edx; call drop_freer\n drop_wrapped: pop %rbx; ret");
FUNCTION(drop_queuer,
	"		push %rbx; cmp $3, %edi\n"
	"drop_full:	jb 1f\n"
	"		mov $7, %esi; call drop_wrapper\n"
	"drop_queued:	nop\n"
	"1:		pop %rbx; ret");
LABEL(drop_traced);
LABEL(drop_short);
LABEL(drop_sum);
LABEL(drop_long);
LABEL(drop_label);
LABEL(drop_received);
LABEL(drop_wrapped);
LABEL(drop_full);
LABEL(drop_queued);

struct drop_case {
	u32		reason;
	const u8	*callers[2];
	const u8	*jump;		/* to drop_label, if probes saw one */
	enum lbr_kind	kind;
	const u8	*check;		/* if it is exact */
	const u8	*probed;	/* otherwise, the function that probes are to start from */
};

static void try_drop(const struct lbr_text *text, const struct drop_case *test)
{
	static const struct lbr_target target = {
		.name = (char *)"tp:skb:kfree_skb", .hook = LBR_HOOK_TRACEPOINT,
		.channel = LBR_CHANNEL_DROP,
	};
	const u64 chain[] = { AT(drop_traced), AT(test->callers[0]), AT(test->callers[1]) };
	const struct branch_entry branch = {
		.from = AT(test->jump), .to = AT(drop_label), .flags.type = PERF_BR_COND,
	};
	const struct lbr_snapshot snap = {
		.target = &target, .retval = test->reason, .chain = chain,
		.nr_chain = test->callers[1] ? 3 : 2, .branches = &branch,
		.nr_branches = !!test->jump,
	};
	const struct lbr_query query = {
		text, &snap, test->jump ? LBR_ENGINE_LBR : LBR_ENGINE_EXIT, FILTER,
	};
	const struct lbr_site *site;
	struct lbr_verdict verdict;
	struct lbr_plan plan = {};

	expect(!lbr_drop__judge(&verdict, &query));
	expect_text(lbr_kind__name(lbr_verdict__kind(&verdict)), lbr_kind__name(test->kind));
	site = &verdict.headline;
	if (test->check) {
		expect(site->cfg && site->cfg->insns[site->idx].addr == AT(test->check));
	} else {
		expect(verdict.candidates.nr == 2);
		expect(!lbr_drop__plan(&plan, text, &snap, &verdict));
		expect(plan.callers.nr == 1 && plan.callers.at[0] == AT(test->probed));
		expect(plan.callees.nr == 1 && plan.callees.at[0] == AT(drop_freer));
	}
	lbr_verdict__exit(&verdict);
}

void lbr_unit__drop(void)
{
	static const struct drop_case cases[] = {
		{ 5, { drop_received }, NULL, LBR_EXACT, drop_sum, NULL },
		{ 2, { drop_received }, NULL, LBR_AMBIGUOUS, NULL, drop_receiver },
		{ 2, { drop_received }, drop_short, LBR_EXACT, drop_short, NULL },
		{ 2, { drop_received }, drop_long, LBR_EXACT, drop_long, NULL },
		{ 7, { drop_wrapped, drop_queued }, NULL, LBR_EXACT, drop_full, NULL },
	};
	struct lbr_text text = {};

	add_code(&text, drop_freer, "sk_skb_reason_drop");
	add_code(&text, drop_tracer, "tracer");
	add_code(&text, drop_receiver, "receiver");
	add_code(&text, drop_wrapper, "wrapper");
	add_code(&text, drop_queuer, "queuer");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		try_drop(&text, &cases[i]);
	lbr_text__exit(&text);
}
