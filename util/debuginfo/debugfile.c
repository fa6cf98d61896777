// SPDX-License-Identifier: GPL-2.0
/* Opens a vmlinux or a module with libdw. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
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

/* Step through the compilation units. *@offset starts at 0. False after the last one. */
bool lbr_debuginfo__next_unit(struct lbr_debuginfo *di, Dwarf_Off *offset, Dwarf_Die *cu)
{
	Dwarf_Off at = *offset;
	size_t header;

	return di->dwarf && !dwarf_nextcu(di->dwarf, at, offset, &header, NULL, NULL, NULL) &&
	       dwarf_offdie(di->dwarf, at + header, cu);
}
