/* SPDX-License-Identifier: GPL-2.0 */
/* A traced program's own frames, through perf's maps, symbols and unwinder. */
#ifndef __LBRSNAP_USER_FRAMES_H
#define __LBRSNAP_USER_FRAMES_H

#include "lbrsnap/bpf_skel/lbrsnap_data.h"
#include "sideband.h"

int lbr_user_frames__name(struct lbr_sideband *sb, const struct lbr_snapshot *snap, bool with_lines,
			  struct strbuf *out);
u32 lbr_user_frames__unwind(struct lbr_sideband *sb, const struct lbr_snapshot *snap,
			    const struct lbrsnap_signal *signal, u64 *frames, u32 most);

#endif /* __LBRSNAP_USER_FRAMES_H */
