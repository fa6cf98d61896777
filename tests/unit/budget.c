// SPDX-License-Identifier: GPL-2.0
/* The budget, hook plan and feature probes, for machines and kernels that no test guest has. */
#include "lbrsnap/util/arch/x86/role.h"
#include "lbrsnap/util/capture/engine/misses.h"
#include "lbrsnap/util/capture/engine/hook_plan.h"
#include "unit.h"

#define MIB		(1ULL << 20)
#define NR_ORIGINS	10315
/* The largest block that kmalloc() gives. */
#define MOST_FROM_SLAB	(4 * MIB)

/* The expected costs were measured on Linux 6.12, as the growth of VmallocUsed. */
static void test_costs(void)
{
	struct lbr_budget b = { .store = LBR_RETURNS_IN_POOL, .nr_cpus = 32 };

	expect(lbr_budget__cost(&b, LBR_LINK_KPROBE_MULTI, NR_ORIGINS) / MIB == 297);
	b.nr_cpus = 64;
	expect(lbr_budget__cost(&b, LBR_LINK_KPROBE_MULTI, NR_ORIGINS) / MIB / 8 == 1104 / 8);

	b = (struct lbr_budget){
		.store = LBR_RETURNS_IN_TASK, .allowed = 1000 * MIB, .nr_threads = 10000,
	};
	expect(!lbr_budget__take_shadow_stacks(&b));
	b.nr_threads = 1000;
	expect(lbr_budget__take_shadow_stacks(&b));
}

static void check_links(const struct lbr_hook_plan *plan, const struct lbr_origin *planned)
{
	const struct lbr_budget *b = plan->budget;
	bool has_planned = false;
	u64 total = 0;

	for (size_t first = 0, nr; first < plan->all.nr; first += nr) {
		u64 cost;

		nr = lbr_hook_plan__nr_in_link(plan, first);
		cost = lbr_budget__cost(b, LBR_LINK_KPROBE_MULTI, nr);
		expect(cost / b->nr_cpus <= MOST_FROM_SLAB);
		total += cost;
	}
	lbr_array__for_each(&plan->all, hook)
		has_planned |= hook->origin == planned;
	expect(total <= b->allowed && total + b->lingering <= LBR_MOST_LINGERING);
	expect(total > lbr_budget__left(b) / 2 || plan->all.nr == NR_ORIGINS);
	expect(has_planned);
}

static void test_hook_plan(struct lbr_origin *origins, const struct lbr_budget *b)
{
	struct lbr_hook_plan plan = { .budget = b };

	for (int i = 0; i < NR_ORIGINS; i++) {
		const struct lbr_planned_hook hook = { &origins[i], LBR_LINK_KPROBE_MULTI };

		origins[i] = (struct lbr_origin){
			.addr = i, .weight = i % 97, .is_slept_in = i % 500 == 1,
		};
		expect(!lbr_array__push(&plan.all, hook));
	}
	origins[1].nearness = 1;
	if (lbr_hook_plan__arrange(&plan) || expect(!lbr_hook_plan__cut(&plan)))
		check_links(&plan, &origins[1]);
	expect(b->nr_cpus > 2 || b->lingering || plan.all.nr == NR_ORIGINS);
	lbr_array__free(&plan.all);
}

static void test_machines(void)
{
	static const u64 cpus[] = { 1, 2, 13, 32, 64, 96, 256 };
	struct lbr_origin *origins = calloc(NR_ORIGINS, sizeof(*origins));

	for (size_t i = 0; origins && i < 4 * ARRAY_SIZE(cpus); i++) {
		const struct lbr_budget b = {
			.store = LBR_RETURNS_IN_POOL, .nr_cpus = cpus[i / 4], .nr_threads = 200,
			.pools_from_slab = i & 1, .lingering = i & 2 ? 20 * MIB : 0,
			.allowed = 20 * MIB * cpus[i / 4],
		};

		test_hook_plan(origins, &b);
	}
	free(origins);
}

static void test_misses(void)
{
	struct lbr_misses m = {};

	lbr_misses__update(&m, 0, 10, 11);
	lbr_misses__update(&m, 5, 20, 21);
	lbr_misses__update(&m, 5, 30, 31);
	expect(!lbr_misses__overlap(&m, 1, 9) && !lbr_misses__overlap(&m, 22, 29));
	expect(lbr_misses__overlap(&m, 12, 13) && lbr_misses__overlap(&m, 1, 40));

	/* No span is forgotten, however many follow. */
	for (u64 time = 100; time < 100 + 30 * LBR_MISS_SPANS; time += 10)
		lbr_misses__add(&m, time, time);
	expect(m.nr == LBR_MISS_SPANS && lbr_misses__overlap(&m, 12, 13));
	expect(lbr_misses__overlap(&m, m.spans[m.nr - 1].to - 1, ULLONG_MAX));
	expect(!lbr_misses__overlap(&m, m.spans[m.nr - 2].to + 1, m.spans[m.nr - 1].to - 1));
}

static bool can_deadlock(const struct btf *btf)
{
	struct lbr_features features = {};

	features.has[LBR_FEAT_RCU_TASKS] = lbr_feature__probe(LBR_FEAT_RCU_TASKS, btf, NULL);
	features.has[LBR_FEAT_RCU_TASKS_EXIT_LIST] =
		lbr_feature__probe(LBR_FEAT_RCU_TASKS_EXIT_LIST, btf, NULL);
	return lbr_features__can_deadlock(&features);
}

/* Neither answer may need a data symbol, which a kernel without CONFIG_KALLSYMS_ALL hides. */
static void test_kernels(void)
{
	struct btf *btf = btf__new_empty();
	int word = btf ? btf__add_int(btf, "long", sizeof(long), 0) : 0;

	if (!expect(btf))
		return;
	btf__add_struct(btf, "unwind_state", sizeof(long));
	btf__add_field(btf, "sp", word, 0, 0);
	btf__add_struct(btf, "task_struct", 2 * sizeof(long));
	btf__add_field(btf, "rcu_tasks_holdout_list", word, 0, 0);
	expect(!lbr_feature__probe(LBR_FEAT_FRAME_POINTERS, btf, NULL));
	expect(can_deadlock(btf));
	btf__add_field(btf, "rcu_tasks_exit_list", word, 64, 0);
	expect(!can_deadlock(btf));
	btf__free(btf);

	expect(lbr_role__of("fred_extint") == LBR_ROLE_INTERRUPT);
	expect(lbr_role__of("fred_sysvec_apic_timer_interrupt") == LBR_ROLE_INTERRUPT);
}

void lbr_unit__budget(void)
{
	test_costs();
	test_machines();
	test_misses();
	test_kernels();
}
