// SPDX-License-Identifier: GPL-2.0
/* Errnos and their names map to each other, the kernel's internal ones included. */
#include <errno.h>
#include "lbrsnap/util/errnos.h"
#include "unit.h"

void lbr_unit__errnos(void)
{
	char buf[LBR_ERROR_NAME_LEN];

	expect_text(lbr_errno__name(EINVAL), "EINVAL");
	expect_text(lbr_errno__name(512), "ERESTARTSYS");
	expect_text(lbr_errno__name(524), "ENOTSUPP");
	expect_text(lbr_errno__name(531), "ENOGRACE");
	expect_text(lbr_errno__name(520), NULL);
	expect_text(lbr_errno__name(0), NULL);
	for (int err = 1; err <= LBR_MAX_ERRNO; err++)
		expect(!lbr_errno__name(err) || lbr_errno__by_name(lbr_errno__name(err)) == err);

	expect(lbr_errno__by_name("eperm") == EPERM);
	expect(lbr_errno__by_name("EWOULDBLOCK") == EAGAIN);
	expect(!lbr_errno__by_name("EINVA") && !lbr_errno__by_name(""));
	expect(lbr_is_errno(-1) && lbr_is_errno(-4095));
	expect(!lbr_is_errno(0) && !lbr_is_errno(-4096) && !lbr_is_errno(22));

	expect_text(lbr_error__name(LBR_RETURNS_POINTER, -ENOMEM, buf), "ENOMEM");
	expect_text(lbr_error__name(LBR_RETURNS_POINTER, 0, buf), "NULL");
	expect_text(lbr_error__name(LBR_RETURNS_BOOL, 0, buf), "false");
	expect_text(lbr_error__name(LBR_RETURNS_INT, -4000, buf), "-4000");
	expect_text(lbr_error__name(LBR_RETURNS_LONG, INT64_MIN, buf), "-9223372036854775808");
}
