// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU that goes offline loses its perf events for good, and nothing says so.
 * Without new ones, text that is patched from that CPU would go unseen.
 */
#include <errno.h>
#include <sys/stat.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include "hotplug.h"
#include "util/cpumap.h"

/*
 * Returns a number that changes each time the CPU comes online, or 0 while it is offline. It is the
 * inode of a sysfs folder that the kernel makes anew. Reading the perf event instead would
 * interrupt every CPU, and the "online" file would miss a short absence.
 */
static u64 generation_of(int cpu)
{
	char path[PATH_MAX];
	struct stat st;

	scnprintf(path, sizeof(path), "%s/devices/system/cpu/cpu%d/topology", sysfs__mountpoint(),
		  cpu);
	return stat(path, &st) ? 0 : st.st_ino;
}

/* Call this before the side band is opened, so that no change falls in between. */
int lbr_hotplug__init(struct lbr_hotplug *hotplug)
{
	for (int cpu = 0; cpu < cpu__max_cpu().cpu; cpu++) {
		u64 generation = generation_of(cpu);

		if (lbr_array__push(&hotplug->generations, generation))
			return -ENOMEM;
	}
	return 0;
}

/* A CPU that is only on its way up refuses the event, and is tried again next time. */
int lbr_hotplug__follow(struct lbr_hotplug *hotplug, struct lbr_live_text *text)
{
	bool missed = false;

	for (size_t cpu = 0; cpu < hotplug->generations.nr; cpu++) {
		u64 generation = generation_of(cpu);
		int err;

		if (generation == hotplug->generations.at[cpu])
			continue;
		missed = true;
		err = lbr_live_text__collect(text);
		if (err)
			return err;
		if (!generation || !lbr_sideband__reopen(text->sideband, cpu))
			hotplug->generations.at[cpu] = generation;
	}
	if (missed)
		lbr_live_text__reread(text);
	return 0;
}

void lbr_hotplug__exit(struct lbr_hotplug *hotplug)
{
	lbr_array__free(&hotplug->generations);
}
