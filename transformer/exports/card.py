"""The README.md of an export: what the model is, where it came from, and how to run it."""

import json
from pathlib import Path

from ..config import HUB_PREFIX
from ..hub import CARD_FILE
from ..language_model import LanguageModel
from ..models import AnyModel
from ..pretrained.network import PretrainedNetwork
from ..pretrained.preamble import heading
from ..tokens.pretrained.pairs import PretrainedPairTokenizer
from ..tokens.steering import PERIOD_YEARS

EXAMPLES = {
    ("transformers", "language-model"): """```python
from transformers import AutoModelForCausalLM, AutoTokenizer

model, tokenizer = AutoModelForCausalLM.from_pretrained("."), AutoTokenizer.from_pretrained(".")
written = model.generate(**tokenizer("My fellow citizens", return_tensors="pt"), max_new_tokens=20, do_sample=False)
print(tokenizer.decode(written[0], skip_special_tokens=True))
```""",
    ("transformers", "translator"): """```python
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained("."), AutoTokenizer.from_pretrained(".")
written = model.generate(**tokenizer(PREFIX + "Good morning.", return_tensors="pt"), max_new_tokens=100, num_beams=4)
print(tokenizer.decode(written[0], skip_special_tokens=True))
```""",
    ("gguf", "language-model"): """```sh
llama-completion -m model.gguf -p "My fellow citizens" -n 20 --temp 0 -no-cnv
```""",
    ("onnx", "language-model"): """```python
import json

import onnxruntime
from tokenizers import Tokenizer

session, tokenizer = onnxruntime.InferenceSession("model.onnx"), Tokenizer.from_file("tokenizer.json")
with open("settings.json", encoding="utf-8") as file:
    settings = json.load(file)
# A speaker's and a period's places in settings["labels"]. 0 is none.
labels = {"labels": [[0, 0]]} if len(settings["labels"]) > 1 else {}
tokens = tokenizer.encode("My fellow citizens", add_special_tokens=False).ids
for _ in range(20):
    (logits,) = session.run(None, {"tokens": [tokens[-settings["context"] :]], **labels})
    tokens.append(int(logits[0, -1].argmax()))
    if tokens[-1] == settings["end"]:
        break
print(tokenizer.decode(tokens))
```""",
    ("onnx", "translator"): """```python
import json

import onnxruntime
from tokenizers import Tokenizer

session, tokenizer = onnxruntime.InferenceSession("model.onnx"), Tokenizer.from_file("tokenizer.json")
with open("vocabularies.json", encoding="utf-8") as sides, open("settings.json", encoding="utf-8") as file:
    vocabularies, settings = json.load(sides), json.load(file)
# The network has rows for padding, start, end and unknown, and then one for each of its language's tokens.
START, END, UNKNOWN = 1, 2, 3
row_of = {token: row for row, token in enumerate(vocabularies["source"]["tokens"], 4)}
tokens = tokenizer.encode(" " + "Good morning.", add_special_tokens=False).ids
source, target = [*(row_of.get(token, UNKNOWN) for token in tokens), END], [START]
while target[-1] != END and len(target) <= settings["context"]:
    (logits,) = session.run(None, {"source": [source], "target": [target]})
    target.append(int(logits[0, -1].argmax()))
print(tokenizer.decode([vocabularies["target"]["tokens"][row - 4] for row in target if row >= 4]).strip())
```""",
}


def write_card(model: AnyModel, folder: Path, format: str, name: str, about: str) -> None:
    is_writer, network = isinstance(model, LanguageModel), model.network
    facts = {"library_name": format, "pipeline_tag": "text-generation" if is_writer else "translation"}
    task = "A language model" if is_writer else "A translator from {} to {}".format(*model.languages)  # type: ignore[union-attr]
    lines = [f"{task}, with {network.size():,} parameters, that reads up to {network.context:,} tokens at once."]
    if isinstance(network, PretrainedNetwork):
        origin = network.base.origin
        facts["license"] = origin.licence
        if origin.revision:
            facts["base_model"] = origin.name.removeprefix(HUB_PREFIX)
        source = str(origin) if origin.revision else Path(origin.name).name
        about = about.replace(origin.name, source)  # a card may be published, so it shows no local path
        made = "was tuned with Hustings from" if network.base.is_tuned else "is, unchanged,"
        lines.append(f"It {made} {source}, whose licence is {origin.licence}.")
    else:
        start = f", from {model.pretraining}" if model.pretraining else ""
        lines.append(f"It was trained with Hustings{start}.")

    prefix = model.tokenizer.direction.prefix if isinstance(model.tokenizer, PretrainedPairTokenizer) else ""
    example = EXAMPLES[format, model.OBJECTIVE].replace("PREFIX + ", f"{json.dumps(prefix)} + " if prefix else "")
    header = "\n".join(["---", *(f"{key}: {json.dumps(value)}" for key, value in facts.items()), "---"])
    parts = [header, f"# {name}", " ".join(lines), about, "In this folder, run:", example, steering_note(model, format)]
    (folder / CARD_FILE).write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")


def steering_note(model: AnyModel, format: str) -> str:
    """What becomes of speakers and years, in a format that has no input for them."""
    if not (isinstance(model, LanguageModel) and model.labels.known) or format == "onnx":
        return ""
    if not isinstance(model.network, PretrainedNetwork):
        return "This format has no input for a speaker or a year, so the export writes as the model does without them."
    firsts = [
        next((row for row, label in enumerate(model.labels.known, 1) if isinstance(label, kind)), 0)
        for kind in (str, int)
    ]
    example = json.dumps(heading(model.labels, firsts), ensure_ascii=False)
    return (
        f"To steer it, start the prompt with a line that has a speaker, a year or both, such as {example}. "
        f"It learnt one year in {PERIOD_YEARS}."
    )
