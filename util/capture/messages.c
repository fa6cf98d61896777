// SPDX-License-Identifier: GPL-2.0
/* What the recorder says as it starts and as it ends. */
#include <linux/kernel.h>
#include "recorder.h"
#include "util/debug.h"

void lbr_recorder__announce(const struct lbr_recorder *r)
{
	const char *reason = r->opts->engine == LBR_ENGINE_AUTO ? " (there is no usable LBR here)" : "";
	const struct lbr_probes *probes = &r->probes;

	if (r->meta.engine == LBR_ENGINE_LBR && !r->bpf.asks_driver)
		pr_warning("Without CONFIG_KALLSYMS_ALL, a record that has gone stale cannot be told from a fresh one.\n");
	if (r->meta.engine == LBR_ENGINE_LBR)
		pr_warning("[ perf lbrsnap: engine lbr, %llu entries%s%s ]\n",
			   (unsigned long long)r->meta.depth,
			   r->meta.early ? ", early snapshots" : "",
			   r->meta.emulated ? ", on an emulated CPU" : "");
	else if (r->meta.engine == LBR_ENGINE_EXIT)
		pr_warning("[ perf lbrsnap: engine exit%s: no branches, so verdicts come from the code alone ]\n",
			   reason);
	else
		pr_warning("[ perf lbrsnap: engine probe%s: %u probes in %u function%s, which slows every caller; %u refused by the kernel, %u over the budget ]\n",
			   reason, probes->kprobes.nr, probes->nr_funcs,
			   probes->nr_funcs == 1 ? "" : "s", probes->nr_refused,
			   probes->nr_over_budget);
}

void lbr_recorder__print_totals(struct lbr_recorder *r)
{
	static const char *const causes[LBR_LOST__NR] = {
		"the buffer was full; raise -m, or use --summary",
		"no scratch buffer was free",
		"our program was already running on that CPU; these calls may have succeeded",
		"over --max-rate",
		"they could not be written",
	};
	const struct lbr_writer *w = &r->writer;
	unsigned long long lost = 0;
	char more[PATH_MAX + 128] = "";
	int len = 0;

	r->losses[LBR_LOST_WRITE] = w->nr_dropped;
	for (int i = 0; i < LBR_LOST__NR; i++)
		lost += r->losses[i];
	if (r->opts->summary)
		len = scnprintf(more, sizeof(more), ", %llu more counted",
				(unsigned long long)r->nr_repeats);
	if (r->opts->output)
		scnprintf(more + len, sizeof(more) - len, "; wrote %.3f MB to %s",
			  w->size / 1048576.0, r->opts->output);
	if (r->opts->output || lost)
		pr_warning("[ perf lbrsnap: %llu snapshots, %llu lost%s ]\n",
			   (unsigned long long)w->nr_stored, lost, more);
	for (int i = 0; i < LBR_LOST__NR; i++) {
		if (r->losses[i])
			pr_warning("  %llu lost: %s\n", (unsigned long long)r->losses[i],
				   causes[i]);
	}
	if (r->nr_without_record)
		pr_warning("  %llu have no branches: the LBR was stopped, or taken by another user\n",
			   (unsigned long long)r->nr_without_record);
	if (r->side_band_lost)
		pr_warning("  %llu records of processes and kernel text were lost as well\n",
			   (unsigned long long)r->side_band_lost);
}
