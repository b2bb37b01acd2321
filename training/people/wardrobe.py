"""MakeHuman's clothes, shoes and hair, thinned out to what a small silhouette can show."""

from itertools import pairwise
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
        """Thin the mesh out, by keeping only the outermost vertex in each cube of a grid.

        `cell` is the size of the cubes near each of the body's vertices.
        """
        points = np.einsum("vk,vkc->vc", blends, body[anchors]) + offsets
        used, faces = np.unique(faces, return_inverse=True)
        sizes = cell[anchors[used, 0], None]
        # The midline is a border between cubes, so nothing joins the legs.
        cubes = np.column_stack([np.floor(points[used] / sizes), sizes])
        _, cube = np.unique(cubes, axis=0, return_inverse=True)
        corners = points[used][faces]
        faces = cube[faces]
        normals = np.zeros((cube.max() + 1, 3))
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        np.add.at(normals, faces, areas[:, None])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12

        outwardness = np.sum(points[used] * normals[cube], axis=1)
        outermost_first = np.lexsort((-outwardness, cube))
        _, first_in_each_cube = np.unique(cube[outermost_first], return_index=True)
        kept = used[outermost_first[first_in_each_cube]]
        # A face with two corners in one cube has collapsed.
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
        fields, table = _read_mhclo(path)
        anchors, blends, offsets = np.split(table, [3, 6], axis=1)
        # Each axis is scaled by how far apart two stated vertices lie, over how far they did on
        # the body that the garment was made for.
        unturned = body @ FROM_MAKEHUMAN.T
        scale = []
        for axis, letter in enumerate("xyz"):
            one, other, original_span = fields[f"{letter}_scale"]
            span = np.ptp(unturned[[int(one), int(other)], axis])
            scale.append(span / float(original_span))
        offsets = offsets * scale @ FROM_MAKEHUMAN
        faces = _read_triangles(path.with_name(fields["obj_file"][0]))
        return cls(anchors.astype(np.intp), blends, offsets, faces, body, cell)

    def blended(self, by_body_vertex: Floats) -> Floats:
        """(vertices, k), from k values at each of the body's vertices."""
        values: Floats = (self._blends[:, None] @ by_body_vertex[self._anchors])[:, 0]
        return values

    def padded(
        self, shape: Floats, slack: Floats | float, rng: Generator, *, bumps: float
    ) -> Floats:
        """The vertices on this shape, pushed out unevenly so that few garments stand for many."""
        points = self.blended(shape) + self._offsets
        frequencies = rng.normal(0, 22, (3, 4))
        phases = rng.uniform(0, 2 * np.pi, 4)
        waves = np.sin(points @ frequencies + phases).sum(axis=1) / 2**0.5
        padded: Floats = points + self._normals * (slack + bumps * waves)[:, None]
        return padded


def _read_mhclo(path: Path) -> tuple[dict[str, list[str]], Floats]:
    """A file's named fields, and for each vertex its three anchors, three blends and offset."""
    text, _, _ = path.read_text("utf-8").partition("delete_verts")
    fields = {}
    rows = []
    for line in text.splitlines():
        words = line.split()
        if not words:
            continue
        if not words[0].isdigit():
            fields[words[0]] = words[1:]
        elif len(words) == 9:
            rows.append(words)
        else:
            # A lone number says that the vertex lies exactly on that one of the body's.
            (anchor,) = words
            rows.append([anchor, anchor, anchor, "1", "0", "0", "0", "0", "0"])
    return fields, np.array(rows, float)


def _read_triangles(path: Path) -> Indices:
    """The faces of an .obj file, each cut into a fan of triangles."""
    triangles = []
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("f "):
            # A corner is written as VERTEX/TEXTURE, and vertices are counted from 1.
            first, *others = (int(corner.split("/")[0]) - 1 for corner in line.split()[1:])
            triangles += [(first, second, third) for second, third in pairwise(others)]
    return np.array(triangles)
