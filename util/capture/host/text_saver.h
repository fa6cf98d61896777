/* SPDX-License-Identifier: GPL-2.0 */
/* Puts into a recording the live text that its snapshots need, and keeps that text current. */
#ifndef __LBRSNAP_TEXT_SAVER_H
#define __LBRSNAP_TEXT_SAVER_H

#include "lbrsnap/util/recording/writer.h"
#include "ksyms.h"
#include "replaced.h"
#include "specials.h"
#include "traced_set.h"
#include "util/event.h"

/* A patch to kernel text, with the bytes that it overwrote. */
struct lbr_poke {
	u64	addr;
	u8	len;
	u8	old[16];
};

struct lbr_text_saver {
	struct lbr_ksyms	*ksyms;
	const struct lbr_kmem	*kmem;
	struct lbr_specials	specials;
	struct lbr_writer	*writer;
	struct lbr_replacements	replacements;
	struct hashmap		hooks;		/* enum lbr_hook_state, by function */
	struct lbr_traced_set	traced;

	struct lbr_text		text;		/* what the recording has */
	struct hashmap		expanded;	/* by function: how deep its callees were saved */
	struct hashmap		breakpoints;	/* by address: the byte under a kprobe */
	size_t			allowance;	/* bytes that callees may still take */
	size_t			nr_saved;	/* bytes of code saved so far */
	/*
	 * Patches that are newer than the snapshots now being written. The first @nr_early_done
	 * entries are unused.
	 */
	LBR_ARRAY(struct lbr_poke) early;
	size_t			nr_early_done;
	int			err;
};

void lbr_text_saver__init(struct lbr_text_saver *s, struct lbr_ksyms *ksyms,
			  const struct lbr_kmem *kmem, struct lbr_btfs *btfs,
			  struct lbr_writer *writer);
void lbr_text_saver__exit(struct lbr_text_saver *s);
struct lbr_func *lbr_text_saver__func(struct lbr_text_saver *s, u64 addr);
void lbr_text_saver__name(struct lbr_text_saver *s, u64 addr);
void lbr_text_saver__publish(struct lbr_text_saver *s, struct lbr_func *func);
void lbr_text_saver__program(struct lbr_text_saver *s, u64 addr, u32 size, const char *name,
			     const char *lines);
void lbr_text_saver__snapshot(struct lbr_text_saver *s, const struct lbr_snapshot *snap);
void lbr_text_saver__pending(struct lbr_text_saver *s, const struct lbr_snapshot *snap);
void lbr_text_saver__follow_replacements(struct lbr_text_saver *s);
void lbr_text_saver__follow_tracer(struct lbr_text_saver *s);
void lbr_text_saver__forget(struct lbr_text_saver *s, u64 start, u64 size);
void lbr_text_saver__forget_freed(struct lbr_text_saver *s);
void lbr_text_saver__forget_module(struct lbr_text_saver *s, const char *name);
void lbr_text_saver__start_over(struct lbr_text_saver *s, bool keep);
void lbr_text_saver__refresh(struct lbr_text_saver *s);
void lbr_text_saver__poke_seen(struct lbr_text_saver *s,
			       const struct perf_record_text_poke_event *poke);
void lbr_text_saver__poke_due(struct lbr_text_saver *s,
			      const struct perf_record_text_poke_event *poke);

#endif /* __LBRSNAP_TEXT_SAVER_H */
