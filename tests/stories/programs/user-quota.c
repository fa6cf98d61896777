// SPDX-License-Identifier: GPL-2.0
/* Stands in for setquota. Usage: user-quota MOUNT UID KIB */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/quota.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct dqblk limit = { .dqb_valid = QIF_BLIMITS };
	int fd;

	if (argc != 4)
		return 2;
	limit.dqb_bhardlimit = atoi(argv[3]);
	fd = open(argv[1], O_RDONLY);
	if (fd < 0 || syscall(SYS_quotactl_fd, fd, QCMD(Q_SETQUOTA, USRQUOTA),
			      atoi(argv[2]), &limit)) {
		perror("set-up");
		return 2;
	}
	return 0;
}
