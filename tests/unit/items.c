// SPDX-License-Identifier: GPL-2.0
/* Lists such as the value of --errno are parsed, and a bad item is pointed at. */
#include <errno.h>
#include "lbrsnap/util/items.h"
#include "unit.h"

static void test_numbers(void)
{
	s64 number;

	expect(lbr_parse_number("0x10", &number) && number == 16);
	expect(lbr_parse_number("-22", &number) && number == -22);
	expect(lbr_parse_number("0xffffffffffffffff", &number) && number == -1);
	expect(!lbr_parse_number("18446744073709551616", &number));
	expect(!lbr_parse_number("", &number) && !lbr_parse_number("12k", &number));
}

void lbr_unit__items(void)
{
	static const int wanted[] = {
		EINVAL, EPERM, ENOENT, LBR_ITEM_NULL, LBR_ITEM_FALSE,
		LBR_ITEM_INVALID, LBR_ITEM_INVALID, LBR_ITEM_INVALID, LBR_ITEM_INVALID,
	};
	struct lbr_problem problem = {};
	struct lbr_items none = {}, items = {
		.option = "--errno", .text = "EINVAL, -eperm ,2,null,false,,0,4096,EH",
		.problem = &problem,
	};

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		expect(lbr_items__next(&items) && lbr_items__errno(&items) == wanted[i]);
	expect(!lbr_items__next(&items) && !lbr_items__next(&none));
	expect_part(problem.text, "--errno: this is not an errno");
	expect_part(problem.text, "\n    EINVAL, -eperm ,2,null,false,,0,4096,EH\n");
	expect_part(problem.text, "\n                                         ^");
	test_numbers();
}
