"""New virtual environments that borrow this one's libraries, which saves minutes of installing."""

import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parents[1]
LIBRARIES = Path(sysconfig.get_path("purelib"))


def environment_without_hustings(folder):
    """With all the libraries, but not the link to the checkout. Returns its folder of programs."""
    programs = _borrowing(folder, [each.name for each in LIBRARIES.iterdir() if "hustings" not in each.name])
    for program in ("mlflow", "prefect", "uvicorn"):
        script = Path(sys.executable).with_name(program).read_text().replace(sys.prefix, str(folder))
        (programs / program).write_text(script)
        (programs / program).chmod(0o755)
    return programs


def environment_with(folder, names):
    """With only these libraries, and what they require."""
    waiting, found = list(names), {}
    while waiting:
        library = distribution(waiting.pop())
        if library.name not in found:
            found[library.name] = {file.parts[0] for file in library.files} - {"..", "__pycache__"}
            needs = map(Requirement, library.requires or [])
            waiting += [each.name for each in needs if not each.marker or each.marker.evaluate({"extra": ""})]
    return _borrowing(folder, set().union(*found.values()))


def _borrowing(folder, entries):
    venv.create(folder, with_pip=True)
    paths = sysconfig.get_paths(vars={"base": folder, "platbase": folder})
    for entry in entries:
        link = Path(paths["purelib"], entry)
        if not link.exists() and not entry.startswith(("pip", "setuptools")):
            link.symlink_to(LIBRARIES / entry)
    return Path(paths["scripts"])
