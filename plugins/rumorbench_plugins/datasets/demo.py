"""A synthetic corpus with text, replies, users, a follower graph, events, stories, domains and images.

Each signal is a noisy copy of the label, so no detector can be perfect, and one that combines signals can outperform
one that does not. The output depends on the order of the calls to the random number generator.
"""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFont

from rumorbench import Post, Profile, Thread

WORDS_BY_EVENT = {
    "flood": "river dam bridge rain boats rescue",
    "election": "ballot mayor votes council poll district",
    "outbreak": "clinic fever vaccine nurses ward virus",
    "blackout": "grid power station cables trains lights",
    "market": "bank shares prices traders savings fund",
}
DOMAIN_BY_EVENT = {
    "flood": "safety",
    "blackout": "safety",
    "outbreak": "health",
    "election": "society",
    "market": "society",
}
# Each pair is indexed by label: (non-rumor, rumor).
PREFIX_WORDS = ("official confirmed report update statement", "shocking secret leaked insiders urgent")
VERBS = ("announces reviews reopens inspects restores", "hides poisons destroys bans fakes")
REPLIES = (
    ["thanks for the update", "good to know", "stay safe everyone", "glad it is confirmed", "useful report"],
    ["is this real?", "source please", "sounds fake to me", "already debunked!", "I doubt that"],
)
CAPTIONS = (["CITY NOTICE", "PRESS OFFICE", "DAILY REPORT"], ["SHARE NOW", "THEY LIE", "TOP SECRET"])
BACKGROUND_COLORS = ((60, 110, 200), (200, 70, 60))

NEUTRAL_REPLIES = ["wow", "look at this", "just saw it", "oh no", ""]
NEUTRAL_WORDS = [
    "today",
    "near",
    "north",
    "old",
    "town",
    "people",
    "again",
    "tonight",
    "local",
    "many",
    "after",
    "west",
]
USER_COUNT = 120
COMMUNITY_COUNT = 4
START_TIMESTAMP = 1_600_000_000
SECONDS_PER_WEEK, SECONDS_PER_YEAR = 7 * 86400, 365 * 86400


def load_threads(directory: Path, items: int, seed: int) -> Iterator[Thread]:
    """Generate `items` threads from `seed`, and write their images to `directory`. About 15% are near-duplicates."""
    rng = Random(seed)
    threads: list[Thread] = []
    for item_index in range(items):
        if threads and rng.random() < 0.15:
            original = rng.choice(threads)
            is_rumor, event = original.label == "rumor", str(original.event)
            text = f"{original.posts[0].text} {rng.choice(NEUTRAL_WORDS)}"
        else:
            is_rumor = rng.random() < 0.45
            event = rng.choice(list(WORDS_BY_EVENT))
            text = _generate_claim(rng, is_rumor, event)
        story = text.split()[1]
        posts = _generate_posts(rng, is_rumor, text, story)
        image_path = directory / f"{seed}-{item_index}.png"
        images = [_write_image(rng, is_rumor, image_path)] if rng.random() < 0.5 else []
        thread_id = f"{rng.getrandbits(40):013d}"
        label = "rumor" if is_rumor else "non-rumor"
        threads.append(
            Thread(thread_id, label, posts, event, images=images, story=story, domain=DOMAIN_BY_EVENT[event])
        )
    return iter(threads)


def load_follower_graph(directory: Path, items: int, seed: int) -> Iterator[tuple[str, str]]:
    """Yield `(follower, followee)` edges, most of them within one of `COMMUNITY_COUNT` communities."""
    rng = Random(seed)
    for follower in range(USER_COUNT):
        for _ in range(5):
            community = follower % COMMUNITY_COUNT if rng.random() < 0.9 else rng.randrange(COMMUNITY_COUNT)
            followee = COMMUNITY_COUNT * rng.randrange(USER_COUNT // COMMUNITY_COUNT) + community
            yield f"user{follower}", f"user{followee}"


def _sample_noisy_label(rng: Random, is_rumor: bool, accuracy: float) -> int:
    """Return `int(is_rumor)` with probability `accuracy`, and otherwise the other label."""
    return int(is_rumor == (rng.random() < accuracy))


def _generate_claim(rng: Random, is_rumor: bool, event: str) -> str:
    prefix = rng.choice(PREFIX_WORDS[_sample_noisy_label(rng, is_rumor, 0.8)].split())
    verb = rng.choice(VERBS[_sample_noisy_label(rng, is_rumor, 0.8)].split())
    subject, *other_words = rng.sample(WORDS_BY_EVENT[event].split(), 2) + rng.sample(NEUTRAL_WORDS, 3)
    return f"{prefix}: {subject} {verb} {' '.join(other_words)} {rng.randrange(10000)}"


def _generate_posts(rng: Random, is_rumor: bool, source_text: str, story: str) -> list[Post]:
    # A story lasts one week, so that a temporal split keeps most stories in one subset.
    story_start = START_TIMESTAMP + Random(story).randrange(SECONDS_PER_YEAR)
    time = story_start + rng.randrange(SECONDS_PER_YEAR) % SECONDS_PER_WEEK
    posts = [_generate_post(rng, is_rumor, source_text, time, "0", None)]
    for post_index in range(1, rng.randint(2, 7)):
        is_neutral = rng.random() < 0.35
        text = rng.choice(NEUTRAL_REPLIES if is_neutral else REPLIES[_sample_noisy_label(rng, is_rumor, 0.75)])
        time += 1 + int(rng.expovariate(1 / 1800))
        posts.append(_generate_post(rng, is_rumor, text, time, str(post_index), str(rng.randrange(post_index))))
    return posts


def _generate_post(rng: Random, is_rumor: bool, text: str, time: int, post_id: str, parent_id: str | None) -> Post:
    user_index = 2 * rng.randrange(USER_COUNT // 2) + _sample_noisy_label(rng, is_rumor, 0.7)
    profile_rng = Random(user_index)
    profile = Profile(
        followers=profile_rng.randrange(3000 if user_index % 2 else 9000),
        friends=profile_rng.randrange(900),
        statuses=profile_rng.randrange(5000),
        account_days=profile_rng.randrange(3000),
        verified=user_index % 10 == 0,
    )
    return Post(text, time, post_id, parent_id, f"user{user_index}", profile, reposts=rng.randrange(20))


def _write_image(rng: Random, is_rumor: bool, path: Path) -> Path:
    background = BACKGROUND_COLORS[_sample_noisy_label(rng, is_rumor, 0.75)]
    image = Image.new("RGB", (192, 128), background)
    canvas = ImageDraw.Draw(image)
    for _ in range(12):
        x, y, diameter = rng.randrange(170), rng.randrange(110), rng.randrange(15, 50)
        color = tuple(channel + rng.randrange(-55, 55) for channel in background)
        canvas.ellipse((x, y, x + diameter, y + diameter), color)
    caption_top = rng.randrange(98)
    caption = rng.choice(CAPTIONS[_sample_noisy_label(rng, is_rumor, 0.8)])
    canvas.rectangle((0, caption_top, 192, caption_top + 30), "white")
    canvas.text((8, caption_top + 3), caption, "black", ImageFont.load_default(22))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return path
