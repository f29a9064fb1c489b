#include "symbols/inode.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#define GET_GENERATION _IOR('v', 1, long)

/* The magic numbers of statfs(). */
enum {
	BTRFS = 0x9123683e,
	EROFS_FS = 0xe0f5e1e2,
	EXT4 = 0xef53,
	F2FS = 0xf2f52010,
	SQUASHFS = 0x73717368,
	TMPFS = 0x01021994,
	XFS = 0x58465342,
};

struct pf_inode pf_inode_of(int fd)
{
	struct stat st;
	union {
		long room;
		uint32_t value;
	} generation = { 0 };
	if (fstat(fd, &st) != 0)
		return (struct pf_inode){ 0 };
	if (ioctl(fd, GET_GENERATION, &generation) != 0)
		generation.value = 0;
	return (struct pf_inode){ (uint64_t)major(st.st_dev) << 32 | minor(st.st_dev), st.st_ino,
				  generation.value };
}

/* Whether stat() gives the very inode numbers that the kernel reports. */
static bool has_plain_numbers(uint32_t type)
{
	return type == BTRFS || type == EROFS_FS || type == EXT4 || type == F2FS ||
	       type == SQUASHFS || type == TMPFS || type == XFS;
}

enum pf_inode_match pf_inode_match(int fd, const struct pf_inode *mapped)
{
	struct pf_inode own = pf_inode_of(fd);
	struct statfs fs;
	if (!mapped->number || !own.number || fstatfs(fd, &fs) != 0)
		return PF_INODE_UNSURE;
	uint32_t type = fs.f_type;
	/* An overlay may put the number of the layer in the high bits. */
	if ((uint32_t)own.number != (uint32_t)mapped->number)
		return has_plain_numbers(type) ? PF_INODE_OTHER : PF_INODE_UNSURE;
	if (own.generation && mapped->generation && own.generation != mapped->generation)
		return PF_INODE_OTHER;
	if (own.device == mapped->device && own.number == mapped->number)
		return PF_INODE_SAME;
	/* Overlays and btrfs have devices of major number 0, which stand for others. */
	bool is_real = own.device >> 32 && mapped->device >> 32;
	return type == TMPFS || (is_real && has_plain_numbers(type)) ? PF_INODE_OTHER :
								       PF_INODE_LIKELY;
}
