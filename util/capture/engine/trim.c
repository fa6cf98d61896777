// SPDX-License-Identifier: GPL-2.0
/*
 * The newest entries of a branch stack were made between the traced function and the snapshot: by
 * the trampoline, by other BPF programs, by ours, and by the helper. They are called wasted. Their
 * number depends on the kernel, the CPU and other tracers, so they are recognized by address: each
 * function has a role (arch/x86/role.h), and entries are dropped until one comes from a plain
 * function.
 *
 * The tracer's frames are removed from a call chain in the same way.
 */
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/x86/layout.h"
#include "trim.h"
#include "util/debug.h"

struct trimmer {
	const struct lbr_ksyms *ksyms;
	const struct lbr_target *target;
	const struct branch_entry *entries;
	u32 nr;
};

/* Is @addr in one of the functions in @names, which ends with NULL? */
static bool is_named(const struct trimmer *t, u64 addr, const char *const *names)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(t->ksyms, addr);

	for (; sym && *names; names++) {
		if (!strcmp(lbr_ksym__name(sym), *names))
			return true;
	}
	return false;
}

/* The role of the code at @addr. A BPF program that is itself the target counts as plain. */
static enum lbr_role role_at(const struct trimmer *t, u64 addr)
{
	/* What our program and the helper may call before the LBR is frozen. */
	static const char *const helpers[] = {
		LBR_ARCH_FREEZERS, "bpf_get_current_pid_tgid",
		"bpf_get_current_task_btf", "bpf_get_smp_processor_id", "debug_smp_processor_id",
		"bpf_current_task_under_cgroup", "trace_hardirqs_off", "bpf_task_pt_regs",
		"preempt_count_add", "preempt_count_sub", "check_preemption_disabled",
		"rcu_is_watching", "rcu_read_unlock_strict", "array_map_lookup_elem", NULL,
	};
	enum lbr_role role = lbr_ksyms__role(t->ksyms, addr);

	if (role == LBR_ROLE_PLAIN)
		return is_named(t, addr, helpers) ? LBR_ROLE_TRACER : role;
	if (role == LBR_ROLE_BPF && lbr_ksyms__find(t->ksyms, addr)->addr == t->target->addr)
		return LBR_ROLE_PLAIN;
	return role;
}

/* The role of the code that made entry @i. */
static enum lbr_role role_of(const struct trimmer *t, u32 i)
{
	enum lbr_role role = role_at(t, t->entries[i].from), to;

	if (role != LBR_ROLE_RETURN_THUNK && role != LBR_ROLE_GUARD)
		return role;
	/* Return thunks and guards are shared code, so go by the function that they return to. */
	to = role_at(t, t->entries[i].to);
	if (to == LBR_ROLE_PLAIN || (to == LBR_ROLE_TRACER && role != LBR_ROLE_GUARD))
		return to;
	return role;
}

/*
 * Skip another BPF program on the same trampoline, which ran before ours and may have called plain
 * functions. Newest first, its entries are:
 *
 *	__bpf_prog_exit()	LBR_ROLE_UNGUARD, at @first
 *	the program and its callees
 *	migrate_disable()	LBR_ROLE_GUARD
 *
 * Returns the index after the program's entries, or @first if there is no such program.
 */
static u32 skip_other_program(const struct trimmer *t, u32 first)
{
	static const char *const exit_code[] = {
		"migrate_enable", "__bpf_prog_exit_recur", "__bpf_prog_exit", NULL,
	};
	u32 i = first, last = first;

	while (i < t->nr && role_of(t, i) == LBR_ROLE_UNGUARD &&
	       !is_named(t, t->entries[i].from, exit_code))
		i++;
	if (i == t->nr || !is_named(t, t->entries[i].from, exit_code))
		return first;
	for (; i < t->nr; i++) {
		enum lbr_role role = role_of(t, i);

		if (role == LBR_ROLE_GUARD && last != first)
			return i;
		if (role == LBR_ROLE_BPF || is_named(t, t->entries[i].from, exit_code))
			last = i + 1;
		if (lbr_role__disrupts(role))
			return i;
	}
	return last;
}

static u32 count_wasted(const struct trimmer *t)
{
	u32 i = 0, own = 0;

	while (i < t->nr) {
		enum lbr_role role = role_of(t, i);

		if (role == LBR_ROLE_UNGUARD) {
			u32 past = skip_other_program(t, i);

			if (past == i)
				break;
			own = i = past;
		} else if (lbr_role__is_tracing(role)) {
			own = ++i;
		} else if (lbr_role__is_thunk(role) || role == LBR_ROLE_UNKNOWN) {
			/* The next entry tells whether this one belongs to the tracer. */
			i++;
		} else {
			break;
		}
	}
	if (i == t->nr && own)
		return i;
	/* At a function's entry, the call from its ftrace site to the trampoline is wasted too. */
	if (t->target->hook != LBR_HOOK_EXIT && i < t->nr &&
	    lbr_role__is_tracing(lbr_ksyms__role(t->ksyms, t->entries[i].to)) &&
	    t->entries[i].from - t->target->addr <= sizeof(u32))
		return i + 1;
	return own;
}

static void trace_wasted(const struct trimmer *t, u32 i)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(t->ksyms, t->entries[i].from);

	pr_debug3("%s: wasted entry %u is from %s+%#" PRIx64 "\n", t->target->name, i,
		  sym ? lbr_ksym__name(sym) : "?", t->entries[i].from - (sym ? sym->addr : 0));
}

/*
 * Set the branches of @snap from @raw, stored in @buf, and the flags that describe them. @depth is
 * the LBR's size. With @untrimmed, the wasted entries are counted but kept. Returns a bitmask of
 * the entries of @raw that were kept.
 */
u32 lbr_trim__branches(const struct lbr_ksyms *ksyms, const struct lbrsnap_raw_event *raw,
		       u32 depth, bool untrimmed, struct branch_entry *buf,
		       struct lbr_snapshot *snap)
{
	const struct branch_entry *entries = (const void *)raw->branches;
	struct trimmer t = { ksyms, snap->target, buf, 0 };
	u32 valid = 0, kept = 0;

	if (raw->flags & (LBRSNAP_LBR_OFF | LBRSNAP_FOREIGN)) {
		snap->flags |= raw->flags & LBRSNAP_LBR_OFF ? LBR_SNAP_NO_LBR :
								   LBR_SNAP_FOREIGN;
		return 0;
	}
	for (; valid < min_t(u32, raw->nr_branches, LBRSNAP_BRANCHES) && entries[valid].from;
	     valid++) {
		if (entries[valid].flags.spec == PERF_BR_SPEC_WRONG_PATH)
			continue;
		buf[t.nr++] = entries[valid];
		kept |= 1U << valid;
	}
	/* The driver's software filter drops a few of an interrupt's entries, but never most. */
	if (valid + 4 < depth)
		snap->flags |= LBR_SNAP_SHORT;
	snap->flags |= untrimmed ? LBR_SNAP_RAW : 0;
	snap->wasted = count_wasted(&t);
	for (u32 i = 0; verbose >= 3 && i < snap->wasted; i++)
		trace_wasted(&t, i);
	snap->branches = buf + (untrimmed ? 0 : snap->wasted);
	snap->nr_branches = t.nr - (untrimmed ? 0 : snap->wasted);
	/* Clear the lowest bit once for each entry that was trimmed. */
	for (u32 i = snap->nr_branches; i < t.nr; i++)
		kept &= kept - 1;
	return kept;
}

static bool is_trampoline(const struct lbr_ksyms *ksyms, u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(ksyms, addr - 1);

	/* Deep tracing's trampolines have no symbols: the side band is off while they are made. */
	if (!sym)
		return true;
	return lbr_ksyms__role(ksyms, addr - 1) == LBR_ROLE_BPF &&
	       !strstarts(lbr_ksym__name(sym), "bpf_prog_");
}

/*
 * Returns a bitmask of the frames of @raw to keep: all but those of tracers and the target's own.
 * @after_site is the address after the target's ftrace site, or 0.
 */
u64 lbr_trim__chain(const struct lbr_ksyms *ksyms, const struct lbrsnap_raw_event *raw,
		    u64 after_site)
{
	u32 nr = min_t(u32, raw->nr_frames, LBRSNAP_DEEP_FRAMES), first = 0;
	u64 kept = 0;

	while (first < nr && raw->frames[first] != after_site)
		first++;
	first = first < nr ? first + 1 : 0;

	for (u32 i = first; i < nr; i++) {
		u64 addr = raw->frames[i];
		const struct lbr_ksym *sym = lbr_ksyms__find(ksyms, addr - 1);
		enum lbr_role role = lbr_ksyms__role(ksyms, addr - 1);

		/*
		 * A confused unwinder, as in Linux 6.16, goes on with the frames of its own call.
		 */
		if (role == LBR_ROLE_PLAIN && i + 1 < nr &&
		    lbr_ksyms__role(ksyms, raw->frames[i + 1] - 1) == LBR_ROLE_SNAPSHOT)
			break;
		/*
		 * A return address that a tracer has replaced points at the start of its handler.
		 */
		if (lbr_ksyms__role(ksyms, addr) == LBR_ROLE_TRACER)
			continue;
		if (role == LBR_ROLE_TRACER || is_trampoline(ksyms, addr) ||
		    (role == LBR_ROLE_BPF && !first && !kept))
			continue;
		/* A traced function shows as its trampoline, and then as its own ftrace site. */
		if (role != LBR_ROLE_BPF && addr - sym->addr <= LBR_ENTRY_LEN &&
		    (!i || is_trampoline(ksyms, raw->frames[i - 1])))
			continue;
		kept |= 1ULL << i;
	}
	return kept;
}
