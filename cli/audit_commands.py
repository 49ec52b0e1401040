"""Commands that audit a suspect, and replay an audit."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import caltrop
from caltrop_cli.key_commands import LedgerFile
from caltrop_cli.options import Json, StoreFolder
from caltrop_cli.terminal import nearby, print_json, print_rows, say, warn

if TYPE_CHECKING:
    from caltrop_core.audit.design import Forecast
    from caltrop_core.audit.findings import Finding

Keys = Annotated[
    list[str] | None,
    typer.Option("--key", metavar="FILE", help="A key, a key set, or env:VARIABLE. May be repeated."),
]
Name = Annotated[str | None, typer.Option(metavar="NAME")]


def audit(
    habit: Annotated[
        str | None, typer.Option(metavar="NAME", help="A habit or its file. Default: the key's.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A suspect. May be repeated.")
    ] = None,
    responses: Annotated[
        str | None, typer.Option(metavar="FILE", help="Saved answers, in place of a model.")
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A published data set, or hf:NAME, in place of a model."),
    ] = None,
    key: Keys = None,
    ledger: LedgerFile = None,
    compliance: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="For a data set: how many of your marked replies show the key."),
    ] = None,
    marked_sample: Annotated[
        str | None, typer.Option(metavar="FILE", help="For a data set: some of your own marked replies.")
    ] = None,
    engine: Annotated[
        str | None, typer.Option(help="An engine's name. Default: api for PROVIDER/MODEL.")
    ] = None,
    api_base: Annotated[str | None, typer.Option(metavar="URL")] = None,
    api_key_env: Annotated[str | None, typer.Option(metavar="VARIABLE")] = None,
    adapter: Annotated[
        str | None, typer.Option(metavar="DIR", help="A LoRA adapter for a local model.")
    ] = None,
    revision: Name = None,
    concurrency: int | None = None,
    requests_per_minute: float | None = None,
    price: Annotated[
        tuple[float, float] | None, typer.Option(metavar="IN OUT", help="Dollars for a million tokens.")
    ] = None,
    max_queries: Annotated[int | None, typer.Option(help="For each suspect.")] = None,
    max_dollars: Annotated[float | None, typer.Option(help="For the whole audit.")] = None,
    max_tokens: Annotated[int | None, typer.Option(help="Only without a key. Default: 128.")] = None,
    tokenizer: Annotated[
        str | None, typer.Option(metavar="MODEL", help="For a green list: the teacher.")
    ] = None,
    test: Annotated[
        str | None,
        typer.Option(help="sampled, continued or likelihood. Default: all that a suspect permits."),
    ] = None,
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Its likelihoods are subtracted. May be repeated."),
    ] = None,
    stop_early: Annotated[
        bool | None,
        typer.Option(help="Stop asking a suspect once a key matches. Default: unless of a key set."),
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Only say what the budget can reach.")] = False,
    bundle: Annotated[str | None, typer.Option(metavar="DIR", help="Default: under the store.")] = None,
    prompt_column: Name = None,
    response_column: Name = None,
    model_column: Name = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Test suspects for a habit, and against keys."""
    from caltrop_core.audit import wording
    from caltrop_core.settings import parse_settings

    reached: dict[str, Any] = {
        "api_base": api_base,
        "api_key_env": api_key_env,
        "adapter": adapter,
        "revision": revision,
        "concurrency": concurrency,
        "requests_per_minute": requests_per_minute,
        "price": price and {"input": price[0], "output": price[1]},
    }
    reached = {name: value for name, value in reached.items() if value is not None}
    given = {
        "habit": habit,
        "models": [
            reached | {"model": name, "engine": engine or _engine(name, reached)} for name in model or ()
        ],
        "responses": responses,
        "dataset": dataset,
        "compliance": compliance,
        "marked_sample": marked_sample,
        "ledger": ledger,
        "columns": {"prompt": prompt_column, "response": response_column, "model": model_column},
        "key_files": key or [],
        "max_queries": max_queries,
        "max_dollars": max_dollars,
        "max_tokens": max_tokens,
        "tokenizer": tokenizer,
        "test": test,
        "references": reference or [],
        "stop_early": stop_early,
        "bundle": bundle,
    }
    request = parse_settings(caltrop.AuditRequest, given, origin="audit")
    if plan and json:
        print_json(caltrop.forecast(request))
    elif plan or request.models:
        (say if plan else warn)(_in_words(caltrop.forecast(request)))
    if plan:
        return
    result = caltrop.audit(request, store=store)
    if json:
        print_json(result)
        return
    _print(result.suspects, result.keys_tested, result.earlier)
    for line in wording.meaning(result.suspects):
        say(line)
    for reason, count in result.skipped.items():
        say(f"{count} rows were skipped ({reason}).")
    say(f"Evidence: {nearby(result.bundle)}")


def _engine(model: str, reached: dict[str, Any]) -> str:
    from caltrop_core.engines.api.library import provider_of
    from caltrop_core.engines.config import Model
    from caltrop_core.errors import InputError

    if "api_base" in reached or "api_key_env" in reached:
        return "api"
    if "adapter" in reached or not model or Path(model).expanduser().is_dir():
        return "local"
    try:
        provider_of(Model(model=model))
    except InputError:
        return "local"
    return "api"


def _in_words(forecast: "Forecast") -> str:
    dollars = forecast.most_dollars
    cost = "an unknown price" if dollars is None else f"no more than ${dollars:,.2f} in all"
    text = f"Up to {forecast.queries} queries for each suspect, at {cost}."
    least, needed = forecast.least_p_value, forecast.needed_p_value
    text += "" if least is None else f" They can reach p = {least:.1g}."
    return text if needed is None else f"{text} A match needs {needed:.2g}."


def _print(suspects: Sequence["Finding"], keys: int, earlier: Sequence[dict[str, Any]]) -> None:
    from caltrop_core.audit.wording import on_suspect

    for suspect in suspects:
        say(suspect.model.replace("\n", " "))
        for line in on_suspect(suspect, keys):
            say(f"  {line}")
    filled = {name for row in earlier for name, value in row.items() if value is not None}
    print_rows(
        [{name: row[name] for name in row if name in filled} for row in earlier], title="Earlier audits"
    )
    if earlier:
        say()


def verify(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="The folder that an audit wrote.")],
    key: Keys = None,
    commitment: Annotated[
        list[str] | None,
        typer.Option(metavar="HASH", help="A commitment, as it was published. May be repeated."),
    ] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="FILE", help="The data set that was audited, to read it again.")
    ] = None,
    ledger: LedgerFile = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Recompute an audit's findings from its evidence, offline."""
    result = caltrop.verify(bundle, key or (), commitments=commitment or (), dataset=dataset, ledger=ledger)
    if json:
        print_json(result)
        return
    say("Verified: the bundle's answers give its findings.")
    _print(result.suspects, result.keys_replayed, result.earlier)
    for line in result.trusts:
        say(line)
