/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --follow. Whoever reads what a traced client has sent over a local stream socket is its server,
 * and is traced from then on. What a daemon sends makes it a client in turn, as in systemctl >
 * dbus-daemon > systemd. But that holds only while it serves a traced request, or its next reply to
 * anyone would have that process traced too.
 */
#ifndef __LBRSNAP_BPF_DAEMONS_H
#define __LBRSNAP_BPF_DAEMONS_H

#include "context.h"
#include "flows.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "processes.h"
#include "tasks.h"

static __u32 nr_daemons;

/* At security_socket_sendmsg(), for a wanted task. */
static __always_inline void note_send(void *ctx)
{
	struct sock___lbrsnap *sk = BPF_CORE_READ((struct socket___lbrsnap *)read_arg(ctx, 0), sk);
	struct client *asker = client_of(other_end(sk));
	struct daemon *daemon = current_daemon();
	struct unix_sock___flows *peer = unix_peer(sk);

	if (asker) {
		if (asker->answerer != current_pid())
			send_task_event(LBRSNAP_ANSWERED, asker->process.pid, 0);
		asker->answerer = current_pid();
		if (daemon)
			daemon->is_serving = false;
		return;
	}
	if (daemon && !daemon->is_serving)
		return;
	/* A bus passes a request on to one of its own clients, and so does a proxy. */
	if (daemon && (peer || is_inet(sk)))
		add_client(sk, daemon);
	/* The command's own requests go to a name, or over a connection that it has made. */
	else if (peer ? !!BPF_CORE_READ(peer, addr) :
		 is_inet(sk) && (BPF_CORE_READ(sk, sk_protocol) != IPPROTO_TCP || client_of(sk)))
		add_client(sk, NULL);
}

static __always_inline bool follow_server(const struct client *asker)
{
	struct daemon daemon = { .hops = asker->hops + 1 };
	__u32 pid = current_pid();

	if (daemon.hops > LBRSNAP_DAEMON_HOPS || is_recorder() || nr_daemons >= LBRSNAP_DAEMONS ||
	    bpf_map_update_elem(&daemons, &pid, &daemon, BPF_NOEXIST))
		return false;
	__sync_fetch_and_add(&nr_daemons, 1);
	set_task_bit(pid, true);
	send_task_event(LBRSNAP_WAS_FOLLOWED, asker->process.pid, 0);
	return true;
}

/* After any task has read from a socket: at sock_recv_length, or before Linux 6.3 at an exit. */
static __always_inline void note_receive(void *ctx)
{
	struct sock___lbrsnap *sk = (void *)read_arg(ctx, 0);
	int size = point.is_tracepoint ? read_arg(ctx, 1) : read_result(ctx);
	struct daemon *daemon;
	struct client *asker;

	if (!has_clients || size <= 0)
		return;
	if (point.job == LBRSNAP_JOB_UNIX_RECEIVE)
		sk = BPF_CORE_READ((struct socket___lbrsnap *)sk, sk);
	/* A datagram is a message to a logger, far more often than it is a request. */
	if (BPF_CORE_READ(sk, sk_type) == SOCK_DGRAM)
		return;
	asker = client_of(other_end(sk));
	if (!task_wanted() && !(asker && follow_server(asker)))
		return;
	daemon = current_daemon();
	/*
	 * A read from an untraced client ends the traced request. A reply to the daemon does not.
	 */
	if (daemon && (asker || !client_of(sk)))
		daemon->is_serving = !!asker;
	if (!asker || asker->server == current_pid())
		return;
	asker->server = current_pid();
	send_task_event(LBRSNAP_WAS_ASKED, asker->process.pid, 0);
}

#endif /* __LBRSNAP_BPF_DAEMONS_H */
