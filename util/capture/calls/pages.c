// SPDX-License-Identifier: GPL-2.0
/*
 * A busy task makes millions of calls a second, and nearly all are in system calls that succeed. So
 * a thread only copies the raw pages of the kernel's trace buffers, and discards the oldest. A page
 * is decoded only when it covers the time of a failure.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <traceevent/event-parse.h>
#include <traceevent/kbuffer.h>
#include "lbrsnap/util/background.h"
#include "lbrsnap/util/capture/host/types.h"
#include "pages.h"
#include "util/cpumap.h"
#include "util/time-utils.h"

/* The kernel's TRACE_FLAG_*, in common_flags. */
#define IN_HARDIRQ	0x08
#define IN_SOFTIRQ	0x10
#define IN_NMI		0x40
/* A buffer of 4 MiB lasts this long at 15 million calls a second. */
#define PAUSE_MS	10
/* The most calls to decode for one failure, on one CPU. Older ones count as lost. */
#define MAX_CALLS	(1 << 18)

struct trace_page {
	struct list_head	node;
	u64			time;		/* of its first call */
	u8			data[];
};

static int offset_of(struct tep_event *event, const char *name, u32 *offset)
{
	const struct tep_format_field *field = tep_find_any_field(event, name);

	if (!field)
		return -EPROTO;
	*offset = field->offset;
	return 0;
}

static int read_format(struct lbr_pages *pages)
{
	struct tep_event *event = lbr_tracepoint__format("ftrace", "function");

	if (!event)
		return -ENOENT;
	pages->format.id = event->id;
	return offset_of(event, "common_type", &pages->format.type) ?:
	       offset_of(event, "common_flags", &pages->format.flags) ?:
	       offset_of(event, "common_pid", &pages->format.pid) ?:
	       offset_of(event, "ip", &pages->format.ip) ?:
	       offset_of(event, "parent_ip", &pages->format.parent_ip);
}

static struct trace_page *first_page(const struct lbr_trace_cpu *cpu)
{
	return list_first_entry_or_null(&cpu->pages, struct trace_page, node);
}

/* Unlink the oldest page of all CPUs for reuse, and note that its calls are lost. */
static struct trace_page *take_oldest(struct lbr_pages *pages)
{
	struct lbr_trace_cpu *from = NULL;
	struct trace_page *page;

	lbr_array__for_each(&pages->cpus, cpu) {
		if (first_page(cpu) && (!from || first_page(cpu)->time < first_page(from)->time))
			from = cpu;
	}
	if (!from)
		return NULL;
	page = first_page(from);
	list_del(&page->node);
	pages->nr_pages--;
	kbuffer_load_subbuffer(pages->reader, page->data);
	while (kbuffer_next_event(pages->reader, NULL))
		;
	from->lost_until = max_t(u64, from->lost_until, kbuffer_timestamp(pages->reader));
	return page;
}

/* Read one page from the kernel. False once @cpu has no more. */
static bool read_page(struct lbr_pages *pages, struct lbr_trace_cpu *cpu)
{
	bool is_full = pages->nr_pages >= pages->max_pages;
	struct trace_page *page = is_full ? take_oldest(pages) : malloc(sizeof(*page) + page_size);

	/* Count unread calls as lost, or a report would take them for calls never made. */
	if (!page) {
		cpu->lost_until = rdclock();
		return false;
	}
	if (read(cpu->fd, page->data, page_size) <= 0) {
		free(page);
		return false;
	}
	kbuffer_load_subbuffer(pages->reader, page->data);
	page->time = kbuffer_timestamp(pages->reader);
	list_add_tail(&page->node, &cpu->pages);
	pages->nr_pages++;
	return true;
}

/* Call with pages->lock held. A task may write as fast as this reads, so stop at the present. */
static void read_pages(struct lbr_pages *pages)
{
	u64 now = rdclock();

	lbr_array__for_each(&pages->cpus, cpu) {
		while (read_page(pages, cpu) &&
		       list_last_entry(&cpu->pages, struct trace_page, node)->time <= now)
			;
	}
	pages->read_at = now;
}

static void *keep_reading(void *arg)
{
	struct lbr_pages *pages = arg;
	struct pollfd stop = { .fd = pages->stop, .events = POLLIN };

	while (poll(&stop, 1, PAUSE_MS) <= 0) {
		mutex_lock(&pages->lock);
		read_pages(pages);
		mutex_unlock(&pages->lock);
	}
	return NULL;
}

/* Every possible CPU has a file, also one that comes online later. */
static int open_cpus(struct lbr_pages *pages, const struct lbr_instance *instance)
{
	for (int number = 0; number < cpu__max_cpu().cpu; number++) {
		struct lbr_trace_cpu cpu = {};
		char name[48];

		scnprintf(name, sizeof(name), "per_cpu/cpu%d/trace_pipe_raw", number);
		cpu.fd = lbr_instance__open_file(instance, name, O_RDONLY | O_NONBLOCK);
		if (cpu.fd < 0)
			return cpu.fd;
		if (lbr_array__push(&pages->cpus, cpu)) {
			close(cpu.fd);
			return -ENOMEM;
		}
	}
	return 0;
}

/* Start the thread that keeps the newest @max_bytes. Call lbr_pages__close() even if this fails. */
int lbr_pages__open(struct lbr_pages *pages, const struct lbr_instance *instance, size_t max_bytes)
{
	int err;

	*pages = (struct lbr_pages){ .max_pages = max_bytes / page_size };
	pages->reader = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
	if (!pages->reader)
		return -ENOMEM;
	mutex_init(&pages->lock);
	pages->stop = eventfd(0, EFD_CLOEXEC);
	err = pages->stop < 0 ? -errno : open_cpus(pages, instance);
	/* A list head points to itself, so set it only once the array has stopped growing. */
	lbr_array__for_each(&pages->cpus, cpu)
		INIT_LIST_HEAD(&cpu->pages);
	if (!err)
		err = read_format(pages);
	if (!err)
		err = lbr_background__start(&pages->thread, keep_reading, pages);
	pages->has_thread = !err;
	return err;
}

void lbr_pages__close(struct lbr_pages *pages)
{
	struct trace_page *page, *next;

	if (!pages->reader)
		return;
	if (pages->has_thread) {
		eventfd_write(pages->stop, 1);
		pthread_join(pages->thread, NULL);
	}
	lbr_array__for_each(&pages->cpus, cpu) {
		list_for_each_entry_safe(page, next, &cpu->pages, node)
			free(page);
		close(cpu->fd);
	}
	lbr_array__free(&pages->cpus);
	close(pages->stop);
	mutex_destroy(&pages->lock);
	kbuffer_free(pages->reader);
	pages->reader = NULL;
}

static bool is_wanted(const struct lbr_pages *pages, const struct lbr_window *window,
		      const u8 *event)
{
	u8 context = event[pages->format.flags] & (IN_HARDIRQ | IN_SOFTIRQ | IN_NMI);

	return *(const u16 *)(event + pages->format.type) == pages->format.id &&
	       *(const u32 *)(event + pages->format.pid) == window->task &&
	       context == (window->in_softirq ? IN_SOFTIRQ : 0);
}

/* Add to @window the wanted calls of the page that is loaded in pages->reader. */
static int decode_page(struct lbr_pages *pages, struct lbr_window *window)
{
	unsigned long long time;

	for (const u8 *event = kbuffer_read_event(pages->reader, &time);
	     event && time <= window->until; event = kbuffer_next_event(pages->reader, &time)) {
		struct lbr_timed_call *new;

		if (time < window->since || !is_wanted(pages, window, event))
			continue;
		new = lbr_array__add(&window->calls);
		if (!new)
			return -ENOMEM;
		memcpy(&new->call.callee, event + pages->format.ip, sizeof(u64));
		memcpy(&new->call.returns_to, event + pages->format.parent_ip, sizeof(u64));
		new->time = time;
		new->order = window->calls.nr;
	}
	return 0;
}

/*
 * Find the page of @cpu in which the window begins, or NULL if it has none that old. If calls in
 * the window may be missing, raise @lost_until to the time after which none is.
 */
static struct trace_page *find_start(struct lbr_pages *pages, struct lbr_trace_cpu *cpu,
				     const struct lbr_window *window, u64 *lost_until)
{
	size_t left = MAX_CALLS / (page_size / sizeof(struct lbr_call));
	struct trace_page *page, *start = NULL;
	u64 lost_at = 0;

	*lost_until = max(*lost_until, cpu->lost_until);
	list_for_each_entry_reverse(page, &cpu->pages, node) {
		bool is_later = page->time > window->until;

		if (!is_later)
			start = page;
		/* Calls were lost just after this page, so older ones are of no use. */
		if (!is_later && lost_at)
			break;
		if (page->time <= window->since)
			return start;
		kbuffer_load_subbuffer(pages->reader, page->data);
		lost_at = kbuffer_missed_events(pages->reader) || (!is_later && !--left) ?
			  page->time : 0;
	}
	*lost_until = max(*lost_until, lost_at);
	return start;
}

static int compare_calls(const void *left, const void *right)
{
	const struct lbr_timed_call *a = left, *b = right;

	return lbr_compare(a->time, b->time) ?: lbr_compare(a->order, b->order);
}

static void drop_until(struct lbr_window *window, u64 time)
{
	size_t nr = 0;

	while (nr < window->calls.nr && window->calls.at[nr].time <= time)
		nr++;
	window->calls.nr -= nr;
	if (nr)
		memmove(window->calls.at, window->calls.at + nr,
			window->calls.nr * sizeof(*window->calls.at));
}

/* Fill in window->calls, oldest first, and window->is_cut. */
int lbr_pages__read(struct lbr_pages *pages, struct lbr_window *window)
{
	int nr_cpus = 0, err = 0;
	u64 lost_until = 0;

	window->calls.nr = 0;
	mutex_lock(&pages->lock);
	if (pages->read_at < window->until)
		read_pages(pages);
	lbr_array__for_each(&pages->cpus, cpu) {
		struct trace_page *page = find_start(pages, cpu, window, &lost_until);
		size_t before = window->calls.nr;

		if (!page)
			continue;
		list_for_each_entry_from(page, &cpu->pages, node) {
			if (err || page->time > window->until)
				break;
			kbuffer_load_subbuffer(pages->reader, page->data);
			err = decode_page(pages, window);
		}
		nr_cpus += window->calls.nr != before;
	}
	mutex_unlock(&pages->lock);
	if (nr_cpus > 1)
		lbr_array__sort(&window->calls, compare_calls);
	window->is_cut = lost_until >= window->since;
	if (window->is_cut)
		drop_until(window, lost_until);
	return err;
}
