"""The records that a dataset loader yields. None means that the value is unknown."""

from pathlib import Path

import msgspec


class Profile(msgspec.Struct, gc=False):
    """Account metadata of a post's author. Omit unknown fields.

    Args:
        followers: The number of accounts that follow the author.
        friends: The number of accounts that the author follows.
        statuses: The number of posts that the author has written.
        account_days: The account's age in days at the time of the post.
        verified: Whether the platform has verified the account.
        has_bio: Whether the account has a description.
        has_avatar: Whether the account has a custom profile image.
        male: Whether the account's stated gender is male.
    """

    followers: float | None = None
    friends: float | None = None
    statuses: float | None = None
    account_days: float | None = None
    verified: bool | None = None
    has_bio: bool | None = None
    has_avatar: bool | None = None
    male: bool | None = None


class Post(msgspec.Struct, gc=False):
    """A source post or a reply.

    Args:
        text: The post's text.
        time: Unix time in seconds.
        id: The identifier that replies use as their `parent`.
        parent: The `id` of the post that this one replies to. Defaults to the source post.
        user: A unique identifier of the author.
        profile: The author's account metadata.
        reposts: The repost count.
        comments: The comment count.
        likes: The like count.
    """

    text: str = ""
    time: float | None = None
    id: str | None = None
    parent: str | None = None
    user: str | None = None
    profile: Profile | None = None
    reposts: float | None = None
    comments: float | None = None
    likes: float | None = None


class Thread(msgspec.Struct, gc=False):
    """One example to classify: a source post and its replies. A dataset loader yields these.

    Args:
        id: An identifier that is unique in the dataset.
        label: The class name.
        posts: The source post first, then its replies in any order.
        event: The event name, for leave-one-event-out evaluation (the `event` protocol).
        split: "train", "valid" or "test", if the corpus has an official split.
        images: Candidate image files. Detectors receive the first readable one.
        image_count: The number of images that the post references. Only the audit uses it.
        story: A group id shared by the examples of one story. By default, stories are inferred from the text.
        domain: The domain name, for the `domain` protocol. Detectors receive it.
        rewordings: Paraphrases of the source text by name, which `--perturb` evaluates.

    Example:
        ```python
        Thread("17", "rumor", [Post("The bridge is down"), Post("Source?")])
        ```
    """

    id: str
    label: str
    posts: list[Post]
    event: str | None = None
    split: str | None = None
    images: list[Path] = []
    image_count: int | None = None
    story: str | None = None
    domain: str | None = None
    rewordings: dict[str, str] = {}
