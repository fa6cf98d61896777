// SPDX-License-Identifier: GPL-2.0
/* An XDP program that reads the packet without checking its length. */
struct xdp_md {
	unsigned int data, data_end;
};

__attribute__((section("xdp"))) int unchecked(struct xdp_md *ctx)
{
	return ((unsigned char *)(long)ctx->data)[12] == 8 ? 1 : 2;
}

char LICENSE[] __attribute__((section("license"))) = "GPL";
