// SPDX-License-Identifier: GPL-2.0
/* Writes and reads the pieces of data that are saved with a snapshot; see saved.h. */
#include <string.h>
#include <linux/kernel.h>
#include "saved.h"

int lbr_saved__add(struct strbuf *saved, enum lbr_piece_kind kind, u64 addr, const void *data,
		   u32 size)
{
	const struct lbr_piece piece = { .addr = addr, .kind = kind, .size = size };
	const u64 padding = 0;
	int err = strbuf_add(saved, &piece, sizeof(piece));

	if (!err)
		err = strbuf_add(saved, data, size);
	return err ?: strbuf_add(saved, &padding, -size % sizeof(padding));
}

/* The piece after @piece, or the first if that is NULL. Sizes come from the file, so check them. */
static const struct lbr_piece *next(const struct lbr_snapshot *snap, const struct lbr_piece *piece)
{
	size_t at = 0;

	if (piece)
		at = (const u8 *)(piece->data + DIV_ROUND_UP(piece->size, sizeof(u64))) -
		     (const u8 *)snap->saved;
	if (at + sizeof(*piece) > snap->saved_size)
		return NULL;
	piece = snap->saved + at;
	return piece->size <= snap->saved_size - at - sizeof(*piece) ? piece : NULL;
}

const struct lbr_piece *lbr_saved__find(const struct lbr_snapshot *snap, enum lbr_piece_kind kind)
{
	const struct lbr_piece *piece = next(snap, NULL);

	while (piece && piece->kind != kind)
		piece = next(snap, piece);
	return piece;
}

/* Is there any piece from which the values at a check could come? */
bool lbr_saved__has_values(const struct lbr_snapshot *snap)
{
	const struct lbr_piece *piece = next(snap, NULL);

	while (piece && piece->kind >= LBR_PIECE_FIELDS)
		piece = next(snap, piece);
	return piece;
}

int lbr_saved__add_text(struct strbuf *saved, enum lbr_piece_kind kind, u64 addr, const char *text)
{
	return lbr_saved__add(saved, kind, addr, text, strlen(text) + 1);
}

/* The string in the first piece of that kind, or NULL. */
const char *lbr_saved__text(const struct lbr_snapshot *snap, enum lbr_piece_kind kind)
{
	const struct lbr_piece *piece = lbr_saved__find(snap, kind);

	return piece && memchr(piece->data, '\0', piece->size) ? (const char *)piece->data : NULL;
}

/*
 * Copy up to @size bytes of the memory at @addr, from the piece of that kind that has most of them.
 * Returns how many were copied.
 */
u64 lbr_saved__read(const struct lbr_snapshot *snap, enum lbr_piece_kind kind, u64 addr, void *to,
		    u64 size)
{
	u64 most = 0;

	for (const struct lbr_piece *piece = next(snap, NULL); piece; piece = next(snap, piece)) {
		u64 offset = addr - piece->addr;

		if (piece->kind != kind || offset >= piece->size || piece->size - offset <= most)
			continue;
		most = min_t(u64, size, piece->size - offset);
		memcpy(to, (const u8 *)piece->data + offset, most);
	}
	return most;
}

struct lbr_ties lbr_saved__ties(const struct lbr_snapshot *snap)
{
	struct lbr_ties ties = {};

	lbr_saved__read(snap, LBR_PIECE_TIES, 0, &ties, sizeof(ties));
	return ties;
}
