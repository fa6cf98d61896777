// SPDX-License-Identifier: GPL-2.0
/* The reader returns what the writer was given, or a prefix of it if the file is cut anywhere. */
#include <errno.h>
#include <unistd.h>
#include "lbrsnap/util/recording/recording.h"
#include "lbrsnap/util/recording/writer.h"
#include "unit.h"

#define TEXT	0xffffffff81000000ULL
#define KEY	77

static const struct lbr_meta meta = {
	.version = LBR_FORMAT_VERSION, .engine = LBR_ENGINE_PROBE, .depth = 16, .text = TEXT,
	.filter = PERF_SAMPLE_BRANCH_COND, .host = "a=b", .release = "6.12", .build_id = "abcd",
};
static const struct lbr_target target = {
	.returns = LBR_RETURNS_LONG, .addr = TEXT, .name = (char *)"f", .syscall = (char *)"bpf",
};
static const struct lbr_func func = {
	.start = TEXT, .size = 3, .name = (char *)"f", .module = (char *)"m",
	.build_id = (char *)"12", .bytes = (u8 *)"\x74\0\xc3", .lines = (char *)"0\t1\ta.c\tx\n",
	.probed = true, .nr_unprobed = 1, .unprobed = (u32[]){ 2 },
};
static const struct lbr_snapshot snapshot = {
	.target = &target, .retval = -EINVAL, .duration = 5, .key = KEY, .cpu = 3, .pid = 10,
	.tid = 11, .flags = LBR_SNAP_FAILED, .wasted = 1, .comm = "fifteen-letters",
	.nr_branches = 2,
	.branches = (struct branch_entry[]){ { .from = 1, .to = 2 }, { .flags.cycles = 3 } },
	.nr_chain = 2, .chain = (u64[]){ TEXT + 8, TEXT + 9 }, .nr_user = 1,
	.user_chain = (u64[]){ 0x400000 }, .args = "x=1", .user_stack = "main\n",
};
static const u64 losses[LBR_LOST__NR] = { 1, 2, 3, 4, 5 };

struct seen {
	u64 snapshots, repeats;
};

#define SAME(field)		(snap->field == snapshot.field)
#define SAME_ARRAY(field, nr)	\
	(SAME(nr) && !memcmp(snap->field, snapshot.field, snap->nr * sizeof(*snap->field)))

static int on_snapshot(struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct seen *seen = rec->arg;

	expect(snap->time == seen->snapshots++);
	expect(SAME(retval) && SAME(duration) && SAME(key) && SAME(flags) && SAME(wasted));
	expect(SAME(cpu) && SAME(pid) && SAME(tid) && SAME(target->addr) && SAME(target->returns));
	expect(SAME_ARRAY(branches, nr_branches));
	expect(SAME_ARRAY(chain, nr_chain) && SAME_ARRAY(user_chain, nr_user));
	expect_text(snap->comm, snapshot.comm);
	expect_text(snap->args, snapshot.args);
	expect_text(snap->user_stack, snapshot.user_stack);
	expect_text(snap->target->syscall, target.syscall);
	return 0;
}

static int on_repeats(struct lbr_recording *rec, const struct lbr_counted *counted)
{
	((struct seen *)rec->arg)->repeats += counted->key == KEY ? counted->count : 0;
	return 0;
}

static const struct lbr_recording_ops ops = { .snapshot = on_snapshot, .counted = on_repeats };

static void write_file(const char *path, int compression, u64 nr)
{
	struct lbr_writer w = { .header = { .meta = &meta, .compression = compression } };
	struct lbr_func gone = { .start = TEXT + 16, .size = 1, .name = (char *)"gone" };
	struct lbr_snapshot snap = snapshot;
	struct lbr_problem problem;

	expect(!lbr_array__push(&w.header.events, strdup("f")));
	if (expect(!lbr_writer__open(&w, path, &problem))) {
		lbr_writer__target(&w, &target);
		lbr_writer__func(&w, &func);
		lbr_writer__func(&w, &gone);
		lbr_writer__forget(&w, gone.start, gone.size);
		for (snap.time = 0; snap.time < nr; snap.time++)
			lbr_writer__snapshot(&w, &snap);
		lbr_writer__counted(&w, &(struct lbr_counted){ .key = KEY, .count = 40 });
		lbr_writer__losses(&w, losses, 0);
		expect(!lbr_writer__finish(&w) && w.nr_stored == nr);
	}
	lbr_writer__exit(&w);
}

static void read_whole(const char *path, u64 nr)
{
	struct seen seen = {};
	struct lbr_recording rec = { .ops = &ops, .arg = &seen, .name = path };
	struct lbr_problem problem;
	const struct lbr_func *got;

	expect(!lbr_recording__read(&rec, false, &problem) && rec.finished && !rec.damage);
	expect(seen.snapshots == nr && seen.repeats == 40);
	expect(!memcmp(&rec.meta, &meta, sizeof(meta)));
	expect(!memcmp(rec.losses, losses, sizeof(losses)));
	expect(!lbr_text__find(&rec.text, TEXT + 16));
	got = lbr_text__find(&rec.text, TEXT);
	if (expect(got && got->size == func.size && got->bytes && got->nr_unprobed == 1)) {
		expect(!memcmp(got->bytes, func.bytes, func.size));
		expect(got->probed && got->unprobed[0] == func.unprobed[0]);
		expect_text(got->module, func.module);
		expect_text(got->build_id, func.build_id);
		expect_text(got->lines, func.lines);
	}
	lbr_recording__exit(&rec);
}

static void read_every_cut(const char *path, u64 nr)
{
	FILE *whole = fopen(path, "r");
	char data[8192];
	size_t size = whole ? fread(data, 1, sizeof(data), whole) : 0;
	u64 most = 0;

	expect(whole && !fclose(whole) && size < sizeof(data));
	for (size_t cut = 1; cut < size; cut++) {
		struct seen seen = {};
		struct lbr_recording rec = { .ops = &ops, .arg = &seen, .name = "cut" };
		FILE *file = fmemopen(data, cut, "r");
		struct lbr_problem problem = {};
		int err;

		if (!expect(file))
			break;
		err = lbr_recording__read_stream(&rec, file, cut, &problem);
		expect(err ? err == -EPROTO && problem.text[0] && !most :
			     rec.damage || (rec.finished && seen.snapshots == nr));
		expect(seen.snapshots >= most);
		most = seen.snapshots;
		lbr_recording__exit(&rec);
		fclose(file);
	}
	expect(most == nr);
}

static void round_trip(int compression, u64 nr, void (*read)(const char *path, u64 nr))
{
	char path[] = "/tmp/lbrsnap-unit-XXXXXX";
	int fd = mkstemp(path);

	if (!expect(fd >= 0))
		return;
	close(fd);
	write_file(path, compression, nr);
	read(path, nr);
	unlink(path);
}

static int on_old_snapshot(struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	((struct seen *)rec->arg)->snapshots++;
	expect(snap->flags == (snapshot.flags | LBR_SNAP_PROBED));
	return 0;
}

static int on_old_repeats(struct lbr_recording *rec, const struct lbr_counted *counted)
{
	expect(counted->pid == snapshot.pid && counted->time == 1);
	expect_text(counted->comm, snapshot.comm);
	return on_repeats(rec, counted);
}

static int feed(const struct perf_event_header *record, void *rec)
{
	struct lbr_problem problem;

	return lbr_recording__feed(rec, record, &problem);
}

/* Format 1: snapshots gain LBR_SNAP_PROBED, and counts the process of their first snapshot. */
static void upgrade_format_1(void)
{
	static const struct lbr_recording_ops old_ops = {
		.snapshot = on_old_snapshot, .counted = on_old_repeats,
	};
	const struct lbr_meta old = { .version = 1, .engine = LBR_ENGINE_PROBE };
	const u64 pair[] = { KEY, 40 };
	u64 record[(sizeof(struct lbr_note) + sizeof(pair)) / sizeof(u64)];
	struct lbr_note *note = (void *)record;
	struct seen seen = {};
	struct lbr_recording rec = { .ops = &old_ops, .arg = &seen };
	struct lbr_writer w = { .header.meta = &old, .listener = feed, .listener_arg = &rec };
	struct lbr_snapshot snap = snapshot;
	struct lbr_problem problem;

	*note = (struct lbr_note){
		.header = { .type = PERF_RECORD_TEXT_POKE, .size = sizeof(record) },
		.magic = LBR_NOTE_MAGIC, .size = sizeof(note->type) + sizeof(pair),
		.type = LBR_NOTE_REPEATS,
	};
	memcpy(note->body, pair, sizeof(pair));
	if (expect(!lbr_writer__open(&w, NULL, &problem))) {
		lbr_writer__target(&w, &target);
		for (snap.time = 1; snap.time <= 2; snap.time++, snap.pid++)
			lbr_writer__snapshot(&w, &snap);
		lbr_writer__record(&w, &note->header);
		expect(!lbr_writer__finish(&w) && rec.finished && !rec.has_words);
	}
	expect(seen.snapshots == 2 && seen.repeats == 40);
	lbr_writer__exit(&w);
	lbr_recording__exit(&rec);
}

void lbr_unit__recording(void)
{
	upgrade_format_1();
	/* Enough to fill the writer's buffer, and to straddle compressed records. */
	round_trip(0, 3000, read_whole);
	round_trip(0, 3, read_every_cut);
#ifdef HAVE_ZSTD_SUPPORT
	round_trip(1, 3000, read_whole);
	round_trip(1, 3, read_every_cut);
#endif
}
