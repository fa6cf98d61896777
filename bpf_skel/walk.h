/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files and folders on the paths of a call that has just failed. The kernel's own lookup is
 * over by then, but it has left its dentries in the cache, so the walk is repeated there. It takes
 * no lock and no reference, and ends wherever the cache does not have the next name.
 *
 * A hook within the lookup would cost every process, and push the check out of the LBR. The
 * recorder cannot look for itself, as the process and its mounts are soon gone.
 *
 * This is a state machine with no loop of its own, so the verifier follows only one step of it.
 */
#ifndef __LBRSNAP_BPF_WALK_H
#define __LBRSNAP_BPF_WALK_H

#include "args.h"
#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"
#include "lbrsnap_objects.h"
#include "namespaces.h"

#define LINK_TYPE	0120000
#define ALL_SEARCH	0111
#define OWNER_SEARCH	0100
#define MAX_LINK	127
/* A path is put this far into the walker's text, so that links can be expanded before it. */
#define PATH_AT		256

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct posix_acl___walk {
	unsigned int a_count;
	struct {} a_entries[];
};

#pragma clang attribute pop

enum walk_state { BEGIN_PATH, READ_NAME, FIND_CHILD, COMPARE_NAME, FIND_MOUNT, END_PATH };

struct walker {
	/* Set these first, for each path. Without a mount, there is none. */
	struct walk_start {
		struct vfsmount___args	*mnt;
		struct dentry___args	*dentry;
		const char		*path;		/* in either address space, or NULL */
		bool			follows;
	} starts[2];
	__u32			uid;

	struct mount___args	*mount;			/* where the walk has come to */
	struct dentry___args	*dentry;
	struct dentry___args	*child;			/* whose name is being compared */
	__u64			link, head;		/* of the list that is being searched */
	__u32			at;			/* in @todo */
	__u8			index, state;
	/* In the walk's text: the path is from..to, and its last name begins at @name. */
	__u8			from, folder_to, name, to;
	__u8			nr_same;
	bool			is_last;		/* that name is the path's last */
	char			child_name[256];
	char			todo[2 * PATH_AT + MAX_LINK] __attribute__((aligned(8)));
};

struct walk_context {
	struct walker		*walker;
	struct lbrsnap_walk	*walks;
};

/* The barrier keeps the compiler from dropping the mask that the verifier needs. */
static __always_inline char *todo_at(struct walker *w, __u64 at)
{
	barrier_var(at);
	return w->todo + at % (2 * PATH_AT);
}

static __always_inline void store_node(struct lbrsnap_node *node, const struct walker *w)
{
	struct dentry___args *dentry = w->dentry;
	struct inode___args *inode = BPF_CORE_READ(dentry, d_inode);
	struct posix_acl___walk *acl = NULL;

	node->mode = BPF_CORE_READ(inode, i_mode);
	node->uid = BPF_CORE_READ(inode, i_uid.val);
	node->gid = BPF_CORE_READ(inode, i_gid.val);
	node->flags = BPF_CORE_READ(inode, i_flags);
	node->from = w->from;
	node->to = w->to;
	node->nr_acl = 0;
	if (bpf_core_field_exists(inode->i_acl))
		acl = BPF_CORE_READ(inode, i_acl);
	/* An odd value says that it is not cached. */
	if (!acl || (__u64)acl & 1)
		return;
	node->nr_acl = BPF_CORE_READ(acl, a_count);
	bpf_core_read(node->acl, sizeof(node->acl), &acl->a_entries);
}

static __always_inline struct fs_struct___args *current_fs(void)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();

	return BPF_CORE_READ(task, fs);
}

/* At the start of a path, or of a link's target. */
static __always_inline void go_to_root_if_absolute(struct walker *w, struct lbrsnap_walk *walk)
{
	struct fs_struct___args *fs = current_fs();

	w->state = READ_NAME;
	if (*todo_at(w, w->at) == '/' && w->to < sizeof(walk->text) - 1) {
		w->mount = real_mount(BPF_CORE_READ(fs, root.mnt));
		w->dentry = BPF_CORE_READ(fs, root.dentry);
		w->from = w->to;
		walk->text[w->to++] = '/';
	}
	w->name = w->to;
}

static __always_inline void begin_path(struct walker *w, struct lbrsnap_walk *walk)
{
	const struct walk_start *start = &w->starts[w->index & 1];
	__u16 size = 1;

	w->mount = real_mount(start->mnt);
	w->dentry = start->dentry;
	w->at = PATH_AT;
	w->from = 0;
	w->to = 0;
	w->is_last = false;
	w->todo[PATH_AT] = '\0';
	if (start->path)
		size = read_pointee(w->todo + PATH_AT, (__u64)start->path, 0);
	if (start->mnt && size && size < LBRSNAP_POINTEE_SIZE)
		go_to_root_if_absolute(w, walk);
	else
		w->index++;
}

/*
 * The walk is about to look a name up in a folder, which takes search permission. Keep the folder
 * as "guarded" if its mode or ACL may deny that to the caller.
 */
static __always_inline void pass_folder(struct walker *w, struct lbrsnap_walk *walk)
{
	struct lbrsnap_node *folder = &walk->folder;
	__u64 nr = walk->nr_guarded;

	store_node(folder, w);
	if (folder->uid == w->uid ? folder->mode & OWNER_SEARCH :
				    (folder->mode & ALL_SEARCH) == ALL_SEARCH && !folder->nr_acl)
		return;
	barrier_var(nr);
	if (nr >= LBRSNAP_GUARDED)
		return;
	bpf_probe_read_kernel(&walk->guarded[nr], sizeof(*folder), folder);
	walk->nr_guarded++;
}

/* Both list_head and hlist have the pointer to the next entry first, in the head too. */
static __always_inline void search_list(struct walker *w, __u64 head, enum walk_state state)
{
	w->head = head;
	w->link = read_word(head);
	w->state = state;
}

/* The entry that holds the next link, at @offset. NULL at the end. */
static __always_inline void *next_in_list(struct walker *w, __u64 offset)
{
	__u64 link = w->link;

	if (!link || link == w->head)
		return NULL;
	w->link = read_word(link);
	return (void *)(link - offset);
}

static __always_inline void search_mounts(struct walker *w)
{
	search_list(w, (__u64)w->mount + bpf_core_field_offset(struct mount___args, mnt_mounts),
		    FIND_MOUNT);
}

static __always_inline void go_up(struct walker *w)
{
	struct fs_struct___args *fs = current_fs();
	struct dentry___args *dentry = w->dentry;
	struct mount___args *mount = w->mount;

	if (dentry == BPF_CORE_READ(fs, root.dentry))
		return;
	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		w->mount = BPF_CORE_READ(mount, mnt_parent);
	}
	w->dentry = BPF_CORE_READ(dentry, d_parent);
}

static __always_inline void look_name_up(struct walker *w, const struct lbrsnap_walk *walk)
{
	const char *rest = todo_at(w, w->at);
	__u8 len = w->to - w->name, last = w->to - 1;
	__u64 children;

	w->is_last = !rest[0] || !rest[1];
	if (len <= 2 && walk->text[w->name] == '.' && walk->text[last] == '.') {
		if (len == 2)
			go_up(w);
		search_mounts(w);
		return;
	}
	if (bpf_core_field_exists(struct dentry___args, d_children))
		children = bpf_core_field_offset(struct dentry___args, d_children);
	else
		children = bpf_core_field_offset(struct dentry___args, d_subdirs);
	search_list(w, (__u64)w->dentry + children, FIND_CHILD);
}

static __always_inline void give_up(struct walker *w, struct lbrsnap_walk *walk)
{
	walk->folder.mode = 0;
	w->state = END_PATH;
}

static __always_inline void read_name(struct walker *w, struct lbrsnap_walk *walk)
{
	char c = *todo_at(w, w->at);
	__u8 last = w->to - 1;

	if (w->name != w->to && (!c || c == '/')) {
		look_name_up(w, walk);
		return;
	}
	if (!c) {
		store_node(&walk->file, w);
		w->state = END_PATH;
		return;
	}
	w->at++;
	if (c == '/')
		return;
	if (w->to >= sizeof(walk->text) - 2) {
		give_up(w, walk);
		return;
	}
	if (w->name == w->to) {
		pass_folder(w, walk);
		w->folder_to = w->to;
		if (w->to != w->from && walk->text[last] != '/')
			walk->text[w->to++] = '/';
		w->name = w->to;
	}
	walk->text[w->to++] = c;
}

static __always_inline void find_child(struct walker *w, struct lbrsnap_walk *walk)
{
	struct dentry___args *child;

	if (bpf_core_field_exists(struct dentry___args, d_sib))
		child = next_in_list(w, bpf_core_field_offset(struct dentry___args, d_sib));
	else
		child = next_in_list(w, bpf_core_field_offset(struct dentry___args, d_child));
	/* The last name may be one that the call was to create. */
	if (!child && w->is_last)
		w->state = END_PATH;
	else if (!child)
		give_up(w, walk);
	/* A file that is deleted but open stays on the list, and is not hashed. */
	if (!child || BPF_CORE_READ(child, d_name.len) != (__u8)(w->to - w->name) ||
	    !BPF_CORE_READ(child, d_hash.pprev) || !BPF_CORE_READ(child, d_inode))
		return;
	bpf_probe_read_kernel_str(w->child_name, sizeof(w->child_name),
				  BPF_CORE_READ(child, d_name.name));
	w->child = child;
	w->nr_same = 0;
	w->state = COMPARE_NAME;
}

/* Only a target that the inode itself holds can be read, as ext4 and tmpfs keep short ones. */
static __always_inline void follow_link(struct walker *w, struct lbrsnap_walk *walk,
					struct inode___args *inode)
{
	const char *target = BPF_CORE_READ(inode, i_link);
	__u64 len = BPF_CORE_READ(inode, i_size);

	if (!target || len > MAX_LINK || len > w->at) {
		give_up(w, walk);
		return;
	}
	w->at -= len;
	barrier_var(len);
	bpf_probe_read_kernel(todo_at(w, w->at), len & MAX_LINK, target);
	w->to = w->folder_to;
	go_to_root_if_absolute(w, walk);
}

static __always_inline void compare_name(struct walker *w, struct lbrsnap_walk *walk)
{
	struct dentry___args *child = w->child;
	__u8 at = w->name + w->nr_same;
	struct inode___args *inode;

	if (at != w->to) {
		if (walk->text[at] != w->child_name[w->nr_same++])
			w->state = FIND_CHILD;
		return;
	}
	inode = BPF_CORE_READ(child, d_inode);
	if ((BPF_CORE_READ(inode, i_mode) & FILE_TYPE) == LINK_TYPE &&
	    (!w->is_last || w->starts[w->index & 1].follows)) {
		follow_link(w, walk, inode);
		return;
	}
	w->dentry = child;
	search_mounts(w);
}

static __always_inline struct mount___args *next_submount(struct walker *w)
{
	return next_in_list(w, bpf_core_field_offset(struct mount___args, mnt_child));
}

static __always_inline void find_mount(struct walker *w)
{
	struct mount___args *mount = next_submount(w);

	if (!mount) {
		w->name = w->to;
		w->state = READ_NAME;
	} else if (BPF_CORE_READ(mount, mnt_mountpoint) == w->dentry) {
		w->mount = mount;
		w->dentry = BPF_CORE_READ(mount, mnt.mnt_root);
		search_mounts(w);
	}
}

/* In an idmapped mount, the owners that a user sees are not those in the inodes. */
static __always_inline bool is_idmapped(struct vfsmount___args *mnt)
{
	struct fs_struct___args *fs = current_fs();

	if (bpf_core_field_exists(mnt->mnt_idmap))
		return BPF_CORE_READ(mnt, mnt_idmap) != BPF_CORE_READ(fs, root.mnt, mnt_idmap);
	return bpf_core_field_exists(mnt->mnt_userns) && BPF_CORE_READ(mnt, mnt_userns, level);
}

static __always_inline void end_path(struct walker *w, struct lbrsnap_walk *walk)
{
	struct dentry___args *dentry = w->dentry;
	struct mount___args *mount = w->mount, *below;
	struct vfsmount___args *mnt = &mount->mnt;

	walk->inode = (__u64)BPF_CORE_READ(dentry, d_inode);
	walk->is_mount_point = dentry == BPF_CORE_READ(mnt, mnt_root);
	walk->mount.addr = (__u64)mnt;
	walk->mount.flags = BPF_CORE_READ(mnt, mnt_flags);
	walk->mount.sb_flags = BPF_CORE_READ(mnt, mnt_sb, s_flags);
	walk->mount.dev = BPF_CORE_READ(mnt, mnt_sb, s_dev);
	walk->mount.is_idmapped = is_idmapped(mnt);
	bpf_probe_read_kernel_str(walk->mount.file_system, sizeof(walk->mount.file_system),
				  BPF_CORE_READ(mnt, mnt_sb, s_type, name));
	search_mounts(w);
	below = next_submount(w);
	bpf_probe_read_kernel_str(walk->submount, sizeof(walk->submount),
				  below ? BPF_CORE_READ(below, mnt_mountpoint, d_name.name) : NULL);
	store_names(&walk->mount.point, mount, BPF_CORE_READ(mnt, mnt_root));
	w->index++;
	w->state = BEGIN_PATH;
}

static long walk_step(__u64 step, struct walk_context *context)
{
	struct walker *w = context->walker;
	struct lbrsnap_walk *walk = &context->walks[w->index & 1];

	if (w->state == FIND_CHILD)
		find_child(w, walk);
	else if (w->state == FIND_MOUNT)
		find_mount(w);
	else if (w->state == COMPARE_NAME)
		compare_name(w, walk);
	else if (w->state == READ_NAME)
		read_name(w, walk);
	else if (w->state == BEGIN_PATH)
		begin_path(w, walk);
	else
		end_path(w, walk);
	return w->index > 1;
}

/* A walk that runs out of steps has no mount, and only its guarded folders count. */
static __always_inline void walk_paths(struct walker *w, struct lbrsnap_walk walks[2])
{
	struct walk_context context = { w, walks };

	w->index = 0;
	w->state = BEGIN_PATH;
	bpf_loop(LBRSNAP_WALK_STEPS, walk_step, &context, 0);
}

#endif /* __LBRSNAP_BPF_WALK_H */
