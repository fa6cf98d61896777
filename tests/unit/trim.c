// SPDX-License-Identifier: GPL-2.0
/* The tracer's own entries and frames are left out, and nothing else is. */
#include "lbrsnap/util/capture/engine/trim.h"
#include "lbrsnap/util/capture/target/deny.h"
#include "unit.h"

enum function { TRACED, CALLER, TRAMPOLINE, OURS, THEIRS, HELPER, GUARD, UNGUARD, NR_FUNCTIONS };

#define FUNCTION_SIZE	0x100
#define START(function)	(0xffffffff81000000ULL + (function) * FUNCTION_SIZE)
#define IN(function)	(START(function) + FUNCTION_SIZE / 2)
#define DEPTH		8

static const char *const names[NR_FUNCTIONS] = {
	"traced", "caller", "bpf_trampoline_1", "bpf_prog_0123456789abcdef_ours",
	"bpf_prog_fedcba9876543210_theirs", "bpf_get_branch_snapshot", "migrate_disable",
	"migrate_enable",
};
static const struct lbr_target target = { .hook = LBR_HOOK_EXIT, .addr = START(TRACED) };

static struct lbrsnap_branch branch_in(enum function function)
{
	return (struct lbrsnap_branch){ .from = IN(function), .to = IN(function) };
}

/* A raw event with one branch within each of the given functions, newest first. */
#define RAW_EVENT(...) \
	raw_event_of((const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

static struct lbrsnap_raw_event raw_event_of(const u8 *functions, size_t nr)
{
	struct lbrsnap_raw_event raw = { .nr_branches = nr };

	for (size_t i = 0; i < nr; i++)
		raw.branches[i] = branch_in(functions[i]);
	return raw;
}

static void test_branches(const struct lbr_ksyms *ksyms)
{
	struct lbrsnap_raw_event raw = RAW_EVENT(HELPER, OURS, TRACED, OURS, CALLER);
	struct lbr_snapshot snap = { .target = &target };
	struct branch_entry buf[LBRSNAP_BRANCHES];

	expect(lbr_trim__branches(ksyms, &raw, DEPTH, false, buf, &snap) == 0x1c);
	expect(snap.wasted == 2 && snap.nr_branches == 3 && !snap.flags);
	expect(snap.branches[0].from == IN(TRACED));

	expect(lbr_trim__branches(ksyms, &raw, DEPTH, true, buf, &snap) == 0x1f);
	expect(snap.wasted == 2 && snap.nr_branches == 5 && snap.flags == LBR_SNAP_RAW);

	/* Another program ran before ours, and called a plain function. */
	snap.flags = 0;
	raw = RAW_EVENT(OURS, UNGUARD, CALLER, THEIRS, GUARD, TRACED);
	expect(lbr_trim__branches(ksyms, &raw, DEPTH, false, buf, &snap) == 0x20);
	expect(snap.wasted == 5 && snap.branches[0].from == IN(TRACED));

	/* A speculated entry never ran, and a count is not trusted past the array. */
	raw = RAW_EVENT(TRACED, TRACED, CALLER);
	raw.branches[1].flags = ((struct branch_flags){ .spec = PERF_BR_SPEC_WRONG_PATH }).value;
	raw.nr_branches = 1000;
	expect(lbr_trim__branches(ksyms, &raw, DEPTH, false, buf, &snap) == 0x5);
	expect(snap.nr_branches == 2 && snap.flags == LBR_SNAP_SHORT);

	for (int i = 0; i < LBRSNAP_BRANCHES; i++)
		raw.branches[i] = branch_in(OURS);
	expect(!lbr_trim__branches(ksyms, &raw, DEPTH, false, buf, &snap));
	expect(snap.wasted == LBRSNAP_BRANCHES && !snap.nr_branches);

	snap.flags = 0;
	raw.flags = LBRSNAP_FOREIGN;
	expect(!lbr_trim__branches(ksyms, &raw, DEPTH, false, buf, &snap));
	expect(snap.flags == LBR_SNAP_FOREIGN);
}

static void test_chain(const struct lbr_ksyms *ksyms)
{
	const u64 after_site = START(TRACED) + LBR_CALL_LEN;
	struct lbrsnap_raw_event raw = {
		.nr_frames = 7,
		.frames = {
			IN(OURS), IN(TRAMPOLINE), after_site, IN(CALLER),
			/* The caller is traced too. */
			IN(TRAMPOLINE), START(CALLER) + LBR_CALL_LEN, IN(CALLER),
		},
	};

	expect(lbr_trim__chain(ksyms, &raw, after_site) == 0x48);
	expect(lbr_trim__chain(ksyms, &raw, 0) == 0x48);
	for (int i = 0; i < LBRSNAP_DEEP_FRAMES; i++)
		raw.frames[i] = IN(CALLER);
	raw.nr_frames = 255;
	expect(lbr_trim__chain(ksyms, &raw, after_site) == ~0ULL);
}

static void test_denied(void)
{
	expect(lbr_is_denied("bpf_get_branch_snapshot") && lbr_is_denied("rcu_is_watching"));
	expect(lbr_is_denied("intel_pmu_lbr_read") && lbr_is_denied("native_write_msr"));
	expect(!lbr_is_denied("x86_pmu_event_init") && !lbr_is_denied("map_create"));
}

void lbr_unit__trim(void)
{
	struct lbr_ksyms ksyms = {};

	if (!expect(!lbr_symtab__init(&ksyms.symtab)))
		return;
	for (int i = 0; i < NR_FUNCTIONS; i++)
		expect(!lbr_ksyms__insert(&ksyms, START(i), FUNCTION_SIZE, names[i]));
	test_branches(&ksyms);
	test_chain(&ksyms);
	test_denied();
	lbr_ksyms__exit(&ksyms);
}
