// SPDX-License-Identifier: GPL-2.0
/*
 * Fills a symbol table from one pass over kallsyms, which is much of what starting up costs.
 * machine__create_kernel_maps() and dso__load() would read /proc/kallsyms three times.
 *
 * kallsyms gives no sizes, so a function reaches to the next address in it. Some names are only
 * such boundaries, and get no symbol: those of the padding before a function, and _etext.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/compat.h"
#include "kallsyms.h"
#include "ksyms.h"
#include "name_hash.h"
#include "util/debug.h"

/* No function is this long, so such a gap is unused memory. The function gets two pages of it. */
#define MAX_FUNC_SIZE	(1 << 20)
/* For the index by name: about as many as a kernel has functions. */
#define NR_BUCKETS	(1 << 16)

/* A line of kallsyms, held until all have been read and sorted. */
struct text_addr {
	u64		addr;
	struct symbol	*sym;		/* NULL for a boundary */
	u16		module;
};

struct kallsyms_reader {
	struct lbr_ksyms	*ksyms;
	LBR_ARRAY(struct text_addr) entries;
	u16			module;		/* of the latest line */
	u16			last_module;	/* of the latest line that had one */
	bool			past_text, past_modules;
};

/* A module that is still loading gets no build id: sysfs shows it later than /proc/modules. */
void lbr_module__read_build_id(struct lbr_module *module)
{
	struct build_id id = {};
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module->name);
	if (!sysfs__read_build_id(path, &id))
		build_id__sprintf(&id, module->build_id);
}

static bool is_live(const struct lbr_module *module)
{
	char path[PATH_MAX], *state;
	size_t len;
	bool live;

	scnprintf(path, sizeof(path), "module/%s/initstate", module->name);
	if (sysfs__read_str(path, &state, &len))
		return false;
	live = len && strstarts(state, "live");
	free(state);
	return live;
}

static int add_module(void *arg, const char *name, u64 start, u64 size)
{
	struct lbr_ksyms *ksyms = arg;
	struct lbr_module *module = lbr_array__add(&ksyms->modules);

	if (!module)
		return -ENOMEM;
	/* The name comes in brackets. */
	scnprintf(module->name, sizeof(module->name), "%.*s", (int)strlen(name) - 2, name + 1);
	module->start = start;
	module->size = size;
	module->is_live = is_live(module);
	lbr_module__read_build_id(module);
	return 0;
}

int lbr_ksyms__read_modules(struct lbr_ksyms *ksyms)
{
	return modules__parse("/proc/modules", ksyms, add_module) == -ENOMEM ? -ENOMEM : 0;
}

/* The number of the module @name, or 0. Its lines are adjacent, so @guess is usually right. */
static u16 module_number(const struct lbr_ksyms *ksyms, const char *name, u16 guess)
{
	if (guess && !strcmp(ksyms->modules.at[guess - 1].name, name))
		return guess;
	for (size_t i = 0; i < ksyms->modules.nr; i++) {
		if (!strcmp(ksyms->modules.at[i].name, name))
			return i + 1;
	}
	return 0;
}

/* Code that the kernel generates is listed as if it were in a module. */
static bool is_generated(const char *module)
{
	return !strcmp(module, "bpf") || strstarts(module, "__builtin__");
}

/*
 * Modules come in the order of /proc/modules. After them, ftrace lists the init functions of
 * those that were loaded while something was traced. Other code may lie at their addresses now.
 */
static bool is_freed_init(struct kallsyms_reader *r, char type)
{
	if (!r->module)
		return false;
	/* ftrace lists them all as 'T'. Another type means a module that was loaded again. */
	r->past_modules = type == 'T' && (r->past_modules || r->module < r->last_module);
	r->last_module = r->module;
	return r->past_modules;
}

static struct symbol *new_symbol(u64 addr, u32 size, const char *name, char type, u16 module)
{
	struct symbol *sym = lbr_symbol__new(addr, size, name);
	struct lbr_ksym *ksym = lbr_symbol__data(sym);

	BUILD_BUG_ON(sizeof(*ksym) > LBR_SYMBOL_DATA_SIZE);
	if (!sym)
		return NULL;
	*ksym = (struct lbr_ksym){ .addr = addr, .size = size, .module = module, .type = type };
	return sym;
}

static int make_buckets(struct lbr_ksyms *ksyms)
{
	ksyms->named = ksyms->named ?: calloc(NR_BUCKETS, sizeof(*ksyms->named));
	return ksyms->named ? 0 : -ENOMEM;
}

static struct lbr_ksym **bucket_for(const struct lbr_ksyms *ksyms, const char *name, size_t len)
{
	return &ksyms->named[lbr_name_hash(name, len) % NR_BUCKETS];
}

static void index_name(struct lbr_ksyms *ksyms, struct symbol *sym)
{
	struct lbr_ksym **link = bucket_for(ksyms, sym->name, sym->namelen);
	struct lbr_ksym *ksym = lbr_symbol__data(sym);

	while (*link && (*link)->addr <= ksym->addr)
		link = &(*link)->in_bucket;
	ksym->in_bucket = *link;
	*link = ksym;
}

static void unindex_name(struct lbr_ksyms *ksyms, struct symbol *sym)
{
	struct lbr_ksym **link = bucket_for(ksyms, sym->name, sym->namelen);
	struct lbr_ksym *ksym = lbr_symbol__data(sym);

	while (*link != ksym)
		link = &(*link)->in_bucket;
	*link = ksym->in_bucket;
}

/* Is @name only the end of the function before? Also notes where the kernel's text lies. */
static bool is_boundary(struct kallsyms_reader *r, const char *name, u64 addr)
{
	if (name[0] != '_')
		return false;
	if (name[1] == '_')
		return strstarts(name, "__pfx_") || strstarts(name, "__cfi_");
	if (!strcmp(name, "_text") || (!r->ksyms->text && !strcmp(name, "_stext")))
		r->ksyms->text = addr;
	if (strcmp(name, "_etext"))
		return false;
	r->ksyms->text_end = addr;
	r->past_text = true;
	return true;
}

/* If @name is a data symbol that the recorder needs, return a static copy of it. Else NULL. */
static const char *find_landmark(const char *name, size_t len)
{
	static const char landmarks[][24] = {
		"__start___bug_table", "__stop___bug_table", "__start___ex_table",
		"__stop___ex_table", "__this_module", "kprobe_table", "sysctl_table_root",
		"init_net", "init_ipc_ns", "init_user_ns", "vmemmap_base", "page_offset_base",
	};

	/* This runs for every data symbol, and the length alone rules out nearly all. */
	for (size_t i = 0; len < sizeof(landmarks[0]) && i < ARRAY_SIZE(landmarks); i++) {
		if (landmarks[i][0] == name[0] && !landmarks[i][len] &&
		    !memcmp(landmarks[i], name, len))
			return landmarks[i];
	}
	return NULL;
}

static int add_line(const struct lbr_kallsym *line, void *reader)
{
	struct kallsyms_reader *r = reader;
	const char *landmark = NULL;
	struct text_addr *entry;
	bool is_unlisted;

	if (!kallsyms__is_function(line->type) || (!line->module && r->past_text)) {
		landmark = find_landmark(line->name, line->len);
		if (!landmark)
			return 0;
	}
	r->module = line->module ? module_number(r->ksyms, line->module, r->module) : 0;
	if (is_freed_init(r, line->type))
		return 0;
	/* A module loaded since /proc/modules was read gets its symbols at the next reload. */
	is_unlisted = line->module && !r->module && !is_generated(line->module);
	if (landmark && !is_unlisted)
		return lbr_array__push(&r->ksyms->landmarks,
				       ((struct lbr_landmark){ landmark, line->addr, r->module }));

	entry = lbr_array__add(&r->entries);
	if (!entry)
		return -ENOMEM;
	entry->addr = line->addr;
	entry->module = r->module;
	if (is_unlisted || is_boundary(r, line->name, line->addr))
		return 0;
	entry->sym = new_symbol(line->addr, 0, line->name, line->type, r->module);
	return entry->sym ? 0 : -ENOMEM;
}

static int compare_entries(const void *a, const void *b)
{
	const struct text_addr *x = a, *y = b;

	return lbr_compare(x->addr, y->addr);
}

/* vmlinux's symbols come first and are in order, so sort only the rest. */
static void sort_entries(struct kallsyms_reader *r)
{
	struct text_addr *all = r->entries.at;
	size_t sorted = 1;

	while (sorted < r->entries.nr && all[sorted].addr <= r->ksyms->text_end &&
	       all[sorted].addr >= all[sorted - 1].addr)
		sorted++;
	qsort(all + sorted, r->entries.nr - sorted, sizeof(*all), compare_entries);
}

/* Of several names for one address, the one with the highest rank is shown. */
static int alias_rank(const struct symbol *sym)
{
	if (!sym)
		return -2;
	/* Start-up code knows functions by a second name, which begins with "__pi_". */
	if (strstr(sym->name, "_text_") || strstr(sym->name, "_thunk_array") ||
	    strstarts(sym->name, "__pi_"))
		return -1;
	return strstarts(sym->name, LBR_SYSCALL_PREFIX) ? 100 : 50 - (int)strspn(sym->name, "_");
}

/* The size of the function at @entry. @next is the first entry at a higher address, or NULL. */
static u32 size_of(const struct text_addr *entry, const struct text_addr *next)
{
	u64 rest_of_page = LBR_PAGE_SIZE - entry->addr % LBR_PAGE_SIZE;

	if (!next)
		return rest_of_page;
	if (next->module == entry->module && next->addr - entry->addr < MAX_FUNC_SIZE)
		return next->addr - entry->addr;
	return min(rest_of_page + LBR_PAGE_SIZE, next->addr - entry->addr);
}

/* Moves the symbols into the table, each address's best name first. */
static void insert_entries(struct kallsyms_reader *r)
{
	struct text_addr *end = r->entries.at + r->entries.nr, *next;
	struct symbol *last = NULL;

	for (struct text_addr *first = r->entries.at; first < end; first = next) {
		struct lbr_ksym *best;
		u32 size;

		for (next = first + 1; next < end && next->addr == first->addr; next++) {
			struct text_addr other = *next;

			if (alias_rank(next->sym) > alias_rank(first->sym)) {
				*next = *first;
				*first = other;
			}
		}
		best = lbr_symbol__data(first->sym);
		if (!best)
			continue;
		size = size_of(first, next < end ? next : NULL);
		best->size = size;
		for (; first < next; first++) {
			if (!first->sym)
				continue;
			first->sym->end = first->addr + size;
			lbr_symtab__append(&r->ksyms->symtab, last, first->sym);
			index_name(r->ksyms, first->sym);
			last = first->sym;
		}
	}
}

/* From the file @path or, if that is NULL, from an iterator, which takes the BTF of @vmlinux. */
static int read_symbols(struct lbr_ksyms *ksyms, const char *path, struct lbr_btf *vmlinux)
{
	struct kallsyms_reader r = { .ksyms = ksyms };
	int err = lbr_symtab__init(&ksyms->symtab) ?: make_buckets(ksyms);

	if (!err && path)
		err = lbr_kallsyms__parse(path, add_line, &r);
	else if (!err)
		err = lbr_kallsyms__iterate(vmlinux, add_line, &r);
	if (!err && !ksyms->text)
		err = -ENODATA;
	if (!err) {
		sort_entries(&r);
		insert_entries(&r);
	}
	for (size_t i = 0; err && i < r.entries.nr; i++) {
		if (r.entries.at[i].sym)
			symbol__delete(r.entries.at[i].sym);
	}
	lbr_array__free(&r.entries);
	return err;
}

/*
 * Adds the symbols in a file like /proc/kallsyms to @ksyms, which has only its modules so far.
 * -ENODATA if the file hides the addresses.
 */
int lbr_ksyms__read_symbols(struct lbr_ksyms *ksyms, const char *path)
{
	return read_symbols(ksyms, path, NULL);
}

static int why_no_addresses(struct lbr_problem *problem)
{
	int restricted = 0;

	if (access("/proc/kallsyms", R_OK))
		return lbr_problem__set(problem, -ENOENT,
			"Cannot read /proc/kallsyms: %m. Mount /proc, on a kernel built with CONFIG_KALLSYMS=y.");
	sysctl__read_int("kernel/kptr_restrict", &restricted);
	if (restricted >= 2)
		return lbr_problem__set(problem, -EPERM,
			"kernel.kptr_restrict is %d, which hides kernel addresses even from root. Run 'sysctl kernel.kptr_restrict=1'.",
			restricted);
	return lbr_problem__set(problem, -EPERM,
		"/proc/kallsyms hides kernel addresses from this process. Give it CAP_SYSLOG as well, or run it with sudo.");
}

/*
 * Read the modules and symbols. Call lbr_ksyms__exit() even after a failure. The modules' symbols
 * are read now too, since doing so at the first snapshot in a module would stall the recorder.
 */
int lbr_ksyms__load(struct lbr_ksyms *ksyms, struct lbr_problem *problem)
{
	int err;

	*ksyms = (struct lbr_ksyms){};
	err = lbr_ksyms__read_modules(ksyms);
	if (!err)
		err = lbr_ksyms__read_symbols(ksyms, "/proc/kallsyms");
	if (err && err != -ENOMEM)
		return why_no_addresses(problem);
	return err;
}

/* As lbr_ksyms__load(), and faster if the kernel lets a BPF iterator stand in for the file. */
int lbr_ksyms__load_by_bpf(struct lbr_ksyms *ksyms, struct lbr_btfs *btfs,
			   struct lbr_problem *problem)
{
	struct lbr_btf *vmlinux = lbr_btfs__get(btfs, NULL);
	int err = -ENOENT;

	*ksyms = (struct lbr_ksyms){};
	/* An administrator who has hidden the file means to hide the symbols. */
	if (vmlinux && !access("/proc/kallsyms", R_OK))
		err = lbr_ksyms__read_modules(ksyms) ?: read_symbols(ksyms, NULL, vmlinux);
	pr_debug("symbols: the BPF iterator returned %d\n", err);
	if (!err)
		return 0;
	lbr_ksyms__exit(ksyms);
	return lbr_ksyms__load(ksyms, problem);
}

void lbr_ksyms__exit(struct lbr_ksyms *ksyms)
{
	lbr_symtab__exit(&ksyms->symtab);
	lbr_array__free(&ksyms->modules);
	lbr_array__free(&ksyms->landmarks);
	zfree(&ksyms->named);
	memset(ksyms->hints, 0, sizeof(ksyms->hints));
}

/* Clear the range from @addr to @end: cut short a symbol that reaches in, and free the others. */
static void make_room(struct lbr_ksyms *ksyms, u64 addr, u64 end)
{
	struct symbol *sym = lbr_symtab__first_past(&ksyms->symtab, addr), *next;

	for (; sym && sym->start < end; sym = next) {
		struct lbr_ksym *ksym = lbr_symbol__data(sym);

		next = lbr_symbol__next(sym);
		if (sym->start >= addr) {
			unindex_name(ksyms, sym);
			lbr_symtab__erase(&ksyms->symtab, sym);
			symbol__delete(sym);
			memset(ksyms->hints, 0, sizeof(ksyms->hints));
			continue;
		}
		sym->end = addr;
		if (ksym->size)
			ksym->size = symbol__size(sym);
	}
}

/*
 * Add a symbol for code that the kernel has just generated, and free any that it overlaps.
 * machine__process_ksymbol() would keep the old symbols, and needs a map for each new one.
 */
int lbr_ksyms__insert(struct lbr_ksyms *ksyms, u64 addr, u32 size, const char *name)
{
	struct symbol *sym;

	if (make_buckets(ksyms))
		return -ENOMEM;
	sym = new_symbol(addr, size, name, LBR_KSYM_GENERATED, 0);
	if (!sym)
		return -ENOMEM;
	make_room(ksyms, addr, addr + size);
	lbr_symtab__insert(&ksyms->symtab, sym);
	index_name(ksyms, sym);
	return 0;
}

/* Returns @size, or the distance from @addr to the next symbol if that is less. */
u32 lbr_ksyms__room_at(const struct lbr_ksyms *ksyms, u64 addr, u32 size)
{
	struct symbol *next = lbr_symtab__first_past(&ksyms->symtab, addr);

	while (next && next->start <= addr)
		next = lbr_symbol__next(next);
	return next ? min_t(u64, size, next->start - addr) : size;
}

/* The function that contains @addr, under its preferred name; or NULL. */
struct lbr_ksym *lbr_ksyms__find(const struct lbr_ksyms *ksyms, u64 addr)
{
	size_t slot = lbr_hash__mix(0, addr) % LBR_KSYM_HINTS;
	struct lbr_ksym **hint = (struct lbr_ksym **)&ksyms->hints[slot];
	struct lbr_ksym *found = *hint;

	if (found && addr - found->addr < found->size)
		return found;
	found = lbr_symbol__data(lbr_symtab__find(&ksyms->symtab, addr));
	if (found && !found->size)
		found = lbr_symbol__data(lbr_symtab__first_past(&ksyms->symtab, addr));
	*hint = found;
	return found;
}

/* The first symbol of that name after @prev, which has the name too or is NULL. */
struct lbr_ksym *lbr_ksyms__next_named(const struct lbr_ksyms *ksyms, const struct lbr_ksym *prev,
				       const char *name, size_t len)
{
	struct lbr_ksym *sym;

	if (!ksyms->named)
		return NULL;
	for (sym = prev ? prev->in_bucket : *bucket_for(ksyms, name, len); sym;
	     sym = sym->in_bucket) {
		const struct symbol *symbol = lbr_symbol__of_data(sym);

		if (symbol->namelen == len && !memcmp(symbol->name, name, len))
			break;
	}
	return sym;
}

/* Of several functions with that name, the one at the lowest address. */
struct lbr_ksym *lbr_ksyms__by_name(const struct lbr_ksyms *ksyms, const char *name)
{
	return lbr_ksyms__next_named(ksyms, NULL, name, strlen(name));
}

/* Has another function in the module of @sym, or in vmlinux if it has none, the same name? */
bool lbr_ksyms__is_ambiguous(const struct lbr_ksyms *ksyms, const struct lbr_ksym *sym)
{
	const struct symbol *symbol = lbr_symbol__of_data(sym);

	lbr_ksyms__for_each_named(ksyms, other, symbol->name, symbol->namelen) {
		if (other != sym && other->module == sym->module)
			return true;
	}
	return false;
}

/* The address of a data symbol that find_landmark() lists, or 0 if the kernel shows none. */
u64 lbr_ksyms__landmark(const struct lbr_ksyms *ksyms, const char *name, u16 module)
{
	lbr_array__for_each(&ksyms->landmarks, landmark) {
		if (landmark->module == module && !strcmp(landmark->name, name))
			return landmark->addr;
	}
	return 0;
}

enum lbr_role lbr_ksyms__role(const struct lbr_ksyms *ksyms, u64 addr)
{
	struct lbr_ksym *sym = lbr_ksyms__find(ksyms, addr);

	if (!sym)
		return LBR_ROLE_UNKNOWN;
	if (!sym->role)
		sym->role = lbr_role__of(lbr_ksym__name(sym)) + 1;
	return sym->role - 1;
}

/* The address after the ftrace site of the function at @addr, which begins with @code; or 0. */
u64 lbr_ksyms__after_ftrace_site(const struct lbr_ksyms *ksyms, u64 addr,
				 const u8 code[LBR_ENTRY_LEN])
{
	int offset = lbr_x86__ftrace_site(code, LBR_ENTRY_LEN);
	enum lbr_role role;
	u64 target;

	if (offset < 0)
		return 0;
	target = lbr_x86__direct_target(code + offset, addr + offset);
	/* A trampoline that is newer than the symbols has no name. */
	role = target ? lbr_ksyms__role(ksyms, target) : LBR_ROLE_UNKNOWN;
	if (role != LBR_ROLE_BPF && role != LBR_ROLE_UNKNOWN)
		return 0;
	return addr + offset + LBR_CALL_LEN;
}

/* Is one of these return addresses in a function that has @part in its name? */
bool lbr_ksyms__chain_has(const struct lbr_ksyms *ksyms, const u64 *chain, u32 nr,
			  const char *part)
{
	for (u32 i = 0; i < nr; i++) {
		const struct lbr_ksym *sym = lbr_ksyms__find(ksyms, chain[i] - 1);

		if (sym && strstr(lbr_ksym__name(sym), part))
			return true;
	}
	return false;
}
