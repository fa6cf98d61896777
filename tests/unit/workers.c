// SPDX-License-Identifier: GPL-2.0
/* A worker's verdict is the one that the reader would have found, on the text as it was then. */
#include <errno.h>
#include <unistd.h>
#include "lbrsnap/util/explain/workers.h"
#include "lbrsnap/util/recording/writer.h"
#include "assemble.h"
#include "unit.h"

#define NR_FORKS	11
#define FORK_LEN	6
/* More than workers may be ahead of the reader. */
#define NR_SNAPSHOTS	(1 << NR_FORKS)

/* Each fork may skip two nops, so that one failure has many distinct branch stacks. */
FUNCTION(forking,
	"		.rept 11; test %edi, %edi; js 1f; nop; nop; 1: ; .endr\n"
	"		test %esi, %esi\n"
	"forks_check:	jns 2f\n"
	"		mov $-22, %eax; ret\n"
	"2:		xor %eax, %eax; ret");
LABEL(forks_check);

struct test_reader {
	const char		*path;
	struct lbr_selection	selection;
	struct lbr_workers	*workers;
	u32			nr_taken;
	u64			stop_at;
};

static void write_snapshot(struct lbr_writer *w, const struct lbr_target *target, u32 forks)
{
	struct branch_entry branches[NR_FORKS] = {};
	struct lbr_snapshot snap = {
		.target = target, .retval = -EINVAL, .flags = LBR_SNAP_FAILED | LBR_SNAP_WHOLE,
		.branches = branches,
	};

	for (int i = NR_FORKS - 1; i >= 0; i--) {
		u64 fork = AT(forking) + (u64)i * FORK_LEN;

		if (forks & 1 << i) {
			branches[snap.nr_branches].from = fork + 2;
			branches[snap.nr_branches++].to = fork + FORK_LEN;
		}
	}
	lbr_writer__snapshot(w, &snap);
}

static void write_snapshots(const char *path)
{
	static const struct lbr_meta meta = {
		.version = LBR_FORMAT_VERSION, .engine = LBR_ENGINE_LBR, .depth = 32,
		.filter = PERF_SAMPLE_BRANCH_COND,
	};
	const struct lbr_target target = {
		.hook = LBR_HOOK_EXIT, .returns = LBR_RETURNS_LONG, .addr = AT(forking),
		.name = (char *)"f",
	};
	struct lbr_writer w = { .header.meta = &meta };
	struct lbr_problem problem;

	expect(!lbr_array__push(&w.header.events, strdup("f")));
	if (expect(!lbr_writer__open(&w, path, &problem))) {
		lbr_writer__target(&w, &target);
		lbr_writer__func(&w, &(struct lbr_func){
			.start = AT(forking), .size = forking_end - forking, .name = "f",
			.bytes = (u8 *)forking,
		});
		for (u32 forks = 0; forks < NR_SNAPSHOTS; forks++) {
			/* Two nops become one instruction and back, which moves every index. */
			if (forks % 16 == 0)
				lbr_writer__patch(&w, AT(forking) + 4, forks % 32 ? "\x90" : "\x66", 1);
			write_snapshot(&w, &target, forks);
		}
		expect(!lbr_writer__finish(&w));
	}
	lbr_writer__exit(&w);
}

static void expect_same(const struct lbr_verdict *taken, const struct lbr_verdict *own)
{
	const struct lbr_site *check = &taken->headline;

	if (!expect(lbr_verdict__kind(taken) == LBR_EXACT && lbr_verdict__kind(own) == LBR_EXACT) ||
	    !expect(check->cfg == own->headline.cfg && taken->path.steps.nr == own->path.steps.nr))
		return;
	expect(check->cfg->insns[check->idx].addr == AT(forks_check));
	for (size_t i = 0; i < own->path.steps.nr; i++) {
		const struct lbr_step *a = &taken->path.steps.at[i], *b = &own->path.steps.at[i];

		expect(a->cfg == b->cfg && a->idx == b->idx && a->taken == b->taken);
	}
}

static int on_snapshot(struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct test_reader *r = rec->arg;
	struct lbr_error_chain chain, own_chain;
	struct lbr_verdict verdict, own;

	/* Workers must not depend on the file's name. */
	if (!rec->nr_samples) {
		unlink(r->path);
		r->workers = lbr_workers__start(rec, &r->selection, 2);
	}
	if (!expect(r->workers) || rec->nr_samples == r->stop_at)
		return 1;
	/* Give them time to get ahead, however busy the machine is. */
	if (!r->nr_taken)
		usleep(20000);
	/* As if the memo knew the snapshot. */
	if (rec->nr_samples % 5 == 0 || !lbr_workers__take(r->workers, snap, &chain, &verdict))
		return 0;

	r->nr_taken++;
	expect(chain.evidence == snap && chain.origin == snap);
	expect(!lbr_error_chain__find(&own_chain, &own, rec, snap));
	expect_same(&verdict, &own);
	lbr_verdict__exit(&own);
	lbr_error_chain__exit(&own_chain);
	lbr_verdict__exit(&verdict);
	lbr_error_chain__exit(&chain);
	return 0;
}

static void read_with_workers(u64 stop_at)
{
	static const struct lbr_recording_ops ops = { .snapshot = on_snapshot };
	char dir[] = "/tmp/lbrsnap-unit.XXXXXX", path[sizeof(dir) + 16];
	struct test_reader r = { .path = path, .stop_at = stop_at };
	struct lbr_recording rec = { .ops = &ops, .arg = &r, .name = path };
	struct lbr_problem problem;

	if (!expect(mkdtemp(dir)))
		return;
	scnprintf(path, sizeof(path), "%s/perf.data", dir);
	write_snapshots(path);
	expect(!lbr_recording__read(&rec, false, &problem) && !rec.damage);
	lbr_workers__stop(r.workers);
	expect(r.nr_taken && rec.nr_samples == min_t(u64, stop_at + 1, NR_SNAPSHOTS));
	lbr_recording__exit(&rec);
	expect(!rmdir(dir));
}

void lbr_unit__workers(void)
{
	read_with_workers(NR_SNAPSHOTS);
	/* The user quits while workers are ahead. */
	read_with_workers(200);
}
