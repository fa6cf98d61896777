// SPDX-License-Identifier: GPL-2.0
/* Hash maps whose keys are sequences of 64-bit words. */
#include <linux/kernel.h>
#include "key.h"

struct stored_key {
	struct lbr_key	key;
	u64		words[];
};

/* The length comes first, so that no two lists of strings make the same key. NULL is as "". */
void lbr_key__add_string(struct lbr_key *key, const char *text)
{
	size_t len = text ? strlen(text) : 0;

	lbr_key__add(key, len);
	for (size_t at = 0; at < len; at += sizeof(u64)) {
		u64 word = 0;

		memcpy(&word, text + at, min(len - at, sizeof(word)));
		lbr_key__add(key, word);
	}
}

void lbr_key__exit(struct lbr_key *key)
{
	lbr_array__free(&key->words);
}

static size_t hash_key(long key, void *ctx __maybe_unused)
{
	return ((const struct lbr_key *)key)->hash;
}

static bool is_same_key(long a, long b, void *ctx __maybe_unused)
{
	const struct lbr_key *x = (const void *)a, *y = (const void *)b;

	return x->hash == y->hash && x->words.nr == y->words.nr &&
	       !memcmp(x->words.at, y->words.at, x->words.nr * sizeof(u64));
}

void lbr_keymap__init(struct lbr_keymap *map)
{
	hashmap__init(&map->map, hash_key, is_same_key, NULL);
	map->nr_words = 0;
}

/* The value for @key, or NULL. */
void *lbr_keymap__find(const struct lbr_keymap *map, const struct lbr_key *key)
{
	void *value = NULL;

	if (!key->is_broken)
		hashmap__find(&map->map, key, &value);
	return value;
}

/* Add or replace the value for @key. Returns 0 or -ENOMEM. */
int lbr_keymap__set(struct lbr_keymap *map, const struct lbr_key *key, void *value)
{
	size_t size = key->words.nr * sizeof(u64);
	struct stored_key *copy = key->is_broken ? NULL : malloc(sizeof(*copy) + size);
	struct stored_key *replaced = NULL;

	if (!copy)
		return -ENOMEM;
	copy->key = *key;
	copy->key.words.at = memcpy(copy->words, key->words.at, size);
	if (hashmap__set(&map->map, copy, value, &replaced, NULL)) {
		free(copy);
		return -ENOMEM;
	}
	if (!replaced)
		map->nr_words += key->words.nr;
	free(replaced);
	return 0;
}

/* Free the keys, but not the values. The map can then be used again. */
void lbr_keymap__exit(struct lbr_keymap *map)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&map->map), entry, bucket)
		free((void *)entry->pkey);
	hashmap__clear(&map->map);
	map->nr_words = 0;
}
