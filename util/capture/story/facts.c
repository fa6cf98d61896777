// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/capture/target/args.h"
#include "facts.h"
#include "util/units.h"

void lbr_facts__reset(struct lbr_facts *facts)
{
	facts->text.len = 0;
	facts->reason.len = 0;
	facts->ties = (struct lbr_ties){};
	facts->err = 0;
}

/* Append to the text. End each sentence with a newline. An error is kept in @facts->err. */
void lbr_facts__add(struct lbr_facts *facts, const char *fmt, ...)
{
	char text[256];
	va_list args;

	va_start(args, fmt);
	vscnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	facts->err = facts->err ?: strbuf_addstr(&facts->text, text);
}

/* Append a name, with newlines escaped: a process chooses its own name, and could forge a fact. */
void lbr_facts__add_name(struct lbr_facts *facts, const char *name, size_t size)
{
	for (size_t i = 0; i < size && name[i]; i++) {
		if (name[i] == '\n')
			lbr_facts__add(facts, "\\n");
		else
			lbr_facts__add(facts, "%c", name[i]);
	}
}

/* Append a size, such as "8388608 bytes (8M)". */
void lbr_facts__add_size(struct lbr_facts *facts, u64 bytes)
{
	char rounded[32];

	unit_number__scnprintf(rounded, sizeof(rounded), bytes);
	lbr_facts__add(facts, "%llu bytes", (unsigned long long)bytes);
	if (bytes >= 1024)
		lbr_facts__add(facts, " (%s)", rounded);
}

void lbr_facts__add_process(struct lbr_facts *facts, const struct lbrsnap_process *process)
{
	lbr_facts__add_name(facts, process->comm, sizeof(process->comm));
	if (process->pid == (u32)-1)
		lbr_facts__add(facts, " (in another PID namespace)");
	else
		lbr_facts__add(facts, " (pid %u)", process->pid);
}

void lbr_facts__add_path(struct lbr_facts *facts, const struct lbrsnap_path *path)
{
	facts->err = facts->err ?: lbr_args__print_path(path, &facts->text);
}

/* Append @path, or "a file" if it is unknown or --no-args hides it. */
void lbr_facts__add_file(struct lbr_facts *facts, const struct lbrsnap_path *path)
{
	if (facts->hides_paths || (!path->nr_names && !path->reaches_root))
		lbr_facts__add(facts, "a file");
	else
		lbr_facts__add_path(facts, path);
}

/* Move the text so far to @facts->reason. It is a clause, such as "the mount /m is read-only". */
void lbr_facts__end_reason(struct lbr_facts *facts)
{
	facts->err = facts->err ?: strbuf_add(&facts->reason, facts->text.buf, facts->text.len);
	facts->text.len = 0;
}

/* Append @facts to the pieces in @saved. Returns 0, or the first error in making them. */
int lbr_facts__save(const struct lbr_facts *facts, struct strbuf *saved)
{
	int err = facts->err;

	if (!err && facts->text.len)
		err = lbr_saved__add_text(saved, LBR_PIECE_FACTS, 0, facts->text.buf);
	if (!err && facts->reason.len)
		err = lbr_saved__add_text(saved, LBR_PIECE_REASON, 0, facts->reason.buf);
	if (!err && memchr_inv(&facts->ties, 0, sizeof(facts->ties)))
		err = lbr_saved__add(saved, LBR_PIECE_TIES, 0, &facts->ties, sizeof(facts->ties));
	return err;
}
