// SPDX-License-Identifier: GPL-2.0
/* Reads the start of one request, and closes the connection. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

int main(void)
{
	struct sockaddr_in at = { AF_INET, htons(40000), { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), client;
	char head[64];

	if (listener < 0 || bind(listener, (void *)&at, sizeof(at)) || listen(listener, 1))
		err(2, "set-up");
	close(creat("ready", 0644));
	client = accept(listener, NULL, NULL);
	if (client < 0 || read(client, head, sizeof(head)) < 0)
		err(2, "request");
	sleep(1);
	return close(client);
}
