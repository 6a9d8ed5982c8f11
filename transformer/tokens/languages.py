"""Language tags, such as fr, pt-BR and zh_Hant."""

import re


def primary_language(tag: str) -> str:
    """The language without its region or script: zh for zh-CN."""
    return re.split("[-_]", tag.lower())[0]
