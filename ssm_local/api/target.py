"""A standard with everything that matching to it takes. Each part loads on first use."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssm_local import __version__
from ssm_local.api import resources
from ssm_local.api.study_judge import StudyJudge
from ssm_local.core.files import atomic_folder, remove_folder, sha256
from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.core.progress import Progress, silent
from ssm_local.install import parts, sources
from ssm_local.matching.judge import Judge
from ssm_local.standards.changes import published_changes
from ssm_local.standards.corpus import Example, corpus_files, read_corpus, read_twins, under_current_names
from ssm_local.standards.profiling import with_profile
from ssm_local.standards.standard import Variable
from ssm_local.store import own_standards
from ssm_local.store.own_standards import GDC, OwnStandard
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import Column, ColumnKey

if TYPE_CHECKING:
    pass
    from ssm_local.matching.decide import Matcher
    from ssm_local.matching.index import Index
    from ssm_local.runtime.encoder import Encoder
    from ssm_local.standards.standard import Standard
    from ssm_local.values.propose import ValueMapper


def pinned_name() -> str:
    """What `standard=` calls the GDC's pinned snapshot."""
    return f"{GDC}@{sources.source(sources.DICTIONARY).version}"


class Target:
    """A standard that tables can be matched to."""

    name: str  # What `standard=` takes.

    def __init__(self, own: OwnStandard | None = None, *, is_pinned: bool = False) -> None:
        """With no standard of the user's own, it is the GDC. `is_pinned` leaves out all later changes."""
        self.own, self.is_gdc, self.is_pinned = own, own is None, is_pinned
        self.name, self.id = (own.name, own.id) if own else (pinned_name() if is_pinned else GDC,) * 2
        self.folder = own_standards.folder_of(self.name)
        # A trained model's folder holds `encoder/`.
        self._model, self._corpus = self.folder / "model", self.folder / "corpus"
        self.is_trained = self._model.is_dir()
        self.is_updated = self.is_gdc and (self.folder / own_standards.RELEASE).exists()
        self._corpus_files = sorted([*corpus_files(self._corpus), *self._corpus.glob("twins.list")])
        self._is_snapshot = self.is_gdc and not (self.is_updated or is_pinned)
        self._is_shipped = self._is_snapshot and not (self.is_trained or self._corpus_files)
        self._index: Index | None = None

    def __repr__(self) -> str:
        return f"<Target: {self.name}>"

    @property
    def title(self) -> str:
        return "GDC" if self.is_gdc else self.name

    @property
    def origin(self) -> Path | None:
        """The file or folder that it was read from."""
        return Path(self.own.origin) if self.own else None

    @property
    def standard(self) -> Standard:
        return resources.load_standard() if self._is_snapshot else self._stored

    @cached_property
    def examples(self) -> list[Example]:
        own = read_corpus(self._corpus)
        return under_current_names([*resources.load_examples(), *own], self.standard) if self.is_gdc else own

    @cached_property
    def twins(self) -> dict[str, str]:
        folder = parts.CORPUS if self.is_gdc else self._corpus
        return read_twins(folder) if (folder / "twins.list").exists() else {}

    @cached_property
    def encoder(self) -> Encoder:
        from ssm_local.runtime.encoder import OnnxEncoder

        return OnnxEncoder(self._model / "encoder") if self.is_trained else resources.load_encoder()

    @cached_property
    def matcher(self) -> Matcher:
        """It loads the encoder only if a column needs it."""
        from ssm_local.runtime.encoder import LazyEncoder

        return self._matcher(self.index, LazyEncoder(lambda: self.encoder))

    def matcher_with(self, examples: Sequence[Example], encoder: Encoder | None = None) -> Matcher:
        """As it would be with another corpus, and perhaps another encoder."""
        return self._matcher(self._build_index(examples, encoder), encoder or self.encoder)

    def _matcher(self, index: Index, encoder: Encoder) -> Matcher:
        from ssm_local.matching.decide import Matcher
        from ssm_local.matching.retrieve import Retriever

        return Matcher(
            self.standard, Retriever.of(index, encoder, None if self.is_gdc else resources.load_retriever())
        )

    @cached_property
    def value_mapper(self) -> ValueMapper:
        """It loads the encoder only if a cell needs it."""
        from ssm_local.values.propose import ValueMapper

        return ValueMapper(self.standard, self.examples, lambda: self.matcher.meanings, lambda: self.encoder)

    def judge(self, profile_of: Callable[[ColumnKey], ColumnProfile]) -> Judge:
        return StudyJudge(self.standard, profile_of, self.implied_by)

    def implied_by(self, column: Column, variable: Variable) -> dict[str, str]:
        """The values that the column's header gives, where it feeds this variable."""
        return self.matcher.meanings.implications(column, variable).implied if self.is_gdc else {}

    def _build_index(
        self, examples: Sequence[Example], encoder: Encoder | None = None, progress: Progress = silent
    ) -> Index:
        from ssm_local.matching.build_index import build_index
        from ssm_local.matching.classes import classes_of
        from ssm_local.runtime.encoder import RememberingEncoder

        shipped, known = (
            resources.load_retriever(),
            classes_of(self.standard, examples, self.twins, is_gdc=self.is_gdc),
        )
        if not self.is_gdc:
            if not (encoder or self.is_trained):  # Then recognizing a variable embeds it too.
                encoder = RememberingEncoder(self.encoder)
                shipped = replace(shipped, encoder=encoder)
            return build_index(known, encoder or self.encoder, progress, recognize=shipped.shares)
        like = None if encoder or self.is_trained else shipped.index
        return build_index(known, encoder or self.encoder, progress, like=like)

    @property
    def index(self) -> Index:
        return self.load_index()

    @cached_property
    def versions(self) -> dict[str, str]:
        encoder = parts.ENCODER.version
        if self.is_trained:
            encoder = _content(sorted(file for file in self._model.rglob("*") if file.is_file()))
        index = parts.INDEX.version
        if not self._is_shipped:
            from ssm_local.matching.index import REVISION

            stored = own_standards.RELEASE if self.is_gdc else own_standards.STANDARD
            conventions = sorted(SHIPPED_MODELS.glob("conventions/*.txt"))
            index = _content(
                [*self.folder.glob(stored), *self._corpus_files, *conventions], index, encoder, str(REVISION)
            )
        snapshot = published_changes().version_of(sources.source(sources.DICTIONARY).version)
        return {
            **({} if self.id == GDC else {"standard": self.id}),
            "dictionary": snapshot if self._is_snapshot else self.standard.version,
            "encoder": f"{sources.ENCODER_BASE}+{encoder}",
            "index": index,
            "ssm-local": __version__,
        }

    def to_json(self) -> dict[str, Any]:
        """What `ssm-local standards list --json` prints of it."""
        standard = self.standard
        return {
            "name": self.name,
            "version": standard.version,
            "variables": len(standard.matchable),
            "format": standard.format or "GDC dictionary",
            "trained": self.is_trained,
            "origin": self.own.origin if self.own else "an update" if self.is_updated else "built in",
            "folder": str(self.folder),
        }

    def make_folder(self) -> Path:
        return own_standards.make_folder(self.name)

    def load_index(self, progress: Progress = silent) -> Index:
        """It is built when the standard, its corpus or its model has changed."""
        if self._is_shipped:
            return resources.load_index()
        if self._index is None:
            with own_standards.locked(self.make_folder()):
                self._index = self._cached_index(progress)
        return self._index

    @cached_property
    def _stored(self) -> Standard:
        if self.own:
            return self.own.read()
        snapshot = resources.load_snapshot()
        return with_profile(snapshot, GDC) if self.is_pinned else own_standards.read_release(snapshot)

    def _cached_index(self, progress: Progress) -> Index:
        from ssm_local.matching.index import Index

        folder = self.folder / f"index-{self.versions['index']}"
        try:
            return Index.load(folder)
        except (OSError, ValueError, EOFError):
            index = self._build_index(self.examples, progress=progress)
        for stale in list(self.folder.glob("index-*")):
            remove_folder(stale)
        with atomic_folder(folder) as scratch:
            scratch.chmod(0o700)
            index.save(scratch)
            for file in scratch.iterdir():
                file.chmod(0o600)
        return index


def _content(files: Iterable[Path], *versions: str) -> str:
    return hashlib.sha256(" ".join((*map(sha256, files), *versions)).encode()).hexdigest()[:12]
