"""The named templates and recognizers, ours and other packages'. Each is imported when used."""

import copy
import inspect
import pkgutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass, replace
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from ..errors import GaitpipeError
from .own_template import load_file


@dataclass(frozen=True)
class Part:
    """Half of a method: a template or a recognizer."""

    name: str
    target: Any
    """A class, function or object, or where to find one: `module:name` or `file.py:name`."""
    gives_vectors: bool = False
    needs_matrices: bool = False
    max_walks: int | None = None
    """The largest gallery that it fits in a minute or so and a gigabyte or two, if there is one."""
    missing: str | None = None
    """Why it can't be used on this Python, if it can't."""

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.target, str) and self.target.startswith("gaitpipe.")

    @property
    def summary(self) -> str:
        """The first line of its docstring."""
        docstring = inspect.getdoc(self.load()) or ""
        first_line, _, _ = docstring.partition("\n")
        return first_line

    def check_available(self) -> None:
        if self.missing:
            message = f"{self.name} is not available: {self.missing}"
            raise GaitpipeError(message, "method_unavailable")

    def load(self) -> Any:
        """Return the class, function or object, importing it if need be."""
        self.check_available()
        if not isinstance(self.target, str):
            return self.target
        place, _, attribute = self.target.rpartition(":")
        try:
            if place.endswith(".py"):
                return getattr(load_file(Path(place).expanduser()), attribute)
            return pkgutil.resolve_name(self.target)
        except Exception as error:  # Importing another package's code can raise anything.
            lacks_attribute = getattr(error, "name", "") == attribute
            cause = f"it has no {attribute}" if lacks_attribute else str(error)
            message = f"{self.name} can't be loaded from {place}: {cause}"
            raise GaitpipeError(message, "method_unavailable") from error

    def defaults(self) -> dict[str, object]:
        """Return each parameter's default value, or for an object, the value that it has."""
        found = self.load()
        if inspect.isclass(found) or inspect.isroutine(found):
            parameters = inspect.signature(found).parameters.values()
            return {
                each.name: each.default for each in parameters if each.default is not each.empty
            }
        if hasattr(found, "get_params"):
            return dict(found.get_params())
        if is_dataclass(found):
            names = inspect.signature(type(found)).parameters
            return {name: getattr(found, name) for name in names}
        return {}

    def make(self, arguments: Mapping[str, object]) -> Any:
        """Return the template or recognizer with these parameters. A given object is left alone."""
        found = self.load()
        if inspect.isclass(found):
            return found(**arguments)
        if inspect.isroutine(found):
            # A function that needs an argument takes a walk. Any other one makes the part.
            takes_walk = len(inspect.signature(found).parameters) > len(self.defaults())
            return partial(found, **arguments) if takes_walk else found(**arguments)
        if hasattr(found, "get_params"):
            return copy.deepcopy(found).set_params(**arguments)
        if arguments:
            return replace(found, **arguments)
        # A recognizer is changed by fitting, so each use gets a copy.
        return copy.deepcopy(found) if hasattr(found, "fit") else found


_NO_PGMPY: str | None = None
if sys.version_info >= (3, 15):
    _NO_PGMPY = (
        "it needs pgmpy, which doesn't run on Python 3.15 or later. "
        "Use Python 3.14, or another recognizer."
    )

AUTO_PARTS = {
    "template": Part("auto", "gaitpipe.stages.templates.embedding:PartEmbedding"),
    "recognizer": Part("auto", "gaitpipe.models.fusion:FusedMatcher"),
}

TEMPLATES = (
    Part("gei", "gaitpipe.stages.templates.gei:GaitEnergyImage"),
    Part("fourier", "gaitpipe.stages.templates.fourier:Fourier"),
    Part("fourier-projection", "gaitpipe.stages.templates.fourier:FourierProjection"),
    Part("fourier-hough", "gaitpipe.stages.templates.fourier:FourierHough"),
    Part("fourier-trace", "gaitpipe.stages.templates.fourier:FourierTrace"),
    Part("fourier-fanbeam", "gaitpipe.stages.templates.fourier:FourierFanBeam"),
    Part("ellipses", "gaitpipe.stages.templates.ellipses:Ellipses"),
    Part("embedding", "gaitpipe.stages.templates.embedding:Embedding", gives_vectors=True),
)

RECOGNIZERS = (
    Part("nn", "gaitpipe.models.nearest:NearestNeighbour"),
    Part("pca", "gaitpipe.models.linear:PCA"),
    Part("lda", "gaitpipe.models.linear:LDA"),
    Part("kpca", "gaitpipe.models.kernel:KPCA", max_walks=5000),
    Part("klda", "gaitpipe.models.kernel:KLDA", max_walks=5000),
    Part("2dpca", "gaitpipe.models.matrix:PCA2D", needs_matrices=True),
    Part("2dlda", "gaitpipe.models.matrix:LDA2D", needs_matrices=True),
    Part("k2dpca", "gaitpipe.models.kernel_matrix:KPCA2D", needs_matrices=True, max_walks=2000),
    Part("k2dlda", "gaitpipe.models.kernel_matrix:KLDA2D", needs_matrices=True, max_walks=2000),
    Part("gpca", "gaitpipe.models.matrix:GPCA", needs_matrices=True),
    Part("lpp", "gaitpipe.models.local:LPP", max_walks=5000),
    Part("lfda", "gaitpipe.models.local:LFDA", max_walks=5000),
    Part("klfda", "gaitpipe.models.local:KLFDA", max_walks=4000),
    Part("tensor-svm", "gaitpipe.models.tensor_svm:TensorSVM", needs_matrices=True, max_walks=3000),
    Part("bayes", "gaitpipe.models.bayes:BayesianVote", missing=_NO_PGMPY),
)


def named(role: str) -> dict[str, Part]:
    """Return every `template` or `recognizer` by its name, those of other packages too."""
    built_in = TEMPLATES if role == "template" else RECOGNIZERS
    parts = {part.name: part for part in built_in}
    for point in sorted(entry_points(group=f"gaitpipe.{role}s"), key=lambda point: point.name):
        # Installing a package must not change what a published method's name means.
        parts.setdefault(point.name, Part(point.name, f"{point.module}:{point.attr}"))
    return parts
