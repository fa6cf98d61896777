// SPDX-License-Identifier: GPL-2.0
/* Any text as --filter. What compiles must be within what the BPF program can run. */
#include <errno.h>
#include "lbrsnap/tests/unit/sample_btf.h"
#include "lbrsnap/util/capture/target/filter.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct lbr_signature sig;
	char *text = strndup((const char *)data, size);
	struct lbr_problem problem = {};
	struct lbrsnap_filter filter;
	int err;

	require(text && (sig.btf || sample_btf__new(&sig)));
	err = lbr_filter__compile(&filter, text, &sig, &problem);
	require(err ? err == -EINVAL && problem.text[0] :
		      filter.nr_tests >= 1 && filter.nr_tests <= LBRSNAP_TESTS);
	for (u32 i = 0; !err && i < filter.nr_tests; i++) {
		const struct lbrsnap_test *test = &filter.tests[i];

		require(test->word < sig.nr_words || test->word == LBRSNAP_WORDS);
		require(test->nr_hops <= LBRSNAP_HOPS && test->compare <= LBRSNAP_LE);
		require(test->size >= 1 && test->size <= 8);
		require(test->left <= test->right && test->right < 64);
	}
	free(text);
	return 0;
}
