"""The API reference, generated from the docstrings of the public names. render.py writes it."""

import inspect
import re
from annotationlib import Format
from collections.abc import Iterator
from functools import cached_property

import griffe

import rumorbench
from rumorbench import training

# These objects cannot have a docstring of their own.
DESCRIPTION_OVERRIDES = {
    "ALL_POSTS": "As a featurizer's `posts` parameter: no limit on the posts per example.",
    "Array": "A numpy array of any type, for annotations.",
    "Inputs": "A mapping from the names of a module's `forward` arguments to features.",
    "hookimpl": "Marks a function, such as `rumorbench_detectors`, as a hook that returns a list of specs.",
}
# The other members of these classes are internal.
PUBLIC_MEMBERS = {"Dataset": ("classes", "labels", "language", "rumor_class", "to_pandas")}
SECTION_TITLES = {"parameters": "Arguments", "attributes": "Attributes"}


def format_signature(name: str, value: object) -> str:
    """Return `name` with the parameters of `value`. Annotations are omitted, as their text varies between Pythons."""
    if not inspect.isfunction(value):
        return f"`{name}`"
    # Evaluating the annotations would fail on names that are imported only for type checking.
    signature = inspect.signature(value, annotation_format=Format.STRING)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}`"


def render_docstring(value: object) -> Iterator[str]:
    """Yield the Google-style docstring of `value` as markdown paragraphs."""
    for section in griffe.Docstring(inspect.getdoc(value) or "").parse("google", warnings=False):
        section_type = section.kind.value
        if section_type == "text":
            yield section.value
        elif section_type in SECTION_TITLES:
            lines = [f"- `{entry.name}`: {' '.join(entry.description.split())}" for entry in section.value]
            yield from (f"{SECTION_TITLES[section_type]}:", "\n".join(lines))
        elif section_type == "returns":
            yield "Returns: " + " ".join(" ".join(entry.description.split()) for entry in section.value)
        else:
            yield re.sub(r"```\w+", r"\g<0> untested", section.value.contents)


def iter_documented_members(cls: type) -> Iterator[tuple[str, object]]:
    """Yield the public methods and properties that `cls` defines with a docstring."""
    for name in PUBLIC_MEMBERS.get(cls.__name__, vars(cls)):
        member = getattr(cls, name, None)
        is_method_or_property = inspect.isfunction(member) or isinstance(member, property | cached_property)
        if is_method_or_property and not name.startswith("_") and member.__doc__:
            yield name, member


def render_api_page() -> Iterator[str]:
    """Yield the paragraphs of api.md."""
    yield "# API reference"
    yield "Bad input raises `RumorbenchError`. [Writing a detector](writing-a-detector.md) shows these names in use."
    for package in (rumorbench, training):
        yield f"## {package.__name__}"
        for name in sorted(package.__all__, key=str.lower):
            value = getattr(package, name)
            yield f"### {format_signature(name, value)}"
            if name in DESCRIPTION_OVERRIDES:
                yield DESCRIPTION_OVERRIDES[name]
                continue
            yield from render_docstring(value)
            for member_name, member in iter_documented_members(value) if inspect.isclass(value) else ():
                yield f"#### {format_signature(f'{name}.{member_name}', member)}"
                yield from render_docstring(member)
