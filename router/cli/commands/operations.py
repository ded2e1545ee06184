"""Commands about the database as a whole. Most run where the server does, with its settings."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from router.cli.options import Url, connect
from router.cli.output import Failed

if TYPE_CHECKING:
    from engine.backup.backup import Contents

commands = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, such as backup.tar.zst.")]


@commands.command()
def backup(
    file: File,
    with_key: Annotated[
        bool | None,
        typer.Option("--with-key/--without-key", help="Whether the encryption key goes in.", show_default=False),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite FILE.")] = False,
) -> None:
    """Write all data to one file, also while the server runs."""
    import asyncio

    from engine.backup.backup import back_up
    from engine.store import KEY_FILE
    from router.settings import load_settings

    settings = load_settings()
    key_file = settings.data_dir / KEY_FILE
    if file.is_dir() or (file.exists() and not replace):
        raise Failed(f"{file} exists already. Give a new file's name{'' if file.is_dir() else ', or --replace'}.")
    if with_key is None and not settings.encryption_key and key_file.exists():  # It may be the only copy.
        raise Failed(
            f"A backup can be restored only with the encryption key, {key_file}. Give --with-key to put it in, and "
            "whoever reads the backup then owns this installation. Or keep a copy elsewhere, and give --without-key."
        )
    made = asyncio.run(
        back_up(settings.data_dir, settings.database_url, settings.encryption_key, file, with_key=bool(with_key))
    )
    print(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB) and read it back. {_described(made)}")
    if made.lacking:
        raise Failed(f"It lacks these archives, whose files are missing or damaged: {', '.join(made.lacking)}")


@commands.command()
def restore(
    file: File,
    replace: Annotated[bool, typer.Option("--replace", help="Take the place of the data that is there.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Only verify the backup.")] = False,
) -> None:
    """Bring a backup into the configured store. Stop the server first."""
    import asyncio
    from tempfile import gettempdir

    from engine.backup import backup, restoration
    from engine.backup.scratch import scratch
    from router.settings import load_settings

    if not file.is_file():
        raise Failed(f"There is no file {file}.")
    if check:
        with scratch(Path(gettempdir())) as folder:
            print(f"{file} is whole. {_described(backup.unpack(file, folder))}")
        return
    settings = load_settings()
    done = asyncio.run(
        restoration.restore(file, settings.data_dir, settings.database_url, settings.encryption_key, replace=replace)
    )
    print(f"Restored {file}. {_counted(done.contents)}", *done.report, sep="\n")
    print("The server will start with its channels paused. When all is as it should be, run `stellwerk resume`.")
    if done.aside:
        print(f"What was in the data folder is now in {done.aside}. Delete it once all is well: no erasure reaches it.")


@commands.command()
def resume(
    drop_undelivered: Annotated[
        bool, typer.Option("--drop-undelivered", help="Do not send what the backup held undelivered.")
    ] = False,
    url: Url = None,
) -> None:
    """Let a restored server take over its channels."""
    resumed = connect(url).post("/api/resume", {"drop_undelivered": drop_undelivered})["resumed"]
    print("The channels are running." if resumed else "The channels were not paused.")


@commands.command()
def move(
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="The SQLite database. Default: the data folder's.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Delete the data that is in PostgreSQL.")] = False,
) -> None:
    """Copy all data from SQLite to the PostgreSQL database of the settings. Stop the server first."""
    import asyncio

    from engine.backup import restoration
    from engine.store import DATABASE_FILE
    from router.settings import load_settings

    settings = load_settings()
    source = source or settings.data_dir / DATABASE_FILE
    rows = asyncio.run(
        restoration.move(source, settings.data_dir, settings.database_url, settings.encryption_key, replace=replace)
    )
    print(f"Copied {rows:,} rows to PostgreSQL. Start the server with these settings.")
    print(f"Once all is well, delete {source}, the archives and the key file: no erasure reaches them.")


@commands.command()
def rotate_key() -> None:
    """Seal all secrets with a new encryption key. Stop the server first."""
    import asyncio

    from engine.backup.rotation import NEW_KEY, rotate
    from engine.store import KEY_FILE
    from router.settings import load_settings

    settings, new = load_settings(), os.environ.get(NEW_KEY)
    rotated = asyncio.run(rotate(settings.data_dir, settings.database_url, settings.encryption_key, new))
    print(f"Sealed {rotated.rows:,} records with the new key." if rotated else "The database has the new key already.")
    if settings.encryption_key:
        print(f"Now set STELLWERK_ENCRYPTION_KEY to the value of {NEW_KEY}, and start the server.")
    else:
        print(f"It is in {settings.data_dir / KEY_FILE}. Keep a copy elsewhere.")
    print("Earlier backups still need the old key. Make a new backup.")
    if not settings.admin_token:
        print("The owner's token has changed with the key. Give scripts the new one, which `stellwerk token` prints.")
    for name in rotated.unreadable if rotated else ():
        print(f"The old key did not open the {name} either. Save it again, with its secrets.")


def _described(contents: "Contents") -> str:
    key = "It holds the encryption key." if contents.has_key else "It can be restored only with its encryption key."
    return f"{_counted(contents)} {key}"


def _counted(contents: "Contents") -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in contents.counts.items()).capitalize() + "."
