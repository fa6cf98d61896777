// SPDX-License-Identifier: GPL-2.0
/*
 * Reads LBR_NOTE_KEPT: the source lines and values that 'why' has stored for readers without debug
 * files. Here they are only strings by key; util/explain/kept/ parses them.
 */
#include "decode.h"
#include "util/strbuf.h"

/* Notes with the same key are concatenated into one entry. Notes over a limit are ignored. */
int lbr_recording__read_kept(struct lbr_recording *rec, struct cursor *c)
{
	const u64 *key = take(c, 1, sizeof(*key));
	struct strbuf *entry;

	if (!key || c->at == c->end || rec->kept_size + (c->end - c->at) > LBR_MAX_KEPT_BYTES)
		return 0;
	if (!need_map(&rec->kept))
		return -ENOMEM;
	if (!hashmap__find(rec->kept, *key, &entry)) {
		if (hashmap__size(rec->kept) >= LBR_MAX_KEPT)
			return 0;
		entry = malloc(sizeof(*entry));
		if (!entry || hashmap__add(rec->kept, *key, entry)) {
			free(entry);
			return -ENOMEM;
		}
		*entry = (struct strbuf)STRBUF_INIT;
	}
	rec->kept_size += c->end - c->at;
	return strbuf_add(entry, c->at, c->end - c->at);
}

/* Empty if no entry has @key. The strings stay valid until lbr_recording__drop_text(). */
struct lbr_kept_strings lbr_recording__kept(const struct lbr_recording *rec, u64 key)
{
	struct strbuf *entry;

	if (!rec->kept || !hashmap__find(rec->kept, key, &entry))
		return (struct lbr_kept_strings){};
	return (struct lbr_kept_strings){ entry->buf, entry->buf + entry->len };
}

/* NULL after the last string. A strbuf always ends with a 0, so strlen() is safe on any file. */
const char *lbr_kept_strings__next(struct lbr_kept_strings *strings)
{
	const char *string = strings->at;

	if (string >= strings->end)
		return NULL;
	strings->at += strlen(string) + 1;
	return string;
}

void lbr_recording__forget_kept(struct lbr_recording *rec)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!rec->kept)
		return;
	hashmap__for_each_entry(rec->kept, entry, bucket)
		strbuf_release(entry->pvalue);
	free_map(&rec->kept);
}
