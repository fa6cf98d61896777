// SPDX-License-Identifier: GPL-2.0
/*
 * Flag bits are macros, which neither BTF nor a distribution's DWARF has. So they are listed here,
 * but only those that have the same value in every supported kernel.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "masks.h"

struct bit {
	u32		mask;
	const char	*name;
};

static const struct bit inode_flags[] = {
	{ 1 << 0, "S_SYNC" }, { 1 << 1, "S_NOATIME" }, { 1 << 2, "S_APPEND" },
	{ 1 << 3, "S_IMMUTABLE" }, { 1 << 4, "S_DEAD" }, { 1 << 5, "S_NOQUOTA" },
	{ 1 << 6, "S_DIRSYNC" }, { 1 << 7, "S_NOCMTIME" }, { 1 << 8, "S_SWAPFILE" },
	{ 1 << 9, "S_PRIVATE" }, { 1 << 10, "S_IMA" }, { 1 << 11, "S_AUTOMOUNT" },
	{ 1 << 12, "S_NOSEC" }, { 1 << 14, "S_ENCRYPTED" }, { 1 << 15, "S_CASEFOLD" },
	{ 1 << 16, "S_VERITY" },
	{},
};

static const struct bit mount_flags[] = {
	{ 1 << 0, "MNT_NOSUID" }, { 1 << 1, "MNT_NODEV" }, { 1 << 2, "MNT_NOEXEC" },
	{ 1 << 3, "MNT_NOATIME" }, { 1 << 4, "MNT_NODIRATIME" }, { 1 << 5, "MNT_RELATIME" },
	{ 1 << 6, "MNT_READONLY" }, { 1 << 7, "MNT_NOSYMFOLLOW" }, { 1 << 18, "MNT_LOCK_ATIME" },
	{ 1 << 19, "MNT_LOCK_NOEXEC" }, { 1 << 20, "MNT_LOCK_NOSUID" },
	{ 1 << 21, "MNT_LOCK_NODEV" }, { 1 << 22, "MNT_LOCK_READONLY" }, { 1 << 23, "MNT_LOCKED" },
	{},
};

static const struct bit super_flags[] = {
	{ 1 << 0, "SB_RDONLY" }, { 1 << 1, "SB_NOSUID" }, { 1 << 2, "SB_NODEV" },
	{ 1 << 3, "SB_NOEXEC" },
	{},
};

static const struct bit file_modes[] = {
	{ 1 << 0, "FMODE_READ" }, { 1 << 1, "FMODE_WRITE" }, { 1 << 2, "FMODE_LSEEK" },
	{ 1 << 3, "FMODE_PREAD" }, { 1 << 4, "FMODE_PWRITE" }, { 1 << 5, "FMODE_EXEC" },
	{ 1 << 14, "FMODE_PATH" }, { 1 << 17, "FMODE_CAN_READ" }, { 1 << 18, "FMODE_CAN_WRITE" },
	{},
};

static const struct bit file_flags[] = {
	{ 02000, "O_APPEND" }, { 04000, "O_NONBLOCK" }, { 040000, "O_DIRECT" },
	{ 01000000, "O_NOATIME" },
	{},
};

static const struct bit area_flags[] = {
	{ 1 << 0, "VM_READ" }, { 1 << 1, "VM_WRITE" }, { 1 << 2, "VM_EXEC" },
	{ 1 << 3, "VM_SHARED" }, { 1 << 4, "VM_MAYREAD" }, { 1 << 5, "VM_MAYWRITE" },
	{ 1 << 6, "VM_MAYEXEC" }, { 1 << 7, "VM_MAYSHARE" }, { 1 << 8, "VM_GROWSDOWN" },
	{ 1 << 10, "VM_PFNMAP" }, { 1 << 13, "VM_LOCKED" }, { 1 << 14, "VM_IO" },
	{},
};

static const struct bit permissions[] = {
	{ 1 << 0, "S_IXOTH" }, { 1 << 1, "S_IWOTH" }, { 1 << 2, "S_IROTH" }, { 1 << 3, "S_IXGRP" },
	{ 1 << 4, "S_IWGRP" }, { 1 << 5, "S_IRGRP" }, { 1 << 6, "S_IXUSR" }, { 1 << 7, "S_IWUSR" },
	{ 1 << 8, "S_IRUSR" }, { 1 << 9, "S_ISVTX" }, { 1 << 10, "S_ISGID" },
	{ 1 << 11, "S_ISUID" },
	{},
};

static const struct bit *bits_of(const char *owner, const char *member)
{
	static const struct {
		const char		*owner, *member;
		const struct bit	*bits;
	} members[] = {
		{ "inode", "i_flags", inode_flags },
		{ "inode", "i_mode", permissions },
		{ "nameidata", "dir_mode", permissions },
		{ "vfsmount", "mnt_flags", mount_flags },
		{ "super_block", "s_flags", super_flags },
		{ "file", "f_mode", file_modes },
		{ "file", "f_flags", file_flags },
		{ "vm_area_struct", "vm_flags", area_flags },
	};

	for (size_t i = 0; owner && member && i < ARRAY_SIZE(members); i++) {
		if (!strcmp(members[i].owner, owner) && !strcmp(members[i].member, member))
			return members[i].bits;
	}
	return NULL;
}

/*
 * Writes @mask of @owner's @member as "(S_APPEND | S_IMMUTABLE)". If a bit has no name, it writes a
 * number and returns false.
 */
bool lbr_mask__spell(const char *owner, const char *member, u64 mask, char *buf, size_t size)
{
	bool are_several = mask & (mask - 1);
	const char *opening = are_several ? "(" : "";
	size_t len = 0;
	u64 left = mask;

	for (const struct bit *bit = bits_of(owner, member); bit && bit->name; bit++) {
		if (!(left & bit->mask))
			continue;
		left &= ~(u64)bit->mask;
		len += scnprintf(buf + len, size - len, "%s%s%s", len ? " | " : opening,
				 bit->name, !left && are_several ? ")" : "");
	}
	if (len && !left)
		return true;
	scnprintf(buf, size, "%#llx", (unsigned long long)mask);
	return false;
}
