from django.contrib import admin

from compliance.admin.scoped import ManagerAdmin
from experts.models import Expert, Stack


@admin.register(Stack)
class StackAdmin(ManagerAdmin):
    search_fields = fields = ["name"]
    ordering = ["name"]


@admin.register(Expert)
class ExpertAdmin(ManagerAdmin):
    list_display = fields = ["user", "status"]
    list_select_related = ["user"]
    search_fields = ["user__name", "user__email"]
