"""Habits of the command line that its library lacks."""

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
        # The library builds a validator for every option, which for those that are left out takes 20 ms in all.
        every = self.params
        left_out = (
            [] if ctx.resilient_parsing or "--help" in args else [p for p in every if p not in given and _is_plain(p)]
        )
        ctx.params.update({option.name: option.default for option in left_out})
        self.params = [option for option in every if option not in left_out]
        try:
            return super().parse_args(ctx, args)
        finally:
            self.params = every


def _is_plain(option: Any) -> bool:
    """Whether its default needs no checking and no conversion."""
    is_optional = isinstance(option, TyperOption) and not option.required and option.expose_value
    return is_optional and option.default is None and not (option.callback or option.envvar)


def _spread(words: list[str]) -> list[str]:
    spread: list[str] = []
    for word in words:
        if len(spread) > 1 and spread[-2] in _SEVERAL_AFTER_ONE_FLAG and not word.startswith("-"):
            spread.append(spread[-2])
        spread.append(word)
    return spread
