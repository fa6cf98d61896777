// SPDX-License-Identifier: GPL-2.0
/*
 * The side band is perf's word for the records that are not samples: forks, execs, mappings,
 * new BPF symbols and patches to kernel text. Dummy events collect it, as in perf record.
 * Stock perf needs it to read our files, and the recorder to keep its saved text current.
 */
#include <errno.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <perf/mmap.h>
#include "lbrsnap/util/capture/host/host.h"
#include "lbrsnap/util/compat.h"
#include "sideband.h"
#include "util/dso.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/mmap.h"
#include "util/symbol.h"
#include "util/synthetic-events.h"
#include "util/thread.h"
#include "util/thread_map.h"

/*
 * Each CPU has a ring. If one overflows, the loss is counted and all saved text is read again.
 * A large module that is loaded under the function tracer patches thousands of sites at once,
 * so the rings are as large as a total of SIDEBAND_PAGES allows.
 */
#define SIDEBAND_PAGES		4096
#define LEAST_RING_PAGES	32
#define MOST_RING_PAGES		128

static unsigned int ring_pages(void)
{
	long share = SIDEBAND_PAGES / sysconf(_SC_NPROCESSORS_ONLN);

	return share >= MOST_RING_PAGES ? MOST_RING_PAGES : LEAST_RING_PAGES;
}

static struct evsel *add_dummy(struct evlist *evlist, bool system_wide)
{
	struct evsel *evsel = evlist__add_aux_dummy(evlist, system_wide);
	struct perf_event_attr *attr = evsel ? &evsel->core.attr : NULL;

	if (!evsel)
		return NULL;
	attr->sample_type = LBR_ID_TYPE;
	attr->read_format = PERF_FORMAT_ID;
	attr->sample_id_all = 1;
	attr->exclude_guest = 0;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	evsel__calc_id_pos(evsel);
	return evsel;
}

static void want_tasks(struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
}

static int add_events(struct lbr_sideband *sb)
{
	struct evsel *tasks = add_dummy(sb->evlist, false), *text = add_dummy(sb->evlist, true);
	struct evsel *symbols = add_dummy(sb->evlist, true);
	struct perf_event_attr *attr;

	if (!tasks || !text || !symbols)
		return -ENOMEM;
	attr = &tasks->core.attr;
	want_tasks(attr);
	attr->inherit = !target__has_cpu(&sb->tasks) && !sb->tasks.tid;
	attr->disabled = attr->enable_on_exec = target__none(&sb->tasks);
	tasks->ignore_missing_thread = sb->tasks.pid;
	/* Two events, since lbr_sideband__ignore_text() may turn off only one. */
	symbols->core.attr.ksymbol = 1;
	text->core.attr.text_poke = 1;
	sb->text = text;
	sb->symbols = symbols;
	return 0;
}

static int why_no_tasks(const struct target *tasks, struct lbr_problem *problem)
{
	return lbr_problem__set(problem, -ESRCH,
				"%s '%s' names no running %s. Give ids, with commas between.",
				tasks->tid ? "-t" : "-p", tasks->tid ?: tasks->pid,
				tasks->tid ? "thread" : "process");
}

/* Turn off text pokes, while our own patches to the kernel would overflow the rings. */
void lbr_sideband__ignore_text(struct lbr_sideband *sb, bool symbols_too)
{
	evsel__disable(sb->text);
	if (symbols_too)
		evsel__disable(sb->symbols);
}

void lbr_sideband__watch_text(struct lbr_sideband *sb)
{
	evsel__enable(sb->text);
	evsel__enable(sb->symbols);
}

/* @command has been forked and waits for its exec, or is 0. Close @sb in any case. */
int lbr_sideband__open(struct lbr_sideband *sb, const struct lbr_options *opts, pid_t command,
		       struct lbr_writer *writer, struct lbr_problem *problem)
{
	int err;

	sb->writer = writer;
	sb->tracks_maps = opts->user_stack || lbr_options__want_story(opts);
	sb->tasks = opts->tasks;
	lbr_perf__any_user(&sb->tasks);
	sb->tasks.uses_mmap = true;
	sb->tasks.default_per_cpu = true;
	if (target__has_task(&sb->tasks)) {
		sb->tasks.cpu_list = NULL;
		sb->tasks.system_wide = false;
	}
	sb->evlist = evlist__new();
	if (!sb->evlist || add_events(sb) || machine__init(&sb->machine, "", HOST_KERNEL_ID))
		return -ENOMEM;
	sb->has_machine = true;
	sb->machine.id_hdr_size = sizeof(struct lbr_sample_id);
	if (evlist__create_maps(sb->evlist, &sb->tasks))
		return target__has_task(&sb->tasks) ? why_no_tasks(&sb->tasks, problem) : -ENOMEM;

	sb->command = command;
	if (command && target__none(&sb->tasks))
		perf_thread_map__set_pid(sb->evlist->core.threads, 0, command);
	err = evlist__open(sb->evlist);
	if (!err && evlist__mmap(sb->evlist, ring_pages()))
		err = -errno;
	if (err == -ESRCH && target__has_task(&sb->tasks))
		return why_no_tasks(&sb->tasks, problem);
	if (err)
		return lbr_host__why_no_perf(err, problem);

	if (sb->tracks_maps) {
		symbol_conf.try_vmlinux_path = false;
		symbol__init(NULL);
	}
	return 0;
}

/* Open events on a CPU that has come online. Drain its old ring first. */
int lbr_sideband__reopen(struct lbr_sideband *sb, int cpu)
{
	char name[16];
	struct target target = { .cpu_list = name, .uses_mmap = true };
	struct evlist *evlist = evlist__new();
	struct evsel *evsel = evlist ? add_dummy(evlist, false) : NULL;
	struct lbr_late_cpu late = { cpu, evlist };

	lbr_perf__any_user(&target);
	scnprintf(name, sizeof(name), "%d", cpu);
	if (!evsel)
		goto fail;
	evsel->core.attr.ksymbol = 1;
	evsel->core.attr.text_poke = 1;
	/* Events that follow a task outlive the CPU. */
	if (target__has_cpu(&sb->tasks))
		want_tasks(&evsel->core.attr);
	if (evlist__create_maps(evlist, &target) || evlist__open(evlist) ||
	    evlist__mmap(evlist, ring_pages()))
		goto fail;

	lbr_array__for_each(&sb->late, old) {
		if (old->cpu == cpu) {
			evlist__delete(old->evlist);
			*old = late;
			return 0;
		}
	}
	if (!lbr_array__push(&sb->late, late))
		return 0;
fail:
	evlist__delete(evlist);
	return -ENODEV;
}

void lbr_sideband__close(struct lbr_sideband *sb)
{
	lbr_array__for_each(&sb->late, late)
		evlist__delete(late->evlist);
	lbr_array__free(&sb->late);
	evlist__delete(sb->evlist);
	if (sb->has_machine)
		machine__exit(&sb->machine);
	memset(sb, 0, sizeof(*sb));
}

static void add_object(struct lbr_sideband *sb, const char *name, const struct build_id *id,
		       bool kernel)
{
	struct lbr_perf_header *header = &sb->writer->header;
	struct lbr_object object = { .id = *id, .kernel = kernel };

	lbr_array__for_each(&header->objects, known) {
		if (!strcmp(known->name, name))
			return;
	}
	object.name = strdup(name);
	if (!object.name || lbr_array__push(&header->objects, object))
		free(object.name);
}

static void describe_text(struct lbr_sideband *sb, const char *name, u64 start, u64 size,
			  u64 offset)
{
	struct {
		struct perf_record_mmap mmap;
		struct lbr_sample_id room;
	} event = { .mmap = { .pid = -1, .start = start, .len = size, .pgoff = offset } };
	size_t len = scnprintf(event.mmap.filename, sizeof(event.mmap.filename), "%s", name) + 1;

	event.mmap.header.type = PERF_RECORD_MMAP;
	event.mmap.header.misc = PERF_RECORD_MISC_KERNEL;
	event.mmap.header.size = offsetof(struct perf_record_mmap, filename) + PERF_ALIGN(len, 8) +
				 sizeof(event.room);
	lbr_writer__record(sb->writer, &event.mmap.header);
}

void lbr_sideband__describe_module(struct lbr_sideband *sb, const struct lbr_module *module)
{
	struct build_id id = {};
	char name[128];

	scnprintf(name, sizeof(name), "/sys/module/%s/notes/.note.gnu.build-id", module->name);
	sysfs__read_build_id(name, &id);
	scnprintf(name, sizeof(name), "[%s]", module->name);
	describe_text(sb, name, module->start, module->size, 0);
	if (id.size)
		add_object(sb, name, &id, true);
}

/* As perf_event__synthesize_kernel_mmap() would, after reading /proc/kallsyms twice more. */
void lbr_sideband__describe_kernel(struct lbr_sideband *sb, const struct lbr_ksyms *ksyms)
{
	struct build_id id = {};

	describe_text(sb, "[kernel.kallsyms]_text", ksyms->text, ksyms->text_end - ksyms->text,
		      ksyms->text);
	if (!sysfs__read_build_id("/sys/kernel/notes", &id))
		add_object(sb, "[kernel.kallsyms]", &id, true);
	lbr_array__for_each(&ksyms->modules, module)
		lbr_sideband__describe_module(sb, module);
}

static struct lbr_sample_id *trailer_of(union perf_event *event)
{
	return (struct lbr_sample_id *)((u8 *)event + event->header.size) - 1;
}

void lbr_sideband__write(struct lbr_sideband *sb, union perf_event *event)
{
	u32 type = event->header.type;
	struct perf_sample sample;

	/* Our file's header lists no event ids for the side band, and perf accepts an id of 0. */
	trailer_of(event)->id = 0;
	lbr_writer__record(sb->writer, &event->header);
	if (!sb->tracks_maps || (type != PERF_RECORD_MMAP2 && type != PERF_RECORD_COMM &&
				 type != PERF_RECORD_FORK && type != PERF_RECORD_EXIT))
		return;
	perf_sample__init(&sample, true);
	machine__process_event(&sb->machine, event, &sample);
	perf_sample__exit(&sample);
}

static int write_synthesized(const struct perf_tool *tool, union perf_event *event,
			     struct perf_sample *sample __maybe_unused,
			     struct machine *machine __maybe_unused)
{
	lbr_sideband__write(container_of(tool, struct lbr_sideband, tool), event);
	return 0;
}

/* Synthesize records for the tasks that ran before we began. Mappings are only for user frames. */
void lbr_sideband__describe_tasks(struct lbr_sideband *sb)
{
	union perf_event event;

	if (sb->command)
		perf_event__synthesize_comm(&sb->tool, &event, sb->command, write_synthesized,
					    &sb->machine);
	if (target__has_task(&sb->tasks))
		perf_event__synthesize_thread_map(&sb->tool, sb->evlist->core.threads,
						  write_synthesized, &sb->machine, true, false);
	else if (target__has_cpu(&sb->tasks))
		perf_event__synthesize_threads(&sb->tool, write_synthesized, &sb->machine,
					       sb->tracks_maps, false, 1);
}

static int drain(struct evlist *evlist, lbr_sideband_fn fn, void *arg)
{
	int err = 0;

	for (int i = 0; i < evlist->core.nr_mmaps; i++) {
		struct perf_mmap *map = &evlist->mmap[i].core;
		union perf_event *event;

		if (perf_mmap__read_init(map) < 0)
			continue;
		while (!err && (event = perf_mmap__read_event(map))) {
			err = fn(event, trailer_of(event)->time, arg);
			perf_mmap__consume(map);
		}
		perf_mmap__read_done(map);
	}
	return err;
}

int lbr_sideband__drain(struct lbr_sideband *sb, lbr_sideband_fn fn, void *arg)
{
	int err = drain(sb->evlist, fn, arg);

	for (size_t i = 0; !err && i < sb->late.nr; i++)
		err = drain(sb->late.at[i].evlist, fn, arg);
	return err;
}

/* Sleep until there is something to read, or a signal. False once -p's tasks have all exited. */
bool lbr_sideband__wait(struct lbr_sideband *sb, int timeout_ms)
{
	evlist__poll(sb->evlist, timeout_ms);
	return evlist__filter_pollfd(sb->evlist, POLLERR | POLLHUP) ||
	       !target__has_task(&sb->tasks);
}

/* A daemon, or a child that -p found running, has no events, so its mappings are read now. */
static void describe_unknown(struct lbr_sideband *sb, pid_t pid)
{
	struct thread *known = machine__find_thread(&sb->machine, pid, pid);
	struct perf_thread_map *threads = known ? NULL : thread_map__new_by_tid(pid);

	if (threads)
		perf_event__synthesize_thread_map(&sb->tool, threads, write_synthesized,
						  &sb->machine, true, false);
	perf_thread_map__put(threads);
	thread__put(known);
}

/* The thread of a snapshot, with its mappings. The caller must thread__put() it. */
struct thread *lbr_sideband__thread(struct lbr_sideband *sb, const struct lbr_snapshot *snap)
{
	describe_unknown(sb, snap->pid);
	return machine__findnew_thread(&sb->machine, snap->pid, snap->tid);
}

/* Put a program's build id into the header, so that perf can find its symbols again. */
void lbr_sideband__note_program(struct lbr_sideband *sb, struct dso *dso)
{
	if (dso__has_build_id(dso))
		add_object(sb, dso__long_name(dso), dso__bid(dso), false);
}
