"""Hugging Face models. Most are loaded here, since each worker takes seconds to import PyTorch."""

import daft
import numpy as np
import pytest
import timm
import torch
import transformers
from PIL import Image
from sklearn.datasets import load_sample_image

import tailrace as tr
from tailrace.ai.provider import load_provider

local = load_provider("transformers")
FLOWER = load_sample_image("flower.jpg")
RESNET = "timm/resnet18.a1_in1k"


def test_embeddings_of_text_are_dafts():
    texts = ["A river", "", "Ein Fluss " * 500]
    theirs = daft.ai.provider.load_provider("transformers").get_text_embedder(None, 100)
    ours = local.get_text_embedder(None, 100).instantiate().embed_text(texts)
    np.testing.assert_allclose(ours, theirs.instantiate().embed_text(texts), atol=1e-5)
    with pytest.raises(ValueError, match="dimensions is 385, but the model has 384"):
        local.get_text_embedder(None, 385).instantiate().embed_text(texts[:1])


def test_embeddings_of_images_are_timms():
    grey = FLOWER[:99, :, :1].copy()
    df = tr.from_pydict({"x": [Image.fromarray(FLOWER), None, Image.fromarray(grey[..., 0])]})
    df = df.select(tr.functions.embed_image(df["x"], model=RESNET))
    assert df.schema()["x"].dtype == tr.DataType.embedding(tr.DataType.float32(), 512)
    first, missing, last = df.to_pydict()["x"]

    model = timm.create_model(f"hf_hub:{RESNET}", pretrained=True, num_classes=0).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    inputs = [prepare(Image.fromarray(each)) for each in (FLOWER, grey.repeat(3, axis=2))]
    with torch.inference_mode():
        np.testing.assert_allclose([first, last], model(torch.stack(inputs)), atol=1e-3)
    assert missing is None


def test_a_model_of_entailment_takes_any_labels():
    model = local.get_text_classifier("cross-encoder/nli-MiniLM2-L6-H768").instantiate()
    texts = ["The striker scored twice in the final.", "Simmer the onions in butter."]
    assert model.classify_text(texts, ["cooking", "sport"]) == ["sport", "cooking"]
    assert model.classify_text(texts[:1], ["cooking", "sport"]) == ["sport"]
    with pytest.raises(ValueError, match="labels are needed"):
        model.classify_text(texts, None)


def test_other_classifiers_choose_among_their_own_classes():
    model, images = local.get_image_classifier(RESNET).instantiate(), [Image.fromarray(FLOWER)]
    assert model.classify_image(images, ["canoe", "daisy", "umbrella"]) == ["daisy"]
    assert model.classify_image(images, ["canoe"]) == ["canoe"]
    with pytest.raises(ValueError, match=r"only classes of its own.*not \['dahlia'\]"):
        model.classify_image(images, ["dahlia", "daisy"])


# These two have random weights, so that nothing is downloaded. The library says what is right.
TINY = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


def test_a_model_of_images_and_text(tmp_path):
    torch.manual_seed(0)
    tokens = [
        "<|startoftext|>",
        "<|endoftext|>",
        *(f"{c}{e}" for c in "abcdef" for e in ("", "</w>")),
    ]
    tokenizer = transformers.CLIPTokenizer(vocab={t: i for i, t in enumerate(tokens)}, merges=[])
    processor = transformers.CLIPProcessor(transformers.CLIPImageProcessor(), tokenizer)
    text = TINY | {"vocab_size": len(tokens), "bos_token_id": 0, "eos_token_id": 1}
    config = transformers.CLIPConfig(text_config=text, vision_config=TINY, projection_dim=5)
    model = transformers.CLIPModel(config).eval()
    for part in model, processor:
        part.save_pretrained(tmp_path)
    labels, images = [*"abcdef"], [Image.fromarray(FLOWER), Image.fromarray(255 - FLOWER)]
    asked = [f"This is a photo of {label}." for label in labels]
    with torch.inference_mode():
        wanted = model(**processor(text=asked, images=images, return_tensors="pt"))

    chosen = local.get_image_classifier(str(tmp_path)).instantiate().classify_image(images, labels)
    assert chosen == [labels[i] for i in wanted.logits_per_image.argmax(dim=1)]
    (found,) = local.get_image_embedder(str(tmp_path)).instantiate().embed_image([FLOWER])
    np.testing.assert_allclose(found / np.linalg.norm(found), wanted.image_embeds[0], atol=1e-5)


def test_a_pooler_that_was_never_trained_is_left_out(tmp_path):
    model = transformers.ViTForImageClassification(transformers.ViTConfig(**TINY)).eval()
    processor = transformers.ViTImageProcessor()
    for part in model, processor:
        part.save_pretrained(tmp_path)
    with torch.inference_mode():
        wanted = model.vit(**processor(FLOWER, return_tensors="pt")).last_hidden_state[:, 0]
    found = local.get_image_embedder(str(tmp_path)).instantiate().embed_image([FLOWER])
    np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_a_chat_model_answers():
    name, options = (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        {"max_new_tokens": 10, "do_sample": False},
    )
    loading = {"pipeline_kwargs": {"dtype": "float32"}}
    model = local.get_prompter(name, None, "Be brief.", **options, **loading).instantiate()
    assert "Paris" in model.prompt(("What is the capital of", b"France?"))
    with pytest.raises(TypeError, match="only text"):
        model.prompt((FLOWER,))
    with pytest.raises(NotImplementedError, match="return_format"):
        local.get_prompter(name, int)
