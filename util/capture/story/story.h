/* SPDX-License-Identifier: GPL-2.0 */
/* How the traced processes end: their forks and exits, signals, waits, and dropped packets. */
#ifndef __LBRSNAP_STORY_H
#define __LBRSNAP_STORY_H

#include "lbrsnap/util/capture/sideband.h"
#include "facts.h"
#include "holder_thread.h"
#include "nft_rule.h"

struct lbr_story {
	/* Set these first. */
	const struct lbr_options *opts;
	struct lbr_bpf		*bpf;
	struct lbr_points	*points;
	struct lbr_sideband	*sideband;
	struct lbr_writer	*writer;

	struct lbr_holder_cache	holders;
	struct lbr_holder_thread	holder_thread;
	struct lbr_nft_rules	rules;
	u32			nr_faults;	/* whose source lines have been looked up */
};

/* When the recorder looks for threads that are asleep. */
enum lbr_survey {
	LBR_SURVEY_AT_START,
	LBR_SURVEY_AT_END,
};

void lbr_story__attach(struct lbr_story *story);
bool lbr_story__attach_hook(struct lbr_story *story, const struct lbr_fixed_hook *hook);
void lbr_story__detach(struct lbr_story *story);
void lbr_story__each_round(struct lbr_story *story);
void lbr_story__survey(struct lbr_story *story, enum lbr_survey when);
void lbr_story__note(struct lbr_story *story, enum lbrsnap_task_event_kind kind, pid_t command);
void lbr_story__write_task_event(struct lbr_story *story, const struct lbrsnap_raw_event *raw);

static inline const union lbrsnap_story *lbr_story__of(const struct lbr_story *story,
						       const struct lbrsnap_raw_event *raw)
{
	return (const void *)raw + story->bpf->setup.story_at;
}

static inline const struct lbrsnap_flow *lbr_story__flow(const struct lbr_story *story,
							 const struct lbrsnap_raw_event *raw)
{
	return (const void *)raw + story->bpf->setup.flow_at;
}

/* In signal.c */
void lbr_story__describe_signal(struct lbr_story *story, const struct lbrsnap_raw_event *raw,
				struct lbr_snapshot *snap, struct lbr_facts *facts);

/* In wait.c */
struct lbrsnap_raw_event *lbr_story__copy_wait(struct lbr_story *story,
					       const struct lbrsnap_raw_event *raw);
void lbr_story__describe_wait(struct lbr_story *story, const struct lbrsnap_raw_event *raw,
			      struct lbr_snapshot *snap, struct lbr_facts *facts);

#endif /* __LBRSNAP_STORY_H */
