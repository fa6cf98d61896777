// SPDX-License-Identifier: GPL-2.0
/*
 * Explain EBUSY, ETXTBSY, EADDRINUSE, a refused lock and the like: name the process that holds the
 * mount, the program, the port or the lock. The search runs a moment after the failure, so the
 * holder may have gone.
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include "refusal.h"

static bool find_holders(const struct lbr_refusal *r, const struct lbrsnap_search *search,
			 struct lbr_holders *holders)
{
	return lbr_holders__of_refusal(r->holders, search, r->raw->pid, r->raw->time,
				       holders);
}

/* If a process holds the file, say "the file x is @how by a (pid 1)" and return true. */
static bool is_held(const struct lbr_refusal *r, const struct lbrsnap_walk *walk,
		    enum lbrsnap_sought sought, u32 mode, const char *how)
{
	const struct lbrsnap_search search = {
		.object = walk->inode, .sought = sought, .mode = mode,
	};
	struct lbr_holders holders;

	if (!lbr_walk__has_ended(walk) || !walk->file.mode || !find_holders(r, &search, &holders))
		return false;
	lbr_refusal__say_node(r, walk, &walk->file);
	lbr_refusal__say(r, " is %s by ", how);
	lbr_holders__add_names(&holders, r->facts);
	return true;
}

static void say_use(const struct lbr_refusal *r, const struct lbrsnap_holder *holder, u32 mode)
{
	lbr_facts__add_process(r->facts, &holder->process);
	if (holder->use == LBRSNAP_HAS_OPEN)
		lbr_refusal__say(r, " has ");
	else
		lbr_refusal__say(r, holder->use == LBRSNAP_RUNS ? " runs the program " :
								  " has its working directory in ");
	lbr_facts__add_path(r->facts, &holder->path);
	if (holder->use == LBRSNAP_HAS_OPEN)
		lbr_refusal__say(r, mode ? " open for writing" : " open");
}

/* If processes use @mount, name them and return true. With a @mode, only files open in it count. */
static bool has_users(const struct lbr_refusal *r, const struct lbrsnap_mount *mount, u32 mode)
{
	const struct lbrsnap_search search = {
		.object = mount->addr, .sought = LBRSNAP_MOUNT_USERS, .mode = mode,
	};
	struct lbr_holders holders;

	if (!find_holders(r, &search, &holders))
		return false;
	if (mode)
		lbr_refusal__say(r, "it cannot be remounted read-only while ");
	say_use(r, &holders.at[0], mode);
	lbr_refusal__conclude(r, NULL);
	if (holders.nr > 1) {
		lbr_refusal__say(r, "The mount is held by ");
		lbr_holders__add_names(&holders, r->facts);
		lbr_refusal__say(r, ".\n");
	}
	lbr_refusal__say(r, "Have %s let go of it first.\n",
			 holders.nr > 1 ? "those processes" : "that process");
	return true;
}

static bool explain_unmount(const struct lbr_refusal *r, const struct lbrsnap_walk *walk)
{
	if (r->error == EINVAL && !walk->is_mount_point) {
		lbr_refusal__say(r, "it is not a mount point, but lies within the mount ");
		lbr_refusal__say_mount(r, &walk->mount);
		lbr_refusal__conclude(r, NULL);
		return true;
	}
	if (r->error != EBUSY)
		return false;
	if (*walk->submount) {
		lbr_refusal__say(r, "there is another mount below it, on \"");
		lbr_facts__add_name(r->facts, walk->submount, sizeof(walk->submount));
		lbr_refusal__say(r, "\"");
		lbr_refusal__conclude(r, "Unmount that first, or use 'umount -R'.");
		return true;
	}
	if (has_users(r, &walk->mount, 0))
		return true;
	lbr_refusal__say(r, "No other process was found to use it. A loop device, a swap file or a mapped file may be holding it.\n");
	return false;
}

static bool is_mount_point(const struct lbr_refusal *r, const struct lbrsnap_walk *walk)
{
	if (!lbr_walk__has_ended(walk) || !walk->file.mode || !walk->is_mount_point)
		return false;
	lbr_refusal__say_node(r, walk, &walk->file);
	lbr_refusal__say(r, " is a mount point");
	lbr_refusal__conclude(r, S_ISDIR(walk->file.mode) ? "Unmount it first." :
				 "Write to it in place, or unmount it first.");
	return true;
}

static bool explain_ebusy(const struct lbr_refusal *r)
{
	const struct lbrsnap_walk *walks = r->objects->walks;
	enum lbr_need need = r->op->need;
	const struct lbrsnap_walk *device = &walks[need == LBR_NEEDS_MOUNT];

	if (need == LBR_NEEDS_DELETE || need == LBR_NEEDS_RENAME)
		return is_mount_point(r, &walks[0]) || is_mount_point(r, &walks[1]);
	if (need == LBR_NEEDS_MOUNT && r->args->words[3] & MS_REMOUNT)
		return lbr_walk__has_ended(walks) && has_users(r, &walks->mount, FMODE_WRITE);
	/* An open device need not be the cause, so mention it but do not make it the reason. */
	if ((S_ISCHR(device->file.mode) || S_ISBLK(device->file.mode)) &&
	    is_held(r, device, LBRSNAP_OPENERS, 0, "held open")) {
		*r->facts->text.buf = toupper(*r->facts->text.buf);
		lbr_refusal__say(r, ".\n");
	}
	return false;
}

static bool explain_etxtbsy(const struct lbr_refusal *r)
{
	const struct lbrsnap_walk *walk = r->objects->walks;

	if (r->op->need != LBR_NEEDS_EXEC && is_held(r, walk, LBRSNAP_RUNNERS, 0, "being run"))
		lbr_refusal__conclude(r, "Stop that process first, or write a new file and rename it over this one.");
	else if (is_held(r, walk, LBRSNAP_OPENERS, FMODE_WRITE, "held open for writing"))
		lbr_refusal__conclude(r, "That process must close it first.");
	return r->facts->reason.len;
}

static bool explain_lock(const struct lbr_refusal *r)
{
	u32 command = r->args->words[1];

	if ((r->error != EAGAIN && r->error != EACCES) ||
	    (!strcmp(r->op->syscall, "fcntl") && command != F_SETLK && command != F_OFD_SETLK) ||
	    !is_held(r, r->objects->walks, LBRSNAP_LOCKERS, 0, "locked"))
		return false;
	lbr_refusal__conclude(r, "Wait for that process to finish, or stop it.");
	return true;
}

/* This serves IPv6 too: struct sockaddr_in6 has its port at the same offset. */
static bool explain_port(const struct lbr_refusal *r)
{
	struct lbrsnap_search search = { .sought = LBRSNAP_PORT_OWNERS };
	struct lbr_holders holders;
	struct sockaddr_in address;

	memcpy(&address, r->args->pointees[1], sizeof(address));
	if (r->args->sizes[1] < sizeof(address) || !r->flow->id || !address.sin_port)
		return false;
	search.flow.protocol = r->flow->protocol;
	search.flow.netns = r->flow->netns;
	search.flow.local_port = address.sin_port;
	if (address.sin_family == AF_INET)
		memcpy(search.flow.local, &address.sin_addr, sizeof(address.sin_addr));
	if (!find_holders(r, &search, &holders)) {
		lbr_refusal__say(r, "No other process was found to have that port. A connection that was closed lately keeps it, unless both sockets have SO_REUSEADDR.\n");
		return false;
	}
	lbr_refusal__say(r, "the port %u is in use by ", ntohs(address.sin_port));
	lbr_holders__add_names(&holders, r->facts);
	lbr_refusal__conclude(r, "Choose another port, or stop that process if it is not needed.");
	return true;
}

static bool explain_socket_file(const struct lbr_refusal *r, const struct lbrsnap_walk *walk)
{
	lbr_refusal__say_node(r, walk, &walk->file);
	if (r->error == EADDRINUSE) {
		lbr_refusal__say(r, " exists already");
		lbr_refusal__conclude(r, "If no server listens there any more, remove it.");
	} else if (S_ISSOCK(walk->file.mode)) {
		lbr_refusal__say(r, " exists, but no process listens on it");
		lbr_refusal__conclude(r, "Start its server.");
	} else {
		lbr_refusal__say(r, " is not a socket");
		lbr_refusal__conclude(r, NULL);
	}
	return true;
}

bool lbr_refusal__by_busy(const struct lbr_refusal *r)
{
	const struct lbrsnap_walk *walk = r->objects->walks;
	bool has_file = lbr_walk__has_ended(walk) && walk->file.mode;

	if (r->op->need == LBR_NEEDS_UNMOUNT)
		return has_file && explain_unmount(r, walk);
	if (r->op->need == LBR_NEEDS_LOCK)
		return explain_lock(r);
	if (r->error == EADDRINUSE || r->error == ECONNREFUSED) {
		if (has_file)
			return explain_socket_file(r, walk);
		return r->op->need == LBR_NEEDS_BIND && explain_port(r);
	}
	if (r->error == ETXTBSY)
		return explain_etxtbsy(r);
	return r->error == EBUSY && explain_ebusy(r);
}
