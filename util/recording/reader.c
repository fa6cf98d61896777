// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the records of a perf.data or a pipe. perf's own reader is not used: it refuses a file that
 * is unfinished or cut short, and trusts the sizes in it. Our records describe themselves and are
 * in time order, so the attrs and the feature sections are not needed.
 */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "decode.h"
#include "util/compress.h"
#include "util/event.h"
#include "util/header.h"

#define MAX_RECORD	65536
#define BUFFER_SIZE	(128 << 10)

struct lbr_reader {
	struct lbr_recording *rec;
	struct lbr_problem *problem;
	FILE *file;
	FILE *spool;		/* the rest of a pipe, which is then @file; or NULL */
	u64 offset, end;
	struct zstd_data zstd;
	size_t nr_unpacked;
	u64 record[MAX_RECORD / sizeof(u64)];
	u64 inner[MAX_RECORD / sizeof(u64)];
	u8 unpacked[MAX_RECORD + 2 * LBR_COMPRESSED_CHUNK];
};

static int cut_short(struct lbr_reader *r, const char *what)
{
	if (ferror(r->file))
		return lbr_problem__set(r->problem, -EIO, "Cannot read %s: %m.", r->rec->name);
	r->rec->damage = what;
	return -EBADMSG;
}

static bool get(struct lbr_reader *r, void *to, size_t size)
{
	size_t got = fread_unlocked(to, 1, size, r->file);

	r->offset += got;
	return got == size;
}

static bool skip(struct lbr_reader *r, u64 size)
{
	while (size && get(r, r->inner, min_t(u64, size, MAX_RECORD)))
		size -= min_t(u64, size, MAX_RECORD);
	return !size;
}

static int not_ours(struct lbr_reader *r, const char *what)
{
	return lbr_problem__set(r->problem, -EPROTO,
				"%s %s. Make a recording with 'perf lbrsnap record'.",
				r->rec->name, what);
}

static int read_header(struct lbr_reader *r)
{
	const size_t common = sizeof(struct perf_pipe_file_header);
	struct perf_file_header header = {};
	bool whole = get(r, &header, common);

	if (ferror(r->file))
		return cut_short(r, NULL);
	if (!r->offset)
		return not_ours(r, "is empty");
	if (header.magic != LBR_FILE_MAGIC)
		return not_ours(r, "is not a perf recording");
	r->end = ~0ULL;
	if (whole && header.size == common)
		return 0;
	if (!whole || !get(r, (u8 *)&header + common, sizeof(header) - common))
		return cut_short(r, "it ends within its header");
	if (header.data.offset < r->offset || !skip(r, header.data.offset - r->offset))
		return cut_short(r, "it ends before its records begin");
	if (header.data.size && header.data.size < r->end - r->offset)
		r->end = r->offset + header.data.size;
	return 0;
}

/*
 * Decompresses a PERF_RECORD_COMPRESSED, and feeds the records in it. The last may be incomplete,
 * and waits for the next call. We never write one that expands to more than LBR_COMPRESSED_CHUNK,
 * so a larger one is damage or another program's.
 */
static int unpack(struct lbr_reader *r __maybe_unused,
		  struct perf_event_header *record __maybe_unused)
{
#ifdef HAVE_ZSTD_SUPPORT
	ZSTD_outBuffer out = { r->unpacked + r->nr_unpacked, LBR_COMPRESSED_CHUNK + 1, 0 };
	ZSTD_inBuffer in = { record + 1, record->size - sizeof(*record), 0 };
	struct perf_event_header *inner = (void *)r->inner;
	size_t done = 0;
	int err = 0;

	r->zstd.dstream = r->zstd.dstream ?: ZSTD_createDStream();
	if (!r->zstd.dstream)
		return -ENOMEM;
	while (in.pos < in.size && out.pos < out.size && !err)
		err = ZSTD_isError(ZSTD_decompressStream(r->zstd.dstream, &out, &in));
	if (err || (out.pos == out.size && r->rec->meta.version))
		return cut_short(r, "a compressed record is invalid");

	r->nr_unpacked += out.pos;
	while (!err && r->nr_unpacked - done >= sizeof(*inner)) {
		memcpy(inner, r->unpacked + done, sizeof(*inner));
		if (inner->size < sizeof(*inner))
			return cut_short(r, "a record has an impossible size");
		if (inner->size > r->nr_unpacked - done)
			break;
		memcpy(inner, r->unpacked + done, inner->size);
		done += inner->size;
		err = lbr_recording__feed(r->rec, inner, r->problem);
	}
	r->nr_unpacked -= done;
	memmove(r->unpacked, r->unpacked + done, r->nr_unpacked);
	if (!err && out.pos == out.size)
		return -ENODATA;
	return err;
#else
	return lbr_problem__set(r->problem, -EPROTO,
				"%s is compressed. Read it with a perf built with zstd.",
				r->rec->name);
#endif
}

/* Returns 0, 1 at the end of the records, or a negative errno. */
static int read_record(struct lbr_reader *r)
{
	union perf_event *event = (void *)r->record;
	struct perf_event_header *record = &event->header;

	r->rec->damage_at = r->offset;
	if (r->offset >= r->end)
		return 1;
	if (!get(r, record, sizeof(*record)))
		return r->offset == r->rec->damage_at && r->end == ~0ULL && !ferror(r->file) ?
		       1 : cut_short(r, "it is cut short");
	if (record->size < sizeof(*record))
		return cut_short(r, "a record has an impossible size");
	if (!get(r, record + 1, record->size - sizeof(*record)))
		return cut_short(r, "it is cut short");

	if (record->type == PERF_RECORD_COMPRESSED)
		return unpack(r, record);
	if (record->type == PERF_RECORD_HEADER_TRACING_DATA && record->size > sizeof(*record))
		return skip(r, event->tracing_data.size) ? 0 : cut_short(r, "it is cut short");
	return lbr_recording__feed(r->rec, record, r->problem);
}

/* Copies the rest of a pipe to a temporary file, so that it can be read twice, if possible. */
static int spool(struct lbr_reader *r, void *buffer)
{
	size_t size;

	r->spool = tmpfile();
	if (!r->spool)
		return 0;
	while ((size = fread(buffer, 1, MAX_RECORD, r->file)) && fwrite(buffer, size, 1, r->spool))
		;
	if (ferror(r->file))
		return cut_short(r, NULL);
	if (ferror(r->spool) || fseeko(r->spool, 0, SEEK_SET))
		return lbr_problem__set(r->problem, -EIO,
			"Cannot hold the piped recording in /tmp: %m. Write it to a file, and name that with -i.");
	r->file = r->spool;
	return 0;
}

static int scan_rest(struct lbr_reader *r, struct perf_event_header *record)
{
	off_t start = ftello(r->file);
	int err = 0;

	if (start < 0)
		return 0;
	for (u64 at = r->offset; !err && at < r->end; at += record->size) {
		if (!fread_unlocked(record, sizeof(*record), 1, r->file) ||
		    record->size < sizeof(*record))
			break;
		if (fread_unlocked(record + 1, 1, record->size - sizeof(*record), r->file) <
		    record->size - sizeof(*record))
			break;
		err = lbr_recording__feed_ahead(r->rec, record);
	}
	if (fseeko(r->file, start, SEEK_SET))
		return lbr_problem__set(r->problem, -EIO, "Cannot read %s: %m.", r->rec->name);
	return err;
}

/*
 * Call it from ops->meta to fill in rec->kept. The kept notes are at the end of the file, as 'why'
 * writes them last, but they are needed for the first snapshot. A pipe would have to be read to its
 * end first, which is only done if @may_wait.
 */
int lbr_recording__look_ahead(struct lbr_recording *rec, bool may_wait)
{
	struct lbr_reader *r = rec->reader;
	void *buffer;
	int err = 0;

	if (!r || !rec->meta.keeps_lines)
		return 0;
	buffer = malloc(MAX_RECORD);
	if (!buffer)
		return -ENOMEM;
	if (may_wait && ftello(r->file) < 0)
		err = spool(r, buffer);
	if (!err)
		err = scan_rest(r, buffer);
	free(buffer);
	return err;
}

/*
 * Reads all of @file. @size is only for ops->progress, and may be 0. Damage after the description
 * is not an error: the records before it have been delivered, the result is 0, and rec->damage says
 * why the rest was not read.
 */
int lbr_recording__read_stream(struct lbr_recording *rec, FILE *file, u64 size,
			       struct lbr_problem *problem)
{
	struct lbr_reader *r = zalloc(sizeof(*r));
	int err;

	if (!r)
		return -ENOMEM;
	r->rec = rec;
	r->problem = problem;
	r->file = file;
	rec->reader = r;
	for (err = read_header(r); !err;) {
		err = read_record(r);
		if (!err && rec->ops->progress)
			err = rec->ops->progress(rec, r->offset, size);
	}

	if (err == -EBADMSG && !rec->meta.version)
		err = lbr_problem__set(problem, -EPROTO, "%s cannot be read: %s. Copy or record it again.",
				       rec->name, rec->damage);
	else if (err == -ENODATA || (err > 0 && !rec->meta.version))
		err = not_ours(r, "holds no recording of perf lbrsnap");
	rec->reader = NULL;
	if (r->spool)
		fclose(r->spool);
	zstd_fini(&r->zstd);
	free(r);
	return err == -EBADMSG ? 0 : min(err, 0);
}

/* Read the file rec->name, or standard input for "-". As in perf, @force ignores its owner. */
int lbr_recording__read(struct lbr_recording *rec, bool force, struct lbr_problem *problem)
{
	bool piped = !strcmp(rec->name, "-");
	FILE *file = piped ? stdin : fopen(rec->name, "re");
	char *buffer = file && !piped ? malloc(BUFFER_SIZE) : NULL;
	struct stat st;
	int err;

	if (buffer)
		setvbuf(file, buffer, _IOFBF, BUFFER_SIZE);
	if (!file || fstat(fileno(file), &st)) {
		err = lbr_problem__set(problem, -errno, "Cannot open %s: %m. %s", rec->name,
				       errno == EACCES ? "Only its owner can read a recording; try sudo." :
				       "Run 'perf lbrsnap record' first, or name a file with -i.");
	} else if (!piped && !force && st.st_uid && st.st_uid != geteuid()) {
		err = lbr_problem__set(problem, -EPERM,
				       "%s belongs to neither you nor root. Use -f to read it anyway.", rec->name);
	} else if (isatty(fileno(file))) {
		err = lbr_problem__set(problem, -EINVAL,
				       "The input is a terminal. Name a recording with -i, or pipe one in.");
	} else {
		rec->file = S_ISREG(st.st_mode) && !piped ? file : NULL;
		err = lbr_recording__read_stream(rec, file, S_ISREG(st.st_mode) ? st.st_size : 0,
						 problem);
		rec->file = NULL;
	}
	if (file && !piped)
		fclose(file);
	free(buffer);
	return err;
}
