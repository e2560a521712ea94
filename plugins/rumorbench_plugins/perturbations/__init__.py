"""The bundled perturbations. Text perturbations change only the source post, which a rumor's author controls."""

from rumorbench import PerturbationSpec, hookimpl

_LANGUAGES = ("en", "es", "pt", "zh")


@hookimpl
def rumorbench_perturbations() -> list[PerturbationSpec]:
    """Return the specs of the bundled perturbations."""
    return [
        PerturbationSpec(
            "typos",
            "rumorbench_plugins.perturbations.typos:insert_typos",
            "A keyboard typo in 10% of the words, or a homophone for 5% of the Chinese characters.",
            languages=_LANGUAGES,
        ),
        PerturbationSpec(
            "look-alikes",
            "rumorbench_plugins.perturbations.homoglyphs:substitute_homoglyphs",
            "Characters replaced by homoglyphs, which look the same.",
            languages=_LANGUAGES,
        ),
        PerturbationSpec(
            "no-markup",
            "rumorbench_plugins.perturbations.markup:strip_markup",
            "URLs and emoji removed; hashtags and mentions become plain words.",
        ),
        PerturbationSpec(
            "flat",
            "rumorbench_plugins.perturbations.markup:strip_case_and_punctuation",
            "Lowercased, with punctuation removed.",
        ),
        PerturbationSpec(
            "authority",
            "rumorbench_plugins.perturbations.authority:prepend_authority_phrase",
            "An appeal to authority prepended to the text.",
            languages=_LANGUAGES,
        ),
        PerturbationSpec(
            "no-replies",
            "rumorbench_plugins.perturbations.replies:remove_replies",
            "All replies removed.",
            needs="replies",
        ),
        PerturbationSpec(
            "worn-picture",
            "rumorbench_plugins.perturbations.images:degrade_image",
            "The image cropped, downscaled and JPEG-compressed.",
            needs="images",
        ),
    ]
