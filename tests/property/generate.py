# SPDX-License-Identifier: GPL-2.0
"""Random C functions in the kernel's manner, which can tell which of their checks failed.

Each is written once and printed twice, line for line. What stands between « and » is only in
the text that tells the truth: it notes the deciding statement, and the operand that held.
"""
import random
import re

PROLOGUE = """\
#include "harness.h"

static __noinline void work(const struct input *in, int n)
{
	if (in->v[n] & 1)
		sink += in->v[n];
}

static __noinline void release(const struct input *in)
{
	for (int i = 0; i < (in->v[FIELDS - 1] & 15); i++)
		work(in, i);
}

static __noinline __attribute__((cold)) void complain(int n)
{
	sink -= n;
}
"""
FIELDS = 64
ERRORS = ["EINVAL"] * 4 + ["EPERM", "ENOENT", "E2BIG", "EFAULT", "EBADF", "ESTALE"]
TWIN = "/* twin */"
Lines = list[str]


def indent(lines: Lines) -> Lines:
    return [f"\t{line}" if line and not line.endswith(":") else line for line in lines]


def block(head: Lines, body: Lines) -> Lines:
    """With braces only where the kernel's style has them."""
    if len(body) == 1:
        return head[:-1] + [f"{head[-1]}« {{»", f"\t{body[0]}« }}»"]
    return head[:-1] + [f"{head[-1]} {{"] + indent(body) + ["}"]


def decided(body: Lines, first: int, last: int) -> Lines:
    """The statement that leads here is from `first` to `last` lines above."""
    return [f"«DECIDE({first}, {last}); »{body[0]}"] + body[1:]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines = PROLOGUE.split("\n")
        self.operands = [""]
        self.helpers = 0
        self.field = 0

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def value(self) -> str:
        self.field = (self.field + 1) % (FIELDS - 1)
        return f"in->v[{self.field}]"

    def work(self) -> str:
        return f"work(in, {self.random.randrange(FIELDS)});"

    def comparison(self) -> str:
        """True for about one input in ten."""
        number = self.random.randrange(8)
        return self.random.choice([
            f"{self.value()} > {230 + number}", f"{self.value()} < {20 + number}",
            f"({self.value()} & 7) == {number}", f"!({self.value()} & {7 << number % 5})",
            f"{self.value()} + 140 < {self.value()}", f"unlikely({self.value()} % 11 == {number})"])

    def operand(self) -> str:
        self.operands.append(self.comparison())
        return f"«OPERAND({len(self.operands) - 1}, »{self.operands[-1]}«)»"

    def condition(self) -> Lines:
        pick = self.random.randrange(9)
        if pick < 6:
            return [self.comparison()]
        parts = [f"({self.value()} & 2) &&", self.comparison()]
        if pick < 8:
            parts = [f"{self.operand()} ||" for _ in range(pick - 5)] + [self.operand()]
        return parts if self.chance(0.5) else [" ".join(parts)]

    @staticmethod
    def fail(error: str, goto: bool) -> Lines:
        return [f"err = -{error};", "goto out;"] if goto else [f"return -{error};"]

    def check(self, condition: Lines, action: Lines, may_log: bool = True) -> Lines:
        if may_log and self.chance(0.1):
            action = [f"complain({self.random.randrange(1000)});"] + action
        head = [f"if ({condition[0]}"] + [f"    {line}" for line in condition[1:]]
        head[-1] += ")"
        return block(head, decided(action, len(head), 1))

    def helper(self, returns: str, body: Lines, called: bool = False, more: str = "") -> str:
        self.helpers += 1
        name = f"helper{self.helpers}"
        kind = "__noinline" if called or self.chance(0.4) else "inline"
        self.function(f"static {kind} {returns}{name}(const struct input *in{more})", body)
        return name

    def function(self, head: str, body: Lines) -> None:
        self.lines += [head, "{"] + indent(body) + ["}", ""]

    def preset(self, error: str, goto: bool) -> Lines:
        if not goto:
            return self.plain(error, goto)
        return [f"err = -{error};"] + [line for _ in range(self.random.randrange(1, 4))
                                       for line in self.check(self.condition(), ["goto out;"])]

    def plain(self, error: str, goto: bool) -> Lines:
        return self.check(self.condition(), self.fail(error, goto))

    def predicate(self, error: str, goto: bool) -> Lines:
        name = self.helper("bool ", [f"if ({self.comparison()})", "\treturn false;",
                                     f"return !({self.comparison()});"])
        return self.check([f"!{name}(in)"], self.fail(error, goto))

    def lookup(self, error: str, goto: bool) -> Lines:
        name = self.helper("const int *", [f"if ({self.comparison()})", "\treturn NULL;",
                                           f"return &{self.value()};"])
        return [f"found = {name}(in);"] + self.check(["!found"], self.fail(error, goto)) + ["sink += *found;"]

    def switch(self, error: str, goto: bool) -> Lines:
        lines = [f"switch ({self.value()} & 7) {{"]
        for case in self.random.sample(range(8), self.random.randrange(5, 8)):
            lines += [f"case {case}:", f"\t{self.work()}", "\tbreak;"]
        lines.append("default:")
        return lines + indent(decided(self.fail(error, goto), len(lines), len(lines))) + ["}"]

    def loop(self, error: str, goto: bool) -> Lines:
        inner = self.check([f"in->v[i + {self.random.randrange(32)}] > 248"], self.fail(error, goto))
        return block([f"for (int i = 0; i < ({self.value()} & 7); i++)"], inner + ["sink += i;"])

    def aside(self, _error: str, _goto: bool) -> Lines:
        return [f"if ({self.value()} & 4)", f"\t{self.work()}"]

    def warning(self, error: str, goto: bool) -> Lines:
        if self.chance(0.5):
            return [f"WARN_ON({self.value()} > 250);"]
        return self.check([f"WARN_ON({self.value()} > 240)"], self.fail(error, goto))

    def twins(self, error: str, goto: bool) -> Lines:
        """Two checks that a compiler can merge into one test, or into one copy of the code."""
        def check(condition: str) -> Lines:
            lines = self.check([condition], self.fail(error, goto), False)
            return [f"«{TWIN} »{lines[0]}"] + lines[1:]

        value = self.value()
        pick = self.random.randrange(3)
        if pick == 0:
            return check(f"{value} < 12") + check(f"{value} > 243")
        if pick == 1:
            return check(f"({value} & 15) == 0") + check(f"({value} & 240) == 0")
        same = self.comparison()
        arms = [indent([self.work()] + check(same)) for _ in range(2)]
        return [f"if ({value} & 16) {{"] + arms[0] + ["} else {"] + arms[1] + ["}"]

    def through_struct(self, error: str, goto: bool) -> Lines:
        body = self.check(self.condition(), [f"op->error = -{error};", "return;"]) + ["op->done = 1;"]
        if self.chance(0.5):
            body = [f"op->error = -{error};"] + self.check(self.condition(), ["return;"], False) + ["op->error = 0;"]
        name = self.helper("void ", body, more=", struct op *op")
        leave = ["err = op.error;", "goto out;"] if goto else ["return op.error;"]
        return ["op.error = 0;", f"{name}(in, &op);"] + block(["if (op.error)"], leave)

    def select(self, error: str, _goto: bool) -> Lines:
        """The condition that makes the error is that of a ?:, behind another test or in a helper."""
        choice = f"? «({{ DECIDE(0, 0); »-{error}«; }})» : 0;"
        if self.chance(0.5):
            name = self.helper("bool ", [f"return {self.value()} & 1;"], True)
            return [f"if ({self.comparison()})", f"\treturn {name}(in) {choice}"]
        name = self.helper("int ", [f"return ({self.comparison()}) {choice}"])
        return block([f"if ({self.value()} & 4)"], [f"int ret = {name}(in);", "", "if (ret)", "\treturn ret;"])

    def call(self, depth: int, goto: bool) -> Lines:
        indirect = self.chance(0.2)
        name = self.helper("int ", self.body(depth + 1), indirect)
        if indirect:
            self.lines += [f"static int (*volatile op_{name})(const struct input *) = {name};", ""]
        lines = [f"err = {'op_' if indirect else ''}{name}(in);"]
        leave = "goto out;" if goto else "return err;"
        # Tests that only pass the error on.
        if self.chance(0.15):
            lines += block(["if (err == -EINVAL)"], [self.work(), leave])
        elif self.chance(0.15):
            lines += ["if (!err)", f"\t{self.work()}"]
        return lines + [self.random.choice(["if (err)", "if (err < 0)"]), f"\t{leave}"]

    def statement(self, depth: int, goto: bool) -> Lines:
        if depth < 2 and self.chance(0.15):
            return self.call(depth, goto)
        kinds = [self.plain] * 4 + [self.preset] * 2 + [
            self.predicate, self.lookup, self.switch, self.loop, self.aside, self.warning, self.twins,
            self.through_struct, self.select]
        return self.random.choice(kinds)(self.random.choice(ERRORS), goto)

    def clean_up(self) -> Lines:
        pick = self.random.randrange(6)
        if pick == 5:
            return [self.work(), f"if ({self.value()} > 200)", "\terr = 0;"]
        if pick == 3:
            name = self.helper("int ", self.plain("EINTR", False) + ["return 0;"], True)
            return [self.work(), f"if ({self.value()} > 200)", f"\terr = {name}(in);"]
        if pick == 4:
            return [self.work(), "if (err == -ESTALE && !tries++)", "\tgoto retry;"]
        harmless: list[Lines] = [[], [self.work()], [f"if ({self.value()} & 8)", "\trelease(in);"]]
        return harmless[pick]

    def body(self, depth: int) -> Lines:
        goto = self.chance(0.5)
        lines = ["const int *found;", "int err, tries = 0;", "struct op op;", "", "retry:"]
        for _ in range(self.random.randrange(1, 4) if depth else self.random.randrange(3, 9)):
            lines += self.statement(depth, goto) + [""] * self.chance(0.5)
        if not goto:
            return lines + ["return 0;"]
        return lines + ["err = 0;", "out:"] + self.clean_up() + ["return err;"]


def source(seed: int, count: int) -> tuple[str, str, list[str]]:
    """The text to trace, the text that tells the truth, and the operands by their numbers in that."""
    generator = Generator(seed)
    for number in range(count):
        generator.function(f"__noinline int subject{number}(const struct input *in)", generator.body(0))
    names = ", ".join(f"subject{number}" for number in range(count))
    text = "\n".join(generator.lines + [f"subject_fn *const subjects[] = {{ {names}, NULL }};", ""])
    return re.sub("«.*?»", "", text), re.sub("[«»]", "", text), generator.operands
