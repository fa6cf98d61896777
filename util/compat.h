/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The differences between perf 6.12 and perf 7.3. Our code uses 6.12's names, and this header gives
 * them to 7.3. It includes each header that it adapts, so the order of includes does not matter.
 */
#ifndef __LBRSNAP_COMPAT_H
#define __LBRSNAP_COMPAT_H

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <bpf/btf.h>
#include <perf/cpumap.h>
#include "util/annotate.h"
#include "util/build-id.h"
#include "util/cap.h"
#include "util/env.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/target.h"
#include "util/thread.h"

/* Begin a compressed record, or count @more bytes into it. Returns how many bytes that adds. */
static inline size_t lbr_compressed_record__grow(struct perf_event_header *header, size_t more)
{
	if (more) {
		header->size += more;
		return more;
	}
	*header = (struct perf_event_header){ PERF_RECORD_COMPRESSED, 0, sizeof(*header) };
	return sizeof(*header);
}

#ifndef LBRSNAP_PERF_7
#include "util/syscalltbl.h"

static inline const char *lbr_perf__errno_name(int err)
{
	return arch_syscalls__strerrno_function("x86")(err);
}

/* In 6.12 a zeroed target has the uid 0, which would select only root's tasks. */
static inline void lbr_perf__any_user(struct target *target)
{
	target->uid = UINT_MAX;
}

/* The callback of zstd_compress_stream_to_records(). */
static inline size_t lbr_perf__frame_compressed(void *record, size_t more)
{
	return lbr_compressed_record__grow(record, more);
}

/*
 * A symbol of @machine's kernel map; release it with map_symbol__exit(). It gets no maps, because
 * maps__find_ams() drops a reference that it does not hold when it looks in them.
 */
static inline int lbr_perf__map_symbol(struct map_symbol *ms, struct machine *machine,
				       struct symbol *sym)
{
	*ms = (struct map_symbol){ .map = map__get(machine__kernel_map(machine)), .sym = sym };
	return 0;
}

static inline struct disasm_line *lbr_perf__disasm_line(struct map_symbol *ms, s64 offset,
							const char *text)
{
	struct annotate_args args = {
		.arch = arch__find("x86"), .ms = *ms, .options = &annotate_opts,
		.offset = offset, .line = (char *)text,
	};

	return disasm_line__new(&args);
}

#else /* LBRSNAP_PERF_7 */
#include "trace/beauty/syscalltbl.h"

static inline const char *lbr_perf__errno_name(int err)
{
	return perf_env__arch_strerrno(EM_X86_64, err);
}

static inline void lbr_perf__any_user(struct target *target __maybe_unused)
{
}

/* In 7.3 the callback is told how much room is left, and returns only the header's size. */
static inline ssize_t lbr_perf__frame_compressed(void *record, size_t room, size_t more)
{
	if (!more && room < sizeof(struct perf_event_header))
		return -1;
	return lbr_compressed_record__grow(record, more) - more;
}

/* In 7.3 the maps and the architecture come from a thread. */
static inline int lbr_perf__map_symbol(struct map_symbol *ms, struct machine *machine,
				       struct symbol *sym)
{
	*ms = (struct map_symbol){ .map = map__get(machine__kernel_map(machine)), .sym = sym };
	ms->thread = machine__findnew_thread(machine, 0, 0);
	if (!ms->thread)
		return -ENOMEM;
	thread__set_e_machine(ms->thread, EM_X86_64);
	return 0;
}

static inline struct disasm_line *lbr_perf__disasm_line(struct map_symbol *ms, s64 offset,
							const char *text)
{
	struct annotate_args args = {
		.arch = arch__find(EM_X86_64, 0, NULL), .ms = ms, .options = &annotate_opts,
		.offset = offset, .line = (char *)text,
	};

	return args.arch ? disasm_line__new(&args) : NULL;
}

/* The last argument is for data types, which we do not show. */
#define annotation_line__write(al, notes, ops) \
	annotation_line__write(al, notes, ops, &(struct annotation_print_data){})

#define build_id__sprintf(id, text)		build_id__snprintf(id, text, SBUILD_ID_SIZE)
#define sysfs__sprintf_build_id(root, text)	sysfs__snprintf_build_id(root, text, SBUILD_ID_SIZE)
#define evlist__delete(evlist)			evlist__put(evlist)
#define evsel__delete(evsel)			evsel__put(evsel)
#define evlist__mmap(evlist, pages)		evlist__do_mmap(evlist, pages)
#define perf_cap__capable(cap, used_root)	((void)(used_root), perf_cap__capable(cap))
#define own_cpus				pmu_cpus

/* These counts have become unsigned. */
#define btf_vlen(type)				((int)btf_vlen(type))
#define perf_cpu_map__nr(cpus)			((int)perf_cpu_map__nr(cpus))

/* The table of system calls is no longer an object, and is chosen by the ELF machine. */
struct syscalltbl {
	int machine;
};

static inline struct syscalltbl *syscalltbl__new(void)
{
	static struct syscalltbl table = { .machine = EM_X86_64 };

	return &table;
}

static inline void syscalltbl__delete(struct syscalltbl *table __maybe_unused)
{
}

#define syscalltbl__name(table, nr)		syscalltbl__name((table)->machine, nr)
#define syscalltbl__id(table, name)		syscalltbl__id((table)->machine, name)

#endif /* LBRSNAP_PERF_7 */
#endif /* __LBRSNAP_COMPAT_H */
