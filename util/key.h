/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hash maps whose keys are sequences of 64-bit words. Keys are compared in full, so a hash
 * collision cannot mix up two paths or causes.
 */
#ifndef __LBRSNAP_KEY_H
#define __LBRSNAP_KEY_H

#include <linux/types.h>
#include "array.h"

struct lbr_key {
	LBR_ARRAY(u64)	words;
	u64		hash;		/* of the words so far */
	bool		is_broken;	/* memory ran out: lookups miss, and inserts fail */
};

static inline void lbr_key__add(struct lbr_key *key, u64 word)
{
	key->is_broken |= lbr_array__push(&key->words, word);
	key->hash = lbr_hash__mix(key->hash + 1, word);
}

/* Begin another key in the same memory. */
static inline void lbr_key__reset(struct lbr_key *key)
{
	key->words.nr = 0;
	key->hash = 0;
	key->is_broken = false;
}

void lbr_key__add_string(struct lbr_key *key, const char *text);
void lbr_key__exit(struct lbr_key *key);

/* A map keeps its own copy of each key. */
struct lbr_keymap {
	struct hashmap	map;
	size_t		nr_words;	/* in all its keys */
};

void lbr_keymap__init(struct lbr_keymap *map);
void *lbr_keymap__find(const struct lbr_keymap *map, const struct lbr_key *key);
int lbr_keymap__set(struct lbr_keymap *map, const struct lbr_key *key, void *value);
void lbr_keymap__exit(struct lbr_keymap *map);

/* For a map whose values are numbers from 0 up. Returns -1 if @key is not there. */
static inline long lbr_keymap__number(const struct lbr_keymap *map, const struct lbr_key *key)
{
	void *value = lbr_keymap__find(map, key);

	return (long)value - 1;
}

static inline int lbr_keymap__set_number(struct lbr_keymap *map, const struct lbr_key *key,
					 long number)
{
	return lbr_keymap__set(map, key, (void *)(number + 1));
}

#endif /* __LBRSNAP_KEY_H */
