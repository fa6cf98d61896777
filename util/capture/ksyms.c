// SPDX-License-Identifier: GPL-2.0
/*
 * perf's machine would read /proc/kallsyms three times and keep ten times the
 * memory, and that file is most of what starting up costs. Even kallsyms__parse(),
 * which goes a character at a time, would add a sixth.
 */
#include <errno.h>
#include <stdio.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>
#include "host.h"
#include "ksyms.h"
#include "util/symbol.h"

#define ADDRESS_LEN	16
#define TYPE_AT		(ADDRESS_LEN + 1)
#define NAME_AT		(TYPE_AT + 2)
#define PAGE		4096
#define MAX_FUNC_SIZE	(1 << 20)
#define BOUNDARY	'-'	/* as a type: it only ends the function before */

struct loader {
	struct lbr_ksyms	*ksyms;
	u16			module;		/* of the symbol before */
	bool			past_text;
};

static int add_module(void *arg, const char *name, u64 start, u64 size)
{
	struct lbr_ksyms *ksyms = arg;
	struct lbr_module *module = lbr_array__add(&ksyms->modules);
	struct build_id id = {};
	char path[PATH_MAX];

	if (!module)
		return -ENOMEM;
	/* The name comes in brackets. */
	scnprintf(module->name, sizeof(module->name), "%.*s", (int)strlen(name) - 2, name + 1);
	module->start = start;
	module->size = size;
	scnprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module->name);
	if (!sysfs__read_build_id(path, &id))
		build_id__sprintf(&id, module->build_id);
	return 0;
}

int lbr_ksyms__read_modules(struct lbr_ksyms *ksyms)
{
	return modules__parse("/proc/modules", ksyms, add_module) == -ENOMEM ? -ENOMEM : 0;
}

static bool has_tag(const struct lbr_module *module, const char *tag)
{
	const char *name = tag + strlen("\t[");

	return strstarts(name, module->name) && name[strlen(module->name)] == ']';
}

/* A module's symbols come together, so @guess nearly always saves the search. */
static u16 module_number(const struct lbr_ksyms *ksyms, const char *tag, u16 guess)
{
	if (guess && has_tag(&ksyms->modules.at[guess - 1], tag))
		return guess;
	for (size_t i = 0; i < ksyms->modules.nr; i++) {
		if (has_tag(&ksyms->modules.at[i], tag))
			return i + 1;
	}
	return 0;
}

static int add_name(struct lbr_ksyms *ksyms, struct lbr_ksym *sym, const char *name, size_t len)
{
	sym->name = ksyms->names.len;
	return strbuf_add(&ksyms->names, name, len) ?: strbuf_addch(&ksyms->names, '\0');
}

static void note_landmark(struct loader *l, const char *name, struct lbr_ksym *sym)
{
	if (!strcmp(name, "_text") || (!l->ksyms->text && !strcmp(name, "_stext")))
		l->ksyms->text = sym->addr;
	if (!strcmp(name, "_etext")) {
		l->ksyms->text_end = sym->addr;
		l->past_text = true;
		sym->type = BOUNDARY;
	}
}

/* "ADDRESS TYPE NAME", and perhaps a tab and "[MODULE]". */
static int add_line(struct loader *l, char *line, size_t len)
{
	char *name = line + NAME_AT, *tag;
	struct lbr_ksym sym = {};

	if (len <= NAME_AT || !kallsyms__is_function(line[TYPE_AT]))
		return 0;
	line[len - 1] = '\0';
	tag = line[len - 2] == ']' ? strchr(name, '\t') : NULL;
	if (l->past_text && !tag)
		return 0;
	for (int i = 0; i < ADDRESS_LEN; i++)
		sym.addr = sym.addr << 4 | (line[i] <= '9' ? line[i] - '0' : line[i] - 'a' + 10);
	sym.type = line[TYPE_AT];
	sym.module = tag ? module_number(l->ksyms, tag, l->module) : 0;
	l->module = sym.module;
	if (name[0] == '_' && name[1] != '_')
		note_landmark(l, name, &sym);
	if (name[0] == '_' && (strstarts(name, "__pfx_") || strstarts(name, "__cfi_")))
		sym.type = BOUNDARY;
	else if (add_name(l->ksyms, &sym, name, (tag ?: line + len - 1) - name))
		return -ENOMEM;
	return lbr_array__push(&l->ksyms->all, sym);
}

static int read_kallsyms(struct lbr_ksyms *ksyms)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	struct loader l = { .ksyms = ksyms };
	int err = file ? 0 : -errno;
	char *line = NULL, buffer[BUFSIZ];
	size_t room;
	ssize_t len;

	/* Or it would be read 1 KiB at a time. */
	if (file)
		setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	while (!err && (len = getline(&line, &room, file)) > 0)
		err = add_line(&l, line, len);
	if (file)
		fclose(file);
	free(line);
	return err;
}

static int compare_symbols(const void *a, const void *b)
{
	return lbr_compare(((const struct lbr_ksym *)a)->addr, ((const struct lbr_ksym *)b)->addr);
}

/* Of several names for one address, which one a reader expects. */
static int merit(const struct lbr_ksyms *ksyms, const struct lbr_ksym *sym)
{
	const char *name = lbr_ksyms__name(ksyms, sym);

	if (sym->type == BOUNDARY || strstr(name, "_text_") || strstr(name, "_thunk_array"))
		return -1;
	return strstarts(name, "__x64_sys_") ? 100 : 50 - (int)strspn(name, "_");
}

/* A function reaches to the next symbol. Put the best of its names first, and drop boundaries. */
static void set_sizes(struct lbr_ksyms *ksyms)
{
	struct lbr_ksym *all = ksyms->all.at, *end = all + ksyms->all.nr, *kept = all, *next;

	for (struct lbr_ksym *first = all; first < end; first = next) {
		u64 size = PAGE - first->addr % PAGE;

		for (next = first + 1; next < end && next->addr == first->addr; next++) {
			struct lbr_ksym other = *next;

			if (merit(ksyms, next) > merit(ksyms, first)) {
				*next = *first;
				*first = other;
			}
		}
		if (next < end && next->module == first->module &&
		    next->addr - first->addr < MAX_FUNC_SIZE)
			size = next->addr - first->addr;
		else if (next < end)
			size = min(size + PAGE, next->addr - first->addr);
		first->size = size;
		for (; first < next; first++) {
			if (first->type != BOUNDARY)
				*kept++ = *first;
		}
	}
	ksyms->all.nr = kept - all;
}

/*
 * Call lbr_ksyms__exit() in any case. This reads the modules' symbols too: to do
 * that at the first snapshot that names one would stall the recorder in a burst.
 */
int lbr_ksyms__load(struct lbr_ksyms *ksyms, struct lbr_problem *problem)
{
	size_t sorted = 1;
	int err;

	*ksyms = (struct lbr_ksyms){};
	err = strbuf_init(&ksyms->names, 1 << 20) ?: strbuf_addch(&ksyms->names, '\0') ?:
	      lbr_ksyms__read_modules(ksyms) ?: read_kallsyms(ksyms);
	if (err == -ENOMEM)
		return err;
	if (err < 0 || !ksyms->text)
		return lbr_host__why_no_addresses(problem);

	/* Only what follows the kernel's own symbols is out of order. */
	while (sorted < ksyms->all.nr && ksyms->all.at[sorted].addr <= ksyms->text_end &&
	       ksyms->all.at[sorted].addr >= ksyms->all.at[sorted - 1].addr)
		sorted++;
	qsort(ksyms->all.at + sorted, ksyms->all.nr - sorted, sizeof(*ksyms->all.at),
	      compare_symbols);
	set_sizes(ksyms);
	return 0;
}

void lbr_ksyms__exit(struct lbr_ksyms *ksyms)
{
	lbr_array__free(&ksyms->all);
	lbr_array__free(&ksyms->modules);
	strbuf_release(&ksyms->names);
}

/* How many symbols start at or before @addr. */
static size_t count_up_to(const struct lbr_ksyms *ksyms, u64 addr)
{
	size_t low = 0, high = ksyms->all.nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (ksyms->all.at[middle].addr <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Code that the kernel has just made. It replaces what was there. Symbols move. */
int lbr_ksyms__insert(struct lbr_ksyms *ksyms, u64 addr, u32 size, const char *name)
{
	size_t first = count_up_to(ksyms, addr - 1), end = count_up_to(ksyms, addr + size - 1);
	struct lbr_ksym sym = { .addr = addr, .size = size, .type = LBR_KSYM_GENERATED };
	struct lbr_ksym *before = lbr_ksyms__find(ksyms, addr);

	if (before && before->addr < addr)
		before->size = addr - before->addr;
	if (add_name(ksyms, &sym, name, strlen(name)) || !lbr_array__add(&ksyms->all))
		return -ENOMEM;
	memmove(ksyms->all.at + first + 1, ksyms->all.at + end,
		(ksyms->all.nr - 1 - end) * sizeof(sym));
	ksyms->all.at[first] = sym;
	ksyms->all.nr -= end - first;
	return 0;
}

static bool holds(const struct lbr_ksym *sym, u64 addr)
{
	return addr - sym->addr < sym->size;
}

struct lbr_ksym *lbr_ksyms__find(const struct lbr_ksyms *ksyms, u64 addr)
{
	u32 *hint = (u32 *)&ksyms->hints[lbr_hash__mix(0, addr) % LBR_KSYM_HINTS];
	size_t nr;

	if (*hint < ksyms->all.nr && holds(&ksyms->all.at[*hint], addr))
		return &ksyms->all.at[*hint];
	nr = count_up_to(ksyms, addr);
	while (nr && !ksyms->all.at[nr - 1].size)
		nr--;
	if (!nr || !holds(&ksyms->all.at[nr - 1], addr))
		return NULL;
	*hint = nr - 1;
	return &ksyms->all.at[*hint];
}

struct lbr_ksym *lbr_ksyms__by_name(const struct lbr_ksyms *ksyms, const char *name)
{
	lbr_array__for_each(&ksyms->all, sym) {
		if (!strcmp(lbr_ksyms__name(ksyms, sym), name))
			return sym;
	}
	return NULL;
}

enum lbr_role lbr_ksyms__role(const struct lbr_ksyms *ksyms, u64 addr)
{
	struct lbr_ksym *sym = lbr_ksyms__find(ksyms, addr);

	if (!sym)
		return LBR_ROLE_UNKNOWN;
	if (!sym->role)
		sym->role = lbr_role__of(lbr_ksyms__name(ksyms, sym)) + 1;
	return sym->role - 1;
}
