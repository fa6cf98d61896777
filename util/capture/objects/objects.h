/* SPDX-License-Identifier: GPL-2.0 */
/* Why a system call was refused, from the state of the files and the process that it was about. */
#ifndef __LBRSNAP_OBJECTS_H
#define __LBRSNAP_OBJECTS_H

#include "lbrsnap/util/capture/story/story.h"

void lbr_objects__attach(struct lbr_story *story);
void lbr_objects__describe(struct lbr_story *story, const struct lbrsnap_raw_event *raw,
			   const char *syscall, struct lbr_facts *facts);

#endif /* __LBRSNAP_OBJECTS_H */
