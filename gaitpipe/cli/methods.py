"""`gaitpipe methods`."""

from . import options, terminal


def methods(as_json: options.AsJson = False) -> None:
    """List what can be passed to --method and --param."""
    from ..methods import AUTO, list_recognizers, list_templates
    from ..methods.parameters import as_text
    from ..methods.registry import Description

    auto = Description(AUTO, "The default: a learnt embedding, fused with what the gallery teaches.", {})
    kinds = {"method": [auto], "template": list_templates(), "recognizer": list_recognizers()}
    for kind, parts in kinds.items():
        if as_json:
            for part in parts:
                parameters = {name: as_text(value) for name, value in part.parameters.items()}
                terminal.say_json(
                    {"kind": kind, "name": part.name, "summary": part.summary, "parameters": parameters}
                )
            continue
        rows: list[tuple[str, str]] = []
        for part in parts:
            rows.append((part.name, part.summary))
            if part.parameters:
                rows.append(("", "  " + " ".join(f"{k}={as_text(v)}" for k, v in part.parameters.items())))
        terminal.table([kind.capitalize(), "Summary, and parameters with their defaults"], rows)
        terminal.say()
    if not as_json:
        terminal.say(f"A method is {AUTO} or TEMPLATE+RECOGNIZER, as in --method fourier+gpca --param k=8.")
