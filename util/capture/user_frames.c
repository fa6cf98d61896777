// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>
#include <asm/perf_regs.h>
#include <elfutils/libdw.h>
#include "lbrsnap/util/compat.h"
#include "user_frames.h"
#include "util/addr_location.h"
#include "util/dso.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "util/unwind.h"

/* Append " at FILE:LINE". perf's get_srcline() starts addr2line, and gives up after a second. */
static int add_line(const struct addr_location *al, struct strbuf *out)
{
	struct dso *dso = map__dso(al->map);
	int fd = open(dso__symsrc_filename(dso) ?: dso__long_name(dso), O_RDONLY | O_CLOEXEC);
	Dwarf *dwarf = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);
	u64 addr = map__rip_2objdump(al->map, al->addr);
	Dwarf_Line *line = NULL;
	Dwarf_CU *unit = NULL;
	int number, err = 0;
	Dwarf_Die die;

	while (dwarf && !line && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		if (dwarf_haspc(&die, addr) > 0)
			line = dwarf_getsrc_die(&die, addr);
	}
	if (line && !dwarf_lineno(line, &number))
		err = strbuf_addf(out, " at %s:%d", dwarf_linesrc(line, NULL, NULL) ?: "?", number);
	dwarf_end(dwarf);
	if (fd >= 0)
		close(fd);
	return err;
}

static int name_frame(const struct addr_location *al, bool with_line, struct strbuf *out)
{
	struct dso *dso = al->map ? map__dso(al->map) : NULL;
	int err;

	if (dso && al->sym)
		err = strbuf_addf(out, "%s+%#llx", al->sym->name,
				  (unsigned long long)(al->addr - al->sym->start));
	else
		err = strbuf_addf(out, "%#llx", (unsigned long long)al->addr);
	if (!err && with_line && dso && al->sym)
		err = add_line(al, out);
	return err ?: strbuf_addf(out, " (%s)\n", dso ? dso__long_name(dso) : "unknown");
}

/* The snapshot's user frames, one a line. Source lines are slow to find. */
int lbr_user_frames__name(struct lbr_sideband *sb, const struct lbr_snapshot *snap, bool with_lines,
			  struct strbuf *out)
{
	struct thread *thread = lbr_sideband__thread(sb, snap);
	int err = 0;

	for (u32 i = 0; thread && !err && i < snap->nr_user; i++) {
		struct addr_location al;

		addr_location__init(&al);
		thread__find_symbol(thread, PERF_RECORD_MISC_USER, snap->user_chain[i], &al);
		/* Code without frame pointers ends the chain in numbers that are no addresses. */
		if (al.map || !i)
			err = name_frame(&al, with_lines, out);
		if (al.map)
			lbr_sideband__note_program(sb, map__dso(al.map));
		addr_location__exit(&al);
	}
	thread__put(thread);
	return err;
}

struct unwound {
	u64	*frames;
	u32	nr, most;
};

static int add_frame(struct unwind_entry *entry, void *arg)
{
	struct unwound *unwound = arg;

	if (unwound->nr < unwound->most)
		unwound->frames[unwound->nr++] = entry->ip;
	return 0;
}

/* The instruction that faulted, and the calls that led there. Returns how many: at least one. */
u32 lbr_user_frames__unwind(struct lbr_sideband *sb, const struct lbr_snapshot *snap,
			    const struct lbrsnap_signal *signal, u64 *frames, u32 most)
{
	u64 values[] = { signal->fault.bp, signal->fault.sp, signal->fault.ip };
	struct thread *thread = lbr_sideband__thread(sb, snap);
	struct unwound unwound = { frames, 0, most };
	struct perf_sample sample;

	perf_sample__init(&sample, true);
	*perf_sample__user_regs(&sample) = (struct regs_dump){
		.abi = signal->is_compat ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
		.mask = 1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP,
		.regs = values,
	};
	sample.user_stack.data = (char *)signal->fault.stack;
	sample.user_stack.size = signal->fault.stack_size;
	if (thread)
		unwind__get_entries(add_frame, &unwound, thread, &sample, most, true);
	perf_sample__exit(&sample);
	thread__put(thread);
	frames[0] = signal->fault.ip;
	return unwound.nr ?: 1;
}
