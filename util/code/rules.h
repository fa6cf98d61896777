/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rule is a heuristic: something that the analysis assumes from the habits of compilers and of
 * kernel code, and cannot prove. Each is described where lbr_rule__fires() is called for it. -vv
 * logs each use, -v prints counts, and LBRSNAP_WITHOUT_RULES=name,... switches rules off, which is
 * how "tests/corpus/run --rules" measures them.
 */
#ifndef __LBRSNAP_RULES_H
#define __LBRSNAP_RULES_H

#include <stdbool.h>
#include <linux/types.h>

struct lbr_cfg;

#define LBR_RULES(RULE)							\
	/* check_edges.c */						\
	RULE(SHARED_CLEAN_UP, "shared-clean-up")			\
	RULE(PICKER, "picker")						\
	/* reach_call.c */						\
	RULE(FREES_LIST, "frees-list")					\
	/* blame.c */							\
	RULE(SAME_BY_ARITHMETIC, "same-by-arithmetic")			\
	RULE(EQUAL_ERROR, "equal-error")				\
	RULE(ONLY_ERROR, "only-error")					\
	RULE(FUSED_CHECK, "fused-check")				\
	/* candidates.c */						\
	RULE(COPIED_CLEAN_UP, "copied-clean-up")			\
	RULE(RETRY_LOOP, "retry-loop")					\
	/* decider.c */							\
	RULE(HIDDEN_BY_NEXT, "hidden-by-next")				\
	RULE(AFTER_EQUAL_ERROR, "after-equal-error")			\
	RULE(CALL_SUCCEEDED, "call-succeeded")				\
	RULE(CANNOT_SUCCEED, "cannot-succeed")				\
	/* dwarf_check.c */						\
	RULE(NEXT_STATEMENT, "next-statement")				\
	RULE(KEPT_RESULT, "kept-result")				\
	RULE(LATER_STATEMENT, "later-statement")			\
	RULE(MATCHED_CASE, "matched-case")				\
	RULE(UNMARKED_MERGE, "unmarked-merge")				\
	RULE(MERGED_MARK, "merged-mark")				\
	RULE(ERROR_POINTER, "error-pointer")				\
	RULE(JUMP_INTO_BLOCK, "jump-into-block")			\
	RULE(ERROR_FROM_BLOCK, "error-from-block")			\
	RULE(CALLER_HAS_ERROR, "caller-has-error")			\
	RULE(COMPARE_IN_CALLEE, "compare-in-callee")			\
	RULE(STATIC_KEY, "static-key")					\
	RULE(UNMARKED_SKIP, "unmarked-skip")				\
	RULE(UNMARKED_COMPARE, "unmarked-compare")			\
	RULE(AFTER_TEST_OF_ERROR, "after-test-of-error")		\
	RULE(COPIED_TEST, "copied-test")				\
	RULE(CARRY, "carry")						\
	/* merged_checks.c */						\
	RULE(MERGED_NEIGHBOUR, "merged-neighbour")			\
	RULE(CROSS_JUMP, "cross-jump")					\
	/* operand.c */							\
	RULE(OPERAND_BY_VARIABLE, "operand-by-variable")		\
	/* source_check.c */						\
	RULE(TEST_OF_RESULT, "test-of-result")				\
	RULE(THREADED_TEST, "threaded-test")				\
	RULE(GUARD_OF_ROW, "guard-of-row")				\
	RULE(MARK_IN_BLOCK, "mark-in-block")				\
	RULE(ROW_OF_INPUT, "row-of-input")				\
	RULE(COMPARED_VARIABLE, "compared-variable")			\
	RULE(OTHER_VARIABLE, "other-variable")				\
	RULE(NEXT_TEST, "next-test")					\
	RULE(SETTLED_TEST, "settled-test")				\
	RULE(OPAQUE_ARM, "opaque-arm")					\
	RULE(HIDDEN_TEST, "hidden-test")				\
	RULE(OUTER_TEST, "outer-test")					\
	RULE(MADE_AGAIN, "made-again")

#define LBR_RULE_ID(id, name) LBR_RULE_##id,

enum lbr_rule {
	LBR_RULES(LBR_RULE_ID)
	LBR_RULE__NR
};

bool lbr_rule__fires(enum lbr_rule rule, const struct lbr_cfg *cfg, u32 idx);
void lbr_rules__log_counts(void);

#endif /* __LBRSNAP_RULES_H */
