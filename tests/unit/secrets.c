// SPDX-License-Identifier: GPL-2.0
/* Secrets in the words of a command line are masked, and nothing else is. */
#include "lbrsnap/util/secrets.h"
#include "unit.h"

static const struct {
	const char *before, *word, *masked;
} words[] = {
	{ "-o", "user=me,password=hunter2,ro", "user=me,password=<masked>,ro" },
	{ "-o", "pass=a,,b c,ro", "pass=<masked>,ro" },
	{ "-o", "name=admin,secret=AQD+/w==", "name=admin,secret=<masked>" },
	{ "env", "PGPASSWORD=a,b c", "PGPASSWORD=<masked>" },
	{ "curl", "--api-key=a,b", "--api-key=<masked>" },
	{ "--password", "hunter2", "<masked>" },
	{ "--password", "--verbose", "--verbose" },
	{ "--password=x", "file", "file" },
	{ "-c", "mount -o password='a b',ro x; ls", "mount -o password=<masked>,ro x; ls" },
	{ "-c", "login --token  abc def", "login --token  <masked> def" },
	{ "curl", "https://me:p@ss@host:80/a@b", "https://me:<masked>@host:80/a@b" },
	{ "curl", "https://host:80/a@b", "https://host:80/a@b" },
	{ "--filter", "key==1 && key_size=4 && bypass=1", "key==1 && key_size=4 && bypass=1" },
	{ "cat", "/etc/passwd", "/etc/passwd" },
	{ "-o", "password=", "password=" },
	{ "echo", "", "" },
};

void lbr_unit__secrets(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		struct strbuf out = STRBUF_INIT;

		expect(!lbr_secret__mask_word(words[i].word, words[i].before, &out));
		expect_text(out.buf, words[i].masked);
		strbuf_release(&out);
	}
}
