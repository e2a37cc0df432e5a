"""What `inspect` shows, as JSON values that can be kept and compared."""

from dataclasses import fields, is_dataclass

from pydantic import BaseModel
from pydantic_core import to_jsonable_python


def plain(value):
    if isinstance(value, Exception):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, BaseModel):
        return f"{type(value).__name__}({value.model_dump_json(exclude_unset=True)})"
    if is_dataclass(value):  # Advice is prose, which a release may improve.
        return {
            each.name: plain(getattr(value, each.name)) for each in fields(value) if each.name != "advice"
        }
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return to_jsonable_python(value, fallback=dict)


def cut_to(shown, pinned):
    """What is shown, without the fields that views have gained since they were pinned."""
    if isinstance(shown, dict) and isinstance(pinned, dict):
        return {name: cut_to(shown[name], pinned[name]) for name in pinned if name in shown}
    if isinstance(shown, list) and isinstance(pinned, list) and len(shown) == len(pinned):
        return [cut_to(*pair) for pair in zip(shown, pinned, strict=True)]
    return shown
