// SPDX-License-Identifier: GPL-2.0
/*
 * The function tracer records only our tasks, but every task calls it, and so takes up to 1.6 times
 * as long in the kernel. Nothing counts those calls, so a timer samples the call chains of other
 * tasks. A "hit" is a sample in the tracer. It has a frame just past the ftrace site of the traced
 * function, here kmem_cache_free():
 *
 *	ftrace_pid_func+0x1c
 *	ftrace_trampoline+0x63
 *	kmem_cache_free+0x5
 */
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <perf/cpumap.h>
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/compat.h"
#include "bystanders.h"
#include "perf-sys.h"

/* Sample slowly until a few hits show a cost, and then fast enough to name the functions. */
#define SLOW_NS		(5 * NSEC_PER_MSEC)
#define FAST_NS		(100 * NSEC_PER_USEC)
#define FAST_ROUND_NS	(90 * NSEC_PER_MSEC)
#define HITS_TO_SPEED_UP 4
/* Fewer hits than this are only a burst, such as a process starting. */
#define MIN_HITS	24
/* One hit in 34 samples slows others by 3%. The rest of the allowed cost is for our hooks. */
#define SAMPLES_PER_HIT	34

static int add_clock(struct lbr_bystanders *b, int cpu, int program)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.size = PERF_ATTR_SIZE_VER7, .sample_period = SLOW_NS,
		.exclude_user = 1, .exclude_idle = 1,
	};
	int fd = sys_perf_event_open(&attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	err = ioctl(fd, PERF_EVENT_IOC_SET_BPF, program) ? -errno : lbr_array__push(&b->clocks, fd);
	if (err)
		close(fd);
	return err;
}

/* Start sampling on each online CPU. Call lbr_bystanders__close() even if this fails. */
int lbr_bystanders__open(struct lbr_bystanders *b, const struct lbr_bpf *bpf)
{
	struct perf_cpu_map *cpus = perf_cpu_map__new_online_cpus();
	int err = cpus ? 0 : -ENOMEM;

	lbr_bystanders__start_over(b, bpf);
	for (int i = 0; !err && i < perf_cpu_map__nr(cpus); i++)
		err = add_clock(b, perf_cpu_map__cpu(cpus, i).cpu, lbr_bpf__tick_program(bpf));
	perf_cpu_map__put(cpus);
	return err;
}

void lbr_bystanders__close(struct lbr_bystanders *b)
{
	lbr_array__for_each(&b->clocks, fd)
		close(*fd);
	lbr_array__free(&b->clocks);
	lbr_array__free(&b->hits);
	*b = (struct lbr_bystanders){};
}

static void set_period(const struct lbr_bystanders *b, u64 period)
{
	lbr_array__for_each(&b->clocks, fd)
		ioctl(*fd, PERF_EVENT_IOC_PERIOD, &period);
}

/* An unknown address counts too: the tracer's trampoline may be newer than our symbols. */
static bool is_in_ftrace(const struct lbr_ksyms *ksyms, u32 frame)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(ksyms, LBR_IMAGE_UPPER_HALF | frame);

	return !sym || strstarts(lbr_ksym__name(sym), "ftrace_");
}

/* The function whose ftrace site called the tracer in this sample, or 0 if it is not a hit. */
static u64 find_traced_func(const struct lbr_ksyms *ksyms, const u32 frames[LBRSNAP_TICK_FRAMES])
{
	for (int i = 1; i < LBRSNAP_TICK_FRAMES && frames[i]; i++) {
		u64 addr = LBR_IMAGE_UPPER_HALF | frames[i];
		const struct lbr_ksym *sym = lbr_ksyms__find(ksyms, addr);
		u64 offset = sym ? addr - sym->addr : 0;

		if ((offset == LBR_CALL_LEN || offset == LBR_ENTRY_LEN) &&
		    is_in_ftrace(ksyms, frames[i - 1]) && !is_in_ftrace(ksyms, frames[i]))
			return sym->addr;
	}
	return 0;
}

static void read_samples(struct lbr_bystanders *b, const struct lbr_bpf *bpf,
			 const struct lbr_ksyms *ksyms)
{
	const struct lbrsnap_ticks *ticks = lbr_bpf__ticks(bpf);
	u32 nr = READ_ONCE(ticks->nr);

	if (nr - b->nr_read > LBRSNAP_TICKS)
		b->nr_read = nr - LBRSNAP_TICKS;
	for (; b->nr_read != nr; b->nr_read++) {
		u64 func = find_traced_func(ksyms, ticks->frames[b->nr_read % LBRSNAP_TICKS]);

		b->nr_samples++;
		if (func)
			lbr_array__push(&b->hits, func);
	}
}

/*
 * True if the tracer costs other processes too much; b->hits then has the functions to stop
 * tracing. Call it several times a second.
 */
bool lbr_bystanders__pay_too_much(struct lbr_bystanders *b, const struct lbr_bpf *bpf,
				  const struct lbr_ksyms *ksyms, u64 now)
{
	bool is_costly;

	if (!b->clocks.nr)
		return false;
	read_samples(b, bpf, ksyms);
	is_costly = b->hits.nr * SAMPLES_PER_HIT > b->nr_samples;
	if (!b->fast_until && is_costly && b->hits.nr >= b->nr_old_hits + HITS_TO_SPEED_UP) {
		b->fast_until = now + FAST_ROUND_NS;
		set_period(b, FAST_NS);
	}
	if (b->fast_until && now >= b->fast_until) {
		/* One round seldom finds every hot function, so sampling stays fast. */
		if (is_costly && b->hits.nr >= MIN_HITS) {
			b->fast_until = now + FAST_ROUND_NS;
			return true;
		}
		b->fast_until = 0;
		b->nr_old_hits = b->hits.nr;
		set_period(b, SLOW_NS);
	}
	/* Forget old samples, or their number would hide a busy process that starts now. */
	if (!b->fast_until && !is_costly && b->nr_samples >= HITS_TO_SPEED_UP * SAMPLES_PER_HIT)
		lbr_bystanders__start_over(b, bpf);
	return false;
}

/* Forget the samples so far. */
void lbr_bystanders__start_over(struct lbr_bystanders *b, const struct lbr_bpf *bpf)
{
	b->nr_read = READ_ONCE(lbr_bpf__ticks(bpf)->nr);
	b->nr_samples = 0;
	b->hits.nr = 0;
	b->nr_old_hits = 0;
}
