"""A release of the GDC's dictionary, from its API or from a folder of node files."""

import json
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from ssm_local.core.errors import SsmError
from ssm_local.core.limited_files import MOST_BYTES, files_in
from ssm_local.core.progress import Progress, silent
from ssm_local.install.fetch import fetch_url
from ssm_local.standards.formats.assemble import content_hash
from ssm_local.standards.formats.documents import SUFFIXES
from ssm_local.standards.formats.json_schema import gen3_schemas
from ssm_local.standards.graph import Schema

API = "https://api.gdc.cancer.gov"
_EVERY_NODE = "/v0/submission/_dictionary/_all"
_TRUSTWORTHY = re.compile(r"https://.+|http://(localhost|127\.0\.0\.1)(:\d+)?(/.*)?")

Schemas = dict[str, Schema]


def fetch_release(folder: Path | None = None, progress: Progress = silent) -> tuple[Schemas, str]:
    """Each node's schema, with no references left in it, and the version, for `read_gdc`."""
    if folder is not None:
        if not folder.is_dir():
            raise SsmError(f"{folder} is not a folder. Name the one that holds the GDC's node files.")
        paths = files_in(folder, SUFFIXES) + files_in(folder, SUFFIXES, "*/*.json")
        return _release(str(folder), paths, folder)
    api = os.environ.get("SSM_LOCAL_GDC_API", API).rstrip("/")
    if not _TRUSTWORTHY.fullmatch(api):
        raise SsmError("SSM_LOCAL_GDC_API must start with https://, or name this machine.")
    with TemporaryDirectory() as scratch:
        reply = Path(scratch) / "The GDC's reply"
        fetch_url("the GDC's dictionary", api + _EVERY_NODE, reply, MOST_BYTES, progress)
        return _release(reply.name, [reply], reply.parent)


def _release(origin: str, paths: list[Path], folder: Path) -> tuple[Schemas, str]:
    schemas, stated = gen3_schemas(paths, folder)
    if "case" not in schemas:
        raise SsmError(f"{origin} is not a release of the GDC's dictionary: it has no `case` node.")
    return dict(sorted(schemas.items())), stated or content_hash(json.dumps(schemas, sort_keys=True))
