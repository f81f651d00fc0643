"""A site's settings."""

from os import PathLike
from pathlib import Path

from ascharted.clinical.site import HEADINGS, TESTS
from ascharted.clinical.tables import check_user_folder, table
from ascharted.core import settings
from ascharted.core.settings import Settings


def use_settings(path: str | PathLike[str] | None = None) -> Settings:
    """Put a settings file in force for this process, and check all of it. With no path, that of the home folder."""
    settings.use(settings.load(Path(path)) if path else None)
    site = settings.current()
    check_user_folder()
    for name, changes in ((HEADINGS, site.headings), (TESTS, site.critical)):
        if changes:
            table(name)
    return site
