"""Images that a table references."""

from pathlib import Path

from helpers import get_items_by_id, make_posts, open_dataset, write_csv
from PIL import Image

from rumorbench.data import images


def test_missing_images_are_counted_until_the_file_appears(monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 10_000)
    noise_image = Image.effect_noise((60, 60), 50)
    noise_image.save("grey.jpg")
    noise_image.save("misnamed.jpg", "PNG")
    noise_image.save("moving.gif", save_all=True, append_images=[noise_image.rotate(90)])
    noise_image.resize((200, 200)).save("huge.png")
    Path("cut.jpg").write_bytes(Path("grey.jpg").read_bytes()[:900])
    names = ["grey.jpg", "misnamed.jpg", "moving.gif", "huge.png", "cut.jpg", "absent.jpg", ""]
    table = write_csv([row | {"image": name} for row, name in zip(make_posts(7), names, strict=True)])
    table_dataset = open_dataset(table)
    assert table_dataset.missing_images == {images.ImageFailure.TOO_LARGE: 1, "unreadable": 1, "not found": 1}
    assert [item.image.open().mode for item in get_items_by_id(table_dataset).values() if item.image] == ["RGB"] * 3
    noise_image.save("absent.jpg")
    assert open_dataset(table).compute_counts()["images"] == 4
