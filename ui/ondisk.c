// SPDX-License-Identifier: GPL-2.0
/*
 * Compares the recorded code of a function with vmlinux. That shows what the running kernel had
 * patched: alternatives, jump labels, static calls and ftrace sites.
 */
#include "lbrsnap/util/arch/x86/op.h"
#include "ondisk.h"

static const u8 *file_bytes(struct lbr_debuginfo *di, Dwarf_Addr addr, size_t size)
{
	Dwarf_Addr bias;
	Elf_Scn *section = dwfl_module_address_section(di->module, &addr, &bias);
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	if (!data || !data->d_buf || addr > data->d_size || size > data->d_size - addr)
		return NULL;
	return (const u8 *)data->d_buf + addr;
}

/*
 * Load the bytes of @live from vmlinux, if there is one. Modules are not compared, as the code in a
 * .ko is not yet relocated.
 */
void lbr_ondisk__init(struct lbr_ondisk *disk, const struct lbr_input *input,
		      const struct lbr_func *live)
{
	struct lbr_debuginfo *di = input->lines.kernel->debuginfo;
	const struct lbr_text nothing = {};
	const u8 *bytes;

	*disk = (struct lbr_ondisk){ .live = live, .vmlinux = di };
	if (!di || !di->text || live->module || live->role == LBR_ROLE_BPF)
		return;
	disk->slide = input->recording.meta.text - di->text;
	bytes = file_bytes(di, live->start - disk->slide, live->size);
	if (!bytes)
		return;
	disk->func = lbr_func__new(live->start, live->size, live->name, NULL);
	if (!disk->func || lbr_func__set_bytes(disk->func, bytes))
		lbr_ondisk__exit(disk);
	else
		lbr_cfg__get(&nothing, disk->func);
}

void lbr_ondisk__exit(struct lbr_ondisk *disk)
{
	lbr_func__free(disk->func);
	disk->func = NULL;
}

/*
 * Do these 4 bytes differ only by KASLR? An absolute address grows by @slide, and a RIP-relative
 * offset to a per-CPU variable shrinks by it.
 */
static bool is_relocation(const u8 *live, const u8 *file, u32 slide)
{
	u32 now, before;

	memcpy(&now, live, sizeof(now));
	memcpy(&before, file, sizeof(before));
	return slide && (now - before == slide || before - now == slide);
}

/* Does vmlinux have other bytes for @insn, apart from KASLR relocations? */
bool lbr_ondisk__differs(const struct lbr_ondisk *disk, const struct lbr_insn *insn)
{
	size_t at = insn->addr - disk->live->start, end = at + insn->len;

	while (disk->func && at < end) {
		const u8 *live = disk->live->bytes + at, *file = disk->func->bytes + at;

		if (end - at >= sizeof(u32) && is_relocation(live, file, disk->slide))
			at += sizeof(u32);
		else if (*live == *file)
			at++;
		else
			return true;
	}
	return false;
}

static void say_target(const struct lbr_ondisk *disk, u64 target, struct lbr_out *out)
{
	const char *name;

	if (lbr_func__has(disk->func, target)) {
		lbr_out__add(out, "%llx", (unsigned long long)(target - disk->func->start));
		return;
	}
	name = dwfl_module_addrname(disk->vmlinux->module, target - disk->slide);
	if (name)
		lbr_out__add(out, "%s", name);
	else
		lbr_out__add(out, "%#llx", (unsigned long long)(target - disk->slide));
}

/* The instruction that vmlinux has where @insn is, or the bytes if none starts there. */
void lbr_ondisk__say(const struct lbr_ondisk *disk, const struct lbr_insn *insn,
		     struct lbr_out *out)
{
	const struct lbr_func *func = disk->func;
	u32 idx = func->cfg ? lbr_cfg__index(func->cfg, insn->addr) : LBR_NO_INSN;
	char text[LBR_INSN_TEXT_LEN];
	u64 target;

	if (idx == LBR_NO_INSN) {
		lbr_out__add(out, "bytes");
		for (int i = 0; i < insn->len; i++)
			lbr_out__add(out, " %02x", func->bytes[insn->addr - func->start + i]);
		return;
	}
	target = lbr_cfg__disassemble(func->cfg, idx, text, sizeof(text));
	if (!target) {
		lbr_out__add(out, "%s", text);
		return;
	}
	lbr_out__add(out, "%-*s ", LBR_MNEMONIC_WIDTH, text);
	say_target(disk, target, out);
}
