"""The database, on SQLite or PostgreSQL: transactions, tables, sealed secrets and files."""

from engine.store.alerts import Alert
from engine.store.files import File, Inline
from engine.store.interface import Outage, P, Reason, Store, T, one_at_a_time, outage, upsert
from engine.store.location import DATABASE_FILE, locate, open_store
from engine.store.query import Query
from engine.store.resources import Resource, Use
from engine.store.spools import Spool, Spools
from engine.store.vault import KEY_FILE, Vault

__all__ = [
    "DATABASE_FILE",
    "KEY_FILE",
    "Alert",
    "File",
    "Inline",
    "Outage",
    "P",
    "Query",
    "Reason",
    "Resource",
    "Spool",
    "Spools",
    "Store",
    "T",
    "Use",
    "Vault",
    "alerts",
    "channel_problems",
    "erasure_log",
    "file_pieces",
    "files",
    "key_file",
    "locate",
    "matching",
    "migrate",
    "one_at_a_time",
    "open_store",
    "outage",
    "postgres",
    "presence",
    "reserve",
    "resources",
    "scrubs",
    "sqlite",
    "tables",
    "threads",
    "trust",
    "upsert",
]
