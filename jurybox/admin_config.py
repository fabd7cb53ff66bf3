from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "jurybox.admin_site.AdminSite"
