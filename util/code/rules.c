// SPDX-License-Identifier: GPL-2.0
/* Switches and counters for the rules that rules.h lists. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include "cfg.h"
#include "rules.h"
#include "util/debug.h"

#define RULE_NAME(id, name) name,

static const char *const names[] = { LBR_RULES(RULE_NAME) };

/* Global, because they only serve debugging, and passing them to every rule would be noise. */
static u64 counts[LBR_RULE__NR];
static bool is_off[LBR_RULE__NR];

static void read_switches(void)
{
	const char *list = getenv("LBRSNAP_WITHOUT_RULES");

	while (list && *list) {
		size_t len = strcspn(list, ",");
		int rule = 0;

		while (rule < LBR_RULE__NR &&
		       (strlen(names[rule]) != len || strncmp(names[rule], list, len)))
			rule++;
		if (rule < LBR_RULE__NR)
			is_off[rule] = true;
		else
			pr_warning("LBRSNAP_WITHOUT_RULES: no rule is named \"%.*s\".\n", (int)len,
				   list);
		list += len + !!list[len];
	}
}

/*
 * Returns true and counts @rule, unless it is switched off. Make this the last term of a rule's
 * condition, so that it only counts where the rule applies. @idx is for the debug line.
 */
bool lbr_rule__fires(enum lbr_rule rule, const struct lbr_cfg *cfg, u32 idx)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	u64 addr = cfg->insns[idx].addr;
	const struct lbr_func *part = lbr_cfg__part(cfg, addr);

	pthread_once(&once, read_switches);
	if (is_off[rule])
		return false;
	__atomic_add_fetch(&counts[rule], 1, __ATOMIC_RELAXED);
	pr_debug2("  rule %s at %s+%#x\n", names[rule], part->name, (u32)(addr - part->start));
	return true;
}

void lbr_rules__log_counts(void)
{
	for (int rule = 0; rule < LBR_RULE__NR; rule++) {
		u64 count = __atomic_exchange_n(&counts[rule], 0, __ATOMIC_RELAXED);

		if (count)
			pr_debug("rule %s fired %llu times\n", names[rule],
				 (unsigned long long)count);
	}
}
