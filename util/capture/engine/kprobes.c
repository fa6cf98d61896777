// SPDX-License-Identifier: GPL-2.0
/*
 * Kprobes that are defined in tracefs outlive a process that is killed. So each run names its group
 * after a random number N, and holds a lock on byte N of kprobe_events for as long as it lives. A
 * group whose byte is not locked has been left behind, and the next run removes it. A process id in
 * the name would not do, since it differs between PID namespaces.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include "lbrsnap/util/capture/host/host.h"
#include "kprobes.h"
#include "perf-sys.h"

#define GROUP	"lbrsnap_%08x"
#define EVENT	"branches"

/* Open kprobe_events. Never pass O_TRUNC, which would remove everyone's probes. */
static int open_control(int flags)
{
	char *path = get_tracing_file("kprobe_events");
	int fd = path ? open(path, flags | O_CLOEXEC) : -1;

	put_tracing_file(path);
	return fd;
}

static bool lock(int control, u32 number)
{
	struct flock byte = { .l_type = F_WRLCK, .l_start = number, .l_len = 1 };

	return !fcntl(control, F_OFD_SETLK, &byte);
}

/* Find a group that no run holds, other than @not_this, and lock it. Returns its number, or 0. */
static u32 find_abandoned(int control, u32 not_this)
{
	int fd = open_control(O_RDONLY);
	FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	char line[512];
	u32 found = 0;

	while (list && !found && fgets(line, sizeof(line), list)) {
		int end = 0;

		if (sscanf(line, "p:" GROUP "/" EVENT " %n", &found, &end) != 1 || !end ||
		    found == not_this || !lock(control, found))
			found = 0;
	}
	if (list)
		fclose(list);
	return found;
}

/* Remove the probes of runs that were killed. */
void lbr_kprobes__sweep(const struct lbr_observer *observer)
{
	int control = open_control(O_WRONLY | O_APPEND);
	u32 number = 0;

	while (control >= 0 && (number = find_abandoned(control, number))) {
		observer->notice("Removing the probes that a killed perf lbrsnap left behind.");
		if (dprintf(control, "-:" GROUP "/" EVENT "\n", number) < 0)
			break;
	}
	if (control >= 0)
		close(control);
}

int lbr_kprobes__open(struct lbr_kprobes *k, struct lbr_problem *problem)
{
	int err = lbr_host__check_kprobes(problem);
	u32 number;

	if (err)
		return err;
	k->event = -1;
	k->control = open_control(O_WRONLY | O_APPEND);
	if (k->control < 0 || getrandom(&number, sizeof(number), GRND_INSECURE) < 0 ||
	    !lock(k->control, number | 1)) {
		err = lbr_problem__set(problem, -errno, "Cannot use kprobe_events: %m. Use '--engine exit'.");
		if (k->control >= 0)
			close(k->control);
		return err;
	}
	scnprintf(k->group, sizeof(k->group), GROUP, number | 1);
	return 0;
}

/*
 * Add a probe at _text + @text_offset. Returns false if the kernel refuses it. The kernel takes a
 * bare address only for an event's first probe, hence the offset.
 */
bool lbr_kprobes__add(struct lbr_kprobes *k, u64 text_offset)
{
	if (dprintf(k->control, "p:%s/" EVENT " _text+%llu\n", k->group,
		    (unsigned long long)text_offset) < 0)
		return false;
	k->nr++;
	return true;
}

/* Run @program at every probe, including any that are added later. */
int lbr_kprobes__arm(struct lbr_kprobes *k, int program, struct lbr_problem *problem)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .size = PERF_ATTR_SIZE_VER7 };
	char name[64], *path;
	int id = 0;

	if (k->event >= 0 || !k->nr)
		return 0;
	scnprintf(name, sizeof(name), "%s/" EVENT "/id", k->group);
	path = get_events_file(name);
	if (path)
		filename__read_int(path, &id);
	put_events_file(path);
	attr.config = id;
	k->event = sys_perf_event_open(&attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
	if (k->event < 0 || ioctl(k->event, PERF_EVENT_IOC_SET_BPF, program))
		return lbr_problem__set(problem, -errno, "Cannot arm the probes: %m. Use '--engine exit'.");
	return 0;
}

void lbr_kprobes__close(struct lbr_kprobes *k)
{
	if (!k->group[0])
		return;
	if (k->event >= 0)
		close(k->event);
	if (k->nr && dprintf(k->control, "-:%s/" EVENT "\n", k->group) < 0)
		k->observer->notice("Cannot remove the probes of %s: %m. The next run will.",
				    k->group);
	close(k->control);
	memset(k, 0, sizeof(*k));
}
