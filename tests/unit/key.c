// SPDX-License-Identifier: GPL-2.0
/* A map tells keys apart by their words, whatever their hashes are. */
#include "lbrsnap/util/key.h"
#include "unit.h"

static struct lbr_key *of_strings(struct lbr_key *key, const char *first, const char *second)
{
	lbr_key__reset(key);
	lbr_key__add_string(key, first);
	lbr_key__add_string(key, second);
	key->hash = 1;
	return key;
}

void lbr_unit__keys(void)
{
	static const char *const pairs[][2] = {
		{ "", "" }, { "a", "" }, { "", "a" }, { "12345678", "9" }, { "123456789", "" },
		{ "1234567", "89" }, { "12345678", "" }, { "1234567812345678", "" },
	};
	struct lbr_key key = {};
	struct lbr_keymap map;

	lbr_keymap__init(&map);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		expect(!lbr_keymap__find(&map, of_strings(&key, pairs[i][0], pairs[i][1])));
		expect(!lbr_keymap__set(&map, &key, (void *)pairs[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		expect(lbr_keymap__find(&map, of_strings(&key, pairs[i][0], pairs[i][1])) ==
		       pairs[i]);

	key.is_broken = true;
	expect(!lbr_keymap__find(&map, &key) && lbr_keymap__set(&map, &key, &key));
	lbr_keymap__exit(&map);
	lbr_key__exit(&key);
}
