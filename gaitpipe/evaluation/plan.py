"""Turn what a user asks to be enrolled and probed into a protocol."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..batch import Runner
from ..enrolment.labels import label_clips
from ..errors import GaitpipeError
from ..gallery import Gallery
from ..inputs import Clip
from .casia import CASIA_PROTOCOLS, casia_protocol
from .folds import CROSS_VALIDATION, DEFAULT_FOLDS, cross_validation
from .patterns import by_pattern
from .protocol import NamedClip, Probe, Protocol, Split

PROTOCOLS = (CROSS_VALIDATION, *CASIA_PROTOCOLS)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Which clips to enrol and to probe. The fields are the arguments of `gaitpipe.evaluate`."""

    folder: Path | None = None
    protocol: str | None = None
    folds: int | None = None
    gallery: Sequence[str] = ()
    probes: Sequence[str] = ()
    name_from: str | None = None
    strangers: int = 0

    @contextmanager
    def opened(self, runner: Runner) -> Iterator[Protocol]:
        """Find the clips, and keep a gallery file open while the protocol is in use."""
        if self.strangers < 0:
            raise GaitpipeError(f"The number of strangers can't be {self.strangers}.", "bad_protocol")
        with ExitStack() as stack:
            protocol = self._protocol(runner, stack)
            yield protocol.with_strangers(self.strangers) if self.strangers else protocol

    def _protocol(self, runner: Runner, stack: ExitStack) -> Protocol:
        if self.folder is not None and not (self.gallery or self.probes):
            return self._named_protocol(self.folder, runner)
        if not (self.gallery and self.probes) or (self.protocol, self.folds) != (None, None):
            raise GaitpipeError(
                "Give either one folder and its protocol, or both a gallery and probes.", "no_protocol"
            )
        if self.folder is not None:
            clips = self._named_clips(self.folder, runner)
            return by_pattern(clips, self.gallery, self.probes, place=str(self.folder))

        probes = [
            Probe(each.clip, each.name, condition=folder if len(self.probes) > 1 else "all")
            for folder in dict.fromkeys(self.probes)
            for each in self._named_clips(Path(folder), runner)
        ]
        if len(self.gallery) == 1 and os.path.isfile(self.gallery[0]):  # noqa: PTH113
            source = stack.enter_context(Gallery.open(self.gallery[0]))
            split = Split([], probes, stored=source.entries())
        else:
            enrolled = [each for folder in self.gallery for each in self._named_clips(Path(folder), runner)]
            source, split = None, Split(enrolled, probes)
        description = (
            f"The walks in {' and '.join(self.gallery)} are enrolled, "
            f"and those in {' and '.join(self.probes)} are tested."
        )
        return Protocol.fixed("gallery-and-probes", description, [split], source)

    def _named_protocol(self, folder: Path, runner: Runner) -> Protocol:
        if self.protocol is None or self.protocol == CROSS_VALIDATION:
            folds = DEFAULT_FOLDS if self.folds is None else self.folds
            return cross_validation(self._named_clips(folder, runner), folds, place=str(folder))
        if self.protocol not in CASIA_PROTOCOLS:
            raise GaitpipeError(
                f"There is no protocol {self.protocol!r}. Choose from {', '.join(PROTOCOLS)}.", "bad_protocol"
            )
        if (self.folds, self.name_from) != (None, None):
            raise GaitpipeError(
                f"{self.protocol} fixes its own names and splits. Leave out the folds and the name pattern.",
                "bad_protocol",
            )
        return casia_protocol(self.protocol, _clips_in(folder, runner), place=str(folder))

    def _named_clips(self, folder: Path, runner: Runner) -> list[NamedClip]:
        named = []
        for each in label_clips(_clips_in(folder, runner), name_from=self.name_from):
            if each.name is None:
                raise GaitpipeError(f"{each.clip.path}: {each.reason}", "no_name")
            named.append(NamedClip(each.clip, each.name))
        return named


def _clips_in(folder: Path, runner: Runner) -> list[Clip]:
    if not os.path.isdir(folder):  # noqa: PTH112
        raise GaitpipeError(
            f"{folder} is not a folder. Evaluation takes folders of labelled clips.", "not_a_folder"
        )
    return runner.clips(folder)
