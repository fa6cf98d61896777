/* SPDX-License-Identifier: GPL-2.0 */
/* Internal to the reader: a bounds-checked cursor, and the decoders of each kind of note. */
#ifndef __LBRSNAP_DECODE_H
#define __LBRSNAP_DECODE_H

#include <errno.h>
#include <string.h>
#include "recording.h"

/* A position in a record. After one take() past the end, every later one returns NULL too. */
struct cursor {
	const u8 *at, *end;
};

static inline const void *take(struct cursor *c, u64 nr, size_t size)
{
	const void *start = c->at;

	if (!c->at || nr > (u64)(c->end - c->at) / size) {
		c->at = NULL;
		return NULL;
	}
	c->at += nr * size;
	return start;
}

static inline const char *take_string(struct cursor *c)
{
	return c->at ? take(c, strnlen((const char *)c->at, c->end - c->at) + 1, 1) : NULL;
}

/* Stops the reading. @what is shown to the user after "Partial result". */
static inline int damaged(struct lbr_recording *rec, const char *what)
{
	rec->damage = what;
	return -EBADMSG;
}

/* A recording's maps are allocated on first use. False if there is no memory. */
static inline bool need_map(struct hashmap **map)
{
	if (!*map) {
		*map = malloc(sizeof(**map));
		if (*map)
			lbr_hash__init(*map);
	}
	return *map;
}

/* Frees *@map, which may be NULL, and its values. */
static inline void free_map(struct hashmap **map)
{
	if (*map)
		lbr_hash__free_values(*map);
	zfree(map);
}

/* In kept.c */
int lbr_recording__read_kept(struct lbr_recording *rec, struct cursor *c);
void lbr_recording__forget_kept(struct lbr_recording *rec);

/* In recording.c */
int lbr_recording__feed_ahead(struct lbr_recording *rec, const struct perf_event_header *record);

/* In suppressed.c */
int lbr_recording__restore_messages(struct lbr_recording *rec);

/* In upgrade.c */
enum lbr_channel lbr_upgrade__channel(enum lbr_hook hook);
int lbr_upgrade__snapshot(struct lbr_recording *rec, struct lbr_snapshot *snap);
struct lbr_counted lbr_upgrade__repeats(const struct lbr_recording *rec, u64 key, u64 count);

/* In sample.c. All but the last two decode a note that belongs to the next sample. */
int lbr_recording__read_below(struct lbr_recording *rec, struct cursor *c);
int lbr_recording__read_calls(struct lbr_recording *rec, struct cursor *c);
int lbr_recording__read_detail(struct lbr_recording *rec, struct cursor *c);
int lbr_recording__read_saved(struct lbr_recording *rec, const struct cursor *c);
int lbr_recording__read_sample(struct lbr_recording *rec, const struct perf_event_header *record);
void lbr_recording__forget_notes(struct lbr_recording *rec);

#endif /* __LBRSNAP_DECODE_H */
