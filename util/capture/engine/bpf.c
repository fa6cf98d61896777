// SPDX-License-Identifier: GPL-2.0
/*
 * Loads the BPF skeleton, once, with struct lbrsnap_setup: the constants of the whole run. Most of
 * its programs are only templates, which copies.c attaches. A few are run here, as trials.
 */
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/capture/host/core_types.h"
#include "lbrsnap/util/capture/host/host.h"
#include "bpf.h"
#include "util/bpf_skel/lbrsnap.skel.h"
#include "util/debug.h"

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

/*
 * Call bpf_get_branch_snapshot() with @flags on @cpu, outside any trampoline, and set @result to
 * what it returns. Also note the branch filter now in force on @cpu as ours. Returns a negative
 * errno if the program could not be loaded or run.
 */
int lbr_bpf__try_snapshot(struct lbr_bpf *bpf, int cpu, u64 flags, int *result)
{
	const struct lbr_attach_target attach = { .hook = LBR_HOOK_TRACEPOINT };
	const struct lbrsnap_point point = { .snapshot_flags = flags };
	int fd = lbr_bpf__load_template(bpf, bpf->skel->progs.try_snapshot, &attach, &point);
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
	return lbr_bpf__load_template(bpf, bpf->skel->progs.try_chain, attach, &point);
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
