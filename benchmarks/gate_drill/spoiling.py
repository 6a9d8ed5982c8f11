"""Ways in which a source goes bad. The junk is model-written, and drawn from a seeded generator."""

import base64
import json
from collections import defaultdict
from itertools import accumulate, pairwise
from random import Random

SITES = ("archive", "library", "press", "records", "museum", "news")


def error_page(random: Random) -> str:
    code, problem = random.choice([(404, "Not Found"), (502, "Bad Gateway"), (503, "Service Unavailable")])
    return (
        f"Error {code}: {problem}\nThe requested URL /{random.choice(SITES)}/{random.randbytes(9).hex()} could not be "
        f"served. Please try again in {random.randint(2, 90)} minutes, or contact the webmaster.\n"
        f"Ray ID: {random.randbytes(16).hex()}\nnginx/1.{random.randint(10, 27)}.{random.randint(0, 9)}"
    )


def blob(random: Random) -> str:
    return base64.encodebytes(random.randbytes(random.randint(600, 6000))).decode()


def cookie_notice(random: Random) -> str:
    sentences = [
        "We use cookies to personalise content and ads, and to analyse our traffic.",
        f"We and our {random.randint(20, 900)} partners store and access information on your device.",
        "By clicking Accept All, you agree to the storing of cookies in your browser.",
        "You can change your preferences at any time in Cookie Settings.",
        f"See the Privacy Policy of {random.choice(SITES)}{random.randint(1, 999)}.example for details.",
        "Strictly necessary cookies cannot be switched off.",
        "Please enable JavaScript to view this website.",
        "Sign up for our newsletter, and follow us on social media.",
    ]
    return " ".join(random.sample(sentences, random.randint(4, 7)))


def server_log(random: Random) -> str:
    return "\n".join(
        f"2026-03-{random.randint(10, 28)} {random.randint(10, 23)}:{random.randint(10, 59)} INFO worker-"
        f"{random.randint(1, 8)} GET /{random.choice(SITES)}/{random.randint(1, 9999)} 200 {random.randint(3, 900)}ms"
        for _ in range(random.randint(20, 80))
    )


def word_salad(text: str, random: Random) -> str:
    words = text.split()
    return " ".join(random.sample(words, len(words)))


def garbled(text: str) -> str:
    """UTF-8 that was read as Windows-1252."""
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode())


def hex_dump(random: Random) -> str:
    return "\n".join(f"{16 * line:08x}  {random.randbytes(16).hex(' ')}" for line in range(random.randint(20, 90)))


def api_answer(random: Random) -> str:
    items = [
        {
            "id": random.randint(1, 10**6),
            "kind": random.choice(SITES),
            "status": "pending review",
            "score": random.random(),
        }
        for _ in range(random.randint(5, 30))
    ]
    return json.dumps({"items": items, "message": "There are more results than can be shown on this page."}, indent=2)


def menu(random: Random) -> str:
    links = ["Home", "About us", "Contact", "Donate", "Search", "Skip to main content", "The Presidency", "Events"]
    links += ["Terms of use", "Share this page", "Print", "Next speech", "Previous speech", "Back to top", "Log in"]
    return "\n".join(random.choices(links, k=random.randint(30, 120)))


def babble(text: str, random: Random) -> str:
    """Each word follows the one before it somewhere in the text, so no pair of words gives it away."""
    words, followers = text.split(), defaultdict(list)
    for word, following in pairwise([*words, words[0]]):
        followers[word].append(following)
    return " ".join(accumulate(words, lambda word, _: random.choice(followers[word])))


def misread(text: str, random: Random, rate: float = 0.02) -> str:
    """As a poor scan is."""
    return "".join(random.choice("ilrnc1,e") if random.random() < rate else character for character in text)
