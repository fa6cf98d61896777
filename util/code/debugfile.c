// SPDX-License-Identifier: GPL-2.0
/* Finds and opens files with DWARF. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "debuginfo.h"
#include "util/build-id.h"

/* libdw's own search for a separate file may ask a debuginfod server. */
static int no_separate_file(Dwfl_Module *mod __maybe_unused, void **data __maybe_unused,
			    const char *name __maybe_unused, Dwarf_Addr base __maybe_unused,
			    const char *file __maybe_unused, const char *link __maybe_unused,
			    GElf_Word crc __maybe_unused, char **found __maybe_unused)
{
	return -1;
}

static u64 text_section(Dwfl_Module *module)
{
	Elf_Scn *section = NULL;
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	size_t names;

	while (elf && !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ?
				   elf_strptr(elf, names, header.sh_name) : NULL;

		if (name && !strcmp(name, ".text"))
			return header.sh_addr + bias;
	}
	return 0;
}

/* NULL, with errno set, unless @path is an ELF file. */
struct lbr_debuginfo *lbr_debuginfo__open(const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = no_separate_file,
		.section_address = dwfl_offline_section_address,
	};
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), len;
	struct lbr_debuginfo *di = fd < 0 ? NULL : zalloc(sizeof(*di));
	const unsigned char *bits;
	struct stat st;
	GElf_Addr where;

	if (di) {
		lbr_hash__init(&di->files);
		di->path = strdup(path);
		di->dwfl = dwfl_begin(&callbacks);
		if (di->path && di->dwfl && !fstat(fd, &st) && S_ISREG(st.st_mode))
			di->module = dwfl_report_offline(di->dwfl, "", path, fd);
	}
	if (!di || !di->module) {
		if (fd >= 0) {
			lbr_debuginfo__close(di);
			close(fd);
			errno = ENOEXEC;
		}
		return NULL;
	}
	dwfl_report_end(di->dwfl, NULL, NULL);
	di->text = text_section(di->module);
	len = dwfl_module_build_id(di->module, &bits, &where);
	for (int i = 0; i < len && i < BUILD_ID_SIZE; i++)
		sprintf(di->build_id + 2 * i, "%02x", bits[i]);
	di->dwarf = dwfl_module_getdwarf(di->module, &di->bias);
	return di;
}

void lbr_debuginfo__close(struct lbr_debuginfo *di)
{
	if (!di)
		return;
	lbr_hash__free_values(&di->files);
	dwfl_end(di->dwfl);
	free(di->root);
	free(di->path);
	free(di);
}

static struct lbr_debuginfo *open_matching(const char *path, const char *build_id)
{
	struct lbr_debuginfo *di = lbr_debuginfo__open(path);

	if (di && di->dwarf && !strcmp(di->build_id, build_id))
		return di;
	lbr_debuginfo__close(di);
	return NULL;
}

static struct lbr_debuginfo *find_by_build_id(const char *id)
{
	struct lbr_debuginfo *di;
	char path[PATH_MAX];

	if (strlen(id) < 4 || id[strspn(id, "0123456789abcdef")])
		return NULL;
	scnprintf(path, sizeof(path), "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
	di = open_matching(path, id);
	for (int i = 0; i < 2 && !di; i++) {
		scnprintf(path, sizeof(path), "%s/.build-id/%.2s/%s/%s", buildid_dir, id, id + 2,
			  i ? "elf" : "debug");
		di = open_matching(path, id);
	}
	return di;
}

/* In the places where perf looks. Both strings may come from a stranger's recording. */
struct lbr_debuginfo *lbr_debuginfo__find_kernel(const char *release, const char *build_id)
{
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" }, { "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" }, { "/boot/vmlinux-", "" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
	};
	struct lbr_debuginfo *di;

	if (!*build_id)
		return NULL;
	di = open_matching("vmlinux", build_id) ?: open_matching("/boot/vmlinux", build_id);
	for (size_t i = 0; !di && !strchr(release, '/') && i < ARRAY_SIZE(places); i++) {
		char path[PATH_MAX];

		scnprintf(path, sizeof(path), "%s%s%s", places[i][0], release, places[i][1]);
		di = open_matching(path, build_id);
	}
	return di ?: find_by_build_id(build_id);
}

/* The kernel writes '_' in a module's name for each '-' in its file's. */
bool lbr_module_name__equal(const char *a, const char *b, size_t len)
{
	for (; len && (*a || *b); a++, b++, len--) {
		if (*a != *b && !(*a == '-' && *b == '_') && !(*a == '_' && *b == '-'))
			return false;
	}
	return true;
}

static struct lbr_debuginfo *search_tree(char *dir, const char *name, const char *build_id)
{
	char *const roots[] = { dir, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	struct lbr_debuginfo *di = NULL;
	size_t len = strlen(name);
	const FTSENT *entry;

	while (tree && !di && (entry = fts_read(tree))) {
		if (lbr_module_name__equal(entry->fts_name, name, len) &&
		    !strncmp(entry->fts_name + len, ".ko", 3))
			di = open_matching(entry->fts_path, build_id);
	}
	if (tree)
		fts_close(tree);
	return di;
}

/* @vmlinux, which may be NULL, leads to an unpacked debug package or to a build tree. */
struct lbr_debuginfo *lbr_debuginfo__find_module(const char *release, const char *name,
						 const char *build_id, const char *vmlinux)
{
	struct lbr_debuginfo *di = find_by_build_id(build_id);
	char dir[PATH_MAX], near[PATH_MAX] = "";

	if (di || !*build_id || !*release || strchr(release, '/') || *release == '.')
		return di;
	scnprintf(dir, sizeof(dir), "/usr/lib/debug/lib/modules/%s", release);
	di = search_tree(dir, name, build_id);
	if (!di && vmlinux && realpath(vmlinux, near)) {
		*strrchr(near, '/') = '\0';
		scnprintf(dir, sizeof(dir), "%s/../lib/modules/%s", near, release);
		di = search_tree(dir, name, build_id);
		scnprintf(dir, sizeof(dir), "%s/modules.order", near);
		if (!di && !access(dir, F_OK))
			di = search_tree(near, name, build_id);
	}
	scnprintf(dir, sizeof(dir), "/lib/modules/%s", release);
	return di ?: search_tree(dir, name, build_id);
}
