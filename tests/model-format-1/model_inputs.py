"""Writes the files that the saved models read: a dataset, new threads and pretrained weights."""

import csv
import string
from pathlib import Path

import numpy as np
from PIL import Image

WORDS = [
    "river",
    "dam",
    "power",
    "station",
    "council",
    "bridge",
    "storm",
    "bank",
    "Paris",
    "Berlin",
    "police",
    "museum",
    "flood",
    "vote",
    "road",
    "school",
]
CUES = ("official report confirms", "secret memo hoax !")


def write_threads(name, thread_count, seed):
    """Write NAME.csv with its images. The last thread has no replies, and every fourth has no image."""
    random, rows = np.random.RandomState(seed), []  # the legacy generator's stream never changes
    Path("images").mkdir(exist_ok=True)
    for index in range(thread_count):
        label, image_path = index % 2, f"images/{name}-{index % 3}.png"
        Image.fromarray(random.randint(0, 256, (8, 8, 3), np.uint8)).save(image_path)
        for position in range(1 if index == thread_count - 1 else random.randint(3, 6)):
            post = {
                "id": f"{index}-{position}",
                "text": " ".join([*random.choice(WORDS, 6), CUES[label]]),
                "user": f"user{random.randint(6) + 4 * label}",
                "time": 1_600_000_000 + 86_400 * index + 600 * position,
            }
            if position:
                rows.append(post | {"parent": f"{index}-{random.randint(position)}"})
            else:
                source_image = "" if index % 4 == 3 else image_path
                rows.append(post | {"label": ("news", "rumor")[label], "image": source_image})
    with Path(f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["id", "text", "user", "time", "parent", "label", "image"])
        writer.writeheader()
        writer.writerows(rows)


def fill_weights(module):
    """Set the parameters of `module` to values that do not depend on torch's random initialization."""
    import torch

    random = np.random.RandomState(0)
    for name, parameter in sorted(module.named_parameters()):
        if parameter.ndim > 1:
            values = random.uniform(-2, 2, parameter.shape) / parameter[0].numel() ** 0.5
        else:
            values = np.full(parameter.shape, float(name.endswith("weight")))
        parameter.data = torch.tensor(values, dtype=torch.float32)
    return module


def write_pretrained_models():
    """Write a tiny BERT to `bert`, a tiny chat model to `chat`, and ResNet-18 weights to `resnet18.safetensors`."""
    from safetensors.torch import save_file
    from torchvision.models import resnet18
    from transformers import BertConfig, BertModel, BertTokenizer, LlamaConfig, LlamaForCausalLM

    letters = list(string.ascii_letters + string.digits)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)})
    tokenizer.save_pretrained("bert")
    tokenizer.chat_template = "{% for message in messages %}{{ message['content'] }} {% endfor %}"
    tokenizer.save_pretrained("chat")
    sizes = {"vocab_size": len(pieces), "hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    fill_weights(BertModel(BertConfig(num_hidden_layers=3, **sizes))).save_pretrained("bert")
    fill_weights(LlamaForCausalLM(LlamaConfig(num_hidden_layers=1, **sizes))).save_pretrained("chat")
    save_file(fill_weights(resnet18()).state_dict(), "resnet18.safetensors")
