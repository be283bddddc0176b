"""The forms that people write, a module for each topic. A launch's folder has ./app and ./other, which
are two MPI programs, and ./plain, which has no MPI; work.c describes their arguments."""
from draft import FORMS

from . import cpus, farms, indirect, launchers, lone, nested, omni_path, settings, worlds

__all__ = ["FORMS", "cpus", "farms", "indirect", "launchers", "lone", "nested", "omni_path", "settings", "worlds"]
