// SPDX-License-Identifier: GPL-2.0
/*
 * Tells a recording which variables are sysctls, so that a report can name the knob behind a check.
 *
 * /proc/sys does not show which variable a file stands for, so we walk the kernel's own tables
 * once. A folder is a struct ctl_dir with an rbtree of struct ctl_node. A node points to its struct
 * ctl_table_header, and node i of a header goes with entry i of the header's struct ctl_table
 * array. That entry has the name and the variable. We hold no lock, so whatever cannot be read ends
 * that branch of the walk.
 *
 * A sysctl is known by a key:
 *
 *	a global variable		its address
 *	in a net or IPC namespace	the kind of namespace, and the offset in its struct
 *	in a user namespace		that kind, and the index in ucount_max[]
 *	of a network device		IPv4 or IPv6, and the offset in in_device or inet6_dev
 *
 * An offset is the same in every namespace and device, so only the initial namespaces and
 * net.ipv*.conf.all are looked at.
 *
 * For each snapshot, the code near the failure is then scanned for those addresses and offsets.
 * Each sysctl that it may use is written to the recording, with its value from /proc/sys.
 */
#include <limits.h>
#include <sys/stat.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/arch/x86/effects.h"
#include "lbrsnap/util/arch/x86/layout.h"
#include "lbrsnap/util/code/cfg.h"
#include "lbrsnap/util/offsets.h"
#include "name_hash.h"
#include "sysctls.h"
#include "types.h"
#include "util/time-utils.h"

/*
 * The tree may change during the walk, so these limits keep it finite. They are several times what
 * a kernel has. A sysctl beyond them is not named.
 */
#define MAX_NODES	8192
#define MAX_DEPTH	64
/* Room for one of the kernel's structs. If a member lies past it, no sysctl is named. */
#define MAX_STRUCT	256
#define MAX_NAME	64
#define NO_FOLDER	(-1)

/* So many frames of the call chain are scanned, since a check there may have taken no branch. */
#define NEAREST_CALLERS	3
/* So many levels of the target's callees are scanned, since there may be no branch stack. */
#define HELPER_DEPTH	2
/* At least the length of ucount_max[]. */
#define MAX_UCOUNTS	32

static const struct {
	const char	*initial, *type, *file;
	const char	*sets[2];	/* its members of type struct ctl_table_set */
} namespaces[LBR_NAMESPACE__NR] = {
	[LBR_NAMESPACE_NET] = { "init_net", "net", "net", { "sysctls" } },
	[LBR_NAMESPACE_IPC] = { "init_ipc_ns", "ipc_namespace", "ipc", { "ipc_set", "mq_set" } },
	[LBR_NAMESPACE_USER] = { "init_user_ns", "user_namespace", "user", { "set" } },
	[LBR_DEVICE_IPV4] = { .type = "in_device" },
	[LBR_DEVICE_IPV6] = { .type = "inet6_dev" },
};

/*
 * The path to net.ipv*.conf.all, as in "net->ipv4.devconf_all". Each device has a struct of the
 * same type as its member "cnf".
 */
static const struct {
	const char	*member, *owner, *type;
} devconfs[] = {
	{ "ipv4", "netns_ipv4", "ipv4_devconf" },
	{ "ipv6", "netns_ipv6", "ipv6_devconf" },
};

/* Offsets and sizes from BTF. find_layout() checks them as an array, so all must be int. */
struct sysctl_layout {
	int root, left, right, header, node_size;
	int table, nodes;
	int name, data, maxlen, mode, entry_size;
};

/* A file or a folder of /proc/sys. */
struct sysctl_entry {
	u64	name;		/* the address of the string in the kernel */
	u64	data;		/* a file's key */
	int	folder;		/* the index of the parent, or NO_FOLDER */
	u32	size;		/* of the variable */
	bool	is_saved;	/* the recording has it */
	bool	is_shared;	/* two files have this variable, so neither is named */
	u64	read_at;	/* when the value was last read */
	char	value[LBR_SYSCTL_VALUE_LEN];	/* as it was last saved; "" for unknown */
};

struct lbr_sysctls {
	const struct lbr_kmem	*kmem;
	struct lbr_btf		btf;		/* a copy, since the original may move */
	struct lbr_writer	*writer;
	struct sysctl_layout	at;
	struct { u64 start, size; } initial[LBR_NAMESPACE__NR];
	struct { u64 start, size, offset; } devconf[ARRAY_SIZE(devconfs)];
	u64			ucount_max;	/* the array's address, or 0 */
	const u64		*written_at;	/* when any sysctl was last written, or NULL */
	u64			known_write;	/* for lbr_sysctls__may_have_changed() */
	u64			needed_at;	/* the time of the current snapshot */
	LBR_ARRAY(struct sysctl_entry) entries;
	struct hashmap		by_data;	/* indexes in @entries, by key */
	size_t			nr_nodes;	/* visited by the walk */

	/*
	 * By a function's start: how many levels of its callees have been scanned. This holds while
	 * the text's nr_changes stays @seen_code, and the last write stays @seen_write.
	 */
	struct hashmap		seen;
	u64			seen_code, seen_write;
	/* Likewise, a hash of its own code as it was scanned. This outlasts changes to the text. */
	struct hashmap		scanned;
};

static bool find_layout(struct sysctl_layout *at, const struct lbr_btf *btf)
{
	const int *numbers = (const int *)at;

	*at = (struct sysctl_layout){
		.root = lbr_btf__offset_of(btf, "ctl_dir", "root"),
		.left = lbr_btf__offset_of(btf, "rb_node", "rb_left"),
		.right = lbr_btf__offset_of(btf, "rb_node", "rb_right"),
		.header = lbr_btf__offset_of(btf, "ctl_node", "header"),
		.node_size = lbr_btf__size(btf, "ctl_node"),
		/* ctl_table_header.ctl_table comes first, in a union that has no name. */
		.table = 0,
		.nodes = lbr_btf__offset_of(btf, "ctl_table_header", "node"),
		.name = lbr_btf__offset_of(btf, "ctl_table", "procname"),
		.data = lbr_btf__offset_of(btf, "ctl_table", "data"),
		.maxlen = lbr_btf__offset_of(btf, "ctl_table", "maxlen"),
		.mode = lbr_btf__offset_of(btf, "ctl_table", "mode"),
		.entry_size = lbr_btf__size(btf, "ctl_table"),
	};
	for (size_t i = 0; i < sizeof(*at) / sizeof(*numbers); i++) {
		if (numbers[i] < 0 || numbers[i] + sizeof(u64) > MAX_STRUCT)
			return false;
	}
	return at->node_size;
}

static u64 word_at(const u8 *bytes, int offset)
{
	u64 word;

	memcpy(&word, bytes + offset, sizeof(word));
	return word;
}

/* The key of the variable at the address @variable; see the top of this file. */
static u64 key_of(const struct lbr_sysctls *s, u64 variable)
{
	u64 user = s->initial[LBR_NAMESPACE_USER].start;

	for (size_t i = 0; i < ARRAY_SIZE(devconfs); i++) {
		u64 within = variable - s->devconf[i].start;

		if (within < s->devconf[i].size)
			return lbr_namespace__member(LBR_DEVICE_IPV4 + i,
						     s->devconf[i].offset + within);
	}
	if (s->ucount_max && variable >= s->ucount_max &&
	    variable - user < s->initial[LBR_NAMESPACE_USER].size)
		return lbr_namespace__member(LBR_NAMESPACE_USER,
					     (variable - s->ucount_max) / sizeof(long));
	for (int kind = 0; kind <= LBR_NAMESPACE_IPC; kind++) {
		if (variable - s->initial[kind].start < s->initial[kind].size)
			return lbr_namespace__member(kind, variable - s->initial[kind].start);
	}
	return variable;
}

static int walk_folder(struct lbr_sysctls *s, u64 dir, int folder, int depth);

static int add_node(struct lbr_sysctls *s, u64 node, u64 header, int folder, int depth)
{
	u8 head[MAX_STRUCT], bytes[MAX_STRUCT] = {};
	const struct sysctl_layout *at = &s->at;
	struct sysctl_entry entry = { .folder = folder };
	long index = s->entries.nr, other;
	u64 row;

	if (lbr_kmem__read(s->kmem, header, head, at->nodes + sizeof(u64)))
		return 0;
	row = (node - word_at(head, at->nodes)) / at->node_size;
	if (lbr_kmem__read(s->kmem, word_at(head, at->table) + row * at->entry_size, bytes,
			   at->entry_size))
		return 0;
	entry.name = word_at(bytes, at->name);
	entry.data = word_at(bytes, at->data);
	entry.size = word_at(bytes, at->maxlen);

	/* A struct ctl_dir begins with its header. */
	if (S_ISDIR((u16)word_at(bytes, at->mode))) {
		if (lbr_array__push(&s->entries, entry))
			return -ENOMEM;
		return walk_folder(s, header, index, depth);
	}
	/* Code reaches an allocated variable through a pointer, so a scan would not find it. */
	if (entry.data < LBR_IMAGE_START && key_of(s, entry.data) == entry.data)
		return 0;
	/* A knob is one number and can be written. fs.aio-nr, which cannot, is only a count. */
	if ((entry.size != 1 && entry.size != 4 && entry.size != 8) ||
	    !(word_at(bytes, at->mode) & 0200))
		return 0;
	entry.data = key_of(s, entry.data);
	if (hashmap__find(&s->by_data, entry.data, &other)) {
		/*
		 * Two files for one variable leave the name in doubt, except for a ucount:
		 * fs.inotify.max_user_watches is found first, and user.max_inotify_watches is only
		 * its alias.
		 */
		s->entries.at[other].is_shared = entry.data >> 32 != LBR_NAMESPACE_USER;
		return 0;
	}
	if (lbr_array__push(&s->entries, entry))
		return -ENOMEM;
	return hashmap__add(&s->by_data, entry.data, index);
}

static int walk_tree(struct lbr_sysctls *s, u64 node, int folder, int depth)
{
	u8 bytes[MAX_STRUCT] = {};
	int err;

	if (!node || depth > MAX_DEPTH || ++s->nr_nodes > MAX_NODES ||
	    lbr_kmem__read(s->kmem, node, bytes, s->at.node_size))
		return 0;
	err = walk_tree(s, word_at(bytes, s->at.left), folder, depth + 1);
	if (!err)
		err = add_node(s, node, word_at(bytes, s->at.header), folder, depth + 1);
	return err ?: walk_tree(s, word_at(bytes, s->at.right), folder, depth + 1);
}

static int walk_folder(struct lbr_sysctls *s, u64 dir, int folder, int depth)
{
	u64 top;

	if (lbr_kmem__read(s->kmem, dir + s->at.root, &top, sizeof(top)))
		return 0;
	return walk_tree(s, top, folder, depth);
}

/* @owner is the address of a struct @type, or 0. Its @member is a struct ctl_table_set. */
static int walk_set(struct lbr_sysctls *s, u64 owner, const char *type, const char *member)
{
	int set = member ? lbr_btf__offset_of(&s->btf, type, member) : -1;
	int dir = lbr_btf__offset_of(&s->btf, "ctl_table_set", "dir");

	return owner && set >= 0 && dir >= 0 ? walk_folder(s, owner + set + dir, NO_FOLDER, 0) : 0;
}

static void find_devconfs(struct lbr_sysctls *s)
{
	u64 net = s->initial[LBR_NAMESPACE_NET].start;

	for (size_t i = 0; net && i < ARRAY_SIZE(devconfs); i++) {
		int owner = lbr_btf__offset_of(&s->btf, "net", devconfs[i].member);
		int all = lbr_btf__offset_of(&s->btf, devconfs[i].owner, "devconf_all");
		int cnf = lbr_btf__offset_of(&s->btf, namespaces[LBR_DEVICE_IPV4 + i].type, "cnf");

		if (owner < 0 || all < 0 || cnf < 0 ||
		    lbr_kmem__read(s->kmem, net + owner + all, &s->devconf[i].start, sizeof(u64)) ||
		    !s->devconf[i].start)
			continue;
		s->devconf[i].size = max(lbr_btf__size(&s->btf, devconfs[i].type), 0);
		s->devconf[i].offset = cnf;
	}
}

static int walk_all(struct lbr_sysctls *s, const struct lbr_ksyms *ksyms)
{
	int err, ucount_max = lbr_btf__offset_of(&s->btf, "user_namespace", "ucount_max");

	for (int kind = LBR_NAMESPACE_NET; kind <= LBR_NAMESPACE_USER; kind++) {
		s->initial[kind].start = lbr_ksyms__landmark(ksyms, namespaces[kind].initial, 0);
		s->initial[kind].size = max(lbr_btf__size(&s->btf, namespaces[kind].type), 0);
	}
	if (s->initial[LBR_NAMESPACE_USER].start && ucount_max >= 0)
		s->ucount_max = s->initial[LBR_NAMESPACE_USER].start + ucount_max;
	find_devconfs(s);
	err = walk_set(s, lbr_ksyms__landmark(ksyms, "sysctl_table_root", 0), "ctl_table_root",
		       "default_set");
	for (int kind = LBR_NAMESPACE_NET; kind <= LBR_NAMESPACE_USER; kind++) {
		for (size_t i = 0; !err && i < ARRAY_SIZE(namespaces->sets); i++)
			err = walk_set(s, s->initial[kind].start, namespaces[kind].type,
				       namespaces[kind].sets[i]);
	}
	return err;
}

/* Save the offsets by which a report recognizes other knobs, such as rlimits, without any BTF. */
static void save_offsets(const struct lbr_sysctls *s)
{
	for (int which = 0; which < LBR_OFFSET__NR; which++) {
		struct lbr_member member = lbr_offset__member(which);
		char value[LBR_SYSCTL_VALUE_LEN];

		scnprintf(value, sizeof(value), "%d",
			  lbr_btf__offset_of(&s->btf, member.structure, member.name));
		lbr_writer__sysctl(s->writer, lbr_offset__key(which), member.structure, value,
				   member.name, "");
	}
}

/*
 * Read the kernel's tables of sysctls. If they cannot be found, the result is empty; NULL means no
 * memory. A BPF program keeps *@written_at current. If @written_at is NULL, no value can be
 * trusted, and only names are saved.
 */
struct lbr_sysctls *lbr_sysctls__new(const struct lbr_kmem *kmem, const struct lbr_ksyms *ksyms,
				     const struct lbr_btf *btf, struct lbr_writer *writer,
				     const u64 *written_at)
{
	struct lbr_sysctls *s = zalloc(sizeof(*s));

	if (!s)
		return NULL;
	s->kmem = kmem;
	s->btf = *btf;
	s->writer = writer;
	s->written_at = written_at;
	lbr_hash__init(&s->by_data);
	lbr_hash__init(&s->seen);
	lbr_hash__init(&s->scanned);
	if (find_layout(&s->at, btf) && walk_all(s, ksyms)) {
		lbr_sysctls__free(s);
		return NULL;
	}
	save_offsets(s);
	return s;
}

void lbr_sysctls__free(struct lbr_sysctls *s)
{
	if (!s)
		return;
	lbr_array__free(&s->entries);
	hashmap__clear(&s->by_data);
	hashmap__clear(&s->seen);
	hashmap__clear(&s->scanned);
	free(s);
}

static u64 last_write(const struct lbr_sysctls *s)
{
	return s->written_at ? READ_ONCE(*s->written_at) : ULLONG_MAX;
}

/* Has any sysctl been written since the last call? @s may be NULL. */
bool lbr_sysctls__may_have_changed(struct lbr_sysctls *s)
{
	u64 before;

	if (!s)
		return false;
	before = s->known_write;
	s->known_write = last_write(s);
	return s->known_write != before;
}

/* Write a name such as "fs.nr_open" to @buf. Returns its length, or 0 if it cannot be read. */
static size_t full_name(const struct lbr_sysctls *s, const struct sysctl_entry *entry, char *buf,
			size_t size)
{
	char name[MAX_NAME] = "";
	size_t len = 0;

	if (entry->folder != NO_FOLDER) {
		len = full_name(s, &s->entries.at[entry->folder], buf, size);
		if (!len)
			return 0;
	}
	if (lbr_kmem__read(s->kmem, entry->name, name, sizeof(name) - 1))
		return 0;
	return len + scnprintf(buf + len, size - len, "%s%s", len ? "." : "", name);
}

/*
 * Read the value from /proc/sys, which is in the unit that a user would set. The variable may hold
 * another, such as jiffies.
 */
static void read_file(const char *name, char value[LBR_SYSCTL_VALUE_LEN])
{
	char path[LBR_SYSCTL_NAME_LEN + 8], *text = NULL;
	size_t len;

	scnprintf(path, sizeof(path), "sys/%s", name);
	strreplace(path, '.', '/');
	value[0] = '\0';
	if (!procfs__read_str(path, &text, &len) && len)
		scnprintf(value, LBR_SYSCTL_VALUE_LEN, "%.*s", (int)len - 1, text);
	free(text);
}

/* The name of the struct member that @key stands for, or "" if it is no member. */
static const char *member_of(const struct lbr_sysctls *s, u64 key)
{
	const struct btf_type *type;

	if (key >= LBR_IMAGE_START || key >> 32 == LBR_NAMESPACE_USER)
		return "";
	type = lbr_btf__find_struct(&s->btf, namespaces[key >> 32].type);
	return (type ? lbr_btf__member_at(s->btf.btf, type, key) : NULL) ?: "";
}

/*
 * Read a global variable itself. A report may use the file's value in its place only if the two are
 * equal.
 */
static void read_variable(const struct lbr_sysctls *s, const struct sysctl_entry *entry,
			  char held[LBR_SYSCTL_VALUE_LEN])
{
	u64 num = 0;

	held[0] = '\0';
	if (entry->data >= LBR_IMAGE_START &&
	    !lbr_kmem__read(s->kmem, entry->data, &num, entry->size))
		scnprintf(held, LBR_SYSCTL_VALUE_LEN, "%lld",
			  entry->size == sizeof(int) ? (int)num : (long long)num);
}

/*
 * Turn "net.ipv4.conf.all.rp_filter" into "net.ipv4.conf.*.rp_filter", with no value: we do not
 * know which device the check was about.
 */
static void name_any_device(char name[LBR_SYSCTL_NAME_LEN], char value[LBR_SYSCTL_VALUE_LEN])
{
	char *all = strstr(name, ".all.");

	value[0] = '\0';
	if (!all)
		return;
	all[1] = '*';
	memmove(all + strlen(".*"), all + strlen(".all"), strlen(all + strlen(".all")) + 1);
}

/* If @key is that of a sysctl, write the sysctl to the recording, unless that is up to date. */
static int save_variable(u64 key, void *sysctls)
{
	char name[LBR_SYSCTL_NAME_LEN], value[LBR_SYSCTL_VALUE_LEN], held[LBR_SYSCTL_VALUE_LEN];
	struct lbr_sysctls *s = sysctls;
	struct sysctl_entry *entry;
	long index;

	if (!hashmap__find(&s->by_data, key, &index))
		return 0;
	entry = &s->entries.at[index];
	/* Once a value is saved as unknown, it stays unknown for the whole recording. */
	if (entry->is_shared || (entry->is_saved && !entry->value[0]))
		return 0;
	/* The saved value still holds if no sysctl has been written since it was read. */
	if (last_write(s) < min(entry->read_at, s->needed_at) ||
	    !full_name(s, entry, name, sizeof(name)))
		return 0;
	entry->read_at = rdclock();
	if (key < LBR_IMAGE_START && key >> 32 >= LBR_DEVICE_IPV4)
		name_any_device(name, value);
	else
		read_file(name, value);
	/* It is the value at the check only if nothing has been written since. */
	if (last_write(s) >= s->needed_at)
		value[0] = '\0';
	if (entry->is_saved && !strcmp(value, entry->value))
		return 0;
	entry->is_saved = true;
	memcpy(entry->value, value, sizeof(value));
	read_variable(s, entry, held);
	lbr_writer__sysctl(s->writer, key, name, value, member_of(s, key), held);
	return 0;
}

/* Save each sysctl at @offset in any kind of namespace. The report finds out which was meant. */
static int save_members(u32 offset, void *sysctls)
{
	for (int kind = LBR_NAMESPACE_NET; kind < LBR_NAMESPACE__NR; kind++) {
		if (kind != LBR_NAMESPACE_USER)
			save_variable(lbr_namespace__member(kind, offset), sysctls);
	}
	return 0;
}

static void scan_code(struct lbr_sysctls *s, const struct lbr_func *func)
{
	long hash = lbr_name_hash((const char *)func->bytes, func->size), known;

	if (hashmap__find(&s->scanned, func->start, &known) && known == hash)
		return;
	hashmap__set(&s->scanned, func->start, hash, NULL, NULL);
	lbr_x86__visit_globals(func->bytes, func->size, func->start, save_variable, s);
	lbr_x86__visit_offsets(func->bytes, func->size, save_members, s);
}

struct code_scan {
	struct lbr_sysctls	*s;
	const struct lbr_text	*text;
	int			depth;		/* how many more calls to follow */
};

/* Save the sysctls that the function at @addr and its callees may use. */
static int save_function(u64 addr, void *scan)
{
	struct code_scan *at = scan;
	const struct lbr_func *func = lbr_text__find(at->text, addr);
	long depth;

	if (!func || (hashmap__find(&at->s->seen, func->start, &depth) && depth >= at->depth))
		return 0;
	/* inc_ucount() takes the index as an argument, so it may test any of those limits. */
	for (u32 type = 0; !strcmp(func->name, LBR_UCOUNT_FUNCTION) && type < MAX_UCOUNTS; type++)
		save_variable(lbr_namespace__member(LBR_NAMESPACE_USER, type), at->s);
	if (!func->bytes)
		return 0;
	hashmap__set(&at->s->seen, func->start, (long)at->depth, NULL, NULL);
	scan_code(at->s, func);
	if (at->depth--)
		lbr_func__visit_targets(func, save_function, at);
	at->depth++;
	return 0;
}

/* Write to the recording the sysctls that the functions of @snap may have read. */
int lbr_sysctls__save(struct lbr_sysctls *s, const struct lbr_text *text,
		      const struct lbr_snapshot *snap)
{
	struct code_scan scan = { .s = s, .text = text, .depth = HELPER_DEPTH };
	u64 written_at = last_write(s);
	bool may_have_changed = s->seen_write != written_at || written_at >= snap->time;

	/* Scanning again finds nothing new, unless there is new code or a new value. */
	if (may_have_changed)
		hashmap__clear(&s->scanned);
	if (may_have_changed || s->seen_code != text->nr_changes)
		hashmap__clear(&s->seen);
	s->seen_code = text->nr_changes;
	s->seen_write = written_at;
	s->needed_at = snap->time;
	save_function(snap->target->addr, &scan);
	scan.depth = 0;
	for (u32 i = 0; i < snap->nr_branches; i++)
		save_function(snap->branches[i].from, &scan);
	for (u32 i = 0; i < min_t(u32, snap->nr_chain, NEAREST_CALLERS); i++)
		save_function(snap->chain[i] - 1, &scan);
	return 0;
}

/* The inode number of the recorder's namespace of @kind, whose values /proc/sys shows; or 0. */
u32 lbr_sysctls__own_namespace(enum lbr_namespace kind)
{
	char path[PATH_MAX];
	struct stat st;

	scnprintf(path, sizeof(path), "%s/self/ns/%s", procfs__mountpoint(), namespaces[kind].file);
	return stat(path, &st) ? 0 : st.st_ino;
}
