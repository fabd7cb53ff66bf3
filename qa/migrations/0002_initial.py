import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('compliance', '0001_initial'),
        ('experts', '0001_initial'),
        ('qa', '0001_initial'),
        ('scoring', '0001_initial'),
        ('tasks', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='clientdispute',
            name='judgment',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.judgment'),
        ),
        migrations.AddField(
            model_name='clientdispute',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project'),
        ),
        migrations.AddField(
            model_name='clientdispute',
            name='raised_by',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='clientdispute',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='client_disputes', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='examattempt',
            name='expert',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='exam_attempts', to='experts.expert'),
        ),
        migrations.AddField(
            model_name='examattempt',
            name='result',
            field=models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.examresult'),
        ),
        migrations.AddField(
            model_name='examentry',
            name='assignment',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.assignment'),
        ),
        migrations.AddField(
            model_name='examentry',
            name='attempt',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='entries', to='qa.examattempt'),
        ),
        migrations.AddField(
            model_name='examitem',
            name='task',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='exam_item', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='exclusion',
            name='assignment',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.assignment'),
        ),
        migrations.AddField(
            model_name='exclusion',
            name='decided_by',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='exclusion',
            name='expert',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.expert'),
        ),
        migrations.AddField(
            model_name='exclusion',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project'),
        ),
        migrations.AddField(
            model_name='exclusion',
            name='round',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='exclusions', to='tasks.round'),
        ),
        migrations.AddField(
            model_name='firing',
            name='expert',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.expert'),
        ),
        migrations.AddField(
            model_name='firing',
            name='reviewed_by',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='flag',
            name='decided_by',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='flag',
            name='expert',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='flags', to='experts.expert'),
        ),
        migrations.AddField(
            model_name='flag',
            name='judgment',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='flags', to='scoring.judgment'),
        ),
        migrations.AddField(
            model_name='flag',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project'),
        ),
        migrations.AddField(
            model_name='flag',
            name='round',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.round'),
        ),
        migrations.AddField(
            model_name='gatepolicy',
            name='project',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='gate_policy', to='compliance.project'),
        ),
        migrations.AddField(
            model_name='gateresult',
            name='round',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='gate_results', to='tasks.round'),
        ),
        migrations.AddField(
            model_name='gateresult',
            name='run_by',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='gold',
            name='known_to',
            field=models.ManyToManyField(related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='gold',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project'),
        ),
        migrations.AddField(
            model_name='gold',
            name='source',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='gold', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='goldresult',
            name='gold',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='results', to='qa.gold'),
        ),
        migrations.AddField(
            model_name='goldresult',
            name='judgment',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='gold_result', to='scoring.judgment'),
        ),
        migrations.AddField(
            model_name='peercomparison',
            name='expert',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.expert'),
        ),
        migrations.AddField(
            model_name='peercomparison',
            name='round',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.round'),
        ),
        migrations.AddField(
            model_name='reference',
            name='rubric_version',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.rubricversion'),
        ),
        migrations.AddField(
            model_name='reference',
            name='task',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='reference', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='reference',
            name='written_by',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='gold',
            name='reference',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='qa.reference'),
        ),
        migrations.AddField(
            model_name='rule',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project'),
        ),
        migrations.AddField(
            model_name='firing',
            name='rule',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='firings', to='qa.rule'),
        ),
        migrations.AddField(
            model_name='spotcheck',
            name='decided_by',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='spotcheck',
            name='judgment',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='spot_check', to='scoring.judgment'),
        ),
        migrations.AddField(
            model_name='spotcheck',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project'),
        ),
        migrations.AddField(
            model_name='appeal',
            name='spot_check',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='appeal', to='qa.spotcheck'),
        ),
        migrations.AddField(
            model_name='verdict',
            name='manager',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='verdict',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='verdicts', to='tasks.task'),
        ),
        migrations.AddField(
            model_name='waiver',
            name='result',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='waivers', to='qa.gateresult'),
        ),
        migrations.AddField(
            model_name='waiver',
            name='signed_by',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddIndex(
            model_name='clientdispute',
            index=models.Index(fields=['project', 'outcome'], name='client_disputes_by_outcome'),
        ),
        migrations.AddConstraint(
            model_name='clientdispute',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('about', 'judgment'), ('judgment__isnull', False)), models.Q(models.Q(('about', 'judgment'), _negated=True), ('judgment', None)), _connector='OR'), name='dispute_names_its_judgment'),
        ),
        migrations.AddConstraint(
            model_name='clientdispute',
            constraint=models.CheckConstraint(condition=models.Q(('outcome', ''), models.Q(('answer', ''), _negated=True), _connector='OR'), name='dispute_gets_an_answer'),
        ),
        migrations.AddConstraint(
            model_name='examattempt',
            constraint=models.UniqueConstraint(condition=models.Q(('ended_at', None)), fields=('expert',), name='one_attempt_under_way'),
        ),
        migrations.AddIndex(
            model_name='flag',
            index=models.Index(fields=['project', 'status'], name='flags_by_status'),
        ),
        migrations.AddConstraint(
            model_name='flag',
            constraint=models.UniqueConstraint(fields=('judgment', 'kind'), name='one_flag_on_judgment'),
        ),
        migrations.AddConstraint(
            model_name='flag',
            constraint=models.UniqueConstraint(fields=('round', 'expert', 'kind'), name='one_flag_in_round'),
        ),
        migrations.AddConstraint(
            model_name='flag',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('judgment', None), ('round__isnull', False)), models.Q(('judgment__isnull', False), ('round', None)), _connector='OR'), name='flag_on_judgment_or_round'),
        ),
        migrations.AddConstraint(
            model_name='peercomparison',
            constraint=models.UniqueConstraint(fields=('round', 'expert'), name='one_peer_comparison'),
        ),
        migrations.AddConstraint(
            model_name='firing',
            constraint=models.UniqueConstraint(condition=models.Q(('ended_at', None)), fields=('expert', 'rule'), name='one_open_episode'),
        ),
        migrations.AddIndex(
            model_name='spotcheck',
            index=models.Index(fields=['project', 'outcome'], name='spot_checks_by_outcome'),
        ),
        migrations.AddConstraint(
            model_name='verdict',
            constraint=models.UniqueConstraint(condition=models.Q(('is_current', True)), fields=('task',), name='one_current_verdict'),
        ),
        migrations.AddConstraint(
            model_name='verdict',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('method', 'manager'), _negated=True), models.Q(('manager__isnull', False), models.Q(('reason', ''), _negated=True)), _connector='OR'), name='manager_signs_verdict'),
        ),
        migrations.AddConstraint(
            model_name='waiver',
            constraint=models.UniqueConstraint(fields=('result', 'check_key'), name='one_waiver'),
        ),
        migrations.AddConstraint(
            model_name='waiver',
            constraint=models.CheckConstraint(condition=models.Q(('reason', ''), _negated=True), name='waiver_has_reason'),
        ),
    ]
