"""`gaitpipe methods`."""

from ..errors import GaitpipeError
from . import options, terminal

_AUTO = "The default: a learnt embedding, fused with what the gallery teaches."


def methods(as_json: options.AsJson = False) -> None:
    """List what can be passed to --method and --param."""
    for kind in ("method", "template", "recognizer"):
        rows = []
        for name, summary, parameters in [("auto", _AUTO, {})] if kind == "method" else _described(kind):
            if as_json:
                terminal.say_json({"kind": kind, "name": name, "summary": summary, "parameters": parameters})
            rows.append((name, summary))
            if parameters:
                rows.append(("", "  " + " ".join(f"{key}={value}" for key, value in parameters.items())))
        if not as_json:
            terminal.table([kind.capitalize(), "Summary, and parameters with their defaults"], rows)
            terminal.say()
    if not as_json:
        terminal.say("A method is auto or TEMPLATE+RECOGNIZER, as in --method fourier+gpca --param k=8.")


def _described(role: str) -> list[tuple[str, str, dict[str, str]]]:
    from ..methods.parameters import as_text
    from ..methods.registry import named

    found = []
    for name, part in named(role).items():
        try:
            found.append((name, part.summary, {key: as_text(each) for key, each in part.defaults().items()}))
        except GaitpipeError as error:  # One broken plugin must not hide the rest.
            found.append((name, str(error), {}))
    return found
