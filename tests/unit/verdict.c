// SPDX-License-Identifier: GPL-2.0
/* Verdicts on small functions in assembly, each with a branch stack that is written by hand. */
#include <errno.h>
#include <linux/perf_event.h>
#include "lbrsnap/util/explain/verdict/verdict.h"
#include "assemble.h"
#include "unit.h"

/* The error is set above two checks, which share an exit. */
FUNCTION(shared,
	"		mov $-22, %eax; test %edi, %edi\n"
	"first:		js out\n"
	"		cmp $7, %esi\n"
	"second:	ja out\n"
	"		xor %eax, %eax\n"
	"out:		ret");
/* The check falls through, and the stack canary is tested after it. */
FUNCTION(guarded,
	"		xor %eax, %eax; test %edi, %edi\n"
	"passes:	jns 1f\n"
	"		mov $-22, %eax\n"
	"1:		sub %gs:40, %rdx\n"
	"canary:	je intact\n"
	"		call smashed\n"
	"intact:	ret");
FUNCTION(branchless,
	"		xor %eax, %eax; mov $-22, %edx; test %edi, %edi\n"
	"chooses:	cmovs %edx, %eax\n"
	"		ret");
/* It only hands on what a callee returned. */
FUNCTION(caller,
	"		push %rbx\n"
	"calls:		call shared\n"
	"		test %eax, %eax\n"
	"hands_on:	jne done\n"
	"		mov $1, %eax\n"
	"done:		pop %rbx; ret");
/* A loop runs after the checks. */
FUNCTION(looping,
	"		mov $-22, %eax; test %edi, %edi\n"
	"early:		js top\n"
	"		cmp $7, %esi; ja top\n"
	"		xor %eax, %eax\n"
	"top:		dec %ecx\n"
	"again:		jne top\n"
	"		ret");
/* The first call passes, and the second may not. */
FUNCTION(twice, "call shared; call shared; ret");
FUNCTION(pointers, "call *%rbx; call *%rbp; ret");
/* It takes no conditional, so no branch stack names it. */
FUNCTION(wrapper, "call *%rbx; ret");
FUNCTION(outer, "call guarded; call wrapper; ret");
/* Clean-up that every call runs into can overwrite the error. */
FUNCTION(cleaning,
	"		xor %ebx, %ebx; test %edi, %edi\n"
	"refuses:	jns 1f\n"
	"		mov $-22, %ebx\n"
	"1:		test %ebp, %ebp\n"
	"tidy:		je tidied\n"
	"		call *%r12; mov %eax, %ebx\n"
	"tidied:	mov %ebx, %eax; ret");
/* The other branch of the last conditional hands the error to a function that may return it. */
FUNCTION(finishing,
	"		test %edi, %edi\n"
	"fails:		jns 2f\n"
	"		mov $-22, %eax; test %esi, %esi; jne 1f; ret\n"
	"1:		mov %eax, %edi; jmp *%r12\n"
	"2:		xor %eax, %eax; ret");
/* The other branch of the last conditional has more paths than an analysis follows. */
FUNCTION(endless,
	"		test %edi, %edi\n"
	"begins:	jns 2f\n"
	"		mov $-22, %eax; test %esi, %esi; jne 1f; ret\n"
	"1:		.rept 2100; cmp %rcx, %rdx; je 3f; .endr\n"
	"3:		ret\n"
	"2:		xor %eax, %eax; ret");
/* It returns a member of a struct that a callee was given. */
FUNCTION(lending,
	"		xor %eax, %eax; test %edi, %edi; je 1f\n"
	"		movl $-22, 16(%rsp); lea 8(%rsp), %rdi\n"
	"lends:		call *%rbx\n"
	"		mov 16(%rsp), %eax\n"
	"1:		ret");
/* The callee stores the error, and the caller only tests it. */
FUNCTION(storing, "test %esi, %esi\n stores: jns 1f; movl $-22, 4(%rdi)\n 1: ret");
FUNCTION(owning,
	"		xor %eax, %eax; test %edx, %edx; je 1f\n"
	"		movl $0, 12(%rsp); lea 8(%rsp), %rdi; call storing; mov 12(%rsp), %eax\n"
	"1:		ret");
/* The constant is made again after a test for it, and a later check can only override it. */
FUNCTION(overriding,
	"		call shared; cmp $-22, %eax; jne 1f\n"
	"		test %ebx, %ebx; jne 2f; mov $-22, %eax\n"
	"1:		ret\n"
	"2:		xor %eax, %eax; ret");
/* It aligns the stack as clang does, and the callee does not keep the error for that. */
FUNCTION(aligning,
	"		mov $-22, %eax; test %edi, %edi\n"
	"unaligned:	js aligned\n"
	"		push %rax; call *%rbx; pop %rcx\n"
	"aligned:	ret");
/* A jump table that was not saved could lead to its second check, with another result. */
FUNCTION(switching,
	"		test %edx, %edx; je 1f; inc %esi\n"
	"1:		mov $-22, %eax; test %edi, %edi; js switched; test %esi, %esi\n"
	"unswitched:	js switched\n"
	"		xor %eax, %eax; jmp *64(, %rdi, 8)\n"
	"		mov $1, %eax\n"
	"switched:	ret");
/* One of two checks is a WARN(). */
FUNCTION(warning,
	"		test %esi, %esi; jne trap\n"
	"		test %edi, %edi; js 1f\n"
	"		xor %eax, %eax; ret\n"
	"trap:		ud2\n"
	"1:		mov $-22, %eax; ret");
/* Besides its own check, it has a callee that always fails. */
FUNCTION(stub, "mov $-22, %eax; ret");
FUNCTION(stubbed, "test %esi, %esi; je stub; test %edi, %edi; js 1f; xor %eax, %eax; ret\n"
		  "1: mov $-22, %eax; ret");
/* Both branches of its second conditional give the error, one of them through stub(). */
FUNCTION(either,
	"		test %edi, %edi\n"
	"negative:	js failing\n"
	"		xor %eax, %eax; ret\n"
	"failing:	test %esi, %esi; jne 1f; mov $-22, %eax; ret\n"
	"1:		jmp stub");
/* Besides its own check, it has a callee that may find the error in memory. */
FUNCTION(loading, "mov (%rdi), %eax; ret");
FUNCTION(loaded,
	"		push %rbx; call loading; mov %eax, %ebx; test %eax, %eax; jne 1f\n"
	"		mov $-22, %ebx; test %ebp, %ebp; js 1f; xor %ebx, %ebx\n"
	"1:		cmpl $0, (%rbp); je 2f; xor %ebx, %ebx\n"
	"2:		mov %ebx, %eax; pop %rbx; ret");
/* After the error it tries something else, which has its own check for the same one. */
FUNCTION(retrying, "call shared; cmp $-22, %eax; jne 1f; jmp fallback\n 1: ret");
FUNCTION(fallback, "test %edx, %edx\n refuses_too: jns 1f; mov $-22, %eax; ret\n"
		   "1: xor %eax, %eax; ret");
/* A case of its switch is the error, and a check jumps to that case too. */
FUNCTION(tabled,
	"		test %esi, %esi; js bad_case\n"
	"dispatch:	jmp *64(, %rdi, 8)\n"
	"good_case:	xor %eax, %eax; ret\n"
	"bad_case:	mov $-22, %eax; ret");
/* No conditional is taken between the fault and the return. */
FUNCTION(copier, "ret");
FUNCTION(copying, "test %esi, %esi; je 1f\n copies: call copier\n 1: ret");
FUNCTION(fixup, "jne fixup; ret");
FUNCTION(gone, "jne gone; ret");
FUNCTION(smashed, "ud2");
FUNCTION(handler, "jne handler; iretq");
LABEL(first);
LABEL(second);
LABEL(out);
LABEL(passes);
LABEL(canary);
LABEL(intact);
LABEL(chooses);
LABEL(calls);
LABEL(hands_on);
LABEL(done);
LABEL(early);
LABEL(top);
LABEL(again);
LABEL(refuses);
LABEL(tidy);
LABEL(tidied);
LABEL(fails);
LABEL(begins);
LABEL(lends);
LABEL(stores);
LABEL(unaligned);
LABEL(aligned);
LABEL(unswitched);
LABEL(switched);
LABEL(trap);
LABEL(copies);
LABEL(negative);
LABEL(failing);
LABEL(refuses_too);
LABEL(dispatch);
LABEL(good_case);
LABEL(bad_case);

#define WHOLE (LBR_SNAP_FAILED | LBR_SNAP_WHOLE)

struct verdict_case {
	const char *what;
	const u8 *function;
	const u8 *branches[4][2];		/* newest first */
	u16 flags;
	enum lbr_engine engine;
	bool opaque;			/* the bytes of shared() are not known */
	bool replaced;			/* ... because other code runs in its place */
	bool no_tables;			/* as in an old recording */
	int error;			/* EINVAL if 0 */

	enum lbr_kind kind;
	u32 doubts;			/* it has at least these */
	enum lbr_cut cut;		/* if it is interrupted */
	const u8 *headline;		/* not compared if NULL */
	s8 taken;
	size_t nr_candidates;
	u32 nr_paths;			/* not compared if 0 */
};

static const struct verdict_case verdict_cases[] = {
	{ "the first of two checks", shared, { { first, out } }, WHOLE,
	  .kind = LBR_EXACT, .headline = first, .taken = 1 },
	{ "the second of two checks", shared, { { second, out } }, WHOLE,
	  .kind = LBR_EXACT, .headline = second, .taken = 1 },
	{ "a check that fell through, before the canary", guarded, { { canary, intact } }, WHOLE,
	  .kind = LBR_EXACT, .headline = passes, .taken = 0 },
	{ "the same, with the newest entry given twice", guarded,
	  { { canary, intact }, { canary, intact } }, WHOLE,
	  .kind = LBR_EXACT, .headline = passes, .taken = 0 },
	{ "a conditional move", branchless, {}, WHOLE,
	  .kind = LBR_EXACT, .headline = chooses, .taken = -1 },
	{ "a check in a callee", caller, { { hands_on, done }, { second, out } }, WHOLE,
	  .kind = LBR_EXACT, .headline = second, .taken = 1 },
	{ "a check before a short loop", looping, { { again, top }, { early, top } }, WHOLE,
	  .kind = LBR_EXACT, .headline = early, .taken = 1 },
	{ "either of two calls, of which one left no entry", twice, { { second, out } }, WHOLE,
	  .kind = LBR_EXACT, .headline = second, .taken = 1, .nr_paths = 2 },
	{ "a check behind the second of two pointers", pointers,
	  { { first, out }, { canary, intact } }, WHOLE,
	  .kind = LBR_EXACT, .headline = first, .taken = 1, .nr_paths = 1 },
	{ "a check behind a pointer in a function with no entry", outer,
	  { { second, out }, { canary, intact } }, WHOLE,
	  .kind = LBR_EXACT, .headline = second, .taken = 1, .nr_paths = 1 },
	{ "a branch stack that begins there", outer, { { second, out } }, LBR_SNAP_FAILED,
	  .kind = LBR_EXACT, .headline = second, .taken = 1, .nr_paths = 1 },
	{ "two checks, from the code alone", shared, {}, LBR_SNAP_FAILED, LBR_ENGINE_EXIT,
	  .kind = LBR_AMBIGUOUS, .nr_candidates = 2 },
	{ "a callee without text", caller, { { hands_on, done } }, WHOLE, .opaque = true,
	  .kind = LBR_CALLEE, .headline = calls, .taken = -1, .nr_candidates = 1 },
	{ "a loop that fills the branch stack", looping,
	  { { again, top }, { again, top }, { again, top }, { again, top } }, LBR_SNAP_FAILED,
	  .kind = LBR_OUT_OF_REACH, .nr_candidates = 2 },
	{ "an interrupt in the loop", looping, { { again, top }, { handler, handler } },
	  LBR_SNAP_FAILED, .kind = LBR_INTERRUPTED, .cut = LBR_CUT_INTERRUPT },
	{ "a branch stack that is only short", looping, { { again, top } },
	  LBR_SNAP_FAILED | LBR_SNAP_SHORT, .kind = LBR_INTERRUPTED, .cut = LBR_CUT_SHORT },
	{ "a branch in code that is gone", looping, { { again, top }, { gone, gone } },
	  LBR_SNAP_FAILED, .kind = LBR_INTERRUPTED, .cut = LBR_CUT_UNSAVED },
	{ "a check before clean-up that can overwrite the error", cleaning, { { tidy, tidied } },
	  WHOLE, .kind = LBR_EXACT, .headline = refuses, .taken = 0 },
	{ "that clean-up alone, in a branch stack that a tracer cut short", cleaning,
	  { { tidy, tidied } }, LBR_SNAP_FAILED, .kind = LBR_OUT_OF_REACH, .nr_candidates = 1 },
	{ "a tail call that is given the error", finishing, {}, WHOLE,
	  .kind = LBR_AMBIGUOUS, .headline = fails, .taken = 0, .nr_candidates = 2 },
	{ "an analysis that gives up", endless, {}, WHOLE,
	  .kind = LBR_AMBIGUOUS, .headline = begins, .taken = 0, .nr_candidates = 2 },
	{ "a struct that a callee may have changed", lending, {}, WHOLE,
	  .kind = LBR_CALLEE, .headline = lends, .taken = -1, .nr_candidates = 1 },
	{ "a callee that stores the error", owning, {}, WHOLE,
	  .kind = LBR_EXACT, .headline = stores, .taken = 0 },
	{ "an error that is tested and made again", overriding, { { second, out } }, WHOLE,
	  .kind = LBR_EXACT, .headline = second, .taken = 1 },
	{ "a check before a push of the error's register", aligning, { { unaligned, aligned } },
	  WHOLE, .kind = LBR_EXACT, .headline = unaligned, .taken = 1 },
	{ "a check before a jump table that was not saved", switching,
	  { { unswitched, switched } }, WHOLE,
	  .kind = LBR_AMBIGUOUS, .headline = unswitched, .taken = 1, .nr_candidates = 1 },
	{ "a WARN and a check, from the code alone", warning, {}, LBR_SNAP_FAILED, LBR_ENGINE_EXIT,
	  .kind = LBR_AMBIGUOUS, .nr_candidates = 2 },
	{ "the same without the bug table", warning, {}, LBR_SNAP_FAILED, LBR_ENGINE_EXIT,
	  .no_tables = true, .kind = LBR_AMBIGUOUS, .nr_candidates = 1 },
	{ "a callee that always fails, from the code alone", stubbed, {}, LBR_SNAP_FAILED,
	  LBR_ENGINE_EXIT, .kind = LBR_AMBIGUOUS, .nr_candidates = 2 },
	{ "a conditional whose other branch always fails", either, { { negative, failing } }, WHOLE,
	  .kind = LBR_EXACT, .headline = negative, .taken = 1 },
	{ "a callee that loads its result, from the code alone", loaded, {}, LBR_SNAP_FAILED,
	  LBR_ENGINE_EXIT, .kind = LBR_AMBIGUOUS, .doubts = LBR_DOUBT_UNLISTED,
	  .nr_candidates = 1 },
	{ "a fallback that fails likewise", retrying, { { first, out } }, WHOLE,
	  .kind = LBR_EXACT, .headline = refuses_too, .taken = 0 },
	{ "a case that a check shares, from the code alone", tabled, {}, LBR_SNAP_FAILED,
	  LBR_ENGINE_EXIT, .kind = LBR_AMBIGUOUS, .nr_candidates = 2 },
	{ "the same without the jump table", tabled, {}, LBR_SNAP_FAILED, LBR_ENGINE_EXIT,
	  .no_tables = true, .kind = LBR_AMBIGUOUS, .doubts = LBR_DOUBT_UNLISTED,
	  .nr_candidates = 1 },
	{ "a case that the table chose", tabled, {}, WHOLE,
	  .kind = LBR_EXACT, .headline = dispatch, .taken = -1 },
	{ "a bad address", copying, { { fixup, fixup } }, LBR_SNAP_FAILED, .error = EFAULT,
	  .kind = LBR_EXACT, .headline = copies, .taken = -1 },
	{ "a function that is replaced", shared, {}, WHOLE, .opaque = true, .replaced = true,
	  .kind = LBR_NONE, .doubts = LBR_DOUBT_REPLACED },
	{ "a callee that is replaced", caller, { { hands_on, done } }, WHOLE, .opaque = true,
	  .replaced = true, .kind = LBR_CALLEE, .doubts = LBR_DOUBT_REPLACED, .headline = calls,
	  .taken = -1, .nr_candidates = 1 },
	{ "a call that succeeded", shared, {}, LBR_SNAP_WHOLE,
	  .kind = LBR_NONE, .doubts = LBR_DOUBT_NO_FAILURE },
	{ "no recorder", shared, { { first, out } }, WHOLE | LBR_SNAP_NO_LBR,
	  .kind = LBR_NONE, .doubts = LBR_DOUBT_NO_LBR },
	{ "another user's filter", shared, { { first, out } }, WHOLE | LBR_SNAP_FOREIGN,
	  .kind = LBR_NONE, .doubts = LBR_DOUBT_FOREIGN_FILTER },
	{ "no text", shared, { { first, out } }, WHOLE, .opaque = true,
	  .kind = LBR_NONE, .doubts = LBR_DOUBT_NO_TEXT },
	{ "a branch stack that leads to success", shared, {}, WHOLE,
	  .kind = LBR_NONE, .doubts = LBR_DOUBT_NO_FIT },
};

static void compare(const struct verdict_case *t, const struct lbr_verdict *v)
{
	const struct lbr_site *site = &v->headline;
	enum lbr_kind kind = lbr_verdict__kind(v);
	bool right = expect_text(lbr_kind__name(kind), lbr_kind__name(t->kind));

	right &= expect((v->confidence.doubts & t->doubts) == t->doubts);
	right &= expect(v->is_bad_address == (t->error == EFAULT));
	right &= expect(kind == LBR_INTERRUPTED ? v->cut == t->cut :
						  v->candidates.nr == t->nr_candidates);
	right &= expect(!t->nr_paths || v->nr_paths == t->nr_paths);
	/* Without branches, no candidate is likelier than another. */
	if (t->engine == LBR_ENGINE_EXIT && kind == LBR_AMBIGUOUS)
		right &= expect(!site->cfg);
	if (t->headline)
		right &= expect(site->cfg && site->cfg->insns[site->idx].addr == AT(t->headline) &&
				site->taken == t->taken);
	lbr_unit__expect(right, __FILE__, __LINE__, t->what);
}

static void add_functions(struct lbr_text *text, const struct verdict_case *t)
{
	const struct lbr_special warn = { AT(trap) - AT(warning), LBR_SPECIAL_WARN, 0 };
	const struct lbr_special cases[] = {
		{ AT(dispatch) - AT(tabled), LBR_SPECIAL_CASE, AT(good_case) },
		{ AT(dispatch) - AT(tabled), LBR_SPECIAL_CASE, AT(bad_case) },
	};
	struct lbr_func *func;

	func = add_function(text, "shared", AT(shared), AT(shared_end), !t->opaque);
	if (t->replaced)
		func->replaced_by = strdup("livepatch fix");
	func = add_code(text, warning, "warning");
	func->specials_known = !t->no_tables;
	if (!t->no_tables)
		expect(!lbr_func__set_specials(func, &warn, 1));
	func = add_code(text, tabled, "tabled");
	if (!t->no_tables)
		expect(!lbr_func__set_specials(func, cases, ARRAY_SIZE(cases)));
	add_code(text, either, "either");
	add_code(text, loading, "loading");
	add_code(text, loaded, "loaded");
	add_code(text, retrying, "retrying");
	add_code(text, fallback, "fallback");
	add_code(text, guarded, "guarded");
	add_code(text, branchless, "branchless");
	add_code(text, caller, "caller");
	add_code(text, looping, "looping");
	add_code(text, twice, "twice");
	add_code(text, pointers, "pointers");
	add_code(text, wrapper, "wrapper");
	add_code(text, outer, "outer");
	add_name(text, smashed, "__stack_chk_fail");
	add_name(text, handler, "asm_sysvec_apic_timer_interrupt");
	add_code(text, cleaning, "cleaning");
	add_code(text, finishing, "finishing");
	add_code(text, endless, "endless");
	add_code(text, lending, "lending");
	add_code(text, storing, "storing");
	add_code(text, owning, "owning");
	add_code(text, overriding, "overriding");
	add_code(text, aligning, "aligning");
	add_code(text, switching, "switching");
	add_code(text, stub, "stub");
	add_code(text, stubbed, "stubbed");
	add_code(text, copying, "copying");
	add_code(text, copier, "__get_user_4");
	add_name(text, fixup, "fixup_exception");
}

static void try(const struct verdict_case *t)
{
	const struct lbr_target target = { .addr = AT(t->function), .returns = LBR_RETURNS_INT };
	struct branch_entry branches[ARRAY_SIZE(t->branches)];
	struct lbr_snapshot snap = {
		.target = &target, .flags = t->flags, .branches = branches,
		.retval = t->flags & LBR_SNAP_FAILED ? -EINVAL : 0,
	};
	struct lbr_text text = {};
	const struct lbr_query query = { &text, &snap, t->engine, PERF_SAMPLE_BRANCH_COND };
	struct lbr_verdict verdict;

	if (t->error)
		snap.retval = -t->error;
	add_functions(&text, t);
	for (size_t i = 0; i < ARRAY_SIZE(t->branches) && t->branches[i][0]; i++)
		branches[snap.nr_branches++] = (struct branch_entry){
			.from = AT(t->branches[i][0]), .to = AT(t->branches[i][1]),
		};

	if (expect(!lbr_verdict__find(&verdict, &query)))
		compare(t, &verdict);
	lbr_verdict__exit(&verdict);
	lbr_text__exit(&text);
}

void lbr_unit__verdict(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(verdict_cases); i++)
		try(&verdict_cases[i]);
}
