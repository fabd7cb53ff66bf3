import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('compliance', '0001_initial'),
        ('experts', '0001_initial'),
        ('scoring', '0001_initial'),
        ('tasks', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Exclusion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('judgments', models.PositiveIntegerField(default=0)),
                ('reason', models.TextField()),
                ('decided_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('carried_out_at', models.DateTimeField(null=True)),
                ('assignment', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.assignment')),
                ('decided_by', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.expert')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='exclusions', to='tasks.round')),
            ],
        ),
        migrations.CreateModel(
            name='Gold',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_promoted', models.BooleanField(default=False, verbose_name='promoted from a verdict')),
                ('status', models.CharField(choices=[('in_use', 'In use'), ('suspect', 'Suspect'), ('retired', 'Retired')], default='in_use', max_length=10)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('vouched_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('note', models.TextField(blank=True)),
                ('known_to', models.ManyToManyField(related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
                ('source', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='gold', to='tasks.task')),
            ],
            options={
                'verbose_name': 'gold task',
            },
        ),
        migrations.CreateModel(
            name='GoldRate',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('percent', models.PositiveSmallIntegerField(default=10, help_text='0 switches gold off for everyone.', validators=[django.core.validators.MaxValueValidator(100)], verbose_name='usual rate (%)')),
                ('probation_percent', models.PositiveSmallIntegerField(default=30, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='on probation (%)')),
                ('raised_percent', models.PositiveSmallIntegerField(default=40, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='when a rule raised it (%)')),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='gold_rate', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='GoldResult',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_right', models.BooleanField()),
                ('gold', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='results', to='qa.gold')),
                ('judgment', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='gold_result', to='scoring.judgment')),
            ],
        ),
        migrations.CreateModel(
            name='Reference',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scores', models.JSONField()),
                ('ranks', models.JSONField(blank=True, default=dict)),
                ('explanation', models.TextField(blank=True)),
                ('written_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('rubric_version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.rubricversion')),
                ('task', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='reference', to='tasks.task')),
                ('written_by', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddField(
            model_name='gold',
            name='reference',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='qa.reference'),
        ),
        migrations.CreateModel(
            name='Rule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('measure', models.CharField(choices=[('gold_accuracy', 'Gold answered right (%)'), ('rejected', 'Spot checks rejected (%)'), ('confirmed_flags', 'Judgments with a confirmed flag (%)'), ('correlation', 'Correlation with other experts')], max_length=20)),
                ('condition', models.CharField(choices=[('below', 'is below'), ('above', 'is above')], default='below', max_length=5)),
                ('limit', models.FloatField(help_text='From 0 to 100 for a share, and from -1 to 1 for the correlation.')),
                ('min_sample', models.PositiveSmallIntegerField(default=10, help_text='The rule stays quiet until the measure rests on this many.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(50)], verbose_name='minimum sample')),
                ('action', models.CharField(choices=[('raise_gold', 'Raise the gold rate'), ('pause', 'Pause for review'), ('propose_lower', 'Propose a lower tier'), ('propose_higher', 'Propose a higher tier')], max_length=20)),
                ('is_active', models.BooleanField(default=True, verbose_name='active')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='SpotCheck',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_drawn', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('outcome', models.CharField(blank=True, choices=[('accepted', 'Accepted'), ('rework', 'Returned for rework'), ('rejected', 'Rejected')], max_length=10)),
                ('comment', models.TextField(blank=True)),
                ('decided_at', models.DateTimeField(null=True)),
                ('decided_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('judgment', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='spot_check', to='scoring.judgment')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
            ],
        ),
        migrations.CreateModel(
            name='Appeal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('outcome', models.CharField(blank=True, choices=[('upheld', 'Upheld'), ('denied', 'Denied')], max_length=10)),
                ('reply', models.TextField(blank=True)),
                ('decided_at', models.DateTimeField(null=True)),
                ('decided_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('spot_check', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='appeal', to='qa.spotcheck')),
            ],
        ),
        migrations.CreateModel(
            name='Flag',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('too_fast', 'Too fast for the trace'), ('same_score', 'The same score everywhere'), ('reused_reasons', 'Reasons reused from other tasks'), ('contradiction', 'Preference contradicts the scores'), ('low_correlation', 'Does not track quality'), ('constant', 'Always the same score')], max_length=20)),
                ('evidence', models.CharField(max_length=500)),
                ('status', models.CharField(choices=[('open', 'Open'), ('dismissed', 'Dismissed'), ('confirmed', 'Confirmed')], default='open', max_length=10)),
                ('raised_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('decided_at', models.DateTimeField(null=True)),
                ('note', models.TextField(blank=True)),
                ('decided_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='flags', to='experts.expert')),
                ('judgment', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='flags', to='scoring.judgment')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
                ('round', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.round')),
            ],
            options={
                'indexes': [models.Index(fields=['project', 'status'], name='flags_by_status')],
                'constraints': [models.UniqueConstraint(fields=('judgment', 'kind'), name='one_flag_on_judgment'), models.UniqueConstraint(fields=('round', 'expert', 'kind'), name='one_flag_in_round'), models.CheckConstraint(condition=models.Q(models.Q(('judgment', None), ('round__isnull', False)), models.Q(('judgment__isnull', False), ('round', None)), _connector='OR'), name='flag_on_judgment_or_round')],
            },
        ),
        migrations.CreateModel(
            name='PeerComparison',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('shared_items', models.PositiveIntegerField()),
                ('correlation', models.JSONField()),
                ('offset', models.JSONField()),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.expert')),
                ('round', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.round')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('round', 'expert'), name='one_peer_comparison')],
            },
        ),
        migrations.CreateModel(
            name='Firing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('summary', models.CharField(max_length=300)),
                ('action', models.CharField(choices=[('raise_gold', 'Raise the gold rate'), ('pause', 'Pause for review'), ('propose_lower', 'Propose a lower tier'), ('propose_higher', 'Propose a higher tier')], max_length=20)),
                ('effect', models.CharField(max_length=300)),
                ('paused_from', models.CharField(blank=True, choices=[('screening', 'Screening'), ('exam', 'Exam'), ('nda', 'NDA'), ('probation', 'Probation'), ('active', 'Active'), ('rejected', 'Rejected'), ('suspended', 'Suspended'), ('retired', 'Retired')], max_length=10)),
                ('fired_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('ended_at', models.DateTimeField(null=True)),
                ('reviewed_at', models.DateTimeField(null=True)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.expert')),
                ('reviewed_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('rule', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='firings', to='qa.rule')),
            ],
            options={
                'verbose_name': 'rule firing',
                'constraints': [models.UniqueConstraint(condition=models.Q(('ended_at', None)), fields=('expert', 'rule'), name='one_open_episode')],
            },
        ),
        migrations.AddIndex(
            model_name='spotcheck',
            index=models.Index(fields=['project', 'outcome'], name='spot_checks_by_outcome'),
        ),
    ]
