// SPDX-License-Identifier: GPL-2.0
/* Parse any bytes as a target and as a list of targets, then match names against the result. */
#include <errno.h>
#include "lbrsnap/util/capture/target/spec.h"
#include "fuzz.h"

static void check(struct lbr_specs *specs, int err, const struct lbr_problem *problem)
{
	require(err ? err == -EINVAL && problem->text[0] : specs->all.nr);
	lbr_array__for_each(&specs->all, spec) {
		require(spec->pattern[0]);
		require(!spec->exact || spec->module ||
			lbr_spec__matches(spec, spec->pattern, NULL));
		lbr_spec__matches(spec, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "aaaa_a");
		lbr_spec__matches(spec, "array_map_alloc_check", NULL);
	}
	lbr_specs__exit(specs);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct lbr_problem problem = {};
	struct lbr_specs specs = {};

	require(text);
	/* With a leading @, the text would be opened as a file. */
	if (text[0] != '@')
		check(&specs, lbr_specs__add(&specs, text, &problem), &problem);
	problem.text[0] = '\0';
	check(&specs, lbr_specs__add_list(&specs, "list", (const char *)data, size, &problem),
	      &problem);
	free(text);
	return 0;
}
