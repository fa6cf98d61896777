// SPDX-License-Identifier: GPL-2.0
/* Gives tmpfs a size with a unit that it does not know. */
#include <err.h>
#include <sys/mount.h>

int main(void)
{
	if (fsconfig(fsopen("tmpfs", 0), FSCONFIG_SET_STRING, "size", "10MB", 0))
		err(1, "fsconfig");
	return 0;
}
