"""How to add an extra to this copy of mien."""

import json
import sys


def install_command(extra: str) -> str:
    """It names where this copy came from, since a package index does not know mien."""
    from importlib.metadata import distributions
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    recorded = (each.read_text("direct_url.json") for each in distributions(name="mien"))
    match json.loads(next(recorded, None) or "{}"):
        case {"url": address, "vcs_info": {"vcs": system, "commit_id": commit}}:
            wanted = f'"mien[{extra}] @ {system}+{address}@{commit}"'
        case {"url": address, "dir_info": {"editable": True}}:
            wanted = f'-e "{url2pathname(urlsplit(address).path)}[{extra}]"'
        case {"url": address}:
            wanted = f'"mien[{extra}] @ {address}"'
        case _:
            return f'{python} -m pip install ".[{extra}]" (in the folder with mien\'s README)'
    return f"{python} -m pip install {wanted}"
