/* SPDX-License-Identifier: GPL-2.0 */
/* The tokens of C source, before the preprocessor. */
#ifndef __LBRSNAP_TOKENS_H
#define __LBRSNAP_TOKENS_H

#include <stdbool.h>
#include <linux/ctype.h>
#include <linux/types.h>
#include "lbrsnap/util/array.h"

/* Columns count bytes, from 1, as DWARF's do. */
struct lbr_position {
	int	line, column;
};

/* From one character to another. All zero if it is not known. */
struct lbr_span {
	struct lbr_position first, last;
};

struct lbr_token {
	const char		*text;
	struct lbr_position	at;
	u32			len;
	s32			partner;	/* tokens to the matching bracket, or 0 */
	int			section;	/* the line of the #if or #else it is under, or 0 */
};

/* From @first to before @end. */
struct lbr_tokens {
	const struct lbr_token *first, *end;
};

/* The tokens of a file. An empty one is at each end, so token[-1] and token[1] are always valid. */
struct lbr_token_list {
	LBR_ARRAY(struct lbr_token) all;
};

#define lbr_tokens__for_each(tokens, token) \
	for (const struct lbr_token *token = (tokens).first; token < (tokens).end; token++)

int lbr_token_list__init(struct lbr_token_list *list, char *const *lines, size_t nr_lines);

bool lbr_token__is(const struct lbr_token *token, const char *words);
bool lbr_token__has(const struct lbr_token *token, const char *part);
const struct lbr_token *lbr_tokens__find(struct lbr_tokens tokens, const char *words);
const struct lbr_token *lbr_tokens__search(struct lbr_tokens tokens, struct lbr_tokens part);
bool lbr_tokens__equal(struct lbr_tokens a, struct lbr_tokens b);
bool lbr_tokens__unwrap(struct lbr_tokens *tokens, const char *names);
size_t lbr_tokens__format(struct lbr_tokens tokens, char *buf, size_t size);
struct lbr_span lbr_tokens__span(struct lbr_tokens tokens);

static inline bool lbr_token__is_name(const struct lbr_token *token)
{
	return isalpha(*token->text) || *token->text == '_';
}

/* The token after this one, or after its partner if it opens a bracket. */
static inline const struct lbr_token *lbr_token__skip(const struct lbr_token *token)
{
	return token + (token->partner > 0 ? token->partner : 0) + 1;
}

static inline bool lbr_tokens__is_empty(struct lbr_tokens tokens)
{
	return tokens.first >= tokens.end;
}

static inline bool lbr_position__before(struct lbr_position a, struct lbr_position b)
{
	return a.line < b.line || (a.line == b.line && a.column < b.column);
}

#endif /* __LBRSNAP_TOKENS_H */
