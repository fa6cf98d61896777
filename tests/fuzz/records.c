// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a recording, through to all that report, script and annotate print. */
#include <linux/kernel.h>
#include "lbrsnap/ui/listing.h"
#include "lbrsnap/ui/stdio/diff.h"
#include "lbrsnap/ui/stdio/dot.h"
#include "lbrsnap/ui/stdio/json.h"
#include "lbrsnap/ui/stdio/text.h"
#include "fuzz.h"
#include "util/header.h"

#define MAX_PRINTED 8

/* Most mutations stay within one record, so that those after it can still be read. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	struct perf_file_header file = {};
	struct perf_event_header record;
	size_t chosen = 0, length = 0, nr = 0;

	memcpy(&file, data, min(size, sizeof(file)));
	for (u64 at = file.size == sizeof(file) ? file.data.offset : file.size;
	     at < size && size - at >= sizeof(record); at += record.size) {
		memcpy(&record, data + at, sizeof(record));
		if (record.size < sizeof(record) || record.size > size - at)
			break;
		if ((record.type == PERF_RECORD_SAMPLE || record.type == PERF_RECORD_TEXT_POKE) &&
		    record.size > sizeof(record) && rand_r(&seed) % ++nr == 0) {
			chosen = at + sizeof(record);
			length = record.size - sizeof(record);
		}
	}
	if (!chosen || rand_r(&seed) % 4 == 0)
		return LLVMFuzzerMutate(data, size, max_size);
	LLVMFuzzerMutate(data + chosen, length, length);
	return size;
}

static int print_snapshot(const struct lbr_explanation *expl, const struct lbr_snapshot *snap)
{
	const struct lbr_report *report = expl->input->report;
	struct lbr_out *out = report->arg;

	if (report->nr_snapshots > MAX_PRINTED)
		return 0;
	lbr_json__snapshot(out->file, expl, snap, true);
	lbr_print__oneline(out, expl, snap);
	return lbr_print__snapshot(out, expl, snap, true);
}

static void print_report(struct lbr_out *out, struct lbr_report *report)
{
	lbr_report__sort(report);
	lbr_print__hints(out, report->inputs.at[0]);
	lbr_print__damage(out, report);
	lbr_print__report(out, report, true);
	lbr_print__tally(out, report);
	lbr_json__report(out->file, report);
	lbr_print__diff(out, report, report->problem);
	lbr_dot__report(out->file, report);
	if (report->causes.nr && lbr_expl__main_function(report->causes.at[0]->expl))
		lbr_print__annotation(out, report->causes.at[0]);
}

static void read_as(bool script, const u8 *data, size_t size, struct lbr_out *out)
{
	struct lbr_report report = { .arg = out, .on_snapshot = script ? print_snapshot : NULL };
	FILE *file = fmemopen((void *)data, size, "r");
	struct lbr_problem problem = {};
	struct lbr_input *input;
	int err;

	require(file && !lbr_report__init(&report, &problem));
	input = lbr_report__add_input(&report, "input");
	require(input);
	err = lbr_recording__read_stream(&input->recording, file, 0, &problem);
	require(err <= 0 && (!err || problem.text[0]));
	if (!err && !script)
		print_report(out, &report);
	lbr_report__exit(&report);
	fclose(file);
}

/* Whatever the names hold, the output is UTF-8 that a terminal will only display. */
static void require_plain(const char *text, size_t size)
{
	for (size_t at = 0; at < size;) {
		u32 code = text[at];
		int len = code >= ' ' && code <= '~' ? 1 : lbr_utf8__decode(text + at, &code);

		require(len && (code == '\n' || code == '\t' || !lbr_utf8__is_control(code)));
		at += len;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = NULL;
	size_t len = 0;
	struct lbr_out out = { .file = open_memstream(&text, &len) };

	require(out.file);
	read_as(false, data, size, &out);
	read_as(true, data, size, &out);
	lbr_out__exit(&out);
	fclose(out.file);
	require_plain(text, len);
	free(text);
	return 0;
}
