// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "bpf.h"
#include "host.h"
#include "util/bpf_skel/lbrsnap.skel.h"
#include "util/debug.h"

#define MAX_NAMED_TASKS	4096
#define MAX_RINGS	512	/* calls of targets under way at once, with the probe engine */
#define MAX_CALL_PROBES	4096
#define MAX_TIMED_CALLS	16384
#define MAX_PATHS	16384	/* that --summary counts */
#define LOG_SIZE	(16 << 20)

static __printf(2, 0) int print_if_verbose(enum libbpf_print_level level, const char *fmt,
					   va_list args)
{
	return veprintf(level == LIBBPF_WARN ? 1 : 3, verbose, fmt, args);
}

/* Run a program once, here and now, or on @cpu if that is not -1. */
static int run(int program, int cpu, const u64 *args, size_t nr_args, int *result)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts, .ctx_in = args, .ctx_size_in = nr_args * sizeof(*args),
		    .flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU, .cpu = max(cpu, 0));
	int err = bpf_prog_test_run_opts(program, &opts);

	*result = opts.retval;
	return err;
}

static void configure(struct lbr_bpf *bpf, size_t ring_size)
{
	const struct lbrsnap_setup *setup = &bpf->setup;
	struct lbrsnap_bpf *skel = bpf->skel;

	bpf->setup.wakeup_size = ring_size / 8;
	memcpy((void *)&skel->rodata->setup, setup, sizeof(*setup));
	bpf_map__set_max_entries(skel->maps.records, ring_size);
	bpf_map__set_max_entries(skel->maps.named_tasks,
				 setup->tasks_excluded ? 1 : MAX_NAMED_TASKS);
	bpf_map__set_max_entries(skel->maps.rings, setup->use_probes ? MAX_RINGS : 1);
	bpf_map__set_max_entries(skel->maps.call_regs, setup->use_probes ? MAX_CALL_PROBES : 1);
	bpf_map__set_max_entries(skel->maps.entry_times, setup->min_latency ? MAX_TIMED_CALLS : 1);
	bpf_map__set_max_entries(skel->maps.repeats, setup->summary ? MAX_PATHS : 1);
	bpf_program__set_autoload(skel->progs.take_snapshot, bpf->asks_driver);
	bpf_program__set_autoload(skel->progs.learn_filter, bpf->asks_driver);
	bpf_program__set_autoload(skel->progs.take_plain_snapshot, !bpf->asks_driver);
	bpf_program__set_autoload(skel->progs.on_probe, setup->use_probes);
	bpf_program__set_autoload(skel->progs.mark_tasks, !setup->tasks_excluded);
}

static int open_and_load(struct lbr_bpf *bpf, size_t ring_size, bool ask_driver)
{
	lbrsnap_bpf__destroy(bpf->skel);
	bpf->skel = lbrsnap_bpf__open();
	if (!bpf->skel)
		return -errno;
	bpf->asks_driver = ask_driver;
	configure(bpf, ring_size);
	return lbrsnap_bpf__load(bpf->skel);
}

/* Each program makes every call chain dearer. Of a template only the instructions are needed. */
static void unload_spare_programs(struct lbrsnap_bpf *skel)
{
	bpf_program__unload(skel->progs.take_snapshot);
	bpf_program__unload(skel->progs.take_plain_snapshot);
	bpf_program__unload(skel->progs.on_entry);
	bpf_program__unload(skel->progs.try_snapshot);
	bpf_program__unload(skel->progs.learn_namespace);
}

/* @fn gets each struct lbrsnap_record. Call lbr_bpf__exit() in any case. */
int lbr_bpf__load(struct lbr_bpf *bpf, size_t ring_size, ring_buffer_sample_fn fn, void *arg,
		  struct lbr_problem *problem)
{
	int err, result;

	libbpf_set_print(print_if_verbose);
	err = open_and_load(bpf, ring_size, bpf->setup.use_lbr);
	if (err == -ENOENT && bpf->asks_driver)
		err = open_and_load(bpf, ring_size, false);
	err = err ?: run(bpf_program__fd(bpf->skel->progs.learn_namespace), -1, NULL, 0, &result);
	if (err == -ENOMEM)
		return lbr_problem__set(problem, err, "There is no memory for the buffer. Lower -m.");
	if (err)
		return lbr_host__why_no_bpf(err, problem);
	unload_spare_programs(bpf->skel);
	bpf->ring = ring_buffer__new(bpf_map__fd(bpf->skel->maps.records), fn, arg, NULL);
	return bpf->ring ? 0 : lbr_host__why_no_bpf(-errno, problem);
}

void lbr_bpf__exit(struct lbr_bpf *bpf)
{
	while (lbr_bpf__detach_one(bpf))
		;
	lbr_array__free(&bpf->attached);
	ring_buffer__free(bpf->ring);
	lbrsnap_bpf__destroy(bpf->skel);
	*bpf = (struct lbr_bpf){};
}

/* A frozen map, so that the verifier takes its contents as constants. */
static int make_constants(const struct lbrsnap_point *point)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = BPF_F_RDONLY_PROG);
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "lbrsnap_point", sizeof(u32), sizeof(*point), 1,
				&opts);
	u32 key = 0;
	int err = fd < 0 ? fd : bpf_map_update_elem(fd, &key, point, BPF_ANY) ?: bpf_map_freeze(fd);

	if (err && fd >= 0)
		close(fd);
	return err ?: fd;
}

static int load_insns(const struct bpf_insn *insns, size_t nr, const struct lbr_anchor *anchor)
{
	bool tracing = anchor->hook != LBR_HOOK_TRACEPOINT;
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .attach_btf_id = anchor->btf_id,
		    .attach_btf_obj_fd = anchor->btf_fd, .attach_prog_fd = anchor->program_fd);
	int fd;

	if (tracing)
		opts.expected_attach_type = anchor->hook == LBR_HOOK_EXIT ? BPF_TRACE_FEXIT :
									    BPF_TRACE_FENTRY;
	/* libbpf asks for the log only after a failure. */
	opts.log_buf = verbose > 0 ? calloc(1, LOG_SIZE) : NULL;
	opts.log_size = opts.log_buf ? LOG_SIZE : 0;
	fd = bpf_prog_load(tracing ? BPF_PROG_TYPE_TRACING : BPF_PROG_TYPE_RAW_TRACEPOINT, "lbrsnap",
			   "GPL", insns, nr, &opts);
	if (fd < 0 && opts.log_buf)
		pr_debug("%s\n", opts.log_buf);
	free(opts.log_buf);
	return fd;
}

/* Load a template again, with @point in place of its own constants. */
static int load_copy(struct lbr_bpf *bpf, const struct bpf_program *template,
		     const struct lbr_anchor *anchor, const struct lbrsnap_point *point)
{
	int old = bpf_map__fd(bpf->skel->maps.rodata_point), new = make_constants(point),
	    fd = -ENOMEM;
	size_t nr = bpf_program__insn_cnt(template);
	struct bpf_insn *insns;

	if (new < 0)
		return new;
	insns = memdup(bpf_program__insns(template), nr * sizeof(*insns));
	for (size_t i = 0; insns && i < nr; i++) {
		if (insns[i].code == (BPF_LD | BPF_IMM | BPF_DW) &&
		    insns[i].src_reg == BPF_PSEUDO_MAP_VALUE && insns[i].imm == old)
			insns[i].imm = new;
	}
	if (insns)
		fd = load_insns(insns, nr, anchor);
	free(insns);
	close(new);
	return fd;
}

static int attach_copy(struct lbr_bpf *bpf, const struct bpf_program *template,
		       const struct lbr_anchor *anchor, const struct lbrsnap_point *point)
{
	struct lbr_attachment made = { .program = load_copy(bpf, template, anchor, point) };

	if (made.program < 0)
		return made.program;
	made.link = bpf_raw_tracepoint_open(anchor->tracepoint, made.program);
	if (made.link >= 0 && !lbr_array__push(&bpf->attached, made))
		return 0;
	close(made.program);
	if (made.link < 0)
		return made.link;
	close(made.link);
	return -ENOMEM;
}

/* Each target takes two descriptors, or four. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur < limit.rlim_max) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int lbr_bpf__attach(struct lbr_bpf *bpf, const struct lbr_anchor *anchor,
		    const struct lbrsnap_point *point)
{
	struct lbr_anchor entry = *anchor;
	int err;

	if (!bpf->attached.nr)
		allow_many_files();
	err = attach_copy(bpf, bpf->asks_driver ? bpf->skel->progs.take_snapshot :
			  bpf->skel->progs.take_plain_snapshot, anchor, point);
	if (err || anchor->hook != LBR_HOOK_EXIT ||
	    (!bpf->setup.min_latency && !bpf->setup.use_probes))
		return err;
	entry.hook = LBR_HOOK_ENTRY;
	err = attach_copy(bpf, bpf->skel->progs.on_entry, &entry, point);
	if (err)
		lbr_bpf__detach_one(bpf);
	return err;
}

/* The newest program. This is slow: the kernel waits for two grace periods. */
bool lbr_bpf__detach_one(struct lbr_bpf *bpf)
{
	if (!bpf->attached.nr)
		return false;
	bpf->attached.nr--;
	close(bpf->attached.at[bpf->attached.nr].link);
	close(bpf->attached.at[bpf->attached.nr].program);
	return true;
}

/*
 * Call the helper outside any trampoline, and take the filter now in force on
 * @cpu as ours. An error means that the program was not even accepted.
 */
int lbr_bpf__try_snapshot(struct lbr_bpf *bpf, int cpu, u64 flags, int *result)
{
	const struct lbr_anchor anchor = { .hook = LBR_HOOK_TRACEPOINT };
	const struct lbrsnap_point point = { .snapshot_flags = flags };
	int fd = load_copy(bpf, bpf->skel->progs.try_snapshot, &anchor, &point);
	int err = fd < 0 ? fd : 0;

	if (!err && bpf->asks_driver)
		err = run(bpf_program__fd(bpf->skel->progs.learn_filter), cpu, NULL, 0, result);
	err = err ?: run(fd, cpu, NULL, 0, result);

	if (fd >= 0)
		close(fd);
	return err;
}

/* Records in the ring, with those that are still being filled in. */
size_t lbr_bpf__nr_waiting(const struct lbr_bpf *bpf)
{
	return ring__avail_data_size(ring_buffer__ring(bpf->ring, 0)) /
	       (bpf->setup.record_size + BPF_RINGBUF_HDR_SZ);
}

int lbr_bpf__read_text(struct lbr_bpf *bpf, u64 addr, void *buf, size_t size)
{
	for (size_t done = 0; done < size; done += LBRSNAP_TEXT_CHUNK) {
		const u64 args[] = { addr + done, min_t(size_t, size - done, LBRSNAP_TEXT_CHUNK) };
		int result, err = run(bpf_program__fd(bpf->skel->progs.read_text), -1, args, 2,
				      &result);

		if (err || result)
			return err ?: -EFAULT;
		memcpy((u8 *)buf + done, bpf->skel->bss->text_chunk, args[1]);
	}
	return 0;
}

/* A thread's id, or a process's with LBRSNAP_WHOLE_PROCESS, for lbr_bpf__follow_tasks(). */
int lbr_bpf__name_task(struct lbr_bpf *bpf, u32 id)
{
	u8 yes = 1;

	return bpf_map_update_elem(bpf_map__fd(bpf->skel->maps.named_tasks), &id, &yes, BPF_ANY);
}

static int mark_named_tasks(struct lbrsnap_bpf *skel)
{
	struct bpf_link *link = bpf_program__attach_iter(skel->progs.mark_tasks, NULL);
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -errno, err;
	char nothing;

	/* An iterator that writes nothing gives up with EAGAIN after a million tasks. */
	do {
		err = fd < 0 ? fd : read(fd, &nothing, 1) < 0 ? -errno : 0;
	} while (err == -EAGAIN || err == -EINTR);
	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	return err;
}

/* Want the command from its exec on, or with @command_pid 0 the named tasks; and their children. */
int lbr_bpf__follow_tasks(struct lbr_bpf *bpf, u32 command_pid)
{
	struct lbrsnap_bpf *skel = bpf->skel;

	skel->links.on_fork = bpf_program__attach(skel->progs.on_fork);
	if (!skel->links.on_fork)
		return -errno;
	if (!command_pid)
		return mark_named_tasks(skel);
	skel->bss->command_pid = command_pid;
	skel->links.on_exec = bpf_program__attach(skel->progs.on_exec);
	return skel->links.on_exec ? 0 : -errno;
}

int lbr_bpf__set_cgroup(struct lbr_bpf *bpf, int fd)
{
	u32 key = 0;

	return bpf_map_update_elem(bpf_map__fd(bpf->skel->maps.cgroups), &key, &fd, BPF_ANY);
}

void lbr_bpf__set_running(struct lbr_bpf *bpf, bool running)
{
	WRITE_ONCE(bpf->skel->bss->running, running);
}

void lbr_bpf__allow_rate(struct lbr_bpf *bpf, s64 snapshots)
{
	WRITE_ONCE(bpf->skel->bss->rate_budget, snapshots);
}

void lbr_bpf__allow_count(struct lbr_bpf *bpf, s64 snapshots)
{
	WRITE_ONCE(bpf->skel->bss->count_budget, snapshots);
}

bool lbr_bpf__count_is_used_up(const struct lbr_bpf *bpf)
{
	return bpf->setup.count_limited && READ_ONCE(bpf->skel->bss->count_budget) <= 0;
}

/* Fill in those that happen in the kernel. */
void lbr_bpf__losses(const struct lbr_bpf *bpf, u64 losses[LBR_LOST__NR])
{
	losses[LBR_LOST_RING_FULL] = READ_ONCE(bpf->skel->bss->losses[LBRSNAP_LOST_RING_FULL]);
	losses[LBR_LOST_BUSY] = READ_ONCE(bpf->skel->bss->losses[LBRSNAP_LOST_BUSY]);
	losses[LBR_LOST_RATE] = READ_ONCE(bpf->skel->bss->losses[LBRSNAP_LOST_RATE]);
	losses[LBR_LOST_NESTED] = 0;
	lbr_array__for_each(&bpf->attached, attachment) {
		struct bpf_prog_info info = {};
		u32 size = sizeof(info);

		if (!bpf_prog_get_info_by_fd(attachment->program, &info, &size))
			losses[LBR_LOST_NESTED] += info.recursion_misses;
	}
}

int lbr_bpf__repeats_fd(const struct lbr_bpf *bpf)
{
	return bpf_map__fd(bpf->skel->maps.repeats);
}

int lbr_bpf__probe_program(const struct lbr_bpf *bpf)
{
	return bpf_program__fd(bpf->skel->progs.on_probe);
}

/* The probe at @addr is on an indirect call, whose target is in that word of struct pt_regs. */
int lbr_bpf__watch_call(struct lbr_bpf *bpf, u64 addr, u32 regs_word)
{
	u32 key = addr;

	return bpf_map_update_elem(bpf_map__fd(bpf->skel->maps.call_regs), &key, &regs_word,
				   BPF_ANY);
}

/* Calls that begin from now on are seen by every probe that exists now. */
void lbr_bpf__set_epoch(struct lbr_bpf *bpf, u32 epoch)
{
	WRITE_ONCE(bpf->skel->bss->probe_epoch, epoch);
}

/* Is a program with that BTF one of ours? */
bool lbr_bpf__owns(const struct lbr_bpf *bpf, u32 btf_id)
{
	struct bpf_btf_info info = {};
	u32 size = sizeof(info);

	return !bpf_btf_get_info_by_fd(bpf_object__btf_fd(bpf->skel->obj), &info, &size) &&
	       info.id == btf_id;
}
