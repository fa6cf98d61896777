// SPDX-License-Identifier: GPL-2.0
/* Text that comes and goes, from the writer to the reader: only what paths ran through stays. */
#include "lbrsnap/util/recording/recording.h"
#include "lbrsnap/util/recording/writer.h"
#include "assemble.h"
#include "unit.h"

#define MODULES 0xffffffffc0000000ULL

FUNCTION(keyed, "js keyed_cold; keyed_site: nop; ret");
FUNCTION(keyed_cold, "nop; ret");
LABEL(keyed_site);

static int feed(const struct perf_event_header *record, void *rec)
{
	struct lbr_problem problem;

	return lbr_recording__feed(rec, record, &problem);
}

static void write_code(struct lbr_writer *w, const char *name, u64 start, const u8 *bytes, u32 size)
{
	lbr_writer__func(w, &(struct lbr_func){
		.start = start, .size = size, .name = (char *)name, .bytes = (u8 *)bytes,
	});
}

/* A static key that is switched back and forth has two versions, however often. */
static void test_patches(struct lbr_writer *w, struct lbr_text *text)
{
	const struct lbr_func *first = lbr_text__find(text, AT(keyed)), *now = NULL;
	size_t before = text->nr_funcs;

	for (int i = 0; i < 1000; i++) {
		lbr_writer__patch(w, AT(keyed_site), i % 2 ? "\x90" : "\xfc", 1);
		now = lbr_text__find(text, AT(keyed));
		if (!expect(now && (now == first) == i % 2))
			return;
		expect(now->bytes[keyed_site - keyed] == (i % 2 ? 0x90 : 0xfc));
	}
	expect(text->nr_funcs == before + 1);
}

static void test_cold_patch(struct lbr_writer *w, struct lbr_text *text)
{
	const struct lbr_cfg *old = lbr_cfg__get(text, lbr_text__find(text, AT(keyed))), *new;

	lbr_writer__patch(w, AT(keyed_cold), "\xfc", 1);
	new = lbr_cfg__get(text, lbr_text__find(text, AT(keyed)));
	expect(old && old->cold && old->cold->bytes[0] == 0x90);
	expect(new && new->cold && new->cold->bytes[0] == 0xfc);

	/* If text poke events were lost, the recorder saves the whole part again. */
	write_code(w, "f.cold", AT(keyed_cold), keyed_cold, keyed_cold_end - keyed_cold);
	new = lbr_cfg__get(text, lbr_text__find(text, AT(keyed)));
	expect(new && new->cold && new->cold->bytes[0] == 0x90);
}

/* Load and unload more code than the reader's limit, each module at an address of its own. */
static void test_modules(struct lbr_writer *w, struct lbr_text *text)
{
	static const u8 code[LBR_MAX_FUNC_BYTES];
	size_t bytes = text->nr_bytes;
	u32 generation = text->generation;

	for (u64 at = 0; at < LBR_MAX_TEXT_BYTES + 2 * sizeof(code); at += sizeof(code)) {
		write_code(w, "in_module", MODULES + at, code, sizeof(code));
		lbr_writer__forget(w, MODULES + at, sizeof(code));
	}
	expect(text->nr_bytes == bytes && text->generation == generation);
}

/* What a look-up says must not depend on whether it was tried before. */
static void test_late_parent(void)
{
	struct lbr_text text = {};
	const struct lbr_func *part = add_code(&text, keyed_cold, "f.cold"), *parent;

	expect(lbr_text__owner(&text, AT(keyed_cold)) == part);
	parent = add_code(&text, keyed, "f");
	expect(lbr_text__owner(&text, AT(keyed_cold)) == parent);
	lbr_text__exit(&text);
}

/* The recorder keeps nothing that is not current. */
static void test_recorder(void)
{
	struct lbr_text text = {};
	const struct lbr_cfg *cfg;

	add_code(&text, keyed_cold, "f.cold");
	expect(lbr_cfg__get(&text, add_code(&text, keyed, "f")));
	expect(!lbr_text__patch(&text, AT(keyed_site), "\xfc", 1));
	expect(lbr_cfg__get(&text, lbr_text__find(&text, AT(keyed))));
	lbr_text__remove(&text, AT(keyed_cold), 1);
	lbr_text__free_retired(&text);
	cfg = lbr_cfg__get(&text, lbr_text__find(&text, AT(keyed)));
	expect(text.nr_funcs == 1 && cfg && !cfg->cold && !lbr_text__find(&text, AT(keyed_cold)));
	lbr_text__exit(&text);
}

void lbr_unit__text(void)
{
	static const struct lbr_meta meta = { .version = LBR_FORMAT_VERSION };
	static const struct lbr_recording_ops ops;
	struct lbr_recording rec = { .ops = &ops };
	struct lbr_writer w = { .header.meta = &meta, .listener = feed, .listener_arg = &rec };
	struct lbr_problem problem;

	if (expect(!lbr_writer__open(&w, NULL, &problem))) {
		write_code(&w, "f", AT(keyed), keyed, keyed_end - keyed);
		write_code(&w, "f.cold", AT(keyed_cold), keyed_cold, keyed_cold_end - keyed_cold);
		test_patches(&w, &rec.text);
		test_cold_patch(&w, &rec.text);
		test_modules(&w, &rec.text);
		expect(!w.err && !rec.damage);

		lbr_writer__patch(&w, AT(keyed_end) - 1, "\x90\x90", 2);
		expect_text(rec.damage, "a patch lies outside the saved code");
	}
	lbr_writer__exit(&w);
	lbr_recording__exit(&rec);
	test_late_parent();
	test_recorder();
}
