// SPDX-License-Identifier: GPL-2.0
/* Sends UDP segments of 1,400 bytes to itself. */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/udp.h>

#define SEGMENT 1400

int main(void)
{
	static char data[4 * SEGMENT];
	struct sockaddr_in to = { AF_INET, htons(40000), { htonl(INADDR_LOOPBACK) } };
	struct iovec piece = { data, sizeof(data) };
	struct mmsghdr message = { { &to, sizeof(to), &piece, 1 } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0), size = SEGMENT;

	if (fd < 0 || bind(fd, (void *)&to, sizeof(to)) ||
	    setsockopt(fd, SOL_UDP, UDP_SEGMENT, &size, sizeof(size)))
		err(2, "set-up");
	if (sendmmsg(fd, &message, 1, 0) < 0)
		err(1, "sendmmsg");
	return 0;
}
