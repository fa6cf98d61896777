/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the side band open on CPUs that go offline and come back. */
#ifndef __LBRSNAP_HOTPLUG_H
#define __LBRSNAP_HOTPLUG_H

#include "live_text.h"

struct lbr_hotplug {
	LBR_ARRAY(u64)	generations;	/* of each CPU's events */
};

int lbr_hotplug__init(struct lbr_hotplug *hotplug);
int lbr_hotplug__follow(struct lbr_hotplug *hotplug, struct lbr_live_text *text);
void lbr_hotplug__exit(struct lbr_hotplug *hotplug);

#endif /* __LBRSNAP_HOTPLUG_H */
