// SPDX-License-Identifier: GPL-2.0
/* Callbacks for parse_options() that parse the values of options. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/stringify.h>
#include <linux/time64.h>
#include "lbrsnap/util/items.h"
#include "commands.h"
#include "parse.h"
#include "util/evlist.h"
#include "util/parse-branch-options.h"
#include "util/units.h"

/* Exit with a one-line error. Returning -1 would make parse_options() add a page of usage. */
static __noreturn void refuse(const struct option *opt, const char *arg, const char *wanted)
{
	struct lbr_problem problem;

	lbr_problem__set(&problem, 0, "--%s takes %s, not '%s'.", opt->long_name, wanted,
			 arg ?: "nothing");
	lbr_problem__print(&problem, -EINVAL);
	exit(LBR_STATUS_USAGE);
}

int lbr_option__add_string(const struct option *opt, const char *arg, int unset)
{
	struct lbr_strings *strings = opt->value;

	return unset ? 0 : lbr_array__push(&strings->all, arg);
}

/* A u64 of at least opt->defval. */
int lbr_option__count(const struct option *opt, const char *arg, int unset)
{
	s64 number;

	if (unset || !lbr_parse_number(arg, &number) || number < opt->defval ||
	    number > INT_MAX * 1000LL)
		refuse(opt, arg, opt->defval ? "a number from 1 up" : "a number");
	*(u64 *)opt->value = number;
	return 0;
}

int lbr_option__latency(const struct option *opt, const char *arg, int unset)
{
	static const struct {
		const char *name;
		u64 ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
	};
	char *end = NULL;
	double number = unset ? 0 : strtod(arg, &end);

	for (size_t i = 0; number > 0 && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(skip_spaces(end), units[i].name) && number * units[i].ns < 1e18) {
			*(u64 *)opt->value = number * units[i].ns + 0.5;
			return 0;
		}
	}
	refuse(opt, arg, "a time with its unit, such as 500us, 2ms or 1s");
}

int lbr_option__engine(const struct option *opt, const char *arg, int unset)
{
	for (enum lbr_engine engine = 0; !unset && engine <= LBR_ENGINE_AUTO; engine++) {
		if (!strcmp(arg, lbr_engine__name(engine))) {
			*(enum lbr_engine *)opt->value = engine;
			return 0;
		}
	}
	refuse(opt, arg, "auto, lbr, probe or exit");
}

int lbr_option__ids(const struct option *opt, const char *arg, int unset)
{
	struct lbr_items items = { .text = unset ? "" : arg };
	s64 id;

	while (lbr_items__next(&items)) {
		if (!lbr_items__number(&items, &id) || id < 1 || id > INT_MAX ||
		    items.item[0] == '0')
			refuse(opt, arg, "ids, with commas between");
	}
	*(const char **)opt->value = arg;
	return 0;
}

int lbr_option__branches(const struct option *opt, const char *arg, int unset)
{
	if (unset || parse_branch_str(arg, opt->value))
		refuse(opt, arg, "the filters of perf record, such as cond or any");
	return 0;
}

int lbr_option__pages(const struct option *opt, const char *arg, int unset)
{
	if (unset || __evlist__parse_mmap_pages(opt->value, arg) ||
	    *(unsigned int *)opt->value > 1 << 19)
		refuse(opt, arg, "a number of pages, or a size such as 16M, up to 2G");
	return 0;
}

int lbr_option__debuginfod(const struct option *opt, const char *arg, int unset)
{
	struct lbr_images *images = opt->value;

	images->debuginfod = !unset;
	images->debuginfod_urls = unset ? "" : arg;
	return 0;
}

int lbr_option__deep(const struct option *opt, const char *arg, int unset)
{
	enum lbr_deep_mode *mode = opt->value;

	if (arg && strcmp(arg, "all"))
		refuse(opt, arg, "no value, or 'all'");
	if (unset)
		*mode = LBR_DEEP_OFF;
	else
		*mode = arg ? LBR_DEEP_ALL : LBR_DEEP_ON;
	return 0;
}

int lbr_option__reruns(const struct option *opt, const char *arg, int unset)
{
	s64 most = unset ? 0 : LBR_DEFAULT_RERUNS;

	if (arg && (!lbr_parse_number(arg, &most) || most < 0 || most > LBR_MAX_RERUNS))
		refuse(opt, arg, "a number of runs up to " __stringify(LBR_MAX_RERUNS));
	*(int *)opt->value = most;
	return 0;
}

int lbr_option__level(const struct option *opt, const char *arg, int unset)
{
	s64 level = !unset;

	if (arg && (!lbr_parse_number(arg, &level) || level < 0 || level > 22))
		refuse(opt, arg, "a level from 1 to 22");
	*(int *)opt->value = level;
	return 0;
}

int lbr_option__switch(const struct option *opt, const char *arg, int unset)
{
	struct parse_tag sizes[] = {
		{ 'B', 1 }, { 'K', 1 << 10 }, { 'M', 1 << 20 }, { 'G', 1 << 30 }, {},
	};
	struct parse_tag times[] = {
		{ 's', 1 }, { 'm', 60 }, { 'h', 60 * 60 }, { 'd', 24 * 60 * 60 }, {},
	};
	struct lbr_switching *when = opt->value;
	long size, seconds;

	*when = (struct lbr_switching){ .is_on = !unset, .max_files = when->max_files };
	if (!arg || !strcmp(arg, "signal")) {
		when->on_signal = !unset;
		return 0;
	}
	size = parse_tag_value(arg, sizes);
	seconds = parse_tag_value(arg, times);
	if (size > 0)
		when->size = size;
	else if (seconds > 0)
		when->seconds = seconds;
	else
		refuse(opt, arg, "'signal', a size such as 100M, or a time such as 30s, 10m, 1h or 1d");
	return 0;
}
