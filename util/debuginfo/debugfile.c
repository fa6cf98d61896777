// SPDX-License-Identifier: GPL-2.0
/* Opens a vmlinux or a module with libdw. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "debugfile.h"
#include "unzstd.h"
#include "util/build-id.h"
#include "util/symbol.h"

/* Replaces libdw's search for a separate debug file, which may ask a server without consent. */
static int no_separate_file(Dwfl_Module *mod __maybe_unused, void **data __maybe_unused,
			    const char *name __maybe_unused, Dwarf_Addr base __maybe_unused,
			    const char *file __maybe_unused, const char *link __maybe_unused,
			    GElf_Word crc __maybe_unused, char **found __maybe_unused)
{
	return -1;
}

/* The address of .text, or 0. */
static u64 text_section(Dwfl_Module *module)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	GElf_Shdr section;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) ||
	    !elf_section_by_name(elf, &header, &section, ".text", NULL))
		return 0;
	return section.sh_addr + bias;
}

/* On success libdw owns @fd. */
static struct lbr_debuginfo *read_elf(const char *path, int fd)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = no_separate_file,
		.section_address = dwfl_offline_section_address,
	};
	struct lbr_debuginfo *di = zalloc(sizeof(*di));

	if (!di)
		return NULL;
	lbr_hash__init(&di->files);
	di->path = strdup(path);
	di->dwfl = dwfl_begin(&callbacks);
	if (di->path && di->dwfl)
		di->module = dwfl_report_offline(di->dwfl, "", path, fd);
	if (di->module)
		return di;
	lbr_debuginfo__close(di);
	return NULL;
}

/* Open an ELF file, which may be compressed or lack DWARF. On failure, NULL with errno set. */
struct lbr_debuginfo *lbr_debuginfo__open(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), len;
	struct lbr_debuginfo *di = NULL;
	const unsigned char *bits;
	struct stat st;
	GElf_Addr where;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &st) && S_ISREG(st.st_mode)) {
		fd = lbr_unzstd(fd);
		di = fd < 0 ? NULL : read_elf(path, fd);
	}
	if (!di) {
		if (fd >= 0)
			close(fd);
		errno = ENOEXEC;
		return NULL;
	}
	dwfl_report_end(di->dwfl, NULL, NULL);
	di->text = text_section(di->module);
	len = dwfl_module_build_id(di->module, &bits, &where);
	for (int i = 0; i < len && i < BUILD_ID_SIZE; i++)
		sprintf(di->build_id + 2 * i, "%02x", bits[i]);
	errno = 0;
	di->dwarf = dwfl_module_getdwarf(di->module, &di->bias);
	if (di->dwarf || errno != ENOMEM)
		return di;
	/* Out of memory, libdw reports the DWARF as absent. Do not blame the file for that. */
	lbr_debuginfo__close(di);
	errno = ENOMEM;
	return NULL;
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

/* NULL unless the file has DWARF and the build id @build_id. */
struct lbr_debuginfo *lbr_debuginfo__open_matching(const char *path, const char *build_id)
{
	struct lbr_debuginfo *di = lbr_debuginfo__open(path);

	if (di && di->dwarf && !strcmp(di->build_id, build_id))
		return di;
	lbr_debuginfo__close(di);
	return NULL;
}

/* The contents of the section @name, or NULL. */
static const Elf_Data *section_data(struct lbr_debuginfo *di, const char *name)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(di->module, &bias);
	const Elf_Data *data;
	GElf_Shdr section;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	data = elf_getdata(elf_section_by_name(elf, &header, &section, name, NULL), NULL);
	return data && data->d_buf ? data : NULL;
}

/*
 * The address of the symbol @name, or 0. Static functions can share a name, so prefer the largest
 * that fits in @size. A size from kallsyms includes the padding after the function.
 */
u64 lbr_debuginfo__symbol(struct lbr_debuginfo *di, const char *name, u32 size)
{
	const Elf_Data *symbols = section_data(di, ".symtab"), *names = section_data(di, ".strtab");
	size_t len = strlen(name) + 1;
	u64 best = 0, distance = ~0ULL;

	if (!symbols || symbols->d_type != ELF_T_SYM || !names || names->d_size < len)
		return 0;
	/* libdwfl works out each symbol's address, which is slow. So compare the names first. */
	for (size_t i = symbols->d_size / sizeof(Elf64_Sym); i-- > 1 && distance;) {
		size_t at = ((const Elf64_Sym *)symbols->d_buf)[i].st_name;
		const char *found = (const char *)names->d_buf + at;
		GElf_Addr addr;
		GElf_Sym sym;

		if (at > names->d_size - len || *found != *name || memcmp(found, name, len))
			continue;
		found = dwfl_module_getsym_info(di->module, i, &sym, &addr, NULL, NULL, NULL);
		if (found && !strcmp(found, name) && (u32)(size - sym.st_size) < distance) {
			distance = size == LBR_ANY_SIZE ? 0 : (u32)(size - sym.st_size);
			best = addr;
		}
	}
	return best;
}

static void advise(const char *start, size_t size, int advice)
{
	size_t before = (uintptr_t)start % getpagesize();

	madvise((void *)(start - before), before + size, advice);
}

/*
 * Before its first lookup by address, libdw reads the header of every unit. With the kernel's
 * read-ahead, that would fetch all of .debug_info from the disk: some 200 MB for a vmlinux. So ask
 * for only the pages of those headers, and for all at once.
 */
void lbr_debuginfo__index_units(struct lbr_debuginfo *di)
{
	const Elf_Data *info = section_data(di, ".debug_info");
	const Elf_Data *ranges = section_data(di, ".debug_aranges");
	struct __packed {
		u32	length;		/* of all that follows it, up to the next unit's */
		u16	version;
		u32	unit;		/* its offset in .debug_info */
	} head;
	Dwarf_Aranges *index;

	if (!di->dwarf || !info || !ranges)
		return;
	advise(info->d_buf, info->d_size, MADV_RANDOM);
	for (size_t at = 0; at + sizeof(head) <= ranges->d_size;
	     at += sizeof(head.length) + head.length) {
		memcpy(&head, (const char *)ranges->d_buf + at, sizeof(head));
		if (head.unit < info->d_size)
			advise((const char *)info->d_buf + head.unit, 1, MADV_WILLNEED);
	}
	dwarf_getaranges(di->dwarf, &index, NULL);
	advise(info->d_buf, info->d_size, MADV_NORMAL);
}

/* Step through the compilation units. *@offset starts at 0. False after the last one. */
bool lbr_debuginfo__next_unit(struct lbr_debuginfo *di, Dwarf_Off *offset, Dwarf_Die *cu)
{
	Dwarf_Off at = *offset;
	size_t header;

	return di->dwarf && !dwarf_nextcu(di->dwarf, at, offset, &header, NULL, NULL, NULL) &&
	       dwarf_offdie(di->dwarf, at + header, cu);
}
