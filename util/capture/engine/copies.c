// SPDX-License-Identifier: GPL-2.0
/*
 * Attaches and detaches copies of the skeleton's templates.
 *
 * For each attach point, a template's instructions are loaded again with a frozen map that holds
 * the point's own constants, struct lbrsnap_point. The code that the constants turn off is removed
 * (dead_code.c), so the program takes no branch before its snapshot and wastes no LBR entry.
 */
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "bpf.h"
#include "dead_code.h"
#include "util/bpf_skel/lbrsnap.skel.h"
#include "util/rlimit.h"

/* Returns the fd of a frozen map with @point, whose contents the verifier takes as constants. */
static int make_constants(const struct lbrsnap_point *point)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = BPF_F_RDONLY_PROG);
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "lbrsnap_point", sizeof(u32), sizeof(*point), 1,
				&opts);
	u32 key = 0;
	int err;

	if (fd < 0)
		return fd;
	err = bpf_map_update_elem(fd, &key, point, BPF_ANY);
	if (!err)
		err = bpf_map_freeze(fd);
	if (!err)
		return fd;
	close(fd);
	return err;
}

static int compare_funcs(const void *a, const void *b)
{
	const struct bpf_func_info *x = a, *y = b;

	return lbr_compare(x->insn_off, y->insn_off);
}

static bool has_func(const struct lbr_program *program, u32 offset)
{
	lbr_array__for_each(&program->funcs, func) {
		if (func->insn_off == offset)
			return true;
	}
	return false;
}

/*
 * The verifier accepts callbacks only with BTF func_info for each, and for the main function.
 * libbpf has appended them to the template, but does not tell which is which. They all get the
 * type of loop_step() in bpf_skel/context.h, and so that name in kallsyms.
 */
static int describe_callbacks(const struct lbr_bpf *bpf, const struct bpf_program *template,
			      struct lbr_program *copy)
{
	const struct btf *btf = bpf_object__btf(bpf->skel->obj);
	struct bpf_func_info func = {
		.type_id = btf__find_by_name_kind(btf, bpf_program__name(template), BTF_KIND_FUNC),
	};
	int err = lbr_array__push(&copy->funcs, func);

	func.type_id = btf__find_by_name_kind(btf, "loop_step", BTF_KIND_FUNC);
	for (size_t i = 0; !err && i < copy->nr_insns; i++) {
		const struct bpf_insn *insn = &copy->insns[i];

		func.insn_off = i + 1 + insn->imm;
		if (insn->code == (BPF_LD | BPF_IMM | BPF_DW) && insn->src_reg == BPF_PSEUDO_FUNC &&
		    !has_func(copy, func.insn_off))
			err = lbr_array__push(&copy->funcs, func);
	}
	lbr_array__sort(&copy->funcs, compare_funcs);
	if (copy->funcs.nr > 1)
		copy->btf_fd = btf__fd(btf);
	else
		lbr_array__free(&copy->funcs);
	return err;
}

/*
 * Turn @insns, which are a template's, into those for the constants @point in the map @point_fd.
 * Returns how many they now are, or a negative errno.
 */
static int specialize(const struct lbr_bpf *bpf, struct bpf_insn *insns, size_t nr, int point_fd,
		      const struct lbrsnap_point *point)
{
	const struct lbrsnap_bpf *skel = bpf->skel;
	const struct lbr_frozen_map constants[] = {
		{ bpf_map__fd(skel->maps.rodata), skel->rodata, sizeof(*skel->rodata) },
		{ point_fd, point, sizeof(*point) },
	};
	int template_fd = bpf_map__fd(skel->maps.rodata_point);

	for (size_t i = 0; i < nr; i++) {
		if (insns[i].code == (BPF_LD | BPF_IMM | BPF_DW) &&
		    insns[i].src_reg == BPF_PSEUDO_MAP_VALUE && insns[i].imm == template_fd)
			insns[i].imm = point_fd;
	}
	return lbr_dead_code__remove(insns, nr, constants, ARRAY_SIZE(constants));
}

/* Load @template again, with @point as its constants. Returns an fd or a negative errno. */
int lbr_bpf__load_template(struct lbr_bpf *bpf, const struct bpf_program *template,
			   const struct lbr_attach_target *attach,
			   const struct lbrsnap_point *point)
{
	size_t nr = bpf_program__insn_cnt(template);
	struct lbrsnap_point constants = *point;
	struct bpf_insn *insns;
	int point_fd, ret;

	/*
	 * See bpf_skel/preempt.h. A program on a kprobe or perf tracepoint is never preempted. With
	 * late_filters the LBR records calls, so a call to disable preemption would waste entries.
	 */
	constants.holds_cpu = bpf->features.has[LBR_FEAT_IRQ_SAVE] && !point->is_kprobe &&
			      !point->late_filters && attach->link != LBR_LINK_PERF_TRACEPOINT;
	point_fd = make_constants(&constants);
	if (point_fd < 0)
		return point_fd;
	insns = memdup(bpf_program__insns(template), nr * sizeof(*insns));
	ret = insns ? specialize(bpf, insns, nr, point_fd, &constants) : -ENOMEM;
	if (ret > 0) {
		struct lbr_program copy = { .insns = insns, .nr_insns = ret };

		ret = describe_callbacks(bpf, template, &copy) ?: lbr_link__load(&copy, attach);
		lbr_array__free(&copy.funcs);
	}
	free(insns);
	close(point_fd);
	return ret;
}

static const struct bpf_program *template_for(const struct lbr_bpf *bpf,
					      const struct lbrsnap_point *point)
{
	const struct lbrsnap_bpf *skel = bpf->skel;
	enum lbrsnap_template template = lbrsnap_jobs[point->job].template;
	bool plain = !bpf->asks_driver;

	/* The probe engine records from a function's entry, which only a target's template does. */
	if (point->job == LBRSNAP_JOB_ORIGIN && point->use_probes)
		template = LBRSNAP_TEMPLATE_TARGET;
	switch (template) {
	case LBRSNAP_TEMPLATE_TARGET:
		return plain ? skel->progs.take_snapshot_plain : skel->progs.take_snapshot;
	case LBRSNAP_TEMPLATE_CHANNEL:
		return plain ? skel->progs.take_delivery_plain : skel->progs.take_delivery;
	case LBRSNAP_TEMPLATE_SIGNAL:
		return plain ? skel->progs.take_signal_plain : skel->progs.take_signal;
	case LBRSNAP_TEMPLATE_DROP:
		return plain ? skel->progs.take_drop_plain : skel->progs.take_drop;
	case LBRSNAP_TEMPLATE_PENDING:
		return plain ? skel->progs.take_event_plain : skel->progs.take_event;
	case LBRSNAP_TEMPLATE_ASSIST:
		return skel->progs.assist;
	case LBRSNAP_TEMPLATE_ENTRY:
		return skel->progs.note_entry;
	case LBRSNAP_TEMPLATE_TRACK:
	default:
		return skel->progs.track;
	}
}

/* Load the program for @point without attaching it. Returns an fd or a negative errno. */
int lbr_bpf__load_copy(struct lbr_bpf *bpf, const struct lbr_attach_target *attach,
		       const struct lbrsnap_point *point)
{
	return lbr_bpf__load_template(bpf, template_for(bpf, point), attach, point);
}

/* Our own hooks are on rare or cheap events of vmlinux. So is the one for all 32-bit calls. */
static bool is_busy(const struct lbrsnap_point *point)
{
	return (point->job == LBRSNAP_JOB_TARGET || point->job == LBRSNAP_JOB_ORIGIN) &&
	       !(point->any_syscall && point->compat);
}

static int attach_copy(struct lbr_bpf *bpf, const struct bpf_program *template,
		       const struct lbr_attach_target *attach, const struct lbrsnap_point *point)
{
	struct lbr_attachment added = {
		.program = lbr_bpf__load_template(bpf, template, attach, point),
		.delivers = lbrsnap_jobs[point->job].delivers,
		.is_busy = is_busy(point),
	};

	if (added.program < 0)
		return added.program;
	added.link = lbr_link__create(added.program, attach);
	if (added.link >= 0 && !lbr_array__push(&bpf->attached, added))
		return 0;
	close(added.program);
	if (added.link < 0)
		return added.link;
	close(added.link);
	return -ENOMEM;
}

/* Attach the program for @point. To time or probe a call, also attach one to its entry. */
int lbr_bpf__attach(struct lbr_bpf *bpf, const struct lbr_attach_target *attach,
		    const struct lbrsnap_point *point)
{
	struct lbr_attach_target entry = *attach;
	bool timed = bpf->setup.min_latency && point->job == LBRSNAP_JOB_TARGET;
	enum rlimit_action raised = NO_CHANGE;
	int err;

	/* Each target takes two or four file descriptors. */
	if (!bpf->attached.nr)
		rlimit__increase_nofile(&raised);
	err = attach_copy(bpf, template_for(bpf, point), attach, point);
	if (err || attach->hook != LBR_HOOK_EXIT || (!timed && !point->use_probes))
		return err;
	entry.hook = LBR_HOOK_ENTRY;
	err = attach_copy(bpf, bpf->skel->progs.on_entry, &entry, point);
	if (err)
		lbr_bpf__detach_one(bpf);
	return err;
}

/*
 * Detach the program that was attached last. Returns false if none is left. This is slow: the
 * kernel waits for two RCU grace periods.
 */
bool lbr_bpf__detach_one(struct lbr_bpf *bpf)
{
	if (!bpf->attached.nr)
		return false;
	bpf->attached.nr--;
	close(bpf->attached.at[bpf->attached.nr].link);
	close(bpf->attached.at[bpf->attached.nr].program);
	return true;
}

/* Detach the last program that others can notice, and keep the rest. False if there is none. */
bool lbr_bpf__detach_busy(struct lbr_bpf *bpf)
{
	for (size_t i = bpf->attached.nr; i--;) {
		struct lbr_attachment *last = &bpf->attached.at[bpf->attached.nr - 1];
		struct lbr_attachment found = bpf->attached.at[i];

		if (!found.is_busy)
			continue;
		bpf->attached.at[i] = *last;
		*last = found;
		return lbr_bpf__detach_one(bpf);
	}
	return false;
}
