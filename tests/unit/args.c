// SPDX-License-Identifier: GPL-2.0
/* Arguments are untrusted bytes, and must print as text whatever they hold. */
#include <sys/socket.h>
#include "lbrsnap/util/capture/target/args.h"
#include "lbrsnap/util/capture/target/beauty.h"
#include "lbrsnap/util/capture/target/pointees.h"
#include "sample_btf.h"
#include "unit.h"

static void test_arguments(struct lbr_point *point, struct strbuf *out)
{
	const struct sample_attr attr = { .type = KIND_ARRAY, .flags = 5 };
	struct lbrsnap_args args = { .words = { 0x1000, 3, -1, 8, 9 }, .sizes = { sizeof(attr) } };

	lbr_pointees__plan(&point->sig, &point->constants);
	expect(point->constants.nr_pointees == 1);
	memcpy(args.pointees[0], &attr, sizeof(attr));
	expect(!lbr_args__print(point, &args, out));
	expect_text(out->buf, "attr=&{.type = KIND_ARRAY,.flags = 5}, flags=3, count=-1, pair={.first = 8,.second = 9}");

	/* Only a part of the struct could be read, and then none. */
	args.sizes[0] = sizeof(attr.type);
	expect(!strbuf_setlen(out, 0) && !lbr_args__print(point, &args, out));
	expect_part(out->buf, "..., flags=3");
	args.sizes[0] = 0;
	expect(!strbuf_setlen(out, 0) && !lbr_args__print(point, &args, out));
	expect_part(out->buf, "attr=0x1000, flags=3");
}

/* A descriptor whose path fills its buffer, and a string without a final NUL. */
static void test_syscall(struct lbr_point *point, struct strbuf *out)
{
	struct lbrsnap_args args = { .words = { 3 }, .path.nr_names = 255 };

	point->target.syscall = (char *)"mount";
	point->sig.from_regs = true;
	point->sig.has_names = true;
	point->sig.nr_params = 2;
	point->sig.params[0] = (struct lbr_param){ .name = "dfd" };
	point->sig.params[1] = (struct lbr_param){
		.name = "path", .word = 1, .is_untyped = true, .is_pointer = true,
	};
	memset(args.path.names, '\n', sizeof(args.path.names));
	memset(args.pointees, '"', sizeof(args.pointees));
	args.sizes[1] = LBRSNAP_POINTEE_SIZE;
	expect(!strbuf_setlen(out, 0) && !lbr_args__print(point, &args, out));
	expect_part(out->buf, "dfd=3<.../\\n\\n");
	expect_part(out->buf, "\\n...>, path=\"\\\"\\\"");
	expect_text(out->buf + out->len - strlen("\\\"\"..."), "\\\"\"...");
}

static void test_addresses(void)
{
	u8 address[LBRSNAP_POINTEE_SIZE];
	char text[LBRSNAP_POINTEE_SIZE];

	memset(address, 'a', sizeof(address));
	memcpy(address, &(u16){ AF_UNIX }, sizeof(u16));
	lbr_beauty__sockaddr(address, sizeof(address), text, sizeof(text));
	expect_part(text, "path: aaaa");
}

static void test_failures(struct lbr_signature *sig)
{
	const struct lbr_options opts = { .errnos = "EPERM,NULL" };
	struct lbrsnap_setup setup = {};
	struct lbrsnap_point point = {};
	struct lbr_call_filter filter;
	struct lbr_problem problem;

	expect(!lbr_call_filter__init(&filter, &opts, &setup, &problem));
	expect(!lbr_call_filter__apply(&filter, sig, &point));
	expect(point.errnos[0] == 1 << EPERM && point.retval_shift == 32);
	expect(lbr_call_filter__is_failure(&point, -EPERM));
	expect(!lbr_call_filter__is_failure(&point, 0));

	sig->returns = LBR_RETURNS_POINTER;
	sig->return_size = sizeof(void *);
	expect(!lbr_call_filter__apply(&filter, sig, &point));
	expect(lbr_call_filter__is_failure(&point, 0));
	sig->returns = LBR_RETURNS_BOOL;
	expect_part(lbr_call_filter__apply(&filter, sig, &point), "--errno false");
}

void lbr_unit__args(void)
{
	struct strbuf out = STRBUF_INIT;
	struct lbr_point point = {};
	struct btf *btf = sample_btf__new(&point.sig);

	point.dump = btf ? lbr_btf__dumper(btf, &out) : NULL;
	if (expect(point.dump)) {
		test_arguments(&point, &out);
		test_syscall(&point, &out);
		test_failures(&point.sig);
	}
	test_addresses();
	btf_dump__free(point.dump);
	btf__free(btf);
	strbuf_release(&out);
}
