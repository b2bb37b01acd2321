"""Train the gait embedding: python -m training.embedding stages/weights/embedding.onnx --data walks.npy"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gaitpipe.stages.templates.embedding import HALF, PLANES, period_plane

from .common import convolution, export, optimise, options, rendered
from .embedding_data import LEVELS, WALKS, render_person

PEOPLE = 48
"""In a batch."""
FEATURES = 384


def encoder() -> nn.Sequential:
    """The last map is flattened, not pooled: in aligned silhouettes, a feature's place is its meaning."""
    return nn.Sequential(
        convolution(PLANES[0], 32, stride=2, size=5),
        convolution(32, 32),
        convolution(32, 64, stride=2),
        convolution(64, 64),
        convolution(64, 96, stride=2),
        convolution(96, 96),
        convolution(96, 48, size=1),
        nn.Flatten(),
        nn.Linear(48 * 8 * 6, FEATURES, bias=False),
        nn.BatchNorm1d(FEATURES),
        nn.ReLU(),
    )


def contrastive(embeddings: Tensor, alike: Tensor, unlike: Tensor, temperature: float) -> Tensor:
    """Each pair that is `alike` should be closer than all that are `unlike`."""
    unit = functional.normalize(embeddings)
    similarity = unit @ unit.T / temperature
    rivals = similarity.masked_fill(~unlike, -torch.inf).logsumexp(dim=1, keepdim=True)
    return functional.softplus(rivals - similarity)[alike].mean()


def main() -> None:
    arguments = options(__doc__, samples=36_000, steps=9_000)
    people, rng = rendered(render_person, arguments), np.random.default_rng(arguments.seed)
    traits = np.array(people["traits"])
    traits = (traits - traits.mean(axis=0)) / traits.std(axis=0)

    # Guessing the body and gait parameters is only a teaching aid: it gives a richer signal than pairs do.
    body = encoder()
    head = nn.Sequential(nn.Linear(FEATURES, 2 * HALF, bias=False), nn.BatchNorm1d(2 * HALF, affine=False))
    guess = nn.Linear(FEATURES, traits.shape[1])

    walk = torch.arange(PEOPLE * WALKS)
    same_person, same_outfit = (walk // size == walk[:, None] // size for size in (WALKS, 2))
    others = walk != walk[:, None]

    def loss() -> Tensor:
        chosen = rng.choice(len(people), PEOPLE, replace=False)
        batch = people[chosen]
        planes = torch.empty(len(walk), *PLANES).contiguous(memory_format=torch.channels_last)
        planes[:, :-1] = torch.from_numpy(batch["planes"].copy()).flatten(0, 1) / LEVELS
        planes[:, -1] = torch.from_numpy(period_plane(batch["periods"])).reshape(-1, 1, 1)
        planes[:, [1, 4]] *= torch.randint(2, (len(walk), 1, 1, 1)) * 2 - 1
        features = body(planes).float()
        with torch.autocast("cpu", enabled=False):
            undressed, dressed = head(features).split(HALF, dim=1)
            truth = torch.from_numpy(traits[chosen]).repeat_interleave(WALKS, dim=0)
            return (
                contrastive(undressed, same_person & others, ~same_person, 0.08)
                + contrastive(dressed, same_outfit & others, ~same_person, 0.08)
                + 4 * functional.mse_loss(guess(features), truth)
            )

    optimise(nn.ModuleList([body, head, guess]), loss, steps=arguments.steps, rate=4e-3)
    export(nn.Sequential(body, head), PLANES, arguments.out)


if __name__ == "__main__":
    main()
