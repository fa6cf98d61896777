// SPDX-License-Identifier: GPL-2.0
/*
 * Loads the BPF skeleton and attaches its programs.
 *
 * The skeleton is loaded once, with struct lbrsnap_setup: the constants of the whole run. Most of
 * its programs are only templates. For each attach point, a template's instructions are loaded
 * again with a frozen map that holds the point's own constants, struct lbrsnap_point. The code
 * that the constants turn off is removed (dead_code.c), so the program takes no branch before its
 * snapshot and wastes no LBR entry.
 */
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/capture/host/core_types.h"
#include "lbrsnap/util/capture/host/host.h"
#include "bpf.h"
#include "dead_code.h"
#include "util/bpf_skel/lbrsnap.skel.h"
#include "util/debug.h"
#include "util/rlimit.h"

/* The ids that -p or -t may name. With more, recording does not start. */
#define MAX_NAMED_TASKS	4096
/* Stacks on which a probed target is running at once. A further call gets no branches. */
#define MAX_HIT_RINGS	512
/* Probes on indirect calls. A further call gets no probe, so its callee stays unknown. */
#define MAX_CALL_PROBES	4096
/* Calls under way, for --min-latency. Past this the oldest is forgotten, and counts as quick. */
#define MAX_TIMED_CALLS	16384
/* For --summary: distinct paths, and counters of their repeats. */
#define MAX_PATHS	65536
#define MAX_REPEATS	32768
/* For floods: counters of the last few seconds. Past this, a repeat is lost. */
#define MAX_FLOOD_REPEATS 4096
/* Sizes of LRU maps. The errors of an evicted entry go unseen or unexplained. */
#define MAX_SOCKETS	16384
#define MAX_WORKERS	4096
#define MAX_CLIENTS	4096
#define MAX_EXECS	256
/* Tracepoints with fields that are firing at once. A further one is saved without its fields. */
#define MAX_EVENTS_ASIDE 2048
/* What an entry of a hash map takes beside its key and value: a struct htab_elem and a bucket. */
#define HASH_ENTRY_BYTES 64
/* An estimate of the kernel memory that the loaded programs take. */
#define PROGRAMS_BYTES	(1 << 20)

static __printf(2, 0) int print_if_verbose(enum libbpf_print_level level, const char *fmt,
					   va_list args)
{
	return veprintf(level == LIBBPF_WARN ? 1 : 3, verbose, fmt, args);
}

/* Run @program once with BPF_PROG_TEST_RUN: on @cpu, or on the current CPU if @cpu is -1. */
static int run(int program, int cpu, const u64 *args, size_t nr_args, int *result)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts, .ctx_in = args, .ctx_size_in = nr_args * sizeof(*args),
		    .flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU, .cpu = max(cpu, 0));
	int err = bpf_prog_test_run_opts(program, &opts);

	*result = opts.retval;
	return err;
}

/*
 * Each program that takes a snapshot has two variants. One reads the LBR driver's cpu_hw_events,
 * to tell whether the branch stack is valid. The plain one loads without that symbol.
 */
static void autoload_variant(const struct lbr_bpf *bpf, struct bpf_program *asking,
			     struct bpf_program *plain, bool wanted)
{
	bpf_program__set_autoload(asking, wanted && bpf->asks_driver);
	bpf_program__set_autoload(plain, wanted && !bpf->asks_driver);
}

/* Shrink the maps, and leave out the programs, that this run does not use. */
static void configure(struct lbr_bpf *bpf, size_t ring_size)
{
	const struct lbrsnap_setup *setup = &bpf->setup;
	struct lbrsnap_bpf *skel = bpf->skel;

	bpf->setup.nr_rings = setup->nr_rings ?: 1;
	bpf->setup.wakeup_size = ring_size / 8;
	memcpy((void *)&skel->rodata->setup, setup, sizeof(*setup));
	bpf_map__set_max_entries(skel->maps.named_tasks,
				 setup->tasks_excluded ? 1 : MAX_NAMED_TASKS);
	bpf_map__set_max_entries(skel->maps.rings, setup->use_probes ? MAX_HIT_RINGS : 1);
	bpf_map__set_max_entries(skel->maps.call_regs, setup->use_probes ? MAX_CALL_PROBES : 1);
	bpf_map__set_max_entries(skel->maps.entry_times, setup->min_latency ? MAX_TIMED_CALLS : 1);
	bpf_map__set_max_entries(skel->maps.failures, setup->nested ? LBRSNAP_NESTED_SLOTS : 1);
	bpf_map__set_max_entries(skel->maps.stored, setup->summary ? MAX_PATHS : 1);
	if (setup->summary)
		bpf_map__set_max_entries(skel->maps.repeats, MAX_REPEATS);
	if (setup->counts_floods) {
		bpf_map__set_max_entries(skel->maps.repeats, MAX_FLOOD_REPEATS);
		bpf_map__set_max_entries(skel->maps.held_repeats, LBRSNAP_FLOODS);
		bpf_map__set_value_size(skel->maps.held_repeats, setup->event_size);
	}
	bpf_map__set_max_entries(skel->maps.socket_owners, bpf->with_channels ? MAX_SOCKETS : 1);
	bpf_map__set_max_entries(skel->maps.event_rings, setup->nr_event_rings ?: 1);
	bpf_map__set_max_entries(skel->maps.events_aside, setup->fields_at ? MAX_EVENTS_ASIDE : 1);
	bpf_map__set_max_entries(skel->maps.workers, setup->deep ? MAX_WORKERS : 1);
	bpf_map__set_max_entries(skel->maps.hook_hits, setup->governed ? LBRSNAP_HIT_SLOTS / 4 : 1);
	bpf_map__set_max_entries(skel->maps.clients, setup->story ? MAX_CLIENTS : 1);
	bpf_map__set_max_entries(skel->maps.sock_keys, setup->story ? 2 * MAX_CLIENTS : 1);
	bpf_map__set_max_entries(skel->maps.sleeps, setup->story_at ? LBRSNAP_SLEEPERS : 1);
	bpf_map__set_max_entries(skel->maps.exec_notes, setup->objects_at ? MAX_EXECS : 1);
	bpf_map__set_max_entries(skel->maps.daemons, setup->follow_daemons ?
				 LBRSNAP_DAEMONS + LBRSNAP_DAEMON_CHILDREN : 1);

	autoload_variant(bpf, skel->progs.take_snapshot, skel->progs.take_snapshot_plain, true);
	autoload_variant(bpf, skel->progs.take_delivery, skel->progs.take_delivery_plain,
			 bpf->with_channels);
	autoload_variant(bpf, skel->progs.take_drop, skel->progs.take_drop_plain, bpf->with_drops);
	autoload_variant(bpf, skel->progs.take_event, skel->progs.take_event_plain, setup->deep);
	autoload_variant(bpf, skel->progs.take_signal, skel->progs.take_signal_plain, setup->story);
	bpf_program__set_autoload(skel->progs.assist,
				  bpf->with_channels || setup->deep || setup->fields_at);
	bpf_program__set_autoload(skel->progs.learn_filter, bpf->asks_driver);
	bpf_program__set_autoload(skel->progs.check_filter, bpf->asks_driver && lbr_host__is_amd());
	bpf_program__set_autoload(skel->progs.on_probe, setup->use_probes);
	bpf_program__set_autoload(skel->progs.on_watch, setup->seen_at);
	bpf_program__set_autoload(skel->progs.on_breakpoint, setup->seen_at && setup->use_probes);
	bpf_program__set_autoload(skel->progs.mark_tasks, !setup->tasks_excluded);
	bpf_program__set_autoload(skel->progs.list_tasks, bpf->with_calls);
	bpf_program__set_autoload(skel->progs.on_tick, bpf->with_calls);
	bpf_program__set_autoload(skel->progs.survey_tasks, bpf->with_survey);
	bpf_program__set_autoload(skel->progs.track, setup->story);
	bpf_program__set_autoload(skel->progs.on_nft_eval, setup->story);
	bpf_program__set_autoload(skel->progs.on_switch, setup->story_at);
	bpf_program__set_autoload(skel->progs.on_waking, setup->story_at);
	bpf_program__set_autoload(skel->progs.survey_waits, setup->story);
	bpf_program__set_autoload(skel->progs.list_waiters, setup->story);
	bpf_program__set_autoload(skel->progs.find_holders, setup->story_at || setup->objects_at);
}

static int open_and_load(struct lbr_bpf *bpf, size_t ring_size, bool ask_driver)
{
	LIBBPF_OPTS(bpf_object_open_opts, opts);
	struct lbr_core_types types;
	int err;

	opts.btf_custom_path = lbr_core_types__open(&types, bpf->kernel_btf);
	lbrsnap_bpf__destroy(bpf->skel);
	bpf->skel = lbrsnap_bpf__open_opts(&opts);
	err = bpf->skel ? lbr_core_types__fill(&types, bpf_object__btf(bpf->skel->obj)) : -errno;
	if (!err) {
		bpf->asks_driver = ask_driver;
		configure(bpf, ring_size);
		err = lbrsnap_bpf__load(bpf->skel);
	}
	lbr_core_types__close(&types);
	return err;
}

/*
 * Every loaded program slows the kernel's unwinder, which looks addresses up among them. Only the
 * instructions of a template are needed, and libbpf keeps them. learn_namespace has done its job.
 */
static void unload_templates(struct lbrsnap_bpf *skel)
{
	bpf_program__unload(skel->progs.take_snapshot);
	bpf_program__unload(skel->progs.take_snapshot_plain);
	bpf_program__unload(skel->progs.take_delivery);
	bpf_program__unload(skel->progs.take_delivery_plain);
	bpf_program__unload(skel->progs.take_drop);
	bpf_program__unload(skel->progs.take_drop_plain);
	bpf_program__unload(skel->progs.take_event);
	bpf_program__unload(skel->progs.take_event_plain);
	bpf_program__unload(skel->progs.take_signal);
	bpf_program__unload(skel->progs.take_signal_plain);
	bpf_program__unload(skel->progs.assist);
	bpf_program__unload(skel->progs.track);
	bpf_program__unload(skel->progs.on_entry);
	bpf_program__unload(skel->progs.note_entry);
	bpf_program__unload(skel->progs.try_chain);
	bpf_program__unload(skel->progs.try_snapshot);
	bpf_program__unload(skel->progs.learn_namespace);
}

static int add_ring(struct lbr_bpf *bpf, u32 index, size_t size, ring_buffer_sample_fn fn,
		    void *arg)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "lbrsnap_ring", 0, 0, size, NULL), err;

	if (fd < 0)
		return fd;
	bpf->ring_fds[bpf->nr_ring_fds++] = fd;
	err = bpf_map_update_elem(bpf_map__fd(bpf->skel->maps.records), &index, &fd, BPF_ANY);
	if (err)
		return err;
	if (bpf->ring)
		return ring_buffer__add(bpf->ring, fd, fn, arg);
	bpf->ring = ring_buffer__new(fd, fn, arg, NULL);
	return bpf->ring ? 0 : -errno;
}

/* Set bpf->links to the kinds of multi-link that the kernel has and the budget allows. */
void lbr_bpf__choose_links(struct lbr_bpf *bpf)
{
	struct lbr_links *links = &bpf->links;

	links->has_tracing_multi = bpf->features.has[LBR_FEAT_TRACING_MULTI];
	links->has_kprobe_multi = bpf->features.has[LBR_FEAT_KPROBE_MULTI];
	lbr_budget__init(&bpf->budget, &bpf->features);
	links->over_budget =
		links->has_kprobe_multi && !lbr_budget__take_shadow_stacks(&bpf->budget);
	links->has_kprobe_multi &= !links->over_budget;
}

/*
 * Load the skeleton and create the ring buffers, of @ring_size bytes each. @fn will get each struct
 * lbrsnap_raw_event. Call lbr_bpf__exit() even after a failure.
 */
int lbr_bpf__load(struct lbr_bpf *bpf, size_t ring_size, ring_buffer_sample_fn fn, void *arg,
		  struct lbr_problem *problem)
{
	int err, result;

	libbpf_set_print(print_if_verbose);
	err = open_and_load(bpf, ring_size, bpf->setup.use_lbr);
	/* libbpf could not resolve cpu_hw_events, so fall back on the plain variants. */
	if (err == -ENOENT && bpf->asks_driver)
		err = open_and_load(bpf, ring_size, false);
	if (!err)
		err = run(bpf_program__fd(bpf->skel->progs.learn_namespace), -1, NULL, 0, &result);
	for (u32 i = 0; !err && i < bpf->setup.nr_rings; i++)
		err = add_ring(bpf, i, ring_size, fn, arg);
	if (err == -ENOMEM)
		return lbr_problem__set(problem, err, "There is no memory for the buffer. Lower -m.");
	if (err)
		return lbr_host__why_no_bpf(err, problem);
	unload_templates(bpf->skel);
	bpf->kmem.program = bpf_program__fd(bpf->skel->progs.read_text);
	bpf->kmem.chunk = bpf->skel->bss->text_chunk;
	return 0;
}

void lbr_bpf__exit(struct lbr_bpf *bpf)
{
	while (lbr_bpf__detach_one(bpf))
		;
	lbr_array__free(&bpf->attached);
	ring_buffer__free(bpf->ring);
	for (u32 i = 0; i < bpf->nr_ring_fds; i++)
		close(bpf->ring_fds[i]);
	lbrsnap_bpf__destroy(bpf->skel);
	*bpf = (struct lbr_bpf){};
}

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
static int load_copy(struct lbr_bpf *bpf, const struct bpf_program *template,
		     const struct lbr_attach_target *attach, const struct lbrsnap_point *point)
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
	return load_copy(bpf, template_for(bpf, point), attach, point);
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
		.program = load_copy(bpf, template, attach, point),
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

/*
 * Call bpf_get_branch_snapshot() with @flags on @cpu, outside any trampoline, and set @result to
 * what it returns. Also note the branch filter now in force on @cpu as ours. Returns a negative
 * errno if the program could not be loaded or run.
 */
int lbr_bpf__try_snapshot(struct lbr_bpf *bpf, int cpu, u64 flags, int *result)
{
	const struct lbr_attach_target attach = { .hook = LBR_HOOK_TRACEPOINT };
	const struct lbrsnap_point point = { .snapshot_flags = flags };
	int fd = load_copy(bpf, bpf->skel->progs.try_snapshot, &attach, &point);
	int err = 0;

	if (fd < 0)
		return fd;
	if (bpf->asks_driver)
		err = run(bpf_program__fd(bpf->skel->progs.learn_filter), cpu, NULL, 0, result);
	if (!err)
		err = run(fd, cpu, NULL, 0, result);
	close(fd);
	return err;
}

/* Load a program that stores the recorder's own call chain in bpf->kmem.chunk. Returns its fd. */
int lbr_bpf__load_chain_trial(struct lbr_bpf *bpf, const struct lbr_attach_target *attach)
{
	const struct lbrsnap_point point = { .active = true, .is_kprobe = true };

	memset(bpf->skel->bss->text_chunk, 0, sizeof(bpf->skel->bss->text_chunk));
	return load_copy(bpf, bpf->skel->progs.try_chain, attach, &point);
}

/* After lbr_bpf__try_snapshot(): did the branch stack have any entry? */
bool lbr_bpf__saw_branches(const struct lbr_bpf *bpf)
{
	return memchr_inv(bpf->skel->bss->text_chunk, 0, sizeof(u64));
}

/* AMD's driver clears the branch filter when any user of the LBR leaves, even if others stay. */
bool lbr_bpf__filter_was_cleared(struct lbr_bpf *bpf, int cpu)
{
	const struct bpf_program *check = bpf->skel->progs.check_filter;
	const u64 arg = cpu;
	int result;

	return bpf_program__autoload(check) && !run(bpf_program__fd(check), -1, &arg, 1, &result) &&
	       result;
}

/* Add a thread's id, or a process's with LBRSNAP_WHOLE_PROCESS, for lbr_bpf__follow_tasks(). */
int lbr_bpf__name_task(struct lbr_bpf *bpf, u32 id)
{
	u8 yes = 1;

	return bpf_map_update_elem(bpf_map__fd(bpf->skel->maps.named_tasks), &id, &yes, BPF_ANY);
}

/* Run an iterator over all tasks or files. @fn gets each @item of @size bytes that it writes. */
int lbr_bpf__iterate(struct bpf_program *program, void *item, size_t size, lbr_item_fn fn,
		     void *arg)
{
	struct bpf_link *link = bpf_program__attach_iter(program, NULL);
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -errno, err = min(fd, 0);

	while (!err) {
		ssize_t got = read(fd, item, size);

		if (!got)
			break;
		if (got == (ssize_t)size && fn)
			err = fn(item, arg);
		/* An iterator that writes nothing gives up with EAGAIN after a million tasks. */
		else if (got < 0 && errno != EAGAIN && errno != EINTR)
			err = -errno;
	}
	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	return err;
}

/* Run an iterator that writes nothing, for its side effects. */
int lbr_bpf__visit_tasks(struct bpf_program *program)
{
	char nothing;

	return lbr_bpf__iterate(program, &nothing, sizeof(nothing), NULL, NULL);
}

/* Call @fn with each traced thread's u32 id in the initial PID namespace. Needs with_calls. */
int lbr_bpf__list_tasks(struct lbr_bpf *bpf, lbr_item_fn fn, void *arg)
{
	u32 id;

	return lbr_bpf__iterate(bpf->skel->progs.list_tasks, &id, sizeof(id), fn, arg);
}

/* Call @fn with a struct lbrsnap_sleeper for each task of the machine. Needs with_survey. */
int lbr_bpf__survey_tasks(struct lbr_bpf *bpf, lbr_item_fn fn, void *arg)
{
	struct lbrsnap_sleeper sleeper;

	return lbr_bpf__iterate(bpf->skel->progs.survey_tasks, &sleeper, sizeof(sleeper), fn, arg);
}

/*
 * Trace process @command_pid from its exec on or, if @command_pid is 0, the tasks that were given
 * to lbr_bpf__name_task(). Their children are traced too.
 */
int lbr_bpf__follow_tasks(struct lbr_bpf *bpf, u32 command_pid)
{
	struct lbrsnap_bpf *skel = bpf->skel;

	skel->links.on_fork = bpf_program__attach(skel->progs.on_fork);
	if (!skel->links.on_fork)
		return -errno;
	if (!command_pid)
		return lbr_bpf__visit_tasks(skel->progs.mark_tasks);
	skel->bss->command_pid = command_pid;
	skel->links.on_exec = bpf_program__attach(skel->progs.on_exec);
	return skel->links.on_exec ? 0 : -errno;
}

/* Trace the process @pid from now on. lbr_bpf__follow_tasks() must have been called. */
int lbr_bpf__follow_process(struct lbr_bpf *bpf, u32 pid)
{
	return lbr_bpf__name_task(bpf, pid | LBRSNAP_WHOLE_PROCESS) ?:
	       lbr_bpf__visit_tasks(bpf->skel->progs.mark_tasks);
}

/* Trace a rerun of the command too, from its exec on. */
void lbr_bpf__follow_command(struct lbr_bpf *bpf, u32 command_pid)
{
	WRITE_ONCE(bpf->skel->bss->command_pid, command_pid);
}

/* Failure is ignored: a kernel without modules has no module_load tracepoint, and needs none. */
void lbr_bpf__count_module_loads(struct lbr_bpf *bpf)
{
	bpf->skel->links.on_module_load = bpf_program__attach(bpf->skel->progs.on_module_load);
}

u64 lbr_bpf__nr_module_loads(const struct lbr_bpf *bpf)
{
	return READ_ONCE(bpf->skel->bss->nr_module_loads);
}

/* Call it once the hook that keeps the time of the last write to /proc/sys is attached. */
void lbr_bpf__note_sysctls_watched(struct lbr_bpf *bpf)
{
	bpf->sysctl_written_at = (const u64 *)&bpf->skel->bss->sysctl_written_at;
}

/* The id of the BTF that all our programs share, or 0. */
u32 lbr_bpf__btf_id(const struct lbr_bpf *bpf)
{
	struct bpf_btf_info info = {};
	u32 size = sizeof(info);

	bpf_btf_get_info_by_fd(bpf_object__btf_fd(bpf->skel->obj), &info, &size);
	return info.id;
}

/* Estimate the kernel memory of the programs and maps. The ring buffers are counted elsewhere. */
u64 lbr_bpf__kernel_bytes(const struct lbr_bpf *bpf)
{
	u64 bytes = PROGRAMS_BYTES;
	struct bpf_map *map;

	bpf_object__for_each_map(map, bpf->skel->obj) {
		enum bpf_map_type type = bpf_map__type(map);
		u64 entry = round_up(bpf_map__value_size(map), 8);

		if (type == BPF_MAP_TYPE_HASH || type == BPF_MAP_TYPE_LRU_HASH)
			entry += round_up(bpf_map__key_size(map), 8) + HASH_ENTRY_BYTES;
		bytes += entry * bpf_map__max_entries(map);
	}
	return bytes;
}
