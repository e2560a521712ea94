"""Weibo posts with images (Jin et al. 2017)."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rumorbench import Post, Profile, RumorbenchError, Thread
from rumorbench_plugins.datasets.utils import list_directory, parse_beijing_timestamp, read_lines, wrap_parse_errors

LABEL_BY_FILE_SUFFIX = {"rumor": "rumor", "nonrumor": "non-rumor"}
LINES_PER_POST = 3  # metadata, image URLs, text


def load_threads(directory: Path) -> Iterator[Thread]:
    """Yield a thread for each post, with those of its images that are in `directory`."""
    root = directory / "tweets" if (directory / "tweets").is_dir() else directory
    image_by_name = {
        _parse_image_name(path.name): path
        for suffix in LABEL_BY_FILE_SUFFIX
        for path in list_directory(directory / f"{suffix}_images")
    }
    id_counts: Counter[str] = Counter()
    for split in ("train", "test"):
        for suffix, label in LABEL_BY_FILE_SUFFIX.items():
            for post_id, post, image_names in _read_posts(root / f"{split}_{suffix}.txt"):
                # The release lists some posts twice. Keep both rows, as the papers do.
                id_counts[post_id] += 1
                yield Thread(
                    post_id if id_counts[post_id] == 1 else f"{post_id}-{id_counts[post_id]}",
                    label,
                    [post],
                    split=split,
                    images=[image_by_name[name] for name in image_names if name in image_by_name],
                    image_count=len(image_names),
                )


def _read_posts(path: Path) -> Iterator[tuple[str, Post, list[str]]]:
    """Yield `(post_id, post, image_names)` for each record of the file at `path`."""
    lines = read_lines(path)
    if len(lines) % LINES_PER_POST == 2:
        lines.append("")  # the last post has an empty text and no trailing newline
    if len(lines) % LINES_PER_POST:
        raise RumorbenchError(f"{path}: expected {LINES_PER_POST} lines per post, found {len(lines)} lines in total")
    for start in range(0, len(lines), LINES_PER_POST):
        metadata, image_urls, text = lines[start : start + LINES_PER_POST]
        fields = metadata.split("|")
        with wrap_parse_errors(f"{path}, line {start + 1}"):
            post = _parse_post(fields, text)
        image_names = [_parse_image_name(url) for url in image_urls.split("|") if url.strip() not in ("null", "")]
        yield fields[0], post, image_names


def _parse_image_name(url: str) -> str:
    return url.strip().partition("?")[0].rpartition("/")[2].lower()


def _parse_post(fields: list[str], text: str) -> Post:
    def parse_count(index: int) -> float | None:
        return None if fields[index] in ("null", "") else float(fields[index])

    time = int(fields[4]) / 1000 if fields[4].isdigit() else parse_beijing_timestamp(fields[4])
    user = None if fields[9] == "null" else fields[9]
    profile = Profile(parse_count(11), parse_count(12), parse_count(13), verified=fields[10] != "0") if user else None
    return Post(
        text, time, user=user, profile=profile, reposts=parse_count(6), comments=parse_count(7), likes=parse_count(8)
    )
