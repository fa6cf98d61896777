// SPDX-License-Identifier: GPL-2.0
/* Phrases that all views share: addresses, instructions, places, events, processes and times. */
#include <linux/kernel.h>
#include <linux/time64.h>
#include "lbrsnap/util/arch/x86/op.h"
#include "util/time-utils.h"
#include "format.h"

/* The most command names in the heading of a cause. JSON has more. */
#define MAX_COMMS 3

/* As in "ksys_lseek+0x9d", or a plain address if @func is NULL. */
void lbr_say__address(struct lbr_out *out, const struct lbr_func *func, u64 addr)
{
	if (!func) {
		lbr_out__add(out, "%#llx", (unsigned long long)addr);
		return;
	}
	lbr_out__add(out, "%s+0x%llx", func->name, (unsigned long long)(addr - func->start));
	if (func->module)
		lbr_out__add(out, " [%s]", func->module);
}

/* Where a jump or call in @cfg leads. */
void lbr_say__jump_target(struct lbr_out *out, const struct lbr_input *input,
			  const struct lbr_cfg *cfg, u64 target)
{
	const struct lbr_func *func = lbr_cfg__part(cfg, target);

	if (!func)
		func = lbr_text__find(&input->recording.text, target);
	if (func && func->start == target)
		lbr_out__add(out, "%s", func->name);
	else
		lbr_say__address(out, func, target);
}

/* The instruction as it was in the running kernel, with a branch target by name. */
void lbr_say__instruction(struct lbr_out *out, const struct lbr_input *input,
			  const struct lbr_cfg *cfg, u32 idx)
{
	char text[LBR_INSN_TEXT_LEN];
	u64 target = lbr_cfg__disassemble(cfg, idx, text, sizeof(text));

	if (!target) {
		lbr_out__add(out, "%s", text);
		return;
	}
	lbr_out__add(out, "%-*s ", LBR_MNEMONIC_WIDTH, text);
	lbr_say__jump_target(out, input, cfg, target);
}

/* The name in the source: @symbol without a compiler's suffix such as ".isra.0" or ".cold". */
void lbr_say__function(struct lbr_out *out, const char *symbol)
{
	lbr_out__add(out, "%.*s", (int)strcspn(symbol, "."), symbol);
}

/* file:line, or else symbol+offset. */
void lbr_say__place(struct lbr_out *out, const struct lbr_place *place)
{
	if (place->at.file)
		lbr_out__add(out, "%s:%d", place->at.file, place->at.line);
	else if (place->symbol)
		lbr_say__address(out, place->symbol, place->addr);
}

/* file:line of a step of a path, or else symbol+offset. */
void lbr_say__step(struct lbr_out *out, const struct lbr_explanation *expl,
		   const struct lbr_step *step)
{
	const struct lbr_inline *at = lbr_expl__line_of(expl, step, NULL);
	u64 addr = lbr_step__insn(step)->addr;

	if (at)
		lbr_out__add(out, "%s:%d", at->file, at->line);
	else
		lbr_say__address(out, lbr_cfg__part(step->cfg, addr), addr);
}

/* As in "a.h:7 in f(), inlined at b.c:20", from the innermost inline frame outwards. */
void lbr_say__inlines(struct lbr_out *out, const struct lbr_inlines *chain)
{
	for (int i = chain->nr - 1; i >= 0; i--) {
		lbr_out__add(out, "%s:%d", chain->at[i].file ?: "?", chain->at[i].line);
		if (i)
			lbr_out__add(out, " in %s(), inlined at ", chain->at[i].function ?: "?");
	}
}

/* Such as "bpf()" or "netlink RTM_NEWLINK". */
void lbr_say__target(struct lbr_out *out, const struct lbr_target *target)
{
	const char *request = target->request ?: "";

	switch (target->channel) {
	case LBR_CHANNEL_NETLINK:
	case LBR_CHANNEL_URING:
		lbr_out__add(out, "%s %s", lbr_channel__name(target->channel), request);
		break;
	case LBR_CHANNEL_SECCOMP:
		lbr_out__add(out, "seccomp for %s%s", request, target->syscall ? "()" : "");
		break;
	case LBR_CHANNEL_SOCKET:
		lbr_out__add(out, "a %s socket", request);
		break;
	case LBR_CHANNEL_DROP:
		lbr_out__add(out, "drop %s", request);
		break;
	case LBR_CHANNEL_SIGNAL:
		lbr_out__add(out, "%s", request);
		break;
	case LBR_CHANNEL_WAIT:
	case LBR_CHANNEL_RETURN:
	case LBR_CHANNEL_EVENT:
	case LBR_CHANNEL_LOG:
	case LBR_CHANNEL_HANDOVER:
	case LBR_CHANNEL__NR:
	default:
		lbr_out__add(out, "%s()", target->syscall ?: target->name);
	}
}

/* Such as "EINVAL from bpf()". */
void lbr_say__event(struct lbr_out *out, const struct lbr_explanation *expl)
{
	const struct lbr_target *target = expl->example.target;
	char buf[LBR_ERROR_NAME_LEN];

	if (target->channel == LBR_CHANNEL_EVENT && target->hook == LBR_HOOK_TRACEPOINT) {
		lbr_out__add(out, "%s", target->name);
		return;
	}
	if (target->channel == LBR_CHANNEL_EVENT)
		lbr_out__add(out, "entry to ");
	else if (target->channel == LBR_CHANNEL_WAIT)
		lbr_out__add(out, "wait in ");
	else if (target->channel != LBR_CHANNEL_DROP && target->channel != LBR_CHANNEL_SIGNAL)
		lbr_out__add(out, "%s from ", lbr_expl__error(expl, buf) ?: "return");
	lbr_say__target(out, target);
}

/* Such as "1 time" and "2 times". */
void lbr_say__count(struct lbr_out *out, u64 count, const char *noun)
{
	lbr_out__add(out, "%llu %s%s", (unsigned long long)count, noun, count == 1 ? "" : "s");
}

/* The count over all processes with the name of @process, if it is the first of them; else 0. */
static u64 count_of_comm(const struct lbr_cause *cause, const struct lbr_process *process)
{
	u64 count = 0;

	lbr_array__for_each(&cause->processes, other) {
		if (strcmp(other->comm, process->comm))
			continue;
		if (other < process)
			return 0;
		count += other->count;
	}
	return count;
}

/* As in "bash (3), cat (1) and others". */
void lbr_say__processes(struct lbr_out *out, const struct lbr_cause *cause)
{
	u64 shown = 0;
	int nr = 0;

	if (lbr_selection__sorts_by(cause->selection, LBR_SORT_PID)) {
		lbr_out__add(out, "%s (pid %d)", cause->processes.at->comm,
			     cause->processes.at->pid);
		return;
	}
	lbr_array__for_each(&cause->processes, process) {
		u64 count = nr < MAX_COMMS ? count_of_comm(cause, process) : 0;

		if (!count)
			continue;
		lbr_out__add(out, "%s%s", nr++ ? ", " : "", process->comm);
		if (count != cause->count && !cause->nr_elsewhere)
			lbr_out__add(out, " (%llu)", (unsigned long long)count);
		shown += count;
	}
	if (shown < cause->count)
		lbr_out__add(out, " and others");
}

void lbr_say__thread(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	lbr_out__add(out, "%s %d/%d [%03u]", snap->comm, snap->pid, snap->tid, snap->cpu);
}

void lbr_say__time(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	char text[32];

	timestamp__scnprintf_usec(snap->time, text, sizeof(text));
	lbr_out__add(out, "%s", text);
}

/* Such as "4.9 s" or "120 ms". */
void lbr_say__span(struct lbr_out *out, u64 nanoseconds)
{
	if (nanoseconds >= NSEC_PER_SEC)
		lbr_out__add(out, "%.1f s", (double)nanoseconds / NSEC_PER_SEC);
	else
		lbr_out__add(out, "%.*f ms", nanoseconds < 10 * NSEC_PER_MSEC ? 3 : 0,
			     (double)nanoseconds / NSEC_PER_MSEC);
}

/* As in " after 12.500 us". Adds nothing if the duration was not measured. */
void lbr_say__duration(struct lbr_out *out, const struct lbr_snapshot *snap)
{
	if (snap->duration)
		lbr_out__add(out, " after %.3f us", (double)snap->duration / NSEC_PER_USEC);
}

/* What a path is known back to. It also follows "overwritten by". */
const char *lbr_cut__name(enum lbr_cut cut)
{
	static const char *const names[] = {
		[LBR_CUT_NONE]		= "the function's entry",
		[LBR_CUT_DEPTH]		= "the oldest recorded branch",
		[LBR_CUT_GAP]		= "branches that the probes missed",
		[LBR_CUT_BROKEN]	= "branches that fit no path",
		[LBR_CUT_UNSAVED]	= "code that could not be saved, such as that of a module that was removed",
		[LBR_CUT_TRACER]	= "a BPF program",
		[LBR_CUT_INTERRUPT]	= "an interrupt",
		[LBR_CUT_FAULT]		= "a page fault",
		[LBR_CUT_SHORT]		= "a context switch (or the LBR driver dropped them)",
		[LBR_CUT_SWITCH]	= "a context switch",
		[LBR_CUT_BAD_ADDRESS]	= "a fault on a bad address",
	};

	return names[cut];
}
