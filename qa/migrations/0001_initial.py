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
            name='CheckRates',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('gold_percent', models.PositiveSmallIntegerField(default=10, help_text='Of claimed reviews. 0 switches gold off for everyone.', validators=[django.core.validators.MaxValueValidator(100)], verbose_name='gold (%)')),
                ('probation_percent', models.PositiveSmallIntegerField(default=30, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='gold on probation (%)')),
                ('raised_percent', models.PositiveSmallIntegerField(default=40, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='gold after a rule (%)')),
                ('spot_check_percent', models.PositiveSmallIntegerField(default=0, help_text='Of submitted judgments, drawn at random into the review queue. At 0, you draw them yourself.', validators=[django.core.validators.MaxValueValidator(100)], verbose_name='spot checks (%)')),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='check_rates', to='compliance.project')),
            ],
            options={
                'verbose_name': 'check rates',
                'verbose_name_plural': 'check rates',
            },
        ),
        migrations.CreateModel(
            name='ExamAttempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('pass_mark', models.PositiveSmallIntegerField(verbose_name='pass mark (%)')),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('ended_at', models.DateTimeField(null=True)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='exam_attempts', to='experts.expert')),
                ('result', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.examresult')),
            ],
        ),
        migrations.CreateModel(
            name='ExamEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('marks', models.JSONField(default=list)),
                ('assignment', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='tasks.assignment')),
                ('attempt', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='entries', to='qa.examattempt')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='ExamItem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_active', models.BooleanField(default=False, verbose_name='in use')),
                ('is_starter', models.BooleanField(default=False, verbose_name='starter item')),
                ('task', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='exam_item', to='tasks.task')),
            ],
        ),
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
        ),
        migrations.CreateModel(
            name='GatePolicy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('score_tolerance', models.PositiveSmallIntegerField(default=1, help_text='Counted from the middle score.', verbose_name='levels apart that still agree')),
                ('agreeing_percent', models.PositiveSmallIntegerField(default=75, help_text='On each score, and on not preferring opposite runs. At 75, three of three must, or three of four.', validators=[django.core.validators.MinValueValidator(51), django.core.validators.MaxValueValidator(100)], verbose_name='judgments that must agree (%)')),
                ('doubt_reviewers', models.PositiveSmallIntegerField(default=1, help_text='One at a time, before the task goes to an adjudicator.', validators=[django.core.validators.MaxValueValidator(5)], verbose_name='reviewers added on doubt')),
                ('wait_hours', models.PositiveSmallIntegerField(default=24, help_text='If nobody has taken it by then, the task moves on: to an adjudicator, and then to a manager.', validators=[django.core.validators.MinValueValidator(1)], verbose_name='hours to wait for an added seat')),
                ('min_tasks', models.PositiveIntegerField(default=30, validators=[django.core.validators.MinValueValidator(1)], verbose_name='settled tasks, at least')),
                ('min_coverage_percent', models.PositiveSmallIntegerField(default=80, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='settled, of the tasks wanted (%)')),
                ('min_reviewed_percent', models.PositiveSmallIntegerField(blank=True, default=20, null=True, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='judged by two experts (%)')),
                ('min_alpha', models.FloatField(blank=True, default=0.5, help_text='The lower bound of its interval must be above this. Empty: results are marked descriptive only.', null=True, validators=[django.core.validators.MinValueValidator(0.0), django.core.validators.MaxValueValidator(0.99)], verbose_name='alpha for each dimension')),
                ('min_preference_alpha', models.FloatField(blank=True, default=0.3, help_text='Lower, because a choice between two close runs is noisier than a score.', null=True, validators=[django.core.validators.MinValueValidator(0.0), django.core.validators.MaxValueValidator(0.99)], verbose_name='alpha for the preference')),
                ('min_gold_percent', models.PositiveSmallIntegerField(blank=True, default=70, null=True, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='gold answered right (%)')),
                ('min_gold_answers', models.PositiveSmallIntegerField(default=3, validators=[django.core.validators.MinValueValidator(1)], verbose_name='gold answers, at least')),
                ('max_generosity', models.FloatField(blank=True, default=0.5, help_text='In levels, either way, on the tasks drawn at random for review.', null=True, validators=[django.core.validators.MinValueValidator(0.01)], verbose_name='gap between owners and reviewers')),
                ('max_outlier_percent', models.PositiveSmallIntegerField(blank=True, default=2, help_text="Raters whose scores do not follow the others', or never vary. Being harsh does not count.", null=True, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='judgments by raters who stand out (%)')),
                ('max_open_flags', models.PositiveIntegerField(blank=True, default=0, null=True, verbose_name='open flags, at most')),
                ('max_expert_percent', models.PositiveSmallIntegerField(blank=True, default=40, null=True, validators=[django.core.validators.MaxValueValidator(100)], verbose_name="one expert's share of judgments (%)")),
                ('min_mix_percent', models.PositiveSmallIntegerField(blank=True, default=80, null=True, validators=[django.core.validators.MaxValueValidator(100)], verbose_name='each target of the task mix met (%)')),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='gate_policy', to='compliance.project')),
            ],
            options={
                'verbose_name_plural': 'gate policies',
            },
        ),
        migrations.CreateModel(
            name='GateResult',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64)),
                ('method_version', models.PositiveSmallIntegerField()),
                ('seed', models.PositiveIntegerField()),
                ('policy', models.JSONField()),
                ('descriptive_only', models.BooleanField()),
                ('checks', models.JSONField()),
                ('figures', models.JSONField()),
                ('raters', models.JSONField()),
                ('leads', models.JSONField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='gate_results', to='tasks.round')),
                ('run_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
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
                ('suspected_at', models.DateTimeField(null=True)),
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
            name='GoldResult',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_right', models.BooleanField()),
                ('gold', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='results', to='qa.gold')),
                ('judgment', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='gold_result', to='scoring.judgment')),
            ],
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
            name='Firing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('summary', models.CharField(max_length=300)),
                ('action', models.CharField(choices=[('raise_gold', 'Raise the gold rate'), ('pause', 'Pause for review'), ('propose_lower', 'Propose a lower tier'), ('propose_higher', 'Propose a higher tier')], max_length=20)),
                ('effect', models.CharField(max_length=300)),
                ('paused_from', models.CharField(blank=True, choices=[('screening', 'Screening'), ('exam', 'Exam'), ('nda', 'NDA'), ('probation', 'Probation'), ('active', 'Active'), ('rejected', 'Rejected'), ('suspended', 'Suspended'), ('retired', 'Retired'), ('imported', 'Imported')], max_length=10)),
                ('fired_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('ended_at', models.DateTimeField(null=True)),
                ('reviewed_at', models.DateTimeField(null=True)),
                ('expert', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='experts.expert')),
                ('reviewed_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('rule', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='firings', to='qa.rule')),
            ],
            options={
                'verbose_name': 'rule firing',
            },
        ),
        migrations.CreateModel(
            name='SpotCheck',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_drawn', models.BooleanField(default=False, verbose_name='drawn at random')),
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
            name='Verdict',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_current', models.BooleanField(default=True, verbose_name='current')),
                ('method', models.CharField(choices=[('single', 'One judgment'), ('consensus', 'Consensus'), ('adjudicator', 'An adjudicator'), ('manager', 'A manager')], max_length=12, verbose_name='reached by')),
                ('is_reviewed', models.BooleanField(verbose_name='reviewed')),
                ('judgment_ids', models.JSONField()),
                ('scores', models.JSONField()),
                ('preference', models.JSONField(default=dict)),
                ('tie', models.CharField(blank=True, max_length=10)),
                ('dimension_preferences', models.JSONField(default=dict)),
                ('reason', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='reached')),
                ('manager', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='verdicts', to='tasks.task')),
            ],
        ),
        migrations.CreateModel(
            name='Waiver',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('check_key', models.CharField(max_length=80)),
                ('reason', models.TextField()),
                ('signed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('result', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='waivers', to='qa.gateresult')),
                ('signed_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='ClientDispute',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('release_version', models.PositiveSmallIntegerField()),
                ('about', models.CharField(choices=[('verdict', 'The verdict'), ('task', 'The task or one of its traces'), ('judgment', 'One judgment')], max_length=10)),
                ('reason', models.TextField()),
                ('raised_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='raised')),
                ('outcome', models.CharField(blank=True, choices=[('upheld', 'Upheld'), ('declined', 'Declined')], max_length=10)),
                ('answer', models.TextField(blank=True)),
                ('answered_at', models.DateTimeField(blank=True, null=True, verbose_name='answered')),
                ('answered_by', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('judgment', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='scoring.judgment')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='compliance.project')),
                ('raised_by', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='client_disputes', to='tasks.task')),
            ],
            options={
                'verbose_name': "client's dispute",
                'verbose_name_plural': "clients' disputes",
                'indexes': [models.Index(fields=['project', 'outcome'], name='client_disputes_by_outcome')],
                'constraints': [models.CheckConstraint(condition=models.Q(models.Q(('about', 'judgment'), ('judgment__isnull', False)), models.Q(models.Q(('about', 'judgment'), _negated=True), ('judgment', None)), _connector='OR'), name='dispute_names_its_judgment'), models.CheckConstraint(condition=models.Q(('outcome', ''), models.Q(('answer', ''), _negated=True), _connector='OR'), name='dispute_gets_an_answer')],
            },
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
