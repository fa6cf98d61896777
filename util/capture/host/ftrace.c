// SPDX-License-Identifier: GPL-2.0
/*
 * One address without a site makes a whole kprobe.multi link fail, so bytes that
 * look like one are not enough. tracefs lists the same table, but looks up a
 * symbol for each entry, which costs more than all else that starting does.
 */
#include <linux/kernel.h>
#include "ftrace.h"
#include "types.h"

/* Of struct dyn_ftrace: the site is in a function that a stronger one has replaced. */
#define FTRACE_FL_DISABLED	(1UL << 25)
/* Far more than any kernel has. They end the walk of a list that changes under it. */
#define MAX_PAGES		65536
#define MAX_RECORDS		(1 << 20)

struct layout {
	int next, records, index;	/* in struct ftrace_page */
	int ip, flags, size;		/* of struct dyn_ftrace */
};

static int read_page(struct lbr_ftrace_sites *sites, const struct lbr_kmem *kmem,
		     const struct layout *at, u64 page)
{
	u64 start;
	u8 *data;
	u32 nr;
	int err;

	if (lbr_kmem__read(kmem, page + at->records, &start, sizeof(start)) ||
	    lbr_kmem__read(kmem, page + at->index, &nr, sizeof(nr)) || nr > MAX_RECORDS)
		return -EFAULT;
	data = calloc(nr + 1, at->size);
	if (!data)
		return -ENOMEM;
	err = lbr_kmem__read(kmem, start, data, (size_t)nr * at->size);
	for (u8 *record = data; !err && nr--; record += at->size) {
		if (!(*(u64 *)(record + at->flags) & FTRACE_FL_DISABLED))
			err = lbr_array__push(&sites->all, *(u64 *)(record + at->ip));
	}
	free(data);
	return err;
}

/* -ENOENT if the kernel does not show its table. Free @sites in any case. */
int lbr_ftrace_sites__read(struct lbr_ftrace_sites *sites, const struct lbr_ksyms *ksyms,
			   const struct lbr_kmem *kmem, const struct btf *btf)
{
	const struct layout at = {
		.next = lbr_btf__offset(btf, "ftrace_page", "next"),
		.records = lbr_btf__offset(btf, "ftrace_page", "records"),
		.index = lbr_btf__offset(btf, "ftrace_page", "index"),
		.ip = lbr_btf__offset(btf, "dyn_ftrace", "ip"),
		.flags = lbr_btf__offset(btf, "dyn_ftrace", "flags"),
		.size = lbr_btf__size(btf, "dyn_ftrace"),
	};
	u64 head = lbr_ksyms__landmark(ksyms, "ftrace_pages_start", 0), page;
	int err;

	if (!head || (at.next | at.records | at.index | at.ip | at.flags | at.size) < 0)
		return -ENOENT;
	err = lbr_kmem__read(kmem, head, &page, sizeof(page));
	for (int nr = 0; !err && page && nr < MAX_PAGES; nr++) {
		err = read_page(sites, kmem, &at, page);
		if (!err)
			err = lbr_kmem__read(kmem, page + at.next, &page, sizeof(page));
	}
	return err;
}
