/* SPDX-License-Identifier: GPL-2.0 */
/* The object of a failure: its paths and ports, without the parts that differ between runs. */
#ifndef __LBRSNAP_OBJECT_H
#define __LBRSNAP_OBJECT_H

#include "lbrsnap/util/key.h"
#include "lbrsnap/util/snapshot.h"

bool lbr_key__add_objects(struct lbr_key *key, const struct lbr_snapshot *snap);

#endif /* __LBRSNAP_OBJECT_H */
