"""Folders in the layout of transformers, with tiny random models of the architectures that the hub has."""

import io
import json

import torch

from .pairs import pairs

LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
LLAMA = LAYERS | {"num_key_value_heads": 1, "head_dim": 16, "max_position_embeddings": 128}
LLAMA_3_ROPE = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
CAUSAL = {
    "llama": LLAMA | {"rope_parameters": LLAMA_3_ROPE | {"rope_theta": 5e4, "original_max_position_embeddings": 32}},
    "mistral": LLAMA | {"sliding_window": None},
    "qwen2": LLAMA,
    "qwen3": LLAMA | {"tie_word_embeddings": True},
    "gemma2": LLAMA | {"final_logit_softcapping": 2.0},  # its logits are not just its output layer's
    "gpt2": {"n_positions": 128, "n_embd": 32, "n_layer": 2, "n_head": 4},
}
BART_LIKE = {"d_model": 32, "max_position_embeddings": 128} | {
    f"{side}_{name}": value
    for side in ("encoder", "decoder")
    for name, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 64}.items()
}
TRANSLATORS = ("t5", "marian", "m2m_100", "nllb")
TEXT = [side for pair in pairs(300) for side in pair] + ["translate English to French: Mr. 日本 café 🎉 1862, Senate"]


def causal_repository(folder, kind, sizes=None):
    import transformers

    tokenizer = _causal_tokenizer(folder, kind)
    ends = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id, "pad_token_id": None}
    # With spare rows, as Qwen has.
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer) + 3, **ends, **sizes or CAUSAL[kind])
    return _saved(folder, transformers.AutoModelForCausalLM.from_config(config), tokenizer)


def translator_repository(folder, kind):
    import transformers

    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = _translators_tokenizer(folder, kind)
    size, padding, end = len(tokenizer) + 200 * (kind == "m2m_100"), tokenizer.pad_token_id, tokenizer.eos_token_id
    start = padding if kind in ("t5", "marian") else end
    shared = {"vocab_size": size, "pad_token_id": padding, "eos_token_id": end, "decoder_start_token_id": start}
    if kind == "t5":
        tasks = {"translation_en_to_fr": {"prefix": "translate English to French: "}}
        sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
        config = transformers.T5Config(task_specific_params=tasks, **sizes, **shared)
    elif kind == "marian":
        config = transformers.MarianConfig(forced_eos_token_id=None, **BART_LIKE, **shared)
    else:
        config = transformers.M2M100Config(**BART_LIKE, **shared)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if kind == "marian":
        model.final_logits_bias.copy_(torch.linspace(-0.3, 0.3, size))
    return _saved(folder, model, tokenizer)


def _saved(folder, model, tokenizer):
    random = torch.Generator().manual_seed(0)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            mean = float(parameter.ndim == 1 and "bias" not in name)
            torch.nn.init.normal_(parameter, mean, std=0.2, generator=random)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")
    return folder


def _sentencepiece(path, **options):
    import sentencepiece

    model = io.BytesIO()
    options = {"vocab_size": 150, "hard_vocab_limit": False, "character_coverage": 1.0, "minloglevel": 2} | options
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(TEXT), model_writer=model, **options)
    path.write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [(pieces.id_to_piece(id), pieces.get_score(id)) for id in range(len(pieces))]


def _causal_tokenizer(folder, kind):
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

    folder.mkdir(parents=True, exist_ok=True)
    if kind == "mistral":
        as_typed = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False, "byte_fallback": True}
        _sentencepiece(folder / "tokenizer.model", model_type="bpe", vocab_size=400, **as_typed)
        tokenizer = transformers.LlamaTokenizer.from_pretrained(folder, add_bos_token=True)
        (folder / "tokenizer.model").unlink()  # transformers does not save it
        return tokenizer
    inner = Tokenizer(models.BPE())
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    has_start = kind in ("llama", "gemma2")
    special = ["<s>", "</s>"] if has_start else ["<|endoftext|>"]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=320, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    inner.train_from_iterator(TEXT, trainer)
    if has_start:
        inner.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, bos_token=special[0], eos_token=special[-1])


def _translators_tokenizer(folder, kind):
    import transformers

    spm, vocabulary = folder / "source.spm", folder / "vocab.json"
    pieces = _sentencepiece(spm, model_type="bpe" if kind == "nllb" else "unigram")[3:]
    if kind == "t5":
        return transformers.T5Tokenizer([("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *pieces], extra_ids=2)
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *(piece for piece, _ in pieces)]
    if kind == "nllb":
        ids = {token: id for id, token in enumerate(tokens)}
        cuts = ((token[:cut], token[cut:]) for token in tokens[4:] for cut in range(1, len(token)))
        return transformers.NllbTokenizer(ids, [pair for pair in cuts if set(pair) <= ids.keys()])
    tokens += [">>fra<<", ">>spa<<"] if kind == "marian" else []
    vocabulary.write_text(json.dumps({token: id for id, token in enumerate(tokens)}))
    if kind == "marian":
        return transformers.MarianTokenizer(str(spm), str(spm), str(vocabulary), source_lang="en", target_lang="roa")
    return transformers.M2M100Tokenizer(str(vocabulary), str(spm))
