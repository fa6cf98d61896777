// SPDX-License-Identifier: GPL-2.0
/*
 * One address without an ftrace site makes a whole kprobe.multi link fail, so the kernel is asked
 * for its list. That takes Linux 6.5, and the right to read tracefs, which CAP_BPF does not give.
 * Without it, a function counts if it begins like one with a site. A notrace function can do so
 * too, with a jump label, and then engine/deep.c finds it by halving the link that was refused.
 */
#include <stdio.h>
#include <api/fs/tracing_path.h>
#include "ftrace.h"

/* Each line is like "ffffffff81000a74 do_one_initcall". */
static int read_list(struct lbr_ftrace_sites *sites, FILE *list)
{
	char *line = NULL;
	size_t size;
	int err = 0;

	while (!err && getline(&line, &size, list) > 0)
		err = lbr_array__push(&sites->all, strtoull(line, NULL, 16));
	free(line);
	return ferror(list) ? -EIO : err;
}

static int scan_entries(struct lbr_ftrace_sites *sites, const struct lbr_ksyms *ksyms,
			const struct lbr_kmem *kmem)
{
	lbr_ksyms__for_each(ksyms, sym) {
		u8 code[LBR_ENTRY_LEN];
		u64 after;

		if (!sym->size || lbr_kmem__read(kmem, sym->addr, code, sizeof(code)))
			continue;
		after = lbr_ksyms__after_ftrace_site(ksyms, sym->addr, code);
		if (after && lbr_array__push(&sites->all, after - LBR_CALL_LEN))
			return -ENOMEM;
	}
	return 0;
}

/* Returns 0 or a negative errno. Free @sites in any case. */
int lbr_ftrace_sites__read(struct lbr_ftrace_sites *sites, const struct lbr_ksyms *ksyms,
			   const struct lbr_kmem *kmem)
{
	char *path = get_tracing_file("available_filter_functions_addrs");
	FILE *list = path ? fopen(path, "re") : NULL;
	int err;

	put_tracing_file(path);
	if (!list)
		return scan_entries(sites, ksyms, kmem);
	err = read_list(sites, list);
	fclose(list);
	return err;
}
