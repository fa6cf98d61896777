// SPDX-License-Identifier: GPL-2.0
/*
 * Three last branch records for QEMU's x86 TCG: Intel's legacy LBR (SDM vol. 3,
 * "Last Branch, Call Stack, Interrupt, and Exception Recording", format 5),
 * Intel's architectural LBR, and AMD's LbrExtV2.
 *
 * All three share one ring. Legacy LBR shows it as it is, with a top-of-stack
 * register; the other two number their entries from the newest.
 *
 * The PMU around the record is only as real as Linux's driver needs: counters
 * keep what was written and never count, so there are no PMIs. No timing is
 * modelled: every branch is predicted and takes no cycles.
 *
 * The CPU with the architectural LBR also offers adaptive PEBS, as every such
 * CPU does. It writes no PEBS record, since nothing counts. But the driver
 * accepts precise events, and does not read the LBR while they are its only
 * users, so a snapshot then returns the record that was read last.
 *
 * With x-lbr-repeat=on the legacy LBR shows its newest entry twice. Skylake does
 * so in about a quarter of its samples, and never with an older entry.
 *
 * With x-lbr-dead=on the CPU offers the record and writes nothing to it. A KVM
 * guest sees the same while its host holds the LBR.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/helper-proto.h"

#define LBR_MSR_SELECT		0x1c8
#define LBR_MSR_TOS		0x1c9
#define LBR_MSR_DEBUGCTL	0x1d9
#define LBR_MSR_FROM		0x680
#define LBR_MSR_TO		0x6c0
#define LBR_MSR_INFO		0xdc0
#define LBR_MSR_AMD_SELECT	0xc000010e
#define LBR_MSR_AMD_CFG		0xc000010f
#define LBR_MSR_AMD_STACK	0xc0010300

/* Of IA32_PERF_CAPABILITIES. */
#define CAP_LBR_WITH_INFO	5
#define CAP_LBR_ARCH		0x3f
#define CAP_PEBS_FORMAT_4	(4 << 8)
#define CAP_PEBS_BASELINE	BIT(14)
/* Of IA32_MISC_ENABLE. The debug store that PEBS needs would else imply BTS. */
#define MISC_BTS_UNAVAILABLE	BIT(11)

#define AMD_DEPTH		16
#define AMD_IP_MASK		MAKE_64BIT_MASK(0, 58)
#define AMD_SPEC		BIT_ULL(62)
#define AMD_VALID		BIT_ULL(63)
#define AMD_WRONG_PATH_PERIOD	5

/* Not architectural: EDX:EAX count this CPU's accesses to the MSRs of this file. */
#define CPUID_MSR_ACCESSES	0x4c425200

struct msr_range {
	uint32_t first, count;
};

static const struct msr_range intel_counters[] = {
	{ 0xc1, 8 }, { 0x186, 8 }, { 0x1a6, 2 }, { 0x309, 3 }, { 0x38d, 1 }, { 0x38f, 1 },
	{ 0x3f6, 2 }, { 0x4c1, 8 }, {}
};

static const struct msr_range amd_counters[] = {
	{ 0xc0010200, 12 }, { 0xc0000301, 1 }, {}
};

/* Architectural LBR's number for each kind, in LBR_CTL (from bit 16) and in LBR_INFO. */
static const uint8_t arch_filter_bit[] = {
	[LBR_JCC] = 0, [LBR_REL_JMP] = 1, [LBR_IND_JMP] = 2, [LBR_REL_CALL] = 3,
	[LBR_IND_CALL] = 4, [LBR_RET] = 5, [LBR_FAR] = 6,
};

static const uint8_t arch_branch_type[] = {
	[LBR_JCC] = 0, [LBR_IND_JMP] = 1, [LBR_REL_JMP] = 2, [LBR_IND_CALL] = 3,
	[LBR_REL_CALL] = 4, [LBR_RET] = 5, [LBR_FAR] = 8,
};

static enum lbr_model lbr_model(CPUX86State *env)
{
	return env_archcpu(env)->lbr_model;
}

static struct lbr_slot *nth_newest(struct lbr_state *lbr, uint32_t n)
{
	return &lbr->slots[(lbr->tos - n) % LBR_SLOTS];
}

static void push(struct lbr_state *lbr, uint64_t from, uint64_t to, uint64_t info)
{
	lbr->tos = (lbr->tos + 1) % LBR_SLOTS;
	*nth_newest(lbr, 0) = (struct lbr_slot){ from, to, info };
}

static void push_amd(CPUX86State *env, uint64_t from, uint64_t to, uint32_t kind)
{
	struct lbr_state *lbr = &env->lbr;
	struct lbr_slot before = *nth_newest(lbr, 1);

	/* A wrong path is made of real branches, so replay an earlier one. */
	if (env_archcpu(env)->lbr_wrong_path && kind == LBR_JCC && before.from &&
	    ++lbr->recorded % AMD_WRONG_PATH_PERIOD == 0)
		push(lbr, before.from, (before.to & AMD_IP_MASK) | AMD_SPEC, 0);
	push(lbr, from & AMD_IP_MASK, (to & AMD_IP_MASK) | AMD_VALID, 0);
}

/* Called after a taken branch, so the privilege level is the one it ended in. */
void helper_lbr_branch(CPUX86State *env, target_ulong from, target_ulong to, uint32_t kind)
{
	struct lbr_state *lbr = &env->lbr;
	bool user = env->hflags & HF_CPL_MASK;

	if (!(lbr->kinds[user] & BIT(kind)))
		return;

	if (lbr->call_stack && kind == LBR_RET) {
		*nth_newest(lbr, 0) = (struct lbr_slot){};
		lbr->tos = (lbr->tos - 1) % LBR_SLOTS;
		return;
	}
	if (lbr->call_stack && kind == LBR_REL_CALL && to == from + 5)
		return;

	switch (lbr_model(env)) {
	case LBR_INTEL_ARCH:
		/* An address in a ring that is filtered out is not given away. */
		if (kind == LBR_FAR && !lbr->kinds[(int64_t)from >= 0])
			from = UINT64_MAX;
		push(lbr, from, to, (uint64_t)arch_branch_type[kind] << 56);
		break;
	case LBR_AMD:
		push_amd(env, from, to, kind);
		break;
	default:
		push(lbr, from, to, 0);
	}
}

/* Fold the control registers into what helper_lbr_branch() tests. */
static void update_filter(CPUX86State *env)
{
	struct lbr_state *lbr = &env->lbr;
	uint64_t rings, kinds = 0;
	bool on;

	if (lbr_model(env) == LBR_INTEL_ARCH) {
		on = lbr->arch_ctl & BIT(0);
		rings = lbr->arch_ctl >> 1;
		lbr->call_stack = lbr->arch_ctl & BIT(3);
		for (int kind = 0; kind <= LBR_FAR; kind++)
			kinds |= extract64(lbr->arch_ctl, 16 + arch_filter_bit[kind], 1) << kind;
	} else {
		bool amd = lbr_model(env) == LBR_AMD;

		on = amd ? lbr->amd_cfg & BIT(6) : lbr->debugctl & BIT(0);
		/* A set bit of LBR_SELECT suppresses. */
		rings = ~lbr->select;
		kinds = extract64(~lbr->select, 2, 7);
		lbr->call_stack = !amd && (lbr->select & BIT(9));
	}
	if (env_archcpu(env)->lbr_dead)
		on = false;
	lbr->kinds[0] = on && (rings & 1) ? kinds : 0;
	lbr->kinds[1] = on && (rings & 2) ? kinds : 0;
}

static uint64_t *counter_msr(struct lbr_state *lbr, const struct msr_range *range, uint32_t msr)
{
	for (uint64_t *reg = lbr->plain; range->count; reg += range->count, range++) {
		if (msr - range->first < range->count)
			return reg + (msr - range->first);
	}
	return NULL;
}

static uint64_t *intel_msr(struct lbr_state *lbr, uint32_t msr)
{
	if (msr == LBR_MSR_SELECT)
		return &lbr->select;
	if (msr == LBR_MSR_TOS)
		return &lbr->tos;
	if (msr - LBR_MSR_FROM < LBR_SLOTS)
		return &lbr->slots[msr - LBR_MSR_FROM].from;
	if (msr - LBR_MSR_TO < LBR_SLOTS)
		return &lbr->slots[msr - LBR_MSR_TO].to;
	if (msr - LBR_MSR_INFO < LBR_SLOTS)
		return &lbr->slots[msr - LBR_MSR_INFO].info;
	return counter_msr(lbr, intel_counters, msr);
}

static uint64_t *arch_msr(struct lbr_state *lbr, uint32_t msr)
{
	if (msr == MSR_ARCH_LBR_CTL)
		return &lbr->arch_ctl;
	if (msr - MSR_ARCH_LBR_FROM_0 < LBR_SLOTS)
		return &nth_newest(lbr, msr - MSR_ARCH_LBR_FROM_0)->from;
	if (msr - MSR_ARCH_LBR_TO_0 < LBR_SLOTS)
		return &nth_newest(lbr, msr - MSR_ARCH_LBR_TO_0)->to;
	if (msr - MSR_ARCH_LBR_INFO_0 < LBR_SLOTS)
		return &nth_newest(lbr, msr - MSR_ARCH_LBR_INFO_0)->info;
	return counter_msr(lbr, intel_counters, msr);
}

static uint64_t *amd_msr(struct lbr_state *lbr, uint32_t msr)
{
	uint32_t index = msr - LBR_MSR_AMD_STACK;

	if (msr == LBR_MSR_AMD_SELECT)
		return &lbr->select;
	if (msr == LBR_MSR_AMD_CFG)
		return &lbr->amd_cfg;
	if (index < 2 * AMD_DEPTH) {
		struct lbr_slot *slot = nth_newest(lbr, index / 2);

		return index & 1 ? &slot->to : &slot->from;
	}
	return counter_msr(lbr, amd_counters, msr);
}

/* The storage behind an MSR that reads back what was written, or NULL. */
static uint64_t *find_msr(CPUX86State *env, uint32_t msr)
{
	switch (lbr_model(env)) {
	case LBR_NONE:
		return NULL;
	case LBR_INTEL:
		return msr == LBR_MSR_DEBUGCTL ? &env->lbr.debugctl : intel_msr(&env->lbr, msr);
	case LBR_INTEL_ARCH:
		return msr == LBR_MSR_DEBUGCTL ? &env->lbr.debugctl : arch_msr(&env->lbr, msr);
	default:
		return msr == LBR_MSR_DEBUGCTL ? &env->lbr.debugctl : amd_msr(&env->lbr, msr);
	}
}

static bool give(CPUX86State *env, uint64_t val)
{
	env->regs[R_EAX] = (uint32_t)val;
	env->regs[R_EDX] = val >> 32;
	return true;
}

static bool repeats_newest(CPUX86State *env)
{
	const struct lbr_slot *newest = nth_newest(&env->lbr, 0);

	/* A call stack is saved and restored through the MSRs, and would grow each time. */
	if (!env_archcpu(env)->lbr_repeat || env->lbr.call_stack)
		return false;
	/* At boot, Linux tests one MSR after the other, and each must read back. */
	return newest->from && newest->to;
}

/* The top of the stack reads one too high, and that slot reads as the newest does. */
static uint64_t read_repeating(CPUX86State *env, uint32_t msr)
{
	struct lbr_state *lbr = &env->lbr;
	uint32_t copy = (lbr->tos + 1) % LBR_SLOTS;

	if (msr == LBR_MSR_TOS)
		return copy;
	if (msr == LBR_MSR_FROM + copy)
		return nth_newest(lbr, 0)->from;
	if (msr == LBR_MSR_TO + copy)
		return nth_newest(lbr, 0)->to;
	if (msr == LBR_MSR_INFO + copy)
		return nth_newest(lbr, 0)->info;
	return *find_msr(env, msr);
}

bool lbr_rdmsr(CPUX86State *env)
{
	uint32_t msr = env->regs[R_ECX];
	uint64_t *reg = find_msr(env, msr);

	if (reg) {
		env->lbr.msr_accesses++;
		return give(env, repeats_newest(env) ? read_repeating(env, msr) : *reg);
	}
	if (msr == MSR_IA32_PERF_CAPABILITIES && lbr_model(env) == LBR_INTEL)
		return give(env, CAP_LBR_WITH_INFO);
	if (msr == MSR_IA32_PERF_CAPABILITIES && lbr_model(env) == LBR_INTEL_ARCH)
		return give(env, CAP_LBR_ARCH | CAP_PEBS_FORMAT_4 | CAP_PEBS_BASELINE);
	if (msr == MSR_IA32_MISC_ENABLE && lbr_model(env) == LBR_INTEL_ARCH)
		return give(env, env->msr_ia32_misc_enable | MISC_BTS_UNAVAILABLE);
	if (msr == MSR_ARCH_LBR_DEPTH && lbr_model(env) == LBR_INTEL_ARCH)
		return give(env, LBR_SLOTS);
	return false;
}

bool lbr_wrmsr(CPUX86State *env, uint64_t val)
{
	uint32_t msr = env->regs[R_ECX];
	uint64_t *reg = find_msr(env, msr);

	if (reg)
		*reg = val;
	else if (msr == MSR_ARCH_LBR_DEPTH && lbr_model(env) == LBR_INTEL_ARCH)
		memset(env->lbr.slots, 0, sizeof(env->lbr.slots));
	else
		return false;
	env->lbr.msr_accesses++;
	update_filter(env);
	return true;
}

bool lbr_rdpmc(CPUX86State *env)
{
	uint32_t counter = env->regs[R_ECX], index = counter & 0xff;
	uint64_t *reg;

	if (lbr_model(env) == LBR_AMD)
		reg = find_msr(env, 0xc0010201 + 2 * index);
	else
		reg = find_msr(env, (counter & BIT(30) ? 0x309 : 0xc1) + index);
	return reg && give(env, *reg);
}

void lbr_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	uint32_t leaf = env->regs[R_EAX], subleaf = env->regs[R_ECX];
	enum lbr_model model = lbr_model(env);

	if (model == LBR_NONE)
		return;
	if (leaf == CPUID_MSR_ACCESSES) {
		*eax = env->lbr.msr_accesses;
		*edx = env->lbr.msr_accesses >> 32;
	} else if (model == LBR_AMD) {
		if (leaf == 0x80000000) {
			*eax = MAX(*eax, 0x80000022);
		} else if (leaf == 0x80000001) {
			*ecx |= CPUID_EXT3_PERFCORE;
		} else if (leaf == 0x80000022) {
			*eax = BIT(0) | BIT(1);		/* PerfMonV2, LbrStack */
			*ebx = 6 | AMD_DEPTH << 4;	/* counters, depth */
			*ecx = *edx = 0;
		} else if (leaf > env->cpuid_xlevel && leaf < 0x80000022) {
			*eax = *ebx = *ecx = *edx = 0;
		}
	} else if (leaf == 1) {
		*ecx |= CPUID_EXT_PDCM;
		if (model == LBR_INTEL_ARCH) {
			*ecx |= CPUID_EXT_DTES64;
			*edx |= CPUID_DTS;
		}
	} else if (leaf == 0xa) {
		*eax = 2 | 8 << 8 | 48 << 16 | 7 << 24;	/* version, counters, width, events */
		*ebx = *ecx = 0;
		*edx = 3 | 48 << 5;			/* fixed counters, width */
	} else if (model == LBR_INTEL_ARCH && leaf == 7 && !subleaf) {
		*edx |= CPUID_7_0_EDX_ARCH_LBR;
	} else if (model == LBR_INTEL_ARCH && leaf == 0x1c) {
		*eax = BIT(LBR_SLOTS / 8 - 1);
		*ebx = BIT(0) | BIT(1) | BIT(2);	/* ring and kind filters, call stack */
		*ecx = BIT(0) | BIT(2);			/* mispredict bit, branch type */
		*edx = 0;
	}
}
