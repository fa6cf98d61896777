// SPDX-License-Identifier: GPL-2.0
/* What a program did that got it SIGSEGV, SIGBUS, SIGILL or SIGFPE, and where it was. */
#include <signal.h>
#include <sys/resource.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include "lbrsnap/util/capture/user_frames.h"
#include "lbrsnap/util/errnos.h"
#include "sent_signal.h"

/* From the kernel's include/linux/mm.h and arch/x86/include/asm/trap_pf.h. */
#define VM_READ		0x1
#define VM_WRITE	0x2
#define VM_EXEC		0x4
#define X86_PF_WRITE	0x2
#define X86_PF_INSTR	0x10
#define X86_TRAP_GP	13
#define X86_TRAP_PF	14
/* A function touches its frame within this much of the stack pointer, unless the frame is huge. */
#define NEAR_STACK	65536
#define MAX_FRAMES	3
/* Unwinding and finding lines is slow, and a program may handle any number of faults. */
#define MAX_FAULTS_WITH_LINES 8

/*
 * If the fault is a stack overflow, say so and return true. It is one if the address is near the
 * stack pointer and cannot be read: the main thread's stack has reached RLIMIT_STACK and nothing is
 * mapped below, or another thread has hit its guard page.
 */
static bool describe_overflow(const struct lbr_signal *s)
{
	const struct lbrsnap_signal *signal = s->sent;
	u64 addr = signal->fault.addr, sp = signal->fault.sp, top = signal->fault.stack_top;
	u64 limit = signal->rlimits[RLIMIT_STACK][0];
	bool is_main = s->snap->pid == s->snap->tid && !signal->fault.mapping.end && sp < top;
	bool is_past_limit = is_main && limit != RLIM_INFINITY && top - sp + NEAR_STACK >= limit;

	if (s->signo != SIGSEGV || !signal->has_mapping || addr + NEAR_STACK < sp ||
	    addr >= (is_past_limit ? top : sp + NEAR_STACK) ||
	    (signal->fault.mapping.flags & VM_READ && signal->fault.mapping.end))
		return false;
	lbr_facts__add(s->facts, "It is a stack overflow");
	if (is_past_limit) {
		lbr_facts__add(s->facts, ": RLIMIT_STACK is ");
		lbr_facts__add_size(s->facts, limit);
	}
	lbr_facts__add(s->facts, ".\n");
	return true;
}

static void describe_mapping(const struct lbr_signal *s)
{
	const struct lbrsnap_mapping *mapping = &s->sent->fault.mapping;
	struct lbr_facts *facts = s->facts;

	lbr_facts__add(facts, "The address is in a mapping (%c%c%c) of ",
		       mapping->flags & VM_READ ? 'r' : '-',
		       mapping->flags & VM_WRITE ? 'w' : '-', mapping->flags & VM_EXEC ? 'x' : '-');
	if (*mapping->file_system) {
		lbr_facts__add_file(facts, &mapping->path);
		lbr_facts__add(facts, ", on %.*s", (int)sizeof(mapping->file_system),
			       mapping->file_system);
	} else {
		lbr_facts__add(facts, "anonymous memory");
	}
	if (s->signo == SIGSEGV && s->sent->code == SEGV_ACCERR)
		lbr_facts__add(facts, ", which does not allow that access");
	lbr_facts__add(facts, ".\n");
}

/*
 * The error of the last function that failed within handle_mm_fault(), or 0. ENOENT, EEXIST and
 * EAGAIN do not count: the page cache returns them in normal use, and the fault goes on.
 */
static s64 error_of_fault(const struct lbr_signal *s)
{
	for (u32 i = s->snap->nr_below; i--;) {
		const struct lbr_snapshot *pending = &s->snap->below[i];

		if (!(pending->flags & LBR_SNAP_FAILED))
			continue;
		if (pending->retval == -ENOENT || pending->retval == -EEXIST ||
		    pending->retval == -EAGAIN ||
		    !lbr_ksyms__chain_has(s->story->points->ksyms, pending->chain,
					  pending->nr_chain, "handle_mm_fault"))
			break;
		return pending->retval;
	}
	return 0;
}

/*
 * Explain a SIGBUS in a file's mapping. If an error caused it, mark the snapshot as failed with
 * that error, so that a report follows the error chain as it does for a system call.
 */
static void describe_missing_page(const struct lbr_signal *s)
{
	const struct lbrsnap_mapping *mapping = &s->sent->fault.mapping;
	u64 offset = s->sent->fault.addr - mapping->start + mapping->offset;
	s64 error = error_of_fault(s);

	if (offset >= round_up(mapping->file_size, page_size)) {
		lbr_facts__add(s->facts, "Its offset %llu lies past the end of the file, which has only %llu bytes: the file was truncated, or never that long.\n",
			       (unsigned long long)offset, mapping->file_size);
	} else if (error) {
		s->snap->retval = error;
		s->snap->flags |= LBR_SNAP_FAILED;
		lbr_facts__add(s->facts, "The kernel could not supply the page: %s (%s).\n",
			       lbr_errno__name(-error) ?: "error", strerror(-error));
	} else {
		lbr_facts__add(s->facts, "The file system could not supply the page, as when it is full or cannot be read. Its error was not recorded.\n");
	}
}

static void describe_page_fault(const struct lbr_signal *s)
{
	const struct lbrsnap_signal *signal = s->sent;
	const char *access = signal->fault.error_code & X86_PF_WRITE ? "write to" : "read from";

	if (signal->fault.error_code & X86_PF_INSTR)
		access = "run code at";
	lbr_facts__add(s->facts, "The program tried to %s the address %#llx.\n", access,
		       signal->fault.addr);
	if (s->signo == SIGSEGV && signal->code == SEGV_ACCERR)
		s->snap->flags |= LBR_SNAP_FORBIDDEN;
	else if (s->signo == SIGSEGV && signal->has_mapping && !signal->fault.mapping.end)
		s->snap->flags |= LBR_SNAP_UNMAPPED;
	if (!signal->has_mapping || describe_overflow(s))
		return;
	if (!signal->fault.mapping.end) {
		lbr_facts__add(s->facts, "Nothing is mapped there%s.\n",
			       signal->fault.addr < page_size ?
			       ": it is a NULL pointer, or an offset from one" : "");
		return;
	}
	describe_mapping(s);
	if (s->signo == SIGBUS && signal->code == BUS_ADRERR && *signal->fault.mapping.file_system)
		describe_missing_page(s);
}

/* Add the function of the program that faulted and, for the first few faults, its callers. */
static void add_frames(const struct lbr_signal *s)
{
	struct lbr_snapshot user = *s->snap;
	struct strbuf frames = STRBUF_INIT;
	bool wants_lines = s->story->nr_faults++ < MAX_FAULTS_WITH_LINES;
	const char *before = "It was in ";
	u64 chain[MAX_FRAMES];

	user.user_chain = chain;
	user.nr_user = lbr_user_frames__unwind(s->story->sideband, s->snap, s->sent, chain,
						wants_lines ? MAX_FRAMES : 1);
	s->facts->err = s->facts->err ?:
			lbr_user_frames__name(s->story->sideband, &user, wants_lines, &frames);
	for (size_t at = 0, len; at < frames.len; at += len + 1) {
		len = strcspn(frames.buf + at, "\n");
		lbr_facts__add(s->facts, "%s", before);
		lbr_facts__add_name(s->facts, frames.buf + at, len);
		lbr_facts__add(s->facts, "\n");
		before = "  called from ";
	}
	strbuf_release(&frames);
}

void lbr_signal__describe_fault(const struct lbr_signal *s)
{
	const struct lbrsnap_signal *signal = s->sent;
	bool is_page_fault = signal->fault.trap == X86_TRAP_PF && signal->code != SI_KERNEL;

	if (!is_page_fault)
		s->snap->flags |= LBR_SNAP_NO_CHECK;
	if (is_page_fault)
		describe_page_fault(s);
	else if (signal->fault.trap == X86_TRAP_GP &&
		 lbr_signal__came_through(s, "general_protection"))
		lbr_facts__add(s->facts, "It is a general protection fault, as from a wild pointer or a privileged instruction.\n");
	else if (s->signo == SIGILL)
		lbr_facts__add(s->facts, "The program ran an illegal instruction: a deliberate trap, or one that this CPU lacks.\n");
	else if (s->signo == SIGFPE && signal->code == FPE_INTDIV)
		lbr_facts__add(s->facts, "The program divided an integer by zero, or the quotient overflowed.\n");
	add_frames(s);
}
