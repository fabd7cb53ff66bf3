"""Django's admin, bent so that every write is a service call."""

from core.admin.base import ServiceAdmin
from core.admin.decisions import decision
from core.admin.pages import admin_page

__all__ = ["ServiceAdmin", "admin_page", "decision"]
