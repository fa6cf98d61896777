// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the perf.data header, the attrs and the feature sections. perf's own writer cannot be
 * used: it describes tracepoints by reading tracefs, where ours do not exist, and it writes attrs
 * that perf 6.1 refuses.
 */
#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include "perf_header.h"
#include "util/cpumap.h"
#include "util/event.h"
#include "util/header.h"

#define ATTR_SIZE	PERF_ATTR_SIZE_VER7
#define STRING_ALIGN	64
#define UNPACK_BUFFER	(1 << 20)

/* A strbuf that remembers its first error. */
struct out {
	struct strbuf *buf;
	const struct lbr_perf_header *env;
	int err;
};

static void put(struct out *o, const void *data, size_t size)
{
	if (size && !o->err)
		o->err = strbuf_add(o->buf, data, size);
}

static void put32(struct out *o, u32 value)
{
	put(o, &value, sizeof(value));
}

static void put64(struct out *o, u64 value)
{
	put(o, &value, sizeof(value));
}

static void pad(struct out *o, size_t start, size_t align)
{
	while (!o->err && (o->buf->len - start) % align)
		put(o, "", 1);
}

static void patch(struct out *o, size_t at, const void *data, size_t size)
{
	if (!o->err)
		memcpy(o->buf->buf + at, data, size);
}

static void put_padded(struct out *o, const char *text, size_t align)
{
	size_t start = o->buf->len;

	put(o, text, strlen(text) + 1);
	pad(o, start, align);
}

static void put_string(struct out *o, const char *text)
{
	put32(o, PERF_ALIGN(strlen(text) + 1, STRING_ALIGN));
	put_padded(o, text, STRING_ALIGN);
}

static size_t begin_record(struct out *o, u32 type, u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	put(o, &header, sizeof(header));
	return o->buf->len - sizeof(header);
}

static void end_record(struct out *o, size_t start)
{
	u16 size;

	pad(o, start, sizeof(u64));
	size = o->buf->len - start;
	patch(o, start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

/* Event 0 is the side band. It must be first: perf gives records without an id to that event. */
static void put_attr(struct out *o, size_t event)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .size = ATTR_SIZE,
		.sample_period = 1, .sample_type = LBR_ID_TYPE, .sample_id_all = 1,
		.use_clockid = 1, .clockid = CLOCK_MONOTONIC,
		.mmap = !event, .mmap2 = !event, .comm = !event, .comm_exec = !event,
		.task = !event, .ksymbol = !event,
	};

	if (event) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = LBR_EVENT_TYPE + event - 1;
		attr.sample_type = LBR_SAMPLE_TYPE;
		attr.branch_sample_type = o->env->meta->filter | PERF_SAMPLE_BRANCH_HW_INDEX;
	}
	put(o, &attr, ATTR_SIZE);
}

/*
 * Each event has one id. The kernel gives the side band an id for each thread and CPU, but in a
 * pipe they would all have to fit in one 64 KiB record. So side-band records are written without
 * their ids.
 */
static void put_id(struct out *o, size_t event)
{
	put64(o, LBR_EVENT_ID + event - 1);
}

#define FIELD(type, member, sign) \
	{ type, offsetof(struct lbr_sample_fields, member), \
	  sizeof(((struct lbr_sample_fields *)0)->member), sign }

static void put_event_format(struct out *o, size_t event)
{
	static const struct {
		const char *declaration;
		int offset, size, sign;
	} fields[] = {
		FIELD("unsigned short common_type", common_type, 0),
		FIELD("unsigned char common_flags", common_flags, 0),
		FIELD("unsigned char common_preempt_count", common_preempt_count, 0),
		FIELD("int common_pid", common_pid, 1),
		FIELD("long retval", retval, 1),
		FIELD("u64 duration", duration, 0),
		FIELD("u32 target", target, 0),
		FIELD("u16 wasted", wasted, 0),
		FIELD("__data_loc char[] args", args, 0),
	};
	size_t at = o->buf->len;
	u64 size;

	put64(o, 0);
	if (!o->err)
		o->err = strbuf_addf(o->buf, "name: %s\nID: %zu\nformat:\n",
				     o->env->events.at[event], LBR_EVENT_TYPE + event);
	for (size_t i = 0; !o->err && i < ARRAY_SIZE(fields); i++)
		o->err = strbuf_addf(o->buf,
			"\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n%s", fields[i].declaration,
			fields[i].offset, fields[i].size, fields[i].sign, i == 3 ? "\n" : "");
	if (!o->err)
		o->err = strbuf_addstr(o->buf,
			"\nprint fmt: \"retval=%ld wasted=%u %s \", REC->retval, REC->wasted, __get_str(args)\n");
	size = o->buf->len - at - sizeof(size);
	patch(o, at, &size, sizeof(size));
}

static void put_tracing_data(struct out *o)
{
	static const char page[] =
		"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
		"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

	put_padded(o, "\x17\x08\x44tracing0.6", 1);
	put(o, "\0\10", 2);		/* little-endian, and the size of a long */
	put32(o, 4096);
	put_padded(o, "header_page", 1);
	put64(o, sizeof(page) - 1);
	put(o, page, sizeof(page) - 1);
	put_padded(o, "header_event", 1);
	put64(o, 0);
	put32(o, 0);			/* ftrace's own events */
	put32(o, 1);			/* systems */
	put_padded(o, "lbrsnap", 1);
	put32(o, o->env->events.nr);
	for (size_t event = 0; event < o->env->events.nr; event++)
		put_event_format(o, event);
	put32(o, 0);			/* kallsyms */
	put32(o, 0);			/* printk formats */
	put64(o, 0);			/* saved command lines */
}

static void put_build_ids(struct out *o)
{
	lbr_array__for_each(&o->env->objects, object) {
		u16 mode = object->kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
		size_t start = begin_record(o, PERF_RECORD_HEADER_BUILD_ID,
					    PERF_RECORD_MISC_BUILD_ID_SIZE | mode);
		u8 id[24] = { [20] = object->id.size };

		memcpy(id, object->id.data, min_t(size_t, object->id.size, 20));
		put32(o, -1);
		put(o, id, sizeof(id));
		put_padded(o, object->name, STRING_ALIGN);
		end_record(o, start);
	}
}

static void put_event_names(struct out *o)
{
	put32(o, o->env->events.nr + 1);
	put32(o, ATTR_SIZE);
	for (size_t event = 0; event <= o->env->events.nr; event++) {
		char name[600] = "dummy:u";

		if (event)
			scnprintf(name, sizeof(name), "lbrsnap:%s", o->env->events.at[event - 1]);
		put_attr(o, event);
		put32(o, 1);
		put_string(o, name);
		put_id(o, event);
	}
}

static void put_feature(struct out *o, int feature)
{
	const u32 compressed[] = { 0, PERF_COMP_ZSTD, o->env->compression, 1, UNPACK_BUFFER };

	switch (feature) {
	case HEADER_TRACING_DATA:
		put_tracing_data(o);
		break;
	case HEADER_BUILD_ID:
		put_build_ids(o);
		break;
	case HEADER_HOSTNAME:
		put_string(o, o->env->meta->host);
		break;
	case HEADER_OSRELEASE:
		put_string(o, o->env->meta->release);
		break;
	case HEADER_VERSION:
		put_string(o, perf_version_string);
		break;
	case HEADER_ARCH:
		put_string(o, "x86_64");
		break;
	case HEADER_NRCPUS:
		put32(o, cpu__max_present_cpu().cpu);
		put32(o, sysconf(_SC_NPROCESSORS_ONLN));
		break;
	case HEADER_EVENT_DESC:
		put_event_names(o);
		break;
	case HEADER_COMPRESSED:
		put(o, compressed, sizeof(compressed));
		break;
	default:
		break;
	}
}

static const int features[] = {
	HEADER_TRACING_DATA, HEADER_BUILD_ID, HEADER_HOSTNAME, HEADER_OSRELEASE, HEADER_VERSION,
	HEADER_ARCH, HEADER_NRCPUS, HEADER_EVENT_DESC, HEADER_BRANCH_STACK, HEADER_COMPRESSED,
};

static size_t nr_features(const struct lbr_perf_header *env)
{
	return ARRAY_SIZE(features) - !env->compression;
}

/* All that precedes the records. A @data_size of 0 marks a file that is not finished. */
int lbr_perf_header__head(const struct lbr_perf_header *env, u64 data_size, struct strbuf *buf)
{
	struct out o = { buf, env, 0 };
	u64 ids = sizeof(struct perf_file_header);
	struct perf_file_header header = {
		.magic = LBR_FILE_MAGIC, .size = sizeof(header),
		.attr_size = ATTR_SIZE + sizeof(struct perf_file_section),
		.attrs.offset = ids + (env->events.nr + 1) * sizeof(u64),
		.data.size = data_size,
	};

	header.attrs.size = (env->events.nr + 1) * header.attr_size;
	header.data.offset = header.attrs.offset + header.attrs.size;
	for (size_t i = 0; data_size && i < nr_features(env); i++)
		__set_bit(features[i], header.adds_features);

	put(&o, &header, sizeof(header));
	for (size_t event = 0; event <= env->events.nr; event++)
		put_id(&o, event);
	for (size_t event = 0; event <= env->events.nr; event++) {
		put_attr(&o, event);
		put64(&o, ids + event * sizeof(u64));
		put64(&o, sizeof(u64));
	}
	return o.err;
}

/* All that follows the records, which end at @offset in the file. */
int lbr_perf_header__tail(const struct lbr_perf_header *env, u64 offset, struct strbuf *buf)
{
	struct perf_file_section section = {};
	struct out o = { buf, env, 0 };

	for (size_t i = 0; i < nr_features(env); i++)
		put(&o, &section, sizeof(section));
	for (size_t i = 0; i < nr_features(env); i++) {
		section.offset = offset + buf->len;
		put_feature(&o, features[i]);
		section.size = offset + buf->len - section.offset;
		patch(&o, i * sizeof(section), &section, sizeof(section));
	}
	return o.err;
}

/* A pipe has no sections, so the attrs and features all come first, as records. */
int lbr_perf_header__pipe_head(const struct lbr_perf_header *env, struct strbuf *buf)
{
	struct out o = { buf, env, 0 };
	size_t start;
	u32 size;

	put64(&o, LBR_FILE_MAGIC);
	put64(&o, sizeof(struct perf_pipe_file_header));
	for (size_t event = 0; event <= env->events.nr; event++) {
		start = begin_record(&o, PERF_RECORD_HEADER_ATTR, 0);
		put_attr(&o, event);
		put_id(&o, event);
		end_record(&o, start);
	}
	for (size_t i = 0; i <= nr_features(env); i++) {
		int feature = i < nr_features(env) ? features[i] : HEADER_LAST_FEATURE;

		if (feature == HEADER_TRACING_DATA || feature == HEADER_BUILD_ID ||
		    feature == HEADER_BRANCH_STACK)
			continue;
		start = begin_record(&o, PERF_RECORD_HEADER_FEATURE, 0);
		put64(&o, feature);
		put_feature(&o, feature);
		end_record(&o, start);
	}
	put_build_ids(&o);

	start = begin_record(&o, PERF_RECORD_HEADER_TRACING_DATA, 0);
	put64(&o, 0);
	end_record(&o, start);
	put_tracing_data(&o);
	pad(&o, start, sizeof(u64));
	size = buf->len - start - 2 * sizeof(u64);
	patch(&o, start + sizeof(struct perf_event_header), &size, sizeof(size));
	return o.err;
}

void lbr_perf_header__exit(struct lbr_perf_header *env)
{
	lbr_array__for_each(&env->events, name)
		free(*name);
	lbr_array__for_each(&env->objects, object)
		free(object->name);
	lbr_array__free(&env->events);
	lbr_array__free(&env->objects);
}
