"""Scores and counts in words."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def describe(metrics: dict[str, float]) -> str:
    forms = {
        "bits_per_byte": "{:.4f} bits per byte",
        "bleu": "BLEU {:.2f}",
        "chrf": "chrF {:.2f}",
        "token_accuracy": "token accuracy {:.1%}",
        "loss": "loss {:.4f}",
        "perplexity": "perplexity {:.1f}",
        "unknown_share": "{:.2%} of tokens unknown" if metrics.get("unknown_share") else "",
    }
    return ", ".join(form.format(metrics[name]) for name, form in forms.items() if form and name in metrics)
