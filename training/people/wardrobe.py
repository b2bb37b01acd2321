"""MakeHuman's clothes, shoes and hair, thinned out to what a small silhouette can show."""

from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from gaitpipe.stages.arrays import Floats

Indices = np.typing.NDArray[np.intp]

FROM_MAKEHUMAN = np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0]], np.float32)
"""Row vectors times this are in a walker's axes."""


class Surface:
    """A mesh whose every vertex hangs at an offset from three of the body's, its anchors."""

    def __init__(
        self,
        anchors: Indices,
        blends: Floats,
        offsets: Floats,
        faces: Indices,
        body: Floats,
        cell: Floats,
    ) -> None:
        """Keep the outermost vertex in each cube of a grid.

        `cell` is the size of the cubes near each of the body's vertices.
        """
        points = np.einsum("vk,vkc->vc", blends, body[anchors]) + offsets
        used, faces = np.unique(faces, return_inverse=True)
        sizes = cell[anchors[used, 0], None]
        # The midline is a border between cubes, so nothing joins the legs.
        cubes = np.column_stack([np.floor(points[used] / sizes), sizes])
        cube = np.unique(cubes, axis=0, return_inverse=True)[1]
        corners = points[used][faces]
        faces = cube[faces]
        normals = np.zeros((cube.max() + 1, 3))
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        np.add.at(normals, faces, areas[:, None])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12

        order = np.lexsort((-np.sum(points[used] * normals[cube], axis=1), cube))
        kept = used[order[np.unique(cube[order], return_index=True)[1]]]
        faces = np.unique(np.sort(faces, axis=1), axis=0)
        self.faces = faces[(np.diff(faces, axis=1) > 0).all(axis=1)]
        self._anchors = anchors[kept]
        self._blends = blends[kept].astype(np.float32)
        self._offsets = offsets[kept].astype(np.float32)
        self._normals = normals.astype(np.float32)

    @classmethod
    def of_skin(cls, faces: Indices, body: Floats, *, cell: Floats) -> Self:
        anchors = np.repeat(np.arange(len(body))[:, None], 3, axis=1)
        return cls(anchors, np.full(body.shape, 1 / 3), np.zeros_like(body), faces, body, cell)

    @classmethod
    def read(cls, path: Path, body: Floats, *, cell: Floats) -> Self:
        """From a .mhclo file and the .obj file that it names. `body` is typical, of stature 1."""
        fields, rows = {}, []
        for words in map(
            str.split, path.read_text("utf-8").partition("delete_verts")[0].splitlines()
        ):
            if words and words[0].isdigit():
                rows.append(words if len(words) == 9 else [*words * 3, "1", *"00000"])
            elif words:
                fields[words[0]] = words[1:]
        table = np.array(rows, float)
        # Each axis is scaled by how far apart two stated vertices lie, over how
        # far they did for the tailor.
        spans = (fields[f"{axis}_scale"] for axis in "xyz")
        unturned = body @ FROM_MAKEHUMAN.T
        scale = [
            np.ptp(unturned[[int(a), int(b)], i]) / float(c) for i, (a, b, c) in enumerate(spans)
        ]

        faces = []
        for line in path.with_name(fields["obj_file"][0]).read_text("utf-8").splitlines():
            if line.startswith("f "):
                first, *others = (int(corner.split("/")[0]) - 1 for corner in line.split()[1:])
                faces += [(first, *others[i : i + 2]) for i in range(len(others) - 1)]
        offsets = table[:, 6:] * scale @ FROM_MAKEHUMAN
        return cls(
            table[:, :3].astype(np.intp), table[:, 3:6], offsets, np.array(faces), body, cell
        )

    def blended(self, by_body_vertex: Floats) -> Floats:
        """(vertices, k), from k values at each of the body's vertices."""
        values: Floats = (self._blends[:, None] @ by_body_vertex[self._anchors])[:, 0]
        return values

    def padded(
        self, shape: Floats, slack: Floats | float, rng: Generator, *, bumps: float
    ) -> Floats:
        """The vertices on this shape, pushed out unevenly so that few garments stand for many."""
        points = self.blended(shape) + self._offsets
        waves = (
            np.sin(points @ rng.normal(0, 22, (3, 4)) + rng.uniform(0, 2 * np.pi, 4)).sum(axis=1)
            / 2**0.5
        )
        padded: Floats = points + self._normals * (slack + bumps * waves)[:, None]
        return padded
