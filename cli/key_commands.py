"""Commands that make keys, and look after those in service."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from caltrop_cli.options import Json, StoreFolder
from caltrop_cli.terminal import print_json, print_rows, say, say_verbatim
from caltrop_core.errors import InputError

if TYPE_CHECKING:
    from caltrop_core.keys.key_set import KeySet
    from caltrop_core.marks.key import Key, Secret

app = typer.Typer(help="Make secret keys, and look after them.", no_args_is_help=True, rich_markup_mode=None)

KeyFile = Annotated[Path, typer.Argument(metavar="FILE")]
Customer = Annotated[str | None, typer.Option(metavar="NAME", help="As the gateway names them.")]
MaxCustomers = Annotated[
    int | None, typer.Option(metavar="N", help="How many customers' keys the file has room for.")
]
BeaconName = Annotated[
    str | None, typer.Option(metavar="NAME", help="A public random value that has not appeared yet.")
]
LedgerFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Default: CALTROP_LEDGER, or the one beside the key."),
]
_OUT = typer.Option(metavar="FILE", help="Only you can read it. It is never overwritten.")


def _public_part(key: "Secret", file: Path) -> dict[str, Any]:
    return {"key_id": key.id, "commitment": key.commitment, "habit": key.habit, "file": file}


def _announce(drawn: "Key | KeySet", out: Path, ledger: Path | None, *, json: bool) -> None:
    from caltrop_core.keys.files import habit_copy_of
    from caltrop_core.keys.key_set import KeySet
    from caltrop_core.keys.ledger import Ledger

    book = Ledger.of(out, ledger)
    facts = _public_part(drawn, out) | {"habit_file": habit_copy_of(out), "ledger": book.path}
    wrote = f"Wrote the key {drawn.id} to {out}, and the habit that it commits to beside it. Back up both."
    roster = None
    if isinstance(drawn, KeySet):
        _, roster = book.first_roster(drawn, 0) or (0, None)
        facts |= {"max_customers": drawn.slots - 1, "customers_commitment": roster}
        wrote += f"\nIt holds keys for {drawn.slots - 1:,} customers. Back up {book.path} too: it says whose."
    if json:
        return print_json(facts)
    say(wrote)
    say(f"Publish this commitment now, where it gets a timestamp: {drawn.commitment}")
    if roster:
        say(f"And this one, to who holds which key: {roster}")
    if drawn.beacon:
        say(f"Once '{drawn.beacon.name}' has appeared:")
        say_verbatim(f"  caltrop key seal {shlex.quote(str(out))} --value VALUE")
    return None


@app.command()
def new(
    out: Annotated[Path, _OUT],
    habit: Annotated[
        str, typer.Option(metavar="NAME", help="The name of a keyed habit or a design, or its file.")
    ] = "version-first-keyed",
    customers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Customers' names, one a line. Each gets a key.")
    ] = None,
    max_customers: MaxCustomers = None,
    beacon: BeaconName = None,
    public_example: Annotated[
        bool, typer.Option("--public-example", help="For published experiments. Gateways refuse it.")
    ] = False,
    ledger: LedgerFile = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Draw a key, or one for each customer, and print the commitment."""
    from caltrop_core.keys import new_key, new_key_set

    shared: dict[str, Any] = {"beacon": beacon, "public_example": public_example, "ledger": ledger}
    if customers is None and max_customers is None:
        return _announce(new_key(habit, out, **shared), out, ledger, json=json)
    try:
        lines = customers.read_text("utf-8-sig").split("\n") if customers else []
    except UnicodeError:
        raise InputError(f"{customers} is not UTF-8 text. Give one customer's name a line.") from None
    names = filter(None, map(str.strip, lines))
    keys = new_key_set(habit, out, customers=names, max_customers=max_customers, **shared)
    return _announce(keys, out, ledger, json=json)


@app.command()
def seal(
    file: KeyFile,
    value: Annotated[str, typer.Option(help="The beacon's value, as published.")],
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Complete a key with the value of the beacon that it named."""
    from caltrop_core.keys import seal_key

    key = seal_key(file, value)
    if json:
        return print_json(_public_part(key, file))
    return say(f"The key {key.id} is ready to use.")


@app.command("list")
def list_(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Only the keys of this file.")] = None,
    ledger: LedgerFile = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Print each key's customer, commitment and time in service."""
    from caltrop_core.keys import list_keys

    rows = [{"key_id": entry.key_id} | asdict(entry) for entry in list_keys(file, ledger=ledger)]
    if json:
        return print_json(rows)
    shown = ("customer", "key_id", "published", "since", "last_used", "retired")
    print_rows([{name: row[name] for name in shown} for row in rows])
    return None if rows else say("The ledger has no entry for it.")


@app.command()
def show(
    file: KeyFile,
    customer: Customer = None,
    habit: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the design that the key was drawn for.")
    ] = None,
    ledger: LedgerFile = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Print the text to add to a system prompt. It is as secret as the key."""
    from caltrop_core.keys import show_key

    text = show_key(file, customer=customer, habit=habit, ledger=ledger)
    return print_json({"customer": customer, "text": text}) if json else say_verbatim(text)


@app.command()
def commit(file: KeyFile, ledger: LedgerFile = None, store: StoreFolder = None, json: Json = False) -> None:
    """Print a commitment to who holds which key so far."""
    from caltrop_core.keys import commit_customers

    commitment = commit_customers(file, ledger=ledger)
    if json:
        return print_json({"customers_commitment": commitment})
    return say(f"Publish this commitment now, where it gets a timestamp: {commitment}")


@app.command()
def export(
    file: KeyFile,
    out: Annotated[Path, _OUT],
    customer: Customer = None,
    key_id: Annotated[
        str | None, typer.Option(metavar="ID", help="As `key list` or an audit gives it.")
    ] = None,
    ledger: LedgerFile = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Write one customer's key with its proofs, for a third party. It reveals no other key."""
    from caltrop_core.keys import export_key

    key = export_key(file, out, customer=customer, key_id=key_id, ledger=ledger)
    roster = key.roster and key.roster.commitment
    if json:
        facts = {"customer": key.customer, "published": key.published, "customers_commitment": roster}
        return print_json(_public_part(key, out) | facts)
    say(f"Wrote the key {key.id} to {out}.")
    say(f"It is one of {key.candidates:,} under the commitment {key.published}")
    if key.customer and roster:
        say(f"It is that of {key.customer!r} under the commitment {roster}")
    elif key.customer:
        say(f"That it is the key of {key.customer!r} rests on your word: no commitment names them.")
    return say("Whoever gets it can imitate or remove its mark. Rotate it before you hand it over.")


@app.command()
def rotate(
    file: KeyFile,
    out: Annotated[Path | None, _OUT] = None,
    customer: Customer = None,
    max_customers: MaxCustomers = None,
    beacon: BeaconName = None,
    ledger: LedgerFile = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Replace one customer's key (--customer), or all of them (--out)."""
    from caltrop_core.keys import rotate_customer, rotate_key

    if out and customer is None:
        drawn = rotate_key(file, out, max_customers=max_customers, beacon=beacon, ledger=ledger)
        _announce(drawn, out, ledger, json=json)
        return None if json else say(f"Then name {out} in the gateway's file. Keep {file} for audits.")
    if customer is None or out or beacon or max_customers is not None:
        raise InputError("Give --customer alone to replace one customer's key, or --out to replace them all.")
    key = rotate_customer(file, customer, ledger=ledger)
    if json:
        return print_json(_public_part(key, file) | {"customer": customer})
    return say(f"{customer!r} now has the key {key.id}. Running gateways follow within seconds.")
