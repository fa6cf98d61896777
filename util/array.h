/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that grow at the end, and hash maps keyed by a number or a string. */
#ifndef __LBRSNAP_ARRAY_H
#define __LBRSNAP_ARRAY_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/zalloc.h>
#include "util/hashmap.h"

#define LBR_ARRAY(type) struct { type *at; size_t nr, room; }

static inline void *__lbr_array__add(void **at, size_t *nr, size_t *room, size_t size)
{
	if (*nr == *room) {
		size_t more = *room ? 2 * *room : 8;
		void *grown = reallocarray(*at, more, size);

		if (!grown)
			return NULL;
		*at = grown;
		*room = more;
	}
	return memset((char *)*at + (*nr)++ * size, 0, size);
}

/*
 * Append a zeroed element and return it, or NULL. The array may move, so pointers into it go stale.
 */
#define lbr_array__add(a) \
	((typeof((a)->at))__lbr_array__add((void **)&(a)->at, &(a)->nr, &(a)->room, \
					   sizeof(*(a)->at)))

/* Append @value. Returns 0 or -ENOMEM. */
#define lbr_array__push(a, value) ({			\
	typeof((a)->at) __slot = lbr_array__add(a);	\
							\
	if (__slot)					\
		*__slot = (value);			\
	__slot ? 0 : -ENOMEM;				\
})

/* Give back the spare room of an array that is complete, and will be kept for long. */
#define lbr_array__trim(a) ({								\
	void *__less = (a)->nr ? realloc((a)->at, (a)->nr * sizeof(*(a)->at)) : NULL;	\
											\
	if (__less) {									\
		(a)->at = __less;							\
		(a)->room = (a)->nr;							\
	}										\
})

#define lbr_array__free(a) (zfree(&(a)->at), (a)->nr = (a)->room = 0)

#define lbr_array__for_each(a, pos) \
	for (__auto_type pos = (a)->at; pos && pos < (a)->at + (a)->nr; pos++)

#define lbr_array__sort(a, cmp) \
	((a)->nr ? qsort((a)->at, (a)->nr, sizeof(*(a)->at), cmp) : (void)0)

/* -1, 0 or 1, for qsort(). */
#define lbr_compare(a, b) (((a) > (b)) - ((a) < (b)))

static inline size_t lbr_hash__number(long key, void *ctx __maybe_unused)
{
	return key;
}

static inline bool lbr_hash__same_number(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

/* A map whose keys are numbers or pointers. */
static inline void lbr_hash__init(struct hashmap *map)
{
	hashmap__init(map, lbr_hash__number, lbr_hash__same_number, NULL);
}

/* Empty a map whose values came from malloc(). */
static inline void lbr_hash__free_values(struct hashmap *map)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(map, entry, bucket)
		free(entry->pvalue);
	hashmap__clear(map);
}

static inline size_t lbr_hash__string(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static inline bool lbr_hash__same_string(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

/* A map whose keys are strings, which it does not copy. NULL if there is no memory. */
static inline struct hashmap *lbr_hash__new_strings(void)
{
	struct hashmap *map = malloc(sizeof(*map));

	if (map)
		hashmap__init(map, lbr_hash__string, lbr_hash__same_string, NULL);
	return map;
}

static inline unsigned long lbr_hash__mix(unsigned long hash, unsigned long word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15UL;
	return hash ^ hash >> 29;
}

#endif /* __LBRSNAP_ARRAY_H */
