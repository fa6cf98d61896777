/* SPDX-License-Identifier: GPL-2.0 */
/* What BPF tells the recorder about the objects of a failed call, and about who holds them. */
#ifndef __LBRSNAP_OBJECTS_DATA_H
#define __LBRSNAP_OBJECTS_DATA_H

#include "lbrsnap_data.h"

/* Which processes are looked for. */
enum lbrsnap_sought {
	LBRSNAP_OPENERS,		/* of the inode */
	LBRSNAP_LOCKERS,		/* of the inode */
	LBRSNAP_RUNNERS,		/* the inode is their program */
	LBRSNAP_MOUNT_USERS,
	LBRSNAP_PEERS,			/* at the other end of the flow */
	LBRSNAP_PORT_OWNERS,		/* of the flow's local port */
};

struct lbrsnap_search {
	__u64	object;			/* the address of an inode, or of a vfsmount */
	__u32	sought;			/* enum lbrsnap_sought */
	__u32	mode;			/* FMODE_* that an open file must have */
	struct lbrsnap_flow flow;
};

enum lbrsnap_use {
	LBRSNAP_HAS_OPEN,
	LBRSNAP_WORKS_IN,
	LBRSNAP_RUNS,
};

struct lbrsnap_holder {
	struct lbrsnap_process	process;
	__u32			use;	/* enum lbrsnap_use */
	struct lbrsnap_path	path;	/* of the file that it uses, if it holds a mount */
};

/* Which arguments of a system call name files. They count from 1, and 0 means none. */
struct lbrsnap_operands {
	struct {
		__u8	fd, path;	/* with both, the path starts from that descriptor */
	} files[2];
	__u8	error;			/* an errno worth a walk for this call only */
	__u8	follows;		/* a symbolic link at the end of the first path */
	__u8	is_sockaddr, is_exec, is_fork;
};

/* A file or a folder on a path. */
struct lbrsnap_node {
	__u32	uid, gid;
	__u32	flags;			/* the inode's S_* */
	__u16	mode;			/* 0 if there is no such node */
	__u8	from, to;		/* its name, in the text of the walk */
	__u32	nr_acl;			/* which may be more than fit into @acl */
	/* As the kernel's struct posix_acl_entry. */
	struct lbrsnap_acl_entry {
		__u16	tag, perm;
		__u32	id;
	} acl[LBRSNAP_ACL_ENTRIES];
};

struct lbrsnap_mount {
	__u64	addr;			/* of its struct vfsmount */
	__u64	sb_flags;		/* SB_* */
	__u32	flags;			/* MNT_* */
	__u32	dev;			/* as the kernel encodes it */
	char	file_system[16];
	__u8	is_idmapped;
	struct lbrsnap_path point;
};

/* What the dentry cache has of one path. */
struct lbrsnap_walk {
	char	text[256];		/* the path, with its symbolic links resolved */
	/* These two are there only if the walk came that far. */
	struct lbrsnap_node	folder, file;
	struct lbrsnap_node	guarded[LBRSNAP_GUARDED];
	struct lbrsnap_mount	mount;	/* of the file, or else of the folder */
	__u64	inode;			/* the file's address */
	__u8	nr_guarded;
	__u8	is_mount_point;
	char	submount[LBRSNAP_NAME_SIZE];	/* if so, the last name of one mount below it */
};

struct lbrsnap_caller {
	__u64	caps, bounding_set, inheritable;
	__u32	uid, gid;		/* those for access to files */
	__u32	nr_groups, groups[LBRSNAP_GROUPS];
	__u32	is_nested;		/* in a user namespace */
	/* The uid map and the gid map of that namespace, if they have at most five ranges. */
	struct lbrsnap_id_map {
		__u32	nr_ranges;
		struct {
			__u32	inner, outer, count;
		} ranges[5];
	} maps[2];
};

/* How far an execve() came. */
struct lbrsnap_exec {
	char	interpreter[256];	/* the last that the kernel tried to open, or empty */
	__u8	head[24];		/* of the last file that it read */
	__u64	permitted, inheritable;	/* the file's capabilities, if they are effective */
	__u8	nr_files;		/* that it read: the program, and a script's interpreter */
	__u8	interpreter_of;		/* @nr_files when it opened the interpreter */
};

/* What a failed system call was about, as it returned. */
struct lbrsnap_objects {
	struct lbrsnap_caller	caller;
	struct lbrsnap_exec	exec;
	__u32			open_flags;	/* of the first argument, if it is open */
	union {
		/* Of execve(), the second is the interpreter's. */
		struct lbrsnap_walk	walks[2];
		/* Of a fork: the cgroup that has all the tasks that it may. */
		struct {
			__s64	limit;		/* or -1 */
			struct lbrsnap_path cgroup;
		} pids;
	};
};

#endif /* __LBRSNAP_OBJECTS_DATA_H */
