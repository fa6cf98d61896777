// SPDX-License-Identifier: GPL-2.0
/* A delivered failure gets its own records from below, and the evidence that is about it. */
#include "lbrsnap/util/capture/pending_events.h"
#include "lbrsnap/util/capture/followups.h"
#include "unit.h"

#define TID 7

static void add(struct lbr_pending *below, u32 tid, u64 time, u64 key)
{
	const struct lbrsnap_raw_event raw = { .tid = tid, .time = time, .key = key };

	expect(!lbr_pending__add(below, &raw, sizeof(raw)));
}

static void test_taking(void)
{
	struct lbrsnap_raw_event delivery = {
		.tid = TID, .since = 10, .time = 20, .retval = -EPERM
	};
	struct lbr_pending below = {};

	add(&below, TID + 1, 13, delivery.time);	/* a worker's */
	add(&below, TID, 12, 0);			/* a probed call's */
	add(&below, TID, 9, 0);				/* an earlier system call's */
	add(&below, TID, 14, delivery.time + 1);
	add(&below, TID + 1, 15, 0);
	/* A failure on another CPU, in the same nanosecond. */
	delivery.cpu++;
	delivery.tid += 2;
	expect(!lbr_pending__take(&below, &delivery) && !below.taken.nr);
	delivery.cpu--;
	delivery.tid -= 2;
	expect(!lbr_pending__take(&below, &delivery));
	if (expect(below.taken.nr == 2 && below.waiting.nr == 2))
		expect(below.taken.at[0]->time == 12 && below.taken.at[1]->time == 13);

	/* Records that nothing comes for must not pile up, nor keep out newer ones. */
	for (int i = 0; i < 10000; i++)
		add(&below, TID + 1, 15, 0);
	expect(below.waiting.nr < 5000);
	for (int i = 0; i <= LBR_MAX_BELOW; i++)
		add(&below, TID, 15, delivery.time);
	expect(!lbr_pending__take(&below, &delivery) && below.taken.nr == LBR_MAX_BELOW);

	expect(lbr_pending__rank(&below, &delivery) == 0);
	expect(lbr_pending__rank(&below, &delivery) == 1);
	delivery.since++;
	expect(lbr_pending__rank(&below, &delivery) == 0);
	lbr_pending__exit(&below);
}

static void complain(struct lbr_followups *w, u32 calls, const char *text)
{
	const struct lbrsnap_raw_event raw = {
		.tid = TID, .calls = calls, .request = strlen(text),
	};

	lbr_followups__complaint(w, &raw, text);
}

static void test_evidence(struct lbr_followups *w)
{
	const struct lbr_target target = { .channel = LBR_CHANNEL_RETURN };
	struct lbr_snapshot snap = { .target = &target, .tid = TID, .retval = -ENOENT };
	const struct lbrsnap_raw_event success = { .tid = TID };

	lbr_followups__failure(w, &snap, "/etc/a");
	snap.retval = -EPERM;
	lbr_followups__failure(w, &snap, "/etc/ab");
	expect(w->failures[0].evidence == LBR_EVIDENCE_ASKED && !w->failures[1].evidence);

	complain(w, 1000, "cat: /etc/ab: Operation not permitted\n");
	expect(w->failures[0].evidence == LBR_EVIDENCE_ASKED);
	expect(w->failures[1].evidence == (LBR_EVIDENCE_PATH | LBR_EVIDENCE_ERRNO));
	complain(w, 1, "ENOENTS");
	expect(w->failures[0].evidence == (LBR_EVIDENCE_ASKED | LBR_EVIDENCE_COMPLAINT));

	/* Once the ring has wrapped, the newest failure is still the one that recovered. */
	for (int i = 0; i < LBR_RECENT_FAILURES; i++)
		lbr_followups__failure(w, &snap, NULL);
	lbr_followups__recovery(w, &success, "");
	expect(!w->failures[0].evidence && w->failures[1].evidence == LBR_EVIDENCE_RECOVERED);

	/* The first has left the ring, and a complaint still finds it. */
	complain(w, 1000, "No such file or directory");
	expect(w->older[ENOENT].evidence & LBR_EVIDENCE_ERRNO);
}

void lbr_unit__below(void)
{
	static const char *const command[] = { "cat", "--file=/etc/a", NULL };
	const struct lbr_meta meta = {};
	struct lbr_writer writer = { .header.meta = &meta };
	struct lbr_followups witness = { .writer = &writer, .command = command };
	struct lbr_problem problem;

	test_taking();
	if (expect(!lbr_writer__open(&writer, NULL, &problem)))
		test_evidence(&witness);
	lbr_writer__exit(&writer);
}
