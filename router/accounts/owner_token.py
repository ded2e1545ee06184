"""The owner's token for scripts and the command line. It is stored nowhere."""

from engine.errors import StartError
from engine.store import KEY_FILE, Vault
from router.settings import Settings


def owner_token(settings: Settings, vault: Vault | None = None) -> str:
    """`ADMIN_TOKEN`, or else one that follows from the encryption key: who can read that owns the installation."""
    if settings.admin_token:
        return settings.admin_token
    if vault is None:
        path = settings.data_dir / KEY_FILE
        try:
            vault = Vault(settings.encryption_key) if settings.encryption_key else Vault(path.read_text(), str(path))
        except (OSError, UnicodeDecodeError):
            raise StartError(
                f"Run this in the folder in which the server was started, as its user: {path} cannot be read here. "
                "From anywhere else, set STELLWERK_ADMIN_TOKEN to what `stellwerk token` prints there."
            ) from None
    return "swo_" + vault.derive("owner token")
