// SPDX-License-Identifier: GPL-2.0
/* Explain why execve() failed on a file that exists: its interpreter, format or capabilities. */
#include <elf.h>
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/capabilities.h"
#include "refusal.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool begins_with(const struct lbrsnap_exec *exec, const char *magic)
{
	return !memcmp(exec->head, magic, strlen(magic));
}

static bool lacks_interpreter(const struct lbr_refusal *r, const struct lbrsnap_exec *exec)
{
	size_t len = strnlen(exec->interpreter, sizeof(exec->interpreter));
	bool is_script = begins_with(exec, "#!");

	if (!len || exec->interpreter_of != exec->nr_files)
		return false;
	if (is_script && exec->interpreter[len - 1] == '\r') {
		lbr_refusal__say(r, "its #! line ends with a carriage return, so the kernel looked for the interpreter ");
		lbr_facts__add_name(r->facts, exec->interpreter, len - 1);
		lbr_refusal__say(r, "\\r");
		lbr_refusal__conclude(r, "Convert the script's line endings from CRLF to LF.");
		return true;
	}
	lbr_refusal__say(r, "its %s%s interpreter ", exec->nr_files > 1 ? "interpreter's own " : "",
			 is_script ? "script" : "ELF");
	lbr_facts__add_name(r->facts, exec->interpreter, len);
	lbr_refusal__say(r, " is missing");
	/* As in "#!bash". The interpreter may well be installed, so do not advise installing it. */
	if (is_script && !memchr(exec->interpreter, '/', len)) {
		lbr_refusal__conclude(r, "The kernel looks for that name in the current directory, and not in PATH.");
		lbr_refusal__say(r, "Give its full path in the #! line, or put /usr/bin/env before it.\n");
		return true;
	}
	lbr_refusal__conclude(r, is_script ? "Install that, or correct the #! line." :
				 "Add that loader and its libraries, or link the program statically.");
	return true;
}

static const char *name_machine(u16 machine)
{
	static const char *const names[] = {
		[EM_386] = "32-bit x86", [EM_MIPS] = "MIPS", [EM_PPC] = "PowerPC",
		[EM_PPC64] = "64-bit PowerPC", [EM_S390] = "s390", [EM_ARM] = "32-bit ARM",
		[EM_AARCH64] = "AArch64 (arm64)", [EM_RISCV] = "RISC-V",
	};

	return machine < ARRAY_SIZE(names) && names[machine] ? names[machine] : "another CPU";
}

/* e_type and e_machine are at the same offsets in 32-bit and 64-bit ELF. */
static bool has_wrong_elf(const struct lbr_refusal *r, const struct lbrsnap_exec *exec,
			  const char *subject)
{
	Elf64_Ehdr header = {};

	memcpy(&header, exec->head, sizeof(exec->head));
	if (header.e_ident[EI_DATA] == ELFDATA2MSB)
		header.e_machine = __builtin_bswap16(header.e_machine);
	if (header.e_machine != EM_X86_64) {
		lbr_refusal__say(r, "%s is built for the architecture %s, ELF machine %u", subject,
				 name_machine(header.e_machine), header.e_machine);
		lbr_refusal__conclude(r, "Use a build for x86-64.");
	} else if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
		lbr_refusal__say(r, "%s is an ELF object file or core dump, and not a program",
				 subject);
		lbr_refusal__conclude(r, NULL);
	}
	return r->facts->reason.len;
}

static bool has_wrong_format(const struct lbr_refusal *r, const struct lbrsnap_exec *exec)
{
	const char *subject = exec->nr_files > 1 ? "its interpreter" : "it";

	if (begins_with(exec, ELFMAG))
		return has_wrong_elf(r, exec, subject);
	if (begins_with(exec, "#!"))
		return false;
	if (begins_with(exec, BYTE_ORDER_MARK "#!"))
		lbr_refusal__say(r, "%s has a UTF-8 byte order mark before its #! line", subject);
	else if (!memchr_inv(exec->head, 0, sizeof(exec->head)))
		lbr_refusal__say(r, "%s is empty, or begins with zeros", subject);
	else
		lbr_refusal__say(r, "%s is not an ELF program, and does not begin with a #! line", subject);
	lbr_refusal__conclude(r, NULL);
	return true;
}

/* As bprm_caps_from_vfs_caps(): if a file's capabilities are effective, it must get them all. */
static bool lacks_capability(const struct lbr_refusal *r, const struct lbrsnap_exec *exec)
{
	const struct lbrsnap_caller *caller = &r->objects->caller;
	u64 lacking = exec->permitted & ~caller->bounding_set &
		      ~(exec->inheritable & caller->inheritable);

	if (!lacking)
		return false;
	lbr_refusal__say(r, "it has the file capability ");
	for (; lacking; lacking &= lacking - 1) {
		lbr_refusal__say(r, "%s, ",
				 lbr_capability__name(__builtin_ctzll(lacking)) ?: "of a newer kernel");
	}
	lbr_refusal__say(r, "which the process's bounding set lacks");
	lbr_refusal__conclude(r, "Take it off the file with setcap, or allow it in the bounding set.");
	return true;
}

bool lbr_refusal__by_exec(const struct lbr_refusal *r)
{
	const struct lbrsnap_exec *exec = &r->objects->exec;

	if (r->op->need != LBR_NEEDS_EXEC || !exec->nr_files)
		return false;
	if (r->error == ENOENT)
		return lacks_interpreter(r, exec);
	if (r->error == ENOEXEC)
		return has_wrong_format(r, exec);
	return r->error == EPERM && lacks_capability(r, exec);
}
