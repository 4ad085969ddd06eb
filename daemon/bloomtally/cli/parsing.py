"""Two habits of the command line that its library lacks."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from bloomtally.errors import InputError

_SEVERAL_AFTER_ONE_FLAG = ("--if", "--then")


class Command(TyperCommand):
    """`--if tea rum` means `--if tea --if rum`, and an option that takes one value is refused a second."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        args = _spread(args)
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            single = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if single and times > 1 and not ctx.resilient_parsing:
                raise InputError(f"{option.opts[0]} takes one value, and was given {times} times: give it once")
        return super().parse_args(ctx, args)


def _spread(words: list[str]) -> list[str]:
    spread: list[str] = []
    for word in words:
        if len(spread) > 1 and spread[-2] in _SEVERAL_AFTER_ONE_FLAG and not word.startswith("-"):
            spread.append(spread[-2])
        spread.append(word)
    return spread
