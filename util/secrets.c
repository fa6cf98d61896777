// SPDX-License-Identifier: GPL-2.0
/*
 * Masks passwords and keys before they are stored. A secret is known by the name before it, in
 * any of these forms:
 *
 *	user=me,password=VALUE,ro	a list of options; two commas stand for one
 *	--password VALUE		a command line, also within the string of "sh -c"
 *	PGPASSWORD=VALUE
 *	scheme://me:VALUE@host
 *
 * Where it is not clear how far a value goes, more is masked and not less.
 */
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "secrets.h"
#include "util/string2.h"

/* Does the name of this option or variable suggest that its value is secret? */
bool lbr_secret__is_name(const char *name, size_t len)
{
	static const char *const patterns[] = {
		"pass", "*[_.-]pass", "*passw*", "*passphrase*", "pwd", "*[_.-]pwd", "*secret*",
		"*token", "key", "*[_.-]key", "*apikey", "*psk",
	};
	char copy[64];

	/* Of a long name, the end tells more. */
	if (len >= sizeof(copy)) {
		name += len - (sizeof(copy) - 1);
		len = sizeof(copy) - 1;
	}
	scnprintf(copy, sizeof(copy), "%.*s", (int)len, name);
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (strglobmatch_nocase(copy, patterns[i]))
			return true;
	}
	return false;
}

static bool is_in_name(char c)
{
	return isalnum(c) || c == '_' || c == '.' || c == '-';
}

/*
 * Where the value ends that begins at @at, for the name at @name. A comma ends it in a list such as
 * "user=me,password=x", but not after --option= or VARIABLE=. A space ends it only if @text holds
 * several words, as the string of "sh -c" does.
 */
static size_t end_of_value(const char *text, size_t len, size_t name, size_t at)
{
	bool is_in_list = text[name] != '-' && !isupper(text[name]);
	bool is_in_phrase = memchr(text, ' ', at);
	char quote = '\0';

	for (; at < len && text[at]; at++) {
		char c = text[at];

		if (quote)
			quote = c == quote ? '\0' : quote;
		else if (c == '"' || c == '\'')
			quote = c;
		else if (c == '\\' || (c == ',' && at + 1 < len && text[at + 1] == ','))
			at++;
		else if ((c == ',' && is_in_list) || (isspace(c) && is_in_phrase))
			break;
	}
	return min(at, len);
}

/* @at follows a URL's "://". Returns where its password begins, or 0. */
static size_t find_in_url(const char *text, size_t len, size_t at, size_t *end)
{
	size_t start = 0;

	for (*end = 0; at < len && text[at] != '/' && !isspace(text[at]); at++) {
		if (text[at] == ':' && !start)
			start = at + 1;
		if (text[at] == '@' && start)
			*end = at;
	}
	return *end ? start : 0;
}

/* Where the first secret in @text begins, or @len. It goes up to *@end. */
size_t lbr_secret__find(const char *text, size_t len, size_t *end)
{
	for (size_t name = 0, at; name < len; name = at + 1) {
		size_t start = 0;

		for (at = name; at < len && is_in_name(text[at]);)
			at++;
		if (at + 1 >= len)
			break;
		if (len - at > strlen("://") && strstarts(text + at, "://"))
			start = find_in_url(text, len, at + strlen("://"), end);
		if (start)
			return start;
		/* "key==1" is a comparison. */
		if ((text[at] == '=' && text[at + 1] != '=') ||
		    (text[at] == ' ' && text[name] == '-'))
			start = at + 1;
		if (!start || !lbr_secret__is_name(text + name, at - name))
			continue;
		while (start < len && text[at] == ' ' && text[start] == ' ')
			start++;
		*end = end_of_value(text, len, name, start);
		if (*end > start)
			return start;
	}
	*end = len;
	return len;
}

/* Add @text to @out, with each secret masked. */
int lbr_secret__mask(const char *text, size_t len, struct strbuf *out)
{
	int err = strbuf_add(out, "", 0);

	while (!err && len) {
		size_t end, start = lbr_secret__find(text, len, &end);

		err = strbuf_add(out, text, start);
		if (!err && start < len)
			err = strbuf_addstr(out, LBR_MASK);
		text += end;
		len -= end;
	}
	return err;
}

/* As lbr_secret__mask(), for a word of a command line that follows the word @before. */
int lbr_secret__mask_word(const char *word, const char *before, struct strbuf *out)
{
	if (*before == '-' && *word != '-' && !strchr(before, '=') &&
	    lbr_secret__is_name(before, strlen(before)))
		return strbuf_addstr(out, LBR_MASK);
	return lbr_secret__mask(word, strlen(word), out);
}
