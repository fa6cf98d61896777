// SPDX-License-Identifier: GPL-2.0
/* Runs read_text() of bpf_skel/queries.h once for each chunk. */
#include <errno.h>
#include <string.h>
#include <bpf/bpf.h>
#include <linux/kernel.h>
#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "kmem.h"

/* Returns 0 or a negative errno; -EFAULT if a part is not mapped. Not thread-safe. */
int lbr_kmem__read(const struct lbr_kmem *kmem, u64 addr, void *buf, size_t size)
{
	for (size_t done = 0; done < size; done += LBRSNAP_TEXT_CHUNK) {
		const u64 args[] = { addr + done, min_t(size_t, size - done, LBRSNAP_TEXT_CHUNK) };
		LIBBPF_OPTS(bpf_test_run_opts, opts, .ctx_in = args, .ctx_size_in = sizeof(args));
		int err = bpf_prog_test_run_opts(kmem->program, &opts);

		if (err)
			return err;
		if (opts.retval)
			return -EFAULT;
		memcpy((u8 *)buf + done, kmem->chunk, args[1]);
	}
	return 0;
}
