"""Generates the docs pages that mirror code and results: `python docs/render.py`. A test fails if they are outdated."""

from collections.abc import Iterator
from pathlib import Path

from findings import render_readmes
from reference import render_api_page
from reproduction import render_reproduction_page
from typer.main import get_command

import rumorbench
from rumorbench.cli import app
from rumorbench.plugin.registry import load_registry
from rumorbench.reports.markdown import render_markdown_table

GENERATED_NOTICE = "<!-- Written by docs/render.py. Edit its sources, not this file. -->"


def format_bullets(lines: list[str]) -> str:
    """Return `lines` as a markdown list."""
    return "\n".join(f"- {line}" for line in lines)


def format_params(params: dict) -> str:
    """Return `params` as NAME=VALUE pairs, in the syntax of `--set`."""

    def format_value(value: object) -> str:
        if value is None:
            return "null"
        return str(value).replace("'", "").replace("True", "true").replace("False", "false")

    return ", ".join(f"`{name}={format_value(value)}`" for name, value in params.items())


def list_bundled_plugins(plugin_type: str) -> list[dict]:
    """Return the records of the bundled plugins of `plugin_type`: "detector", "featurizer" or "dataset"."""
    packages = load_registry().packages
    records = rumorbench.installed(f"{plugin_type}s")
    return [record for record in records if packages.get((plugin_type, record["name"])) == "rumorbench"]


def render_detectors_page() -> Iterator[str]:
    """Yield the paragraphs of detectors.md."""
    cards = list_bundled_plugins("detector")
    yield "# Detectors"
    yield (
        "Each card lists the hyperparameters that `--set NAME.PARAM=VALUE` changes, and every deviation from the "
        "paper. The `default` preset trains under one early-stopping budget. `--preset published` uses the papers' own "
        "backbones and schedules. A detector is skipped where under 5% of the examples have its required inputs. In "
        "every card, `adam` is AdamW, with decoupled weight decay, where the papers use Adam with an L2 penalty. "
        "Unless a card says otherwise, the selected epoch is the one with the best validation Brier score."
    )
    rows = [
        [f"[{card['name']}](#{card['name']})", card["summary"], ", ".join(card["needs"]), card["citation"]]
        for card in cards
    ]
    yield render_markdown_table(["Detector", "Model", "Required inputs", "Source"], rows)
    base_cards: dict[str, dict] = {}  # variants of one model have the same departures
    for card in cards:
        yield f"## {card['name']}"
        base_card = base_cards.setdefault(str(card["departures"]), card)
        yield format_bullets(list(describe_detector(card, base_card))) or card["summary"]


def describe_detector(card: dict, base_card: dict) -> Iterator[str]:
    """Yield the bullet points of `card`. A variant lists only the parameters that differ from `base_card`."""
    if card is base_card:
        if card["params"]:
            yield f"Parameters: {format_params(card['params'])}."
        if card["space"]:
            yield f"Search space: {format_params(card['space'])}."
        yield from (f"Preset `{name}`: {format_params(params)}." for name, params in card["presets"].items())
        yield from card["departures"]
    else:
        overrides = {name: value for name, value in card["params"].items() if value != base_card["params"][name]}
        yield f"It is [{base_card['name']}](#{base_card['name']}) with {format_params(overrides)}."
    yield from (f"Alias: `{alias}`." for alias in card["aliases"])
    for score in card["reported"]:
        metric = "F1" if score.get("metric") == "f1" else "accuracy"
        yield f"Reported on `{score['dataset']}`: {metric} {score['value']:.3f} ({score['source']})."
    yield from (f"Finding: {finding}" for finding in card["findings"])


def render_featurizers_page() -> Iterator[str]:
    """Yield the paragraphs of featurizers.md."""
    yield "# Featurizers"
    yield (
        "Request features with `part.features(NAME, PARAM=VALUE)`. With `posts=None` a featurizer reads the source "
        "post and returns one row per example. With a number it reads that many posts and returns a `Ragged`. `tfidf` "
        "always returns one row per example, `word-ids` and `word2vec` a `Ragged` of words, and `states` one of tokens."
    )
    yield (
        "`bert`, `distilbert`, `depths` and `states` select their model by the dataset's language. "
        "`--set bert.model=NAME_OR_DIRECTORY` selects another, for every detector in the run. "
        "`resnet18.weights` also takes a .safetensors file. "
        "Models download from huggingface.co on first use, and VGG-19's weights through torchvision."
    )
    rows = [
        [f"`{featurizer['name']}`", featurizer["summary"], format_params(featurizer["params"])]
        for featurizer in list_bundled_plugins("featurizer")
    ]
    yield render_markdown_table(["Featurizer", "Output", "Parameters"], rows)


def render_datasets_page() -> Iterator[str]:
    """Yield the paragraphs of datasets.md."""
    datasets = list_bundled_plugins("dataset")
    yield "# Datasets"
    yield (
        "`rumorbench data fetch NAME` downloads an open dataset into the data directory (`RUMORBENCH_DATA`), or says "
        "what to download manually. The URLs come from the publishers' READMEs and have not been tested. A copy that "
        "differs from the published counts runs, and is flagged as partial wherever its scores appear. The corpora "
        "are other people's research data: cite them, and comply with their terms."
    )
    rows = [
        [
            f"[{dataset['name']}](#{dataset['name']})",
            dataset["summary"],
            dataset["language"],
            dataset["paper"] or "random",
            dataset["strict"],
        ]
        for dataset in datasets
    ]
    yield render_markdown_table(["Dataset", "Content", "Language", "Standard split", "Strict protocol"], rows)
    for dataset in datasets:
        yield from (f"## {dataset['name']}", format_bullets(describe_dataset(dataset)))


def describe_dataset(dataset: dict) -> list[str]:
    """Return the bullet points for the record `dataset`."""
    expected = dataset["expected"]
    nouns = {"items": "examples", "posts": "posts"}
    counts = [f"{expected[key]:,} {noun}" for key, noun in nouns.items() if expected[key]]
    counts += [f"{count:,} {class_name}" for class_name, count in expected["classes"].items()]
    fields = {
        "Cite": dataset["citation"],
        "Terms": dataset["terms"],
        "Published counts": ", ".join(counts),
        "Download": ", ".join(f"<{download['url']}>" for download in dataset["downloads"]),
        "Manual download": dataset["by_hand"],
        "Files": dataset["marker"] and f"`{dataset['folder'] or dataset['name']}/{dataset['marker']}`",
        **{f"Withheld from detectors, `{field}`": reason for field, reason in dataset["withheld"].items()},
    }
    return [f"{name}: {value}" for name, value in fields.items() if value]


def render_commands_page() -> Iterator[str]:
    """Yield the paragraphs of commands.md."""
    yield "# Commands"
    yield (
        "Results go to standard output, and progress and messages to standard error. The exit status is 1 after bad "
        "input, a failed result, or a run in which every detector was skipped. It is 128 plus the signal's number "
        "after SIGINT, SIGTERM or SIGHUP. `RUMORBENCH_DATA` and `RUMORBENCH_CACHE` set the data and cache directories."
    )
    yield (
        "In Python each command is a function of the same name, and `list` and `data` are `installed`, `fetch` and "
        "`data_info`. See [the API reference](api.md)."
    )
    yield from render_command(get_command(app), "rumorbench")


def render_command(command, path: str) -> Iterator[str]:
    """Yield the usage, help and options of `command`, or of each subcommand of a group. `path` is its full name."""
    if hasattr(command, "commands"):
        for name, subcommand in command.commands.items():
            yield from render_command(subcommand, f"{path} {name}")
        return
    usage, argument_rows, option_rows = [path], [], []
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            name = (parameter.metavar or parameter.name).upper().strip("[]")
            usage.append(name if parameter.required else f"[{name}]")
            if parameter.help:
                argument_rows.append([f"`{name}`", parameter.help])
        else:
            flags = ", ".join(f"`{flag}`" for flag in parameter.opts)
            option_rows.append([flags, ("Required. " if parameter.required else "") + (parameter.help or "")])
    yield f"## {' '.join(usage)}"
    yield command.help
    yield render_markdown_table(["Option", "Meaning"], argument_rows + option_rows)


def render_pages() -> dict[Path, str]:
    """Return the text of every generated page, by path."""
    renderers = {
        "detectors.md": render_detectors_page,
        "featurizers.md": render_featurizers_page,
        "datasets.md": render_datasets_page,
        "commands.md": render_commands_page,
        "reproduction.md": render_reproduction_page,
        "api.md": render_api_page,
    }
    return render_readmes() | {
        Path(__file__).with_name(file_name): "\n\n".join([GENERATED_NOTICE, *render_page()]) + "\n"
        for file_name, render_page in renderers.items()
    }


if __name__ == "__main__":
    for path, text in render_pages().items():
        path.write_text(text, "utf-8")
