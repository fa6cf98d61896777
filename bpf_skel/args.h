/* SPDX-License-Identifier: GPL-2.0 */
/* A traced call's arguments: reading them, and testing them for --filter. */
#ifndef __LBRSNAP_ARGS_H
#define __LBRSNAP_ARGS_H

#include "context.h"
#include "kernel_types.h"
#include "lbrsnap_data.h"

#define PAGE_BYTES	4096
#define NR_NAMES	(LBRSNAP_POINTEE_SIZE / LBRSNAP_NAME_SIZE)
/* Steps from a file up to the root, each a name or a mount. A longer path loses its beginning. */
#define PATH_STEPS	12
#define AT_FDCWD	(-100)
#define FILE_TYPE	0170000
#define SOCKET_TYPE	0140000

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct file_system_type___args {
	const char *name;
};

struct super_block___args {
	struct file_system_type___args *s_type;
	unsigned long s_magic, s_flags;
	__u32 s_dev;
};

struct inode___args {
	unsigned short i_mode;
	struct {
		__u32 val;
	} i_uid, i_gid;
	unsigned int i_flags;
	struct posix_acl___walk *i_acl;
	char *i_link;
	unsigned long i_ino;
	long long i_size;
	struct file_lock_context___holders *i_flctx;
};

struct dentry___args {
	struct dentry___args *d_parent;
	struct {
		__u32 len;
		const char *name;
	} d_name;
	struct {
		void *pprev;
	} d_hash;
	struct inode___args *d_inode;
	/* Linux 6.8 renamed d_subdirs and d_child to d_children and d_sib. */
	struct {} d_children, d_sib, d_subdirs, d_child;
	struct super_block___args *d_sb;
};

struct vfsmount___args {
	struct dentry___args *mnt_root;
	struct super_block___args *mnt_sb;
	int mnt_flags;
	struct mnt_idmap___walk *mnt_idmap;
	struct user_namespace___namespaces *mnt_userns;	/* before Linux 6.2 */
};

struct path___args {
	struct vfsmount___args *mnt;
	struct dentry___args *dentry;
};

struct fs_struct___args {
	struct path___args root, pwd;
};

struct mount___args {
	struct mount___args *mnt_parent;
	struct dentry___args *mnt_mountpoint;
	struct vfsmount___args mnt;
	struct {} mnt_mounts, mnt_child;
};

struct file___args {
	struct path___args f_path;
	struct inode___args *f_inode;
	void *private_data;
	unsigned int f_mode, f_flags;
};

struct fdtable___args {
	unsigned int max_fds;
	struct file___args **fd;
};

struct files_struct___args {
	struct fdtable___args *fdt;
};

struct signal_struct___args {
	struct {
		int counter;
	} live;
	int group_exit_code;
	unsigned int flags;
	struct rlimit___args {
		unsigned long rlim_cur, rlim_max;
	} rlim[LBRSNAP_RLIMITS];
};

#pragma clang attribute pop

static __always_inline long read_any(void *to, __u32 size, __u64 from)
{
	return (__s64)from < 0 ? bpf_probe_read_kernel(to, size, (void *)from) :
				 bpf_probe_read_user(to, size, (void *)from);
}

/* A system call's arguments, from a struct pt_regs. */
static __always_inline void read_registers(const __u64 *regs, bool is_compat, __u64 *words)
{
	static const __u8 native[] = { REG_DI, REG_SI, REG_DX, REG_R10, REG_R8, REG_R9 };
	static const __u8 compat[] = { REG_BX, REG_CX, REG_DX, REG_SI, REG_DI, REG_BP };

#pragma unroll
	for (int i = 0; i < sizeof(native); i++) {
		__u64 narrow = (__u32)regs[compat[i]], wide = regs[native[i]];

		/* The verifier allows no load from an offset that is chosen first. */
		barrier_var(narrow);
		barrier_var(wide);
		words[i] = is_compat ? narrow : wide;
	}
}

static __always_inline void read_words(void *ctx, __s64 retval, __u64 *words)
{
	/* Through the helper, a pointer is only a number, which is all that we want. */
	if (point.nr_words && point.nr_words <= LBRSNAP_WORDS)
		bpf_probe_read_kernel(words, point.nr_words * sizeof(*words), ctx);
	if (point.from_regs)
		read_registers((__u64 *)bpf_task_pt_regs(bpf_get_current_task_btf()), point.compat,
			       words);
	words[LBRSNAP_WORDS] = retval;
}

static __always_inline __u64 word_at(const __u64 *words, __u64 index)
{
	barrier_var(index);
	return index <= LBRSNAP_WORDS ? words[index] : 0;
}

/* A comparison of something that cannot be read is false. */
static __always_inline bool run_test(const volatile struct lbrsnap_test *test, const __u64 *words)
{
	__u64 value = word_at(words, test->word), wanted = test->value;
	bool holds;

	if (test->string_at)
		value += (__u16)read_word(value + test->string_at);
	for (int hop = 0; hop < LBRSNAP_HOPS && hop < test->nr_hops; hop++) {
		__u64 from = value + test->offsets[hop];
		__u32 size = hop + 1 < test->nr_hops ? 8 : ((test->size - 1) & 7) + 1;

		value = 0;
		if (read_any(&value, size, from))
			return false;
	}
	value <<= test->left;
	value = test->is_signed ? (__s64)value >> test->right : value >> test->right;
	value &= test->mask;
	if (test->is_signed) {
		value ^= 1ULL << 63;
		wanted ^= 1ULL << 63;
	}
	if (test->compare < LBRSNAP_LT)
		holds = value == wanted;
	else if (test->compare < LBRSNAP_GT)
		holds = value < wanted;
	else
		holds = value > wanted;
	/* Each odd comparison is the opposite of the one before it. */
	return holds ^ (test->compare & 1);
}

/* @results is memory, which keeps the verifier from following each combination apart. */
static __always_inline bool args_wanted(const __u64 *words, volatile __u64 *results)
{
	__u8 row;

	*results = 0;
	for (int i = 0; i < LBRSNAP_TESTS && i < point.filter.nr_tests; i++)
		*results |= (__u64)run_test(&point.filter.tests[i], words) << i;
	row = *results;
	return point.filter.truth[row / 64] >> row % 64 & 1;
}

static __always_inline __u16 read_pointee(void *to, __u64 from, __u64 size)
{
	long len;

	if (size && size <= LBRSNAP_POINTEE_SIZE)
		return read_any(to, size, from) ? 0 : size;
	if ((__s64)from < 0)
		len = bpf_probe_read_kernel_str(to, LBRSNAP_POINTEE_SIZE, (void *)from);
	else
		len = bpf_probe_read_user_str(to, LBRSNAP_POINTEE_SIZE, (void *)from);
	return len < 0 ? 0 : len;
}

/* To try a read at a descriptor or a small number would cost a page fault. */
static __always_inline bool may_be_pointer(__u64 word)
{
	return word >= PAGE_BYTES && word != (__u32)AT_FDCWD;
}

/*
 * One program sees every system call, so it tries each argument as a pointer, up to a page's end.
 */
static __always_inline __u16 read_user_pointee(void *to, __u64 from)
{
	__u64 rest = -from % PAGE_BYTES % LBRSNAP_POINTEE_SIZE;

	if (!may_be_pointer(from))
		return 0;
	if (!bpf_probe_read_user(to, LBRSNAP_POINTEE_SIZE, (void *)from))
		return LBRSNAP_POINTEE_SIZE;
	return bpf_probe_read_user(to, rest, (void *)from) ? 0 : rest;
}

static __always_inline struct file___args *file_of_task(struct task_struct___lbrsnap *task,
							__u32 fd)
{
	struct fdtable___args *table = BPF_CORE_READ(task, files, fdt);

	if (fd >= BPF_CORE_READ(table, max_fds))
		return NULL;
	return (void *)read_word((__u64)BPF_CORE_READ(table, fd) + fd * sizeof(void *));
}

static __always_inline struct file___args *file_of(__u32 fd)
{
	return file_of_task((void *)bpf_get_current_task(), fd);
}

/* NULL unless @file is a socket. */
static __always_inline struct sock___lbrsnap *sock_of(struct file___args *file)
{
	struct socket___lbrsnap *socket = BPF_CORE_READ(file, private_data);

	if ((BPF_CORE_READ(file, f_inode, i_mode) & FILE_TYPE) != SOCKET_TYPE)
		return NULL;
	return BPF_CORE_READ(socket, sk);
}

static __always_inline char *next_name(struct lbrsnap_path *path)
{
	return path->names + *(volatile __u8 *)&path->nr_names % NR_NAMES * LBRSNAP_NAME_SIZE;
}

static __always_inline struct mount___args *real_mount(struct vfsmount___args *mnt)
{
	return (void *)mnt - bpf_core_field_offset(struct mount___args, mnt);
}

/* Where a walk from a file up to the root has come to. */
struct path_climb {
	struct lbrsnap_path	*path;
	struct mount___args	*mount;
	struct dentry___args	*dentry;
};

/* Leave a mount, or add a name to the path. */
static long climb_path(__u64 index, struct path_climb *climb)
{
	struct dentry___args *dentry = climb->dentry, *parent;
	struct mount___args *mount = climb->mount;
	struct lbrsnap_path *path = climb->path;
	char *name;

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		climb->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		climb->mount = BPF_CORE_READ(mount, mnt_parent);
		if (climb->mount != mount)
			return 0;
		path->reaches_root = true;
		return 1;
	}
	name = next_name(path);
	bpf_probe_read_kernel_str(name, LBRSNAP_NAME_SIZE, BPF_CORE_READ(dentry, d_name.name));
	parent = BPF_CORE_READ(dentry, d_parent);
	/* A pipe has no name of its own. */
	if (parent == dentry && !*name)
		bpf_probe_read_kernel_str(name, LBRSNAP_NAME_SIZE,
					  BPF_CORE_READ(dentry, d_sb, s_type, name));
	climb->dentry = parent;
	return ++path->nr_names == NR_NAMES || parent == dentry;
}

static __always_inline void store_names(struct lbrsnap_path *path, struct mount___args *mount,
					struct dentry___args *dentry)
{
	struct path_climb climb = { path, mount, dentry };

	path->nr_names = 0;
	path->reaches_root = false;
	if (dentry)
		bpf_loop(PATH_STEPS, climb_path, &climb, 0);
}

/* The recorder cannot ask /proc/PID/fd instead: by then the number may be another file's. */
static __always_inline void store_path(struct lbrsnap_path *path, struct file___args *file)
{
	store_names(path, real_mount(BPF_CORE_READ(file, f_path.mnt)),
		    file ? BPF_CORE_READ(file, f_path.dentry) : NULL);
}

/* The file behind a path such as "/proc/self/fd/3", of one or two digits. NULL for any other. */
static __always_inline struct file___args *file_behind(const __u8 *path)
{
	const __u64 *words = (const __u64 *)path;
	__u32 fd = path[14] - '0';

	/* "/proc/se" and "lf/fd/" */
	if (words[0] != 0x65732f636f72702fULL || words[1] << 16 >> 16 != 0x2f64662f666cULL)
		return NULL;
	if (!path[15])
		return file_of(fd);
	return path[16] ? NULL : file_of(10 * fd + path[15] - '0');
}

static __always_inline void store_args(struct lbrsnap_args *args, const __u64 *words)
{
	struct task_struct___lbrsnap *task = (void *)bpf_get_current_task();
	struct signal_struct___args *signal = BPF_CORE_READ(task, signal);
	struct file___args *file;

	__builtin_memcpy(args->words, words, sizeof(args->words));
	args->has_rlimits = !bpf_core_read(args->rlimits, sizeof(args->rlimits), &signal->rlim);
	store_names(&args->path, NULL, NULL);
	args->fs_magic = 0;
	if (!point.from_regs) {
		for (int i = 0; i < LBRSNAP_POINTEES && i < point.nr_pointees; i++)
			args->sizes[i] = read_pointee(args->pointees[i],
						      word_at(words, point.pointees[i].word),
						      point.pointees[i].size);
		return;
	}
	for (int i = 0; i < LBRSNAP_POINTEES; i++)
		args->sizes[i] = read_user_pointee(args->pointees[i], words[i]);
	file = file_of(words[0]);
	if (!file)
		file = file_behind(args->pointees[(int)words[0] == AT_FDCWD]);
	if (!file)
		return;
	args->fs_magic = BPF_CORE_READ(file, f_path.dentry, d_sb, s_magic);
	store_path(&args->path, file);
}

#endif /* __LBRSNAP_ARGS_H */
