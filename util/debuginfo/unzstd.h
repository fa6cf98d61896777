/* SPDX-License-Identifier: GPL-2.0 */
/* Modules that are compressed with zstd. */
#ifndef __LBRSNAP_UNZSTD_H
#define __LBRSNAP_UNZSTD_H

int lbr_unzstd(int fd);

#endif /* __LBRSNAP_UNZSTD_H */
