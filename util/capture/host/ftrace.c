// SPDX-License-Identifier: GPL-2.0
/*
 * The list takes Linux 6.5, and the right to read tracefs, which CAP_BPF does not give. It is also
 * slow: for each page of it, the kernel walks its sites again from the first. So it is read only
 * when a function's first bytes are in doubt; see target/origins.c.
 */
#include <stdio.h>
#include <api/fs/tracing_path.h>
#include "lbrsnap/util/arch/x86/decode.h"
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

static int compare_addresses(const void *a, const void *b)
{
	return lbr_compare(*(const u64 *)a, *(const u64 *)b);
}

/* Returns 0 or a negative errno. Free @sites in any case. */
int lbr_ftrace_sites__read(struct lbr_ftrace_sites *sites)
{
	char *path = get_tracing_file("available_filter_functions_addrs");
	FILE *list = path ? fopen(path, "re") : NULL;
	int err = list ? read_list(sites, list) : -ENOENT;

	put_tracing_file(path);
	if (list)
		fclose(list);
	lbr_array__sort(&sites->all, compare_addresses);
	return err;
}

static bool is_listed(const struct lbr_ftrace_sites *sites, u64 addr)
{
	return sites->all.nr &&
	       bsearch(&addr, sites->all.at, sites->all.nr, sizeof(addr), compare_addresses);
}

/* Does the function at the address @function begin with a site? */
bool lbr_ftrace_sites__has(const struct lbr_ftrace_sites *sites, u64 function)
{
	return is_listed(sites, function) || is_listed(sites, function + LBR_ENDBR_LEN);
}
