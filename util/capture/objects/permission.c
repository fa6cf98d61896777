// SPDX-License-Identifier: GPL-2.0
/*
 * Explain EACCES, EPERM, EROFS and EXDEV on files. The tests of fs/namei.c are repeated on the
 * copied objects, and one that fails with the call's own errno is the reason. A security module may
 * have refused as well.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/capability.h>
#include <linux/posix_acl.h>
#include <linux/string.h>
#include "access.h"
#include "refusal.h"

/* From the kernel's include/linux/fs.h and mount.h. */
#define S_APPEND	(1 << 2)
#define S_IMMUTABLE	(1 << 3)
#define SB_RDONLY	1
#define MNT_NODEV	0x02
#define MNT_NOEXEC	0x04
#define MNT_READONLY	0x40

/* The rights that a call needs on the file at the end of one path, and on its folder. */
struct access_request {
	const struct lbr_refusal	*r;
	const struct lbrsnap_walk	*walk;
	int	file_access, folder_access;	/* R_OK, W_OK and X_OK */
	bool	changes_file;		/* which an immutable file forbids */
	bool	only_appends;
	bool	removes_name;
	bool	needs_owner;
};

static void ask_to_open(struct access_request *q, int flags)
{
	if (flags & O_PATH)
		return;
	if (!q->walk->file.mode) {
		q->folder_access = flags & O_CREAT ? W_OK : 0;
		return;
	}
	if ((flags & O_ACCMODE) != O_WRONLY && (flags & O_TMPFILE) != O_TMPFILE)
		q->file_access |= R_OK;
	if ((flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC)
		q->file_access |= W_OK;
	q->only_appends = (flags & (O_APPEND | O_TRUNC)) == O_APPEND;
}

/* The argument after the first path: the flags of open(), or the mode of access(). */
static int flags_of(const struct lbr_refusal *r)
{
	return r->args->words[r->op->files[0].path];
}

static struct access_request request_of(const struct lbr_refusal *r, int index)
{
	struct access_request q = { .r = r, .walk = &r->objects->walks[index] };
	enum lbr_need need = r->op->need;

	if (need == LBR_NEEDS_OPEN)
		ask_to_open(&q, flags_of(r));
	else if (need == LBR_NEEDS_ACCESS)
		q.file_access = flags_of(r) & (R_OK | W_OK | X_OK);
	else if (need == LBR_NEEDS_READ)
		q.file_access = R_OK;
	else if (need == LBR_NEEDS_WRITE || need == LBR_NEEDS_CONNECT)
		q.file_access = W_OK;
	else if (need == LBR_NEEDS_SEARCH || need == LBR_NEEDS_EXEC)
		q.file_access = X_OK;

	q.removes_name = (need == LBR_NEEDS_DELETE || need == LBR_NEEDS_RENAME) &&
			 q.walk->file.mode;
	if (need == LBR_NEEDS_CREATE || need == LBR_NEEDS_BIND || need == LBR_NEEDS_DELETE ||
	    need == LBR_NEEDS_RENAME || (need == LBR_NEEDS_LINK && index))
		q.folder_access = W_OK;
	q.needs_owner = need == LBR_NEEDS_OWNER;
	q.changes_file = q.file_access & W_OK || q.removes_name || q.needs_owner ||
			 need == LBR_NEEDS_CHOWN || need == LBR_NEEDS_ROOM ||
			 (need == LBR_NEEDS_LINK && !index);
	return q;
}

static void say_id(const struct lbr_refusal *r, const char *kind, u32 id)
{
	lbr_refusal__say(r, "%s %u%s", kind, id, id ? "" : " (root)");
}

static void say_caller(const struct lbr_refusal *r)
{
	const struct lbrsnap_caller *caller = &r->objects->caller;

	say_id(r, "uid", caller->uid);
	if (caller->is_nested)
		lbr_refusal__say(r, ", as the host sees it,");
	else if (!caller->uid && !(caller->caps >> CAP_DAC_OVERRIDE & 1))
		lbr_refusal__say(r, ", with its capabilities dropped,");
}

static void say_owner(const struct access_request *q, const struct lbrsnap_node *node)
{
	lbr_refusal__say_node(q->r, q->walk, node);
	lbr_refusal__say(q->r, " has mode %04o and belongs to ", node->mode & 07777);
	say_id(q->r, "uid", node->uid);
	lbr_refusal__say(q->r, " and gid %u", node->gid);
}

/* As getfacl shows it. */
static void say_acl_entry(const struct lbr_refusal *r, const struct lbrsnap_acl_entry *entry)
{
	if (entry->tag == ACL_USER || entry->tag == ACL_GROUP)
		lbr_refusal__say(r, "%s:%u:", entry->tag == ACL_USER ? "user" : "group", entry->id);
	else
		lbr_refusal__say(r, "%s::", entry->tag == ACL_MASK ? "mask" : "group");
	lbr_refusal__say(r, "%c%c%c", entry->perm & R_OK ? 'r' : '-',
			 entry->perm & W_OK ? 'w' : '-', entry->perm & X_OK ? 'x' : '-');
}

static const char *verb_for(const struct lbrsnap_node *node, int lacks)
{
	if (lacks & X_OK)
		return S_ISDIR(node->mode) ? "search" : "execute";
	return lacks & W_OK ? "write to" : "read";
}

static bool is_denied(const struct access_request *q, const struct lbrsnap_node *node, int wanted)
{
	const struct lbr_refusal *r = q->r;
	struct lbr_denial denial = lbr_caller__access(&r->objects->caller, node, wanted);

	if (!denial.lacks || (q->walk->mount.addr && q->walk->mount.is_idmapped))
		return false;
	if (r->op->need == LBR_NEEDS_EXEC && q->walk != r->objects->walks)
		lbr_refusal__say(r, "it needs an interpreter, and ");
	if (denial.lacks & X_OK && !S_ISDIR(node->mode) && !(node->mode & 0111)) {
		lbr_refusal__say_node(r, q->walk, node);
		lbr_refusal__say(r, " has mode %04o, with no execute bit", node->mode & 07777);
		lbr_refusal__conclude(r, "'chmod +x' sets that.");
		return true;
	}
	if (denial.entry) {
		lbr_refusal__say(r, "the ACL of ");
		lbr_refusal__say_node(r, q->walk, node);
		lbr_refusal__say(r, " has the entry ");
		say_acl_entry(r, denial.mask ?: denial.entry);
	} else {
		say_owner(q, node);
	}
	lbr_refusal__say(r, ", so ");
	say_caller(r);
	lbr_refusal__say(r, " may not %s it", verb_for(node, denial.lacks));
	lbr_refusal__conclude(r, denial.entry ? "setfacl changes that entry." :
				 "If that user should have access, grant it there, by group or ACL.");
	return true;
}

static bool has_mount_option(const struct access_request *q, u32 flag, const char *option)
{
	if (!(q->walk->mount.flags & flag))
		return false;
	lbr_refusal__say_node(q->r, q->walk, &q->walk->file);
	lbr_refusal__say(q->r, " is on the mount ");
	lbr_refusal__say_mount(q->r, &q->walk->mount);
	lbr_refusal__say(q->r, ", which has the option %s", option);
	lbr_refusal__conclude(q->r, "Move it to another mount, or mount this one without that option.");
	return true;
}

/* As may_create_in_sticky(). With the sysctl at 2, a group-writable folder is protected too. */
static bool is_protected_in_sticky(const struct access_request *q)
{
	const struct lbrsnap_node *file = &q->walk->file, *folder = &q->walk->folder;
	const char *sysctl = S_ISFIFO(file->mode) ? "fs/protected_fifos" : "fs/protected_regular";
	const struct lbr_refusal *r = q->r;
	int level;

	if (r->op->need != LBR_NEEDS_OPEN || !(flags_of(r) & O_CREAT) ||
	    (!S_ISREG(file->mode) && !S_ISFIFO(file->mode)) || !(folder->mode & S_ISVTX) ||
	    file->uid == folder->uid || file->uid == r->objects->caller.uid ||
	    sysctl__read_int(sysctl, &level) || !level ||
	    !(folder->mode & (level > 1 ? 0022 : 0002)))
		return false;
	lbr_refusal__say_node(r, q->walk, file);
	lbr_refusal__say(r, " belongs to another user, uid %u, and is in a shared sticky directory, where the sysctl fs.%s refuses O_CREAT even to root",
			 file->uid, sysctl + strlen("fs/"));
	lbr_refusal__conclude(r, "That guards against planted files, so leave it on: remove the file, or use another name.");
	return true;
}

/* "echo 1 > typo" in sysfs or cgroupfs asks to create the file, and gets EACCES, not ENOENT. */
static bool lacks_kernel_file(const struct access_request *q)
{
	const char *type = q->walk->mount.file_system;
	bool is_cgroup = strstarts(type, "cgroup");

	if (q->r->op->need != LBR_NEEDS_OPEN || !q->folder_access ||
	    (!is_cgroup && !strstarts(type, "sysfs")))
		return false;
	lbr_refusal__say(q->r, "there is no such file, and only the kernel makes files on ");
	lbr_refusal__say_mount(q->r, &q->walk->mount);
	lbr_refusal__conclude(q->r, is_cgroup ? "Check the name, and that the parent cgroup has turned its controller on." : NULL);
	return true;
}

static bool explain_eacces(const struct access_request *q)
{
	const struct lbrsnap_walk *walk = q->walk;
	u16 mode = walk->file.mode;

	/* These are the folders on the path that the caller might not be allowed to search. */
	for (int i = 0; i < walk->nr_guarded && i < LBRSNAP_GUARDED; i++) {
		if (is_denied(q, &walk->guarded[i], X_OK))
			return true;
	}
	if (!lbr_walk__has_ended(walk))
		return false;
	if (q->r->op->need == LBR_NEEDS_EXEC && mode && !S_ISREG(mode)) {
		lbr_refusal__say_node(q->r, walk, &walk->file);
		lbr_refusal__say(q->r, " is not a regular file");
		lbr_refusal__conclude(q->r, NULL);
		return true;
	}
	if (S_ISREG(mode) && q->file_access & X_OK && has_mount_option(q, MNT_NOEXEC, "noexec"))
		return true;
	if ((S_ISCHR(mode) || S_ISBLK(mode)) && q->r->op->need == LBR_NEEDS_OPEN &&
	    has_mount_option(q, MNT_NODEV, "nodev"))
		return true;
	return lacks_kernel_file(q) || is_denied(q, &walk->folder, q->folder_access) ||
	       is_denied(q, &walk->file, q->file_access) || is_protected_in_sticky(q);
}

static bool has_flag(const struct access_request *q, const struct lbrsnap_node *node, u32 flags)
{
	if (!node->mode || !(node->flags & flags))
		return false;
	lbr_refusal__say_node(q->r, q->walk, node);
	if (node->flags & flags & S_IMMUTABLE) {
		lbr_refusal__say(q->r, " has the immutable flag, which binds root too");
		lbr_refusal__conclude(q->r, "If it is meant to change, 'chattr -i' clears the flag.");
	} else {
		lbr_refusal__say(q->r, " has the append-only flag, which binds root too");
		lbr_refusal__conclude(q->r, "If it is meant to change, 'chattr -a' clears the flag.");
	}
	return true;
}

static bool lacks_ownership(const struct access_request *q)
{
	const struct lbrsnap_node *file = &q->walk->file, *folder = &q->walk->folder;
	const struct lbrsnap_caller *caller = &q->r->objects->caller;
	bool is_sticky = q->removes_name && folder->mode & S_ISVTX && folder->uid != caller->uid;

	if (!file->mode || (!is_sticky && !q->needs_owner) || file->uid == caller->uid ||
	    q->walk->mount.is_idmapped || lbr_caller__may_override(caller, file, CAP_FOWNER))
		return false;
	lbr_refusal__say_node(q->r, q->walk, file);
	lbr_refusal__say(q->r, " belongs to ");
	say_id(q->r, "uid", file->uid);
	if (is_sticky) {
		lbr_refusal__say(q->r, " and ");
		lbr_refusal__say_node(q->r, q->walk, folder);
		lbr_refusal__say(q->r, " has the sticky bit");
	}
	lbr_refusal__say(q->r, ", so ");
	say_caller(q->r);
	lbr_refusal__say(q->r, " may not %s it", is_sticky ? "remove or replace" : "change");
	lbr_refusal__conclude(q->r, "Run the command as its owner.");
	return true;
}

static bool explain_eperm(const struct access_request *q)
{
	const struct lbrsnap_walk *walk = q->walk;

	if (!lbr_walk__has_ended(walk))
		return false;
	if (q->r->op->need == LBR_NEEDS_MAP)
		return q->r->args->words[2] & PROT_EXEC && has_mount_option(q, MNT_NOEXEC, "noexec");
	if (q->folder_access &&
	    has_flag(q, &walk->folder, S_IMMUTABLE | (q->removes_name ? S_APPEND : 0)))
		return true;
	if (q->changes_file &&
	    has_flag(q, &walk->file, S_IMMUTABLE | (q->only_appends ? 0 : S_APPEND)))
		return true;
	return lacks_ownership(q);
}

static bool explain_erofs(const struct access_request *q)
{
	const struct lbrsnap_mount *mount = &q->walk->mount;
	bool is_sb_readonly = mount->sb_flags & SB_RDONLY;

	if (!lbr_walk__has_ended(q->walk) || (!q->changes_file && !q->folder_access) ||
	    (!is_sb_readonly && !(mount->flags & MNT_READONLY)))
		return false;
	lbr_refusal__say(q->r, is_sb_readonly ? "the file system at " : "the mount ");
	lbr_refusal__say_mount(q->r, mount);
	lbr_refusal__say(q->r, " is read-only");
	if (mount->flags & MNT_READONLY)
		lbr_refusal__conclude(q->r, "Write elsewhere, or mount it without the option ro.");
	else
		lbr_refusal__conclude(q->r, "The mount itself is rw, so the kernel may have stopped writes after an error: see dmesg.");
	return true;
}

static bool explain_exdev(const struct lbr_refusal *r)
{
	const struct lbrsnap_walk *from = &r->objects->walks[0], *to = &r->objects->walks[1];

	if (!lbr_walk__has_ended(from) || !lbr_walk__has_ended(to) ||
	    from->mount.addr == to->mount.addr)
		return false;
	lbr_refusal__say(r, "they are on different mounts, ");
	lbr_refusal__say_mount(r, &from->mount);
	lbr_refusal__say(r, " and ");
	lbr_refusal__say_mount(r, &to->mount);
	lbr_refusal__conclude(r, "Keep both on one mount, or copy the file.");
	return true;
}

/*
 * Is walks[1] worth checking? For execve() it is the interpreter's path, which counts only if the
 * kernel failed while opening the interpreter.
 */
static bool has_second_path(const struct lbr_refusal *r)
{
	const struct lbrsnap_exec *exec = &r->objects->exec;

	return r->op->need == LBR_NEEDS_EXEC ? exec->interpreter_of == exec->nr_files :
					       r->op->need != LBR_NEEDS_MOUNT;
}

/* No test explains the error, so give the file's owner and mode, which a user checks first. */
static void add_owner(const struct lbr_refusal *r)
{
	const struct access_request q = request_of(r, 0);

	if (!lbr_walk__has_ended(q.walk) || !q.walk->file.mode || S_ISSOCK(q.walk->file.mode) ||
	    !r->objects->caller.uid)
		return;
	lbr_refusal__say(r, "The process has uid %u, and ", r->objects->caller.uid);
	say_owner(&q, &q.walk->file);
	lbr_refusal__say(r, ".\n");
}

bool lbr_refusal__by_permission(const struct lbr_refusal *r)
{
	if (r->error == EXDEV)
		return explain_exdev(r);
	for (int i = 0; i <= has_second_path(r); i++) {
		const struct access_request q = request_of(r, i);

		if ((r->error == EACCES && explain_eacces(&q)) ||
		    (r->error == EPERM && explain_eperm(&q)) ||
		    (r->error == EROFS && explain_erofs(&q)))
			return true;
	}
	if (r->error == EACCES || r->error == EPERM)
		add_owner(r);
	return false;
}
