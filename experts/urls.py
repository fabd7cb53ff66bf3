from django.urls import path

from experts.views import manager, own

urlpatterns = [
    path("apply/", own.apply, name="apply"),
    path("apply/confirm/", own.resend_address_proof, name="resend_address_proof"),
    path("apply/confirm/<str:token>/", own.confirm_address, name="confirm_address"),
    path("expert/standing/", own.standing, name="standing"),
    path("expert/standing/appeal/", own.appeal, name="appeal_status"),
    path("expert/profile/", own.profile, name="expert_profile"),
    path("expert/tiers/", own.tiers, name="expert_tiers"),
    path("expert/tiers/<int:tier_id>/appeal/", own.appeal, name="appeal_tier"),
    path("expert/earnings/", own.earnings, name="earnings"),
    path("expert/earnings/statement.csv", own.statement, name="own_statement"),
    path("admin/workforce/pool/", manager.pool_charts, name="pool_charts"),
    path("admin/workforce/invite/", manager.invite_experts, name="invite_experts"),
    path("admin/workforce/invitation-links.csv", manager.invitation_links, name="invitation_links"),
    path("admin/workforce/nda/", manager.admission_nda, name="admission_nda"),
    path("admin/workforce/statements/", manager.statement_list, name="statements"),
    path("admin/workforce/statement.csv", manager.statement, name="statement"),
]
